"""The limits on what agents start. Plain values in, reasons out."""

from dataclasses import dataclass

UNKNOWN = 1000


@dataclass(frozen=True)
class Rights:
    """`freedom` ranks the mode against the one in which its agent asks: below 0 is stricter, `UNKNOWN` is freest."""

    agent: str
    mode: str
    freedom: int
    auto_approve: bool
    asks: bool = True  # whether Kandev can make its agent ask at all


def spawn_refusal(*, depth: int, max_depth: int, tree_size: int, max_tree_size: int) -> str:
    """Why one more task, at `depth`, may not join a family of that many agent-made tasks."""
    way_out = "Do the work yourself, or ask the user to raise the limit under Settings → Task Actions."
    if depth > max_depth:
        return f"No task was created: agents may create tasks {max_depth} deep, and this would be {depth}. {way_out}"
    if tree_size >= max_tree_size:
        return (
            f"No task was created: agents have created {tree_size} under the task that began this work, "
            f"and the limit is {max_tree_size}. {way_out}"
        )
    return ""


def start_hold(*, started: int, max_started: int) -> str:
    if started < max_started:
        return ""
    return f"Agents have started {started} under the task that began this work, and your limit is {max_started}."


def gains(caller: Rights, wanted: Rights) -> list[str]:
    """What `wanted` may do that the caller may not."""
    found = []
    if wanted.auto_approve and not caller.auto_approve:
        found.append("approves its own actions")
    if _freer(caller, wanted):
        found.append(f"runs in a freer mode ({wanted.mode or 'its usual one'})")
    elif _held_to_asking(caller) and not wanted.asks and wanted.freedom >= 0:
        found.append("is for an agent that may act without asking")
    return found


def _held_to_asking(rights: Rights) -> bool:
    return rights.asks and rights.freedom <= 0 and not rights.auto_approve


def _freer(caller: Rights, wanted: Rights) -> bool:
    if (wanted.agent, wanted.mode) == (caller.agent, caller.mode):
        return False
    # Two agents' ranks compare only up to the mode that asks, and an unknown mode vouches for nothing.
    comparable = wanted.agent == caller.agent and caller.freedom != UNKNOWN
    return wanted.freedom > (caller.freedom if comparable else min(caller.freedom, 0))


def budget_hold(
    *, family: float, tree_budget: float | None, today: float, daily_budget: float | None, allowance: float
) -> str:
    """Why a turn may not run. `allowance` is what a person has since agreed that this family may spend in all."""
    if family < allowance:
        return ""
    if tree_budget is not None and family >= tree_budget:
        return f"This task and its family have spent ${family:,.2f}, and your budget for one is ${tree_budget:,.2f}."
    if daily_budget is not None and today >= daily_budget:
        return f"Your agents have spent ${today:,.2f} today, and your daily budget is ${daily_budget:,.2f}."
    return ""
