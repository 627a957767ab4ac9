"""Writes to agents, profiles and executor profiles. They belong to the installation, so only admins make them."""

from dataclasses import asdict, dataclass
from itertools import count
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import ManyToOneRel

from kandev.accounts.models import User
from kandev.accounts.users import require_admin
from kandev.agents import env_vars
from kandev.agents.catalogue import CATALOGUE
from kandev.agents.models import Agent, AgentProfile, Executor, ExecutorProfile, ExecutorType
from kandev.core import records
from kandev.errors import Conflict

P = TypeVar("P", AgentProfile, ExecutorProfile)

SHOWN_DEPENDENTS = 20
NAME_STEM = 185  # leaves room for “(copy N)”


@dataclass(frozen=True)
class Dependent:
    kind: str
    id: str
    name: str
    url: str  # the page on which it gets another profile


def ensure_builtins() -> None:
    """Add a row for each catalogue agent and executor that has none. Nothing is launched."""
    known = set(Agent.objects.values_list("kind", flat=True))
    for entry in CATALOGUE.values():
        if entry.key not in known and not entry.scripted:
            catalogue_agent(entry.key)
    for kind, name in [(ExecutorType.WORKTREE, "Own worktree"), (ExecutorType.LOCAL, "Your checkout")]:
        executor, made = Executor.objects.get_or_create(id=kind.value, type=kind)
        if made:
            executor.profiles.create(name=name)


def catalogue_agent(key: str) -> Agent:
    """The live row for a catalogue entry, made if there is none."""
    return Agent.objects.live().get_or_create(kind=key, defaults={"name": CATALOGUE[key].name})[0]


def create_agent(user: User, *, name: str, command: list[str]) -> Agent:
    require_admin(user)
    return records.create(Agent(name=name, command=command))


def update_agent(user: User, agent: Agent, **changes: Any) -> Agent:
    require_admin(user)
    if changes.get("command", agent.command) != agent.command:  # what the last probe saw was another program
        changes |= {"models": [], "modes": [], "options": [], "version": "", "probed_at": None}
        changes |= {"probe_error": "", "probe_code": ""}
    return records.update(agent, **changes)


@transaction.atomic
def delete_agent(user: User, agent: Agent, *, force: bool = False) -> None:
    require_admin(user)
    if not force:
        for profile in agent.profiles.live():
            _require_unused(profile, "delete")
    agent.delete()


def create_profile(user: User, agent: Agent, **fields: Any) -> AgentProfile:
    require_admin(user)
    return records.create(AgentProfile(agent=agent, **_sealed(fields, [])))


@transaction.atomic
def duplicate_profile(user: User, profile: AgentProfile) -> AgentProfile:
    """Create a copy of the profile, with the same secrets."""
    require_admin(user)
    copy = AgentProfile.objects.get(pk=profile.pk)
    copy.pk, copy._state.adding = records.new_id(), True
    taken = set(AgentProfile.objects.live().values_list("name", flat=True))
    names = (f"{profile.name[:NAME_STEM]} (copy{f' {number}' if number > 1 else ''})" for number in count(1))
    copy.name = next(name for name in names if name not in taken)
    return records.create(copy)


@transaction.atomic
def update_profile(user: User, profile: AgentProfile, *, force: bool = False, **changes: Any) -> AgentProfile:
    if changes.get("enabled") is False and profile.enabled and not force:
        require_admin(user)
        _require_unused(profile, "disable")
    return _update(user, profile, changes)


@transaction.atomic
def delete_profile(user: User, profile: AgentProfile, *, force: bool = False) -> None:
    require_admin(user)
    if not force:
        _require_unused(profile, "delete")
    profile.delete()


def create_executor_profile(user: User, executor: Executor, **fields: Any) -> ExecutorProfile:
    require_admin(user)
    return records.create(ExecutorProfile(executor=executor, **_sealed(fields, [])))


@transaction.atomic
def update_executor_profile(user: User, profile: ExecutorProfile, **changes: Any) -> ExecutorProfile:
    return _update(user, profile, changes)


def dependents(profile: AgentProfile) -> list[Dependent]:
    """Return everything that would fail closed without this profile.

    Every model that references a profile is checked, so a new model cannot be forgotten. A model can narrow its rows
    with a `still_needing_profile` method on its query set.
    """
    found: dict[Dependent, None] = {}
    for relation in AgentProfile._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel):
            model: Any = relation.related_model
            rows = model._default_manager.filter(**{relation.field.name: profile})
            for row in rows.still_needing_profile() if hasattr(rows, "still_needing_profile") else rows:
                found[Dependent(str(model._meta.verbose_name), str(row.pk), str(row), row.get_absolute_url())] = None
    return list(found)


def _require_unused(profile: AgentProfile, verb: str) -> None:
    if found := dependents(profile):
        names = ", ".join(f"{item.kind} “{item.name}”" for item in found[:SHOWN_DEPENDENTS])
        more = f" and {len(found) - SHOWN_DEPENDENTS} more" if len(found) > SHOWN_DEPENDENTS else ""
        said = f"The profile “{profile.name}” is used by {names}{more}. Give them another profile first, or {verb} it"
        raise Conflict(
            f"{said} anyway: they then refuse to run until you do.",
            api_message=f"{said} anyway (force=true): they then refuse to run until you do.",
            code="profile_in_use",
            dependents=[asdict(item) for item in found],
        )


def _update(user: User, profile: P, changes: dict[str, Any]) -> P:
    require_admin(user)
    profile.refresh_from_db(fields=["env_vars"])
    return records.update(profile, **_sealed(changes, profile.env_vars))


def _sealed(fields: dict[str, Any], stored: env_vars.Stored) -> dict[str, Any]:
    return fields | {"env_vars": env_vars.seal(fields["env_vars"], stored)} if "env_vars" in fields else fields
