"""`kandev doctor`: checks what a task needs in order to run, and says how to fix what fails."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from textwrap import indent

from django.conf import settings
from django.db import DatabaseError, connection

from kandev.accounts.users import find_owner
from kandev.agents.launch import health
from kandev.agents.launch.probe import probe_agent
from kandev.agents.models import Agent, AgentProfile, ExecutorProfile
from kandev.agents.services import dependents
from kandev.core import disk
from kandev.core.migrating import migrate
from kandev.errors import FREE_SPACE, Refusal
from kandev.git.command import git
from kandev.preferences.models import UserSettings
from kandev.utilities.binding_rule import INHERIT
from kandev.utilities.models import Utility

OK, NOTE, FAIL = "ok", "note", "FAIL"
GIB = 2**30
EDIT = "Edit it under Settings → Agents and profiles."


@dataclass(frozen=True)
class Finding:
    level: str
    text: str
    advice: str = ""


def doctor() -> bool:
    """Print the findings as they come. True if nothing fails."""
    failures = _report("Git", _git()) + _report("Data folder", _folder())
    if _report("Database", _database()):
        failures += 1
    else:
        failures += _report("Agents", _agents()) + _report("Profiles", _profiles())
        failures += _report("Utility agents", _utilities())
    print(f"Problems to fix: {failures}." if failures else "No problems found.")
    return not failures


def _report(title: str, findings: Iterable[Finding]) -> int:
    print(title, flush=True)
    failures = 0
    for finding in findings:
        failures += finding.level == FAIL
        print(f"  {finding.level:<4}  {finding.text}")
        if finding.advice:
            print(indent(finding.advice, " " * 8))
    print()
    return failures


def _git() -> Iterator[Finding]:
    try:
        yield Finding(OK, git(settings.DATA_DIR, "--version"))
    except Refusal as refusal:
        yield Finding(FAIL, refusal.message)


def _folder() -> Iterator[Finding]:
    folder = settings.DATA_DIR
    mode = stat.S_IMODE(folder.stat().st_mode)
    elsewhere = "set KANDEV_DATA_DIR to another folder."
    if locked := [path.name for path in (folder, *folder.iterdir()) if not os.access(path, os.W_OK)]:
        yield Finding(FAIL, f"In {folder}, Kandev cannot write to: {', '.join(locked)}", f"Allow it, or {elsewhere}")
    elif mode & 0o077:
        yield Finding(FAIL, f"{folder} is open to other users (mode {mode:o})", f"Give it mode 700, or {elsewhere}")
    else:
        yield Finding(OK, f"{folder} is writable and private (mode {mode:o})")
    space = disk.space()
    if space.full:
        yield Finding(FAIL, space.problem, FREE_SPACE)
    elif space.free < GIB:
        yield Finding(NOTE, f"Its disk has only {space.free // disk.MIB} MiB free", FREE_SPACE)
    else:
        yield Finding(OK, f"{space.free / GIB:.1f} GiB free")


def _database() -> Iterator[Finding]:
    try:
        migrate()
    except (DatabaseError, OSError, Refusal) as error:
        check = f"Check {connection.settings_dict['NAME']}, or put a backup in its place."
        advice = FREE_SPACE if disk.space().full else check
        yield Finding(FAIL, f"It does not open: {error}", advice)
    else:
        yield Finding(OK, "It opens and is up to date")


def _agents() -> Iterator[Finding]:
    with ThreadPoolExecutor() as pool:
        agents = list(pool.map(_probed, Agent.objects.live()))
    for agent in agents:
        status = health.agent_status(agent)
        text = f"{agent.name}: {status.label.lower()}"
        if status.state == health.State.INSTALLED:
            yield Finding(OK, f"{text}, version {agent.version}" if agent.version else text)
            continue
        needed = any(health.agent_obstacle(profile) for profile in agent.profiles.usable())
        said = agent.probe_error if status.state == health.State.CANNOT_START else ""
        yield Finding(FAIL if needed else NOTE, text, f"{said}\n{status.advice} {status.command}".strip())


def _probed(agent: Agent) -> Agent:
    try:
        return probe_agent(agent) if agent.installed else agent
    finally:
        connection.close()


def _profiles() -> Iterator[Finding]:
    for profile in AgentProfile.objects.select_related("agent"):
        yield from _unusable_profile(profile) if profile.problem else _profile(profile)
    if not AgentProfile.objects.usable().exists():
        yield Finding(NOTE, "No profile can be picked yet", "Add one under Settings → Agents and profiles.")
    for executor in ExecutorProfile.objects.all():
        for flaw in health.secret_flaws(executor.env_vars):
            advice = f"{flaw.advice} Edit it under Settings → Executor profiles."
            yield Finding(FAIL, f"Executor profile {executor.name}: {flaw.label}", advice)


def _profile(profile: AgentProfile) -> Iterator[Finding]:
    flaws = health.profile_flaws(profile)
    for flaw in flaws:
        yield Finding(FAIL if flaw.fatal else NOTE, f"{profile.name}: {flaw.label}", f"{flaw.advice} {EDIT}")
    if health.agent_obstacle(profile):
        yield Finding(NOTE, f"{profile.name}: cannot run until {profile.agent.name} is fixed")
    elif not flaws:
        yield Finding(OK, f"{profile.name}: {profile.agent.name}, {profile.model or 'default model'}")


def _unusable_profile(profile: AgentProfile) -> Iterator[Finding]:
    if found := dependents(profile):
        names = "".join(f"{item.kind} “{item.name}” ({item.url})\n" for item in found)
        way_out = "Give each another profile." if profile.deleted_at else "Enable it, or give each another profile."
        yield Finding(FAIL, f"{profile.name}: {profile.problem}, but still named by", names + way_out)


def _utilities() -> Iterator[Finding]:
    """Check the utilities against the owner's default profile. Each member has their own default."""
    preferences = UserSettings.objects.filter(user=find_owner()).first()
    default = preferences.default_utility_agent_profile if preferences else None
    names = defaultdict(list)
    for utility in Utility.objects.filter(enabled=True).select_related("agent_profile"):
        if obstacle := utility.resolve(default).obstacle:
            never_set_up = utility.profile_binding_state == INHERIT and default is None
            names[NOTE if never_set_up else FAIL, obstacle].append(utility.name)
    for (level, obstacle), unavailable in names.items():
        yield Finding(level, f"Unavailable: {', '.join(f'“{name}”' for name in unavailable)}", obstacle)
    if not names:
        yield Finding(OK, "Each has a profile")
