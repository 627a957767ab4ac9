"""Agents and their profiles."""

from django.utils import timezone

from kandev.agents.models import Agent, AgentProfile
from kandev.agents.services import catalogue_agent
from kandev.importers.agent_names import catalogue_key
from kandev.importers.go_kandev.launch_options import launch_options
from kandev.importers.go_kandev.rows import Row, as_id
from kandev.importers.go_kandev.run import Run, ids_of
from kandev.importers.report import Subject

# A placeholder, not a program. A guessed command would be launched when Kandev looks for agents.
NO_COMMAND = ["enter-the-acp-command"]


def import_profiles(run: Run) -> None:
    rows = run.new_rows("profile", ids_of(AgentProfile), deleted_too=True)
    run.store("profile", [_profile(run, row) for row in rows])
    used = {row.reference("agent_id") for row in run.rows("profile")}
    for agent in run.rows("agent"):
        if agent.id not in used and not catalogue_key(agent.raw("name")):
            agent.note.left_out("Kandev does not know it, and it has no profiles.")


def named_profile(profile_id: str) -> AgentProfile | None:
    """Return the profile with this id. An unknown id gets a deleted placeholder, so that references fail closed."""
    if not profile_id:
        return None
    return AgentProfile.objects.filter(pk=profile_id).first() or AgentProfile.objects.create(
        id=profile_id, agent=_lost_agent(), name=f"Unknown profile {profile_id}", deleted_at=timezone.now()
    )


def checked_profile(profile_id: str, holder: Subject) -> AgentProfile | None:
    profile = named_profile(profile_id)
    if profile and profile.problem:
        holder.to_do(f"its profile “{profile}” is {profile.problem}, and nothing runs in its place. Choose another.")
    return profile


def legacy_matches(run: Run, agent: str, model: str) -> list[str]:
    """Return the ids of the source's profiles that match an agent, by name or id, and a model."""
    if not agent or not model:
        return []
    names = (agent, "claude-acp") if agent == "claude-code" else (agent,)
    agents = {row.id for row in run.rows("agent") if row.id == as_id(agent) or row.raw("name") in names}
    return [
        row.id
        for row in run.rows("profile")
        if row.reference("agent_id") in agents
        and row.raw("model") == model
        and row.flag("enabled", default=True)
        and not (row.deleted or row.raw("workspace_id") or row.flag("cli_passthrough"))
    ]


def agent_name(run: Run, name_or_id: str) -> str:
    return next((row.raw("name") for row in run.rows("agent") if row.raw("id") == name_or_id), name_or_id)


def explain_matches(agent: str, model: str, matches: list[str]) -> str:
    if not agent or not model:
        return "it named no agent and model" if not agent else f"it named {agent} without a model"
    return f"{agent} with {model} matches {f'{len(matches)} profiles' if matches else 'no profile'}"


def _profile(run: Run, row: Row) -> AgentProfile:
    profile = AgentProfile(
        id=row.id,
        agent=_agent(run, row),
        name=row.name(),
        model=row.text("model", 300),
        fallback_model=row.text("fallback_model", 300),
        auto_fallback=row.flag("auto_fallback"),
        mode=row.text("mode", 200),
        auto_approve=row.flag("auto_approve"),
        enabled=row.flag("enabled", default=True),
        deleted_at=row.timestamp("deleted_at"),
    )
    if row.deleted:
        row.note.left_out("it was deleted there. Only its name is kept, for whatever still refers to it.")
    elif profile.agent.deleted_at:
        profile.deleted_at = timezone.now()
        row.note.changed(f"it comes in deleted, since its agent “{profile.agent}” is gone.")
    else:
        _set_launch_options(profile, row)
    return profile


def _set_launch_options(profile: AgentProfile, row: Row) -> None:
    fields, problems = launch_options(row)
    for name, value in fields.items():
        setattr(profile, name, value)
    if row.flag("cli_passthrough"):
        problems.append("it ran in a terminal (passthrough), which Kandev does not have")
    if profile.agent.command == NO_COMMAND:
        problems.append(f"its agent “{profile.agent}” has no command yet")
    if problems:
        profile.enabled = False
        row.note.to_do(f"it is disabled, since {', and '.join(problems)}. Check it, then enable it.")
    if row.raw("workspace_id"):
        row.note.changed("it belonged to one workspace. Here every workspace can use it.")


def _agent(run: Run, profile: Row) -> Agent:
    row = next((agent for agent in run.rows("agent") if agent.id == profile.reference("agent_id")), None)
    if row is None:
        return _lost_agent()
    if key := catalogue_key(row.raw("name")):
        ours = Agent.objects.filter(kind=key)
        return ours.live().first() or ours.last() or catalogue_agent(key)
    if agent := Agent.objects.filter(pk=row.id).first():
        return agent
    agent = Agent(id=row.id, name=row.name(), command=NO_COMMAND, deleted_at=row.timestamp("deleted_at"))
    run.store("agent", [agent])
    if not row.deleted:
        row.note.to_do("Kandev does not know it. Enter its ACP command under Settings → Agents and profiles.")
    return agent


def _lost_agent() -> Agent:
    defaults = {"name": "Unknown agent", "command": NO_COMMAND, "deleted_at": timezone.now()}
    return Agent.objects.get_or_create(id="unknown-agent", defaults=defaults)[0]
