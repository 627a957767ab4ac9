"""Which profile a utility runs with. It fails closed: nothing here picks the first, the only or a similar one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

INHERIT, EXPLICIT, UNCONFIGURED = "inherit", "explicit", "unconfigured"
WHERE = "under Settings → Utility agents"


@dataclass(frozen=True)
class Profile:
    id: str
    name: str
    problem: str = ""  # disabled or deleted


class Binding(NamedTuple):
    state: str
    profile_id: str | None


@dataclass(frozen=True)
class Resolution:
    """`label` is how the binding is shown. There is either a `profile_id` to run with, or an `obstacle`."""

    label: str
    profile_id: str | None = None
    obstacle: str = ""


def resolve(state: str, bound: Profile | None, default: Profile | None) -> Resolution:
    if state == INHERIT:
        if default is None or default.problem == "deleted":
            was = (
                f"The default utility profile, “{default.name}”, was deleted"
                if default
                else "No default utility profile is set"
            )
            return Resolution("Default (none chosen)", obstacle=f"{was}. To use it, choose a default {WHERE}.")
        return _unless_disabled(default, f"Default ({default.name})")
    if state == EXPLICIT and bound and bound.problem != "deleted":
        return _unless_disabled(bound, bound.name)
    was = f"Its profile, “{bound.name}”, was deleted" if bound else "It has no profile"
    return Resolution("Unavailable", obstacle=f"{was}. Choose one for it {WHERE}.")


def _unless_disabled(profile: Profile, label: str) -> Resolution:
    if profile.problem:
        return Resolution(
            label, obstacle=f"The profile “{profile.name}” is disabled. Enable it, or choose another {WHERE}."
        )
    return Resolution(label, profile.id)


def chosen(*, builtin: bool, profile_id: str | None) -> Binding | None:
    """The binding that a person's choice gives. A custom utility needs a profile of its own."""
    if profile_id:
        return Binding(EXPLICIT, profile_id)
    return Binding(INHERIT, None) if builtin else None


def normalise(row: Binding, *, builtin: bool, profile_is_live: bool, matches: Sequence[str]) -> Binding:
    """Convert a Go Kandev binding, whose legacy agent and model match the profiles in `matches`. Idempotent."""
    if row.state == INHERIT and builtin:
        return Binding(INHERIT, None)
    if row.state != EXPLICIT:
        return Binding(UNCONFIGURED, row.profile_id)
    if row.profile_id:
        return Binding(EXPLICIT if profile_is_live else UNCONFIGURED, row.profile_id)
    if len(matches) == 1:
        return Binding(EXPLICIT, matches[0])
    return Binding(INHERIT if builtin else UNCONFIGURED, None)
