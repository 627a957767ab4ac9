"""The limits on what agents start, as pure functions that return their reasons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from kandev.usage.money import dollars

UNKNOWN = 1000
MAX_AUTOMATIC_TURNS = 10


@dataclass(frozen=True)
class Rights:
    """A profile's rights.

    `freedom` ranks the mode against the agent's asking mode: below 0 is stricter, and `UNKNOWN` is the freest.
    """

    agent: str
    mode: str
    freedom: int
    auto_approve: bool
    asks: bool = True  # whether Kandev can make its agent ask at all
    unranked: Mapping[str, str] = field(default_factory=dict)  # a digest of its flags, its variables and the like


@dataclass(frozen=True)
class Access:
    """All that a task's agent may do."""

    profile_id: str
    profile_name: str
    now: Rights  # in the task's step
    own: Rights  # once the step's mode or plan mode has ended
    local: bool  # it works in the user's own checkout
    executor: Mapping[str, str]  # as `Rights.unranked`, for the executor profile

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "now": Rights(**stored["now"]), "own": Rights(**stored["own"])})


def spawn_refusal(*, depth: int, max_depth: int, tree_size: int, max_tree_size: int) -> str:
    """Return why an agent may not add a task at `depth` to a tree of `tree_size` agent-made tasks, or ""."""
    way_out = "Do the work yourself, or ask the user to raise the limit under Settings → Task Actions."
    if depth > max_depth:
        return f"No task was created: agents may create tasks {max_depth} deep, and this would be {depth}. {way_out}"
    if tree_size >= max_tree_size:
        return (
            f"No task was created: agents have created {tree_size} under the task that began this work, "
            f"and the limit is {max_tree_size}. {way_out}"
        )
    return ""


def count_reason(*, started: int, max_started: int) -> str:
    if started < max_started:
        return ""
    return f"Agents have started {started} under the task that began this work, and your limit is {max_started}."


def loop_reason(*, automatic_turns: int) -> str:
    """Return why another automatic turn needs approval, or "". `automatic_turns` includes the requested turn."""
    if automatic_turns <= MAX_AUTOMATIC_TURNS:
        return ""
    return f"It has had {MAX_AUTOMATIC_TURNS} turns in a row without you, and may be in a loop."


def budget_reason(
    *, tree: float, tree_budget: float | None, today: float, daily_budget: float | None, allowance: float
) -> str:
    """Return why a budget stops a turn, or "".

    `allowance` is the total that a person has approved for the task tree.
    """
    if tree < allowance:
        return ""
    if tree_budget is not None and tree >= tree_budget:
        return f"This task and its tree have spent {dollars(tree)}, and your budget per task is {dollars(tree_budget)}."
    if daily_budget is not None and today >= daily_budget:
        return f"Your agents have spent {dollars(today)} today, and your daily budget is {dollars(daily_budget)}."
    return ""


def rights_reason(allowed: Sequence[Access], wanted: Access) -> str:
    """Describe the rights that `wanted` gains. `allowed` holds the calling agent's, then the user's own choices."""
    caller, reasons = allowed[0], []
    found = [_profile_gains(one, wanted) for one in allowed]
    if all(found):
        reasons.append(f"the profile “{wanted.profile_name}” {' and '.join(found[0])}")
    if wanted.local and not caller.local:
        reasons.append("it would work in your own checkout")
    if other := _differences(caller.executor, wanted.executor):
        reasons.append(f"its executor profile {other}")
    return f"Compared with the agent that asked for it, {', and '.join(reasons)}." if reasons else ""


def gains(caller: Rights, wanted: Rights) -> list[str]:
    """What `wanted` may do that the caller may not."""
    found = []
    if wanted.auto_approve and not caller.auto_approve:
        found.append("approves its own actions")
    if _freer(caller, wanted):
        found.append(f"runs in a freer mode ({wanted.mode or 'its usual one'})")
    elif _must_ask(caller) and not wanted.asks and wanted.freedom >= 0:
        found.append("is for an agent that may act without asking")
    if other := _differences(caller.unranked, wanted.unranked):
        found.append(other)
    return found


def _profile_gains(caller: Access, wanted: Access) -> list[str]:
    found = gains(caller.now, wanted.now)
    # A step's mode or plan mode ends with the step, and another profile's own rights then apply.
    return found if found or caller.profile_id == wanted.profile_id else gains(caller.own, wanted.own)


def _differences(caller: Mapping[str, str], wanted: Mapping[str, str]) -> str:
    """Describe the settings that differ.

    A missing one counts too: a flag or a prefix may be what confines the caller.
    """
    names = [name for name in dict.fromkeys([*wanted, *caller]) if caller.get(name) != wanted.get(name)]
    return f"has other {' and '.join(names)}" if names else ""


def _must_ask(rights: Rights) -> bool:
    return rights.asks and rights.freedom <= 0 and not rights.auto_approve


def _freer(caller: Rights, wanted: Rights) -> bool:
    if (wanted.agent, wanted.mode) == (caller.agent, caller.mode):
        return False
    # Two agents' ranks are comparable only up to the asking mode, and an unknown mode cannot be compared.
    comparable = wanted.agent == caller.agent and caller.freedom != UNKNOWN
    return wanted.freedom > (caller.freedom if comparable else min(caller.freedom, 0))
