"""Which profile a new task gets, as pure functions that return the answer and its reasons."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

PERSON = ""  # the policy for a task that a person creates
CHAINS = {
    "current_task": ("current_task", "workflow_step", "workflow", "workspace"),
    "workspace_default": ("workflow_step", "workflow", "workspace"),
    PERSON: ("workflow_step", "workflow", "workspace"),
}
HOLDERS = {
    "current_task": "the task “{}”",
    "workflow_step": "the step “{}”",
    "workflow": "the workflow “{}”",
    "workspace": "the workspace “{}”",
}


@dataclass(frozen=True)
class Holding:
    """The profile that one source names. `holder` is the name of the task, step, workflow or workspace."""

    holder: str = ""
    profile_id: str | None = None
    profile_name: str = ""
    model: str = ""
    problem: str = ""  # disabled or deleted


@dataclass(frozen=True)
class Choice:
    policy: str
    tried: tuple[tuple[str, Holding], ...]

    @property
    def winner(self) -> Holding | None:
        """The first source that is set. It wins even when its profile cannot run."""
        return self.tried[-1][1] if self.tried[-1][1].profile_id else None

    @property
    def source(self) -> str:
        return self.tried[-1][0] if self.winner else ""

    @property
    def usable(self) -> bool:
        return bool(self.winner and not self.winner.problem)

    @property
    def trace(self) -> list[dict[str, Any]]:
        return [{"source": source, **asdict(held), "won": source == self.source} for source, held in self.tried]


def choose_named(profile: Holding) -> Choice:
    """Choose a profile that was named explicitly. It wins under every policy, so no policy is needed."""
    return Choice(PERSON, (("explicit", profile),))


def choose(policy: str, holdings: Mapping[str, Holding]) -> Choice:
    tried = []
    for source in CHAINS[policy]:
        held = holdings.get(source, Holding())
        tried.append((source, held))
        if held.profile_id:
            break
    return Choice(policy, tuple(tried))


def obstacle(choice: Choice) -> str:
    """Return why the choice gives no usable profile, or ""."""
    winner = choice.winner
    if winner is None:
        places = [HOLDERS[source].format(held.holder) for source, held in choice.tried if held.holder]
        return f"No profile is set on {', '.join(places[:-1])} or {places[-1]}."
    if not winner.problem:
        return ""
    origin = "" if choice.source == "explicit" else f", set on {HOLDERS[choice.source].format(winner.holder)},"
    return (
        f"The profile “{winner.profile_name}”{origin} is {winner.problem}, and Kandev never picks another in its place."
    )
