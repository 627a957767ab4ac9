"""A file names a profile by its agent, model and mode."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from kandev.agents.models import AgentProfile
from kandev.errors import Invalid
from kandev.importers.agent_names import NAMES, catalogue_key


@dataclass(frozen=True)
class Wanted:
    agent_name: str
    model: str
    mode: str
    line: int = field(compare=False)
    user: str = field(compare=False)

    def __str__(self) -> str:
        mode = f"mode {self.mode}" if self.mode else "default mode"
        return f"{self.agent_name}, {self.model or 'default model'}, {mode}"

    @property
    def key(self) -> str:
        """Ties an answer to its question."""
        return hashlib.sha256(repr((self.agent_name, self.model, self.mode)).encode()).hexdigest()[:8]

    def matches(self, profile: AgentProfile) -> bool:
        agent, name = profile.agent, self.agent_name
        same_agent = catalogue_key(name) == agent.kind or name.casefold() == agent.name.casefold()
        return same_agent and (profile.model, profile.mode) == (self.model, self.mode)


class Unmatched(Invalid):
    """Someone must say which profile to use. `candidates` has the matches of each: none, or several."""

    code = "profile_unmatched"

    def __init__(self, candidates: dict[Wanted, list[AgentProfile]]) -> None:
        self.candidates = candidates
        causes = [
            f"Line {wanted.line}: {wanted.user} wants the profile “{wanted}”, and {matching(found)}."
            for wanted, found in candidates.items()
        ]
        super().__init__(
            " ".join([*causes, "Have exactly one such profile, or say which to use with use_profile=KEY:ID."]),
            profiles=[{"key": wanted.key, "wanted": str(wanted)} for wanted in candidates],
        )


def matching(found: list[AgentProfile]) -> str:
    names = ", ".join(f"“{profile.name}”" for profile in found)
    return f"several enabled profiles match ({names})" if found else "no enabled profile matches"


def resolve(wanted: Iterable[Wanted], answers: Mapping[str, str]) -> dict[Wanted | None, str | None]:
    """The id of the profile for each. `answers` has those that a person chose, by key, with "" for none."""
    usable = list(AgentProfile.objects.usable().select_related("agent"))
    ids: dict[Wanted | None, str | None] = {None: None}
    unmatched = {}
    for one in dict.fromkeys(wanted):
        found = [profile for profile in usable if one.matches(profile)]
        if one.key in answers:
            ids[one] = answers[one.key] or None
        elif len(found) == 1:
            ids[one] = found[0].pk
        else:
            unmatched[one] = found
    if unmatched:
        raise Unmatched(unmatched)
    return ids


def describe(profile: AgentProfile) -> dict[str, str]:
    agent = profile.agent
    # The Go Kandev knows these agents by their first word.
    name = agent.entry.name.split()[0] if agent.entry and agent.kind in NAMES else agent.name
    return {"agent_name": name, "model": profile.model, "mode": profile.mode}
