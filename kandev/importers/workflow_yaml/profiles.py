"""Matches a file's profile descriptions (agent, model, mode, optional name and auto-approve) to local profiles."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

from kandev.agents.models import AgentProfile
from kandev.errors import Invalid
from kandev.importers.agent_names import NAMES, catalogue_key


@dataclass(frozen=True)
class Description:
    """What a file says of a profile."""

    agent_name: str
    model: str
    mode: str
    name: str = ""
    auto_approve: bool | None = None  # None if the file does not say

    def __str__(self) -> str:
        parts = [self.agent_name, self.model or "default model", f"mode {self.mode}" if self.mode else "default mode"]
        if self.auto_approve is not None:
            parts.append(f"auto-approve {'on' if self.auto_approve else 'off'}")
        return f"{self.name} ({', '.join(parts)})" if self.name else ", ".join(parts)

    def matches(self, profile: AgentProfile) -> bool:
        agent = profile.agent
        return (
            (catalogue_key(self.agent_name) == agent.kind or self.agent_name.casefold() == agent.name.casefold())
            and (profile.model, profile.mode) == (self.model, self.mode)
            and (not self.name or normalize("NFKC", self.name) == normalize("NFKC", profile.name))
            and self.auto_approve in (None, profile.auto_approve)
        )


@dataclass(frozen=True)
class Wanted:
    """The profile of one workflow or step of a file."""

    description: Description
    place: tuple[str, int | None]  # the workflow's name, and the step's position
    line: int = field(compare=False)
    user: str = field(compare=False)


@dataclass
class Question:
    """Asks which profile to use. `key` identifies it in the answers, and `found` has the matching profiles."""

    key: str
    description: Description
    found: list[AgentProfile]
    askers: list[Wanted] = field(default_factory=list)

    @property
    def users(self) -> str:
        return ", ".join(f"{wanted.user} (line {wanted.line})" for wanted in self.askers)

    @property
    def reason(self) -> str:
        names = ", ".join(f"“{profile.name}”" for profile in self.found)
        if len(self.found) == 1:
            return f"the one that matches, {names}, auto-approves, which the file does not ask for"
        return f"several enabled profiles match ({names})" if self.found else "no enabled profile matches"


class Unmatched(Invalid):
    """Raised when a person must choose the profiles to use."""

    code = "profile_unmatched"

    def __init__(self, questions: list[Question]) -> None:
        self.questions = questions
        causes = [f"The profile “{one.description}” is wanted by {one.users}, and {one.reason}." for one in questions]
        super().__init__(
            " ".join([*causes, "Say which to use with use_profile=KEY:ID."]),
            profiles=[{"key": one.key, "wanted": str(one.description), "wanted_by": one.users} for one in questions],
        )


def resolve(wanted: Iterable[Wanted], answers: Mapping[str, str]) -> dict[Wanted | None, str | None]:
    """Return a profile id for each wanted profile. `answers` has a person's choices by key, with "" for none."""
    usable = list(AgentProfile.objects.usable().select_related("agent"))
    ids: dict[Wanted | None, str | None] = {None: None}
    questions: dict[str, Question] = {}
    for one in wanted:
        description = one.description
        found = [profile for profile in usable if description.matches(profile)]
        # Steps share a question only where a name says that they mean the same profile.
        about = description if description.name and len(found) < 2 else (description, one.place)
        key = hashlib.sha256(repr(about).encode()).hexdigest()[:8]
        if key in answers:
            ids[one] = answers[key] or None
        elif len(found) == 1 and (description.auto_approve or not found[0].auto_approve):
            ids[one] = found[0].pk
        else:
            questions.setdefault(key, Question(key, description, found)).askers.append(one)
    if questions:
        raise Unmatched(list(questions.values()))
    return ids


def describe(profile: AgentProfile) -> dict[str, Any]:
    agent = profile.agent
    # The Go Kandev knows these agents by their first word.
    name = agent.entry.name.split()[0] if agent.entry and agent.kind in NAMES else agent.name
    return {
        "name": profile.name,
        "agent_name": name,
        "model": profile.model,
        "mode": profile.mode,
        "auto_approve": profile.auto_approve,
    }
