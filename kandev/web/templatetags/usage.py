"""Filters for the usage page."""

from django import template

register = template.Library()


@register.filter
def compact(count: float | None) -> str:
    """Three significant digits, as in 12.3K."""
    if count is None:
        return "not reported"
    rounded = float(f"{count:.3g}")
    size, unit = next((one for one in ((1e9, "B"), (1e6, "M"), (1e3, "K")) if rounded >= one[0]), (1, ""))
    return f"{rounded / size:g}{unit}"


@register.filter
def exact(count: int | None) -> str:
    return "not reported" if count is None else f"{count:,}"


@register.filter
def share(fraction: float) -> str:
    return "<1%" if 0 < fraction < 0.01 else f"{fraction:.0%}"
