"""The Go Kandev colours a step with any Tailwind class. We have eight colours."""

from kandev.importers.report import Subject
from kandev.projects.models import StepColor

HUES = {
    StepColor.NEUTRAL: ("neutral", "slate", "gray", "zinc", "stone"),
    StepColor.BLUE: ("blue", "indigo"),
    StepColor.CYAN: ("cyan", "sky", "teal"),
    StepColor.GREEN: ("green", "emerald", "lime"),
    StepColor.YELLOW: ("yellow",),
    StepColor.ORANGE: ("orange", "amber"),
    StepColor.RED: ("red", "rose", "pink"),
    StepColor.PURPLE: ("purple", "violet", "fuchsia"),
}


def nearest_color(color: str, step: Subject) -> StepColor:
    hue = color.removeprefix("bg-").partition("-")[0]
    nearest = next((ours for ours, hues in HUES.items() if hue in hues), StepColor.NEUTRAL)
    if color and color != nearest:
        step.changed(f"its colour {color} is now {nearest.label.lower()}.")
    return nearest
