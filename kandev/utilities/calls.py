"""Calls a utility, and keeps the record of it."""

import asyncio
import time
from collections.abc import Mapping
from threading import BoundedSemaphore
from typing import TYPE_CHECKING

from django.conf import settings
from django.utils import timezone

from kandev.accounts.credentials import new_secret
from kandev.accounts.models import User
from kandev.acp.values import clean
from kandev.agents.launch.spec import launch_spec
from kandev.agents.models import AgentProfile
from kandev.core.live import between_processes
from kandev.core.records import find
from kandev.errors import Conflict, Refusal
from kandev.executors.backends import THIS_MACHINE
from kandev.executors.paths import temporary_folder
from kandev.sessions.models import Turn, TurnOutcome
from kandev.utilities.models import Utility, UtilityCall
from kandev.utilities.prompts import fill
from kandev.utilities.services import default_profile_of

if TYPE_CHECKING:
    from kandev.tasks.models import Task

# A call holds one of the threads that serve pages.
AT_ONCE = 12
_slots = BoundedSemaphore(AT_ONCE)


def call_utility(user: User, utility_id: str, values: Mapping[str, str], task: "Task | None" = None) -> UtilityCall:
    """Run a utility and wait for it.

    A failure is in the record's `error`. This starts an agent, so call it outside a transaction.
    """
    utility = find(Utility.objects.select_related("agent_profile"), utility_id)
    call = UtilityCall(utility=utility, utility_name=utility.name, user=user, task=task)
    started = time.monotonic()
    try:
        _run(call, profile_for(user, utility), clean(fill(utility.prompt, values)))
    except Refusal as refusal:
        call.error = refusal.message
    except OSError as error:
        call.error = f"Kandev could not run the call: {error}. Fix that, then try again."
    call.duration_ms, call.process_marker = round((time.monotonic() - started) * 1000), ""
    # Either may have been deleted while the agent worked.
    call.utility = Utility.objects.filter(pk=utility.pk).first()
    call.task = task and type(task).objects.filter(pk=task.pk).first()
    call.save()
    if call.model_outcome not in ("", "refused") or call.effective_model:  # refused in mid-turn
        _record_turn(call, task)
    return call


def answer_of(call: UtilityCall) -> str:
    """Return the call's answer, or raise its error as a refusal."""
    if call.error:
        raise Conflict(call.error, code="utility_failed")
    return call.response


def profile_for(user: User, utility: Utility) -> AgentProfile:
    """The profile that a call would run with now."""
    resolution = utility.resolve(default_profile_of(user))
    obstacle = resolution.obstacle if utility.enabled else "It is turned off under Settings → Utility agents."
    if obstacle:
        raise Conflict(f"“{utility.name}” cannot run. {obstacle}", code="utility_unavailable")
    return find(AgentProfile.objects.select_related("agent"), resolution.profile_id)


def recover_calls(*, leaving: bool = False) -> None:
    """End the calls of servers that have stopped, and this server's own calls if it is `leaving`."""
    unfinished = list(UtilityCall.objects.filter(duration_ms=None))
    alive = between_processes.living() - ({between_processes.NUMBER} if leaving else set())
    for call in unfinished:
        if call.runner not in alive:
            THIS_MACHINE.end_processes(call.process_marker)
            UtilityCall.objects.filter(pk=call.pk, duration_ms=None).update(
                duration_ms=0, error="Kandev stopped during this call."
            )


def _record_turn(call: UtilityCall, task: "Task | None") -> None:
    """Record the call as a turn, since usage is the sum of turns."""
    shared = ("user", "task", "profile_name", "requested_model", "effective_model", "model_outcome", "models_used")
    Turn.objects.create(
        **{name: getattr(call, name) for name in (*shared, "mode", "cost_usd", "input_tokens", "output_tokens")},
        outcome=TurnOutcome.FAILED if call.error else TurnOutcome.COMPLETED,
        ended_at=timezone.now(),
        source_id=call.pk,
        title=call.utility_name,
        tree_id=task.tree_id if task else "",
        utility=True,
    )


def _run(call: UtilityCall, profile: AgentProfile, prompt: str) -> None:
    from kandev.utilities.one_shot import ask_once  # the ACP library is slow to import

    call.agent_profile, call.profile_name, call.requested_model = profile, profile.name, profile.model
    # A utility only writes text, so it never runs in a mode that would let it act unasked.
    entry = profile.agent.entry
    asking_mode = entry.ask_mode if entry and entry.freedom(profile.mode) > entry.freedom("") else ""
    if not _slots.acquire(blocking=False):
        raise Conflict(f"{AT_ONCE} utility calls are running already. Try again in a moment.", code="busy")
    try:
        call.process_marker, call.runner = new_secret(), between_processes.NUMBER
        call.save()
        with temporary_folder(THIS_MACHINE, "kandev-utility-") as folder:
            spec = launch_spec(profile, cwd=folder, marker=call.process_marker, chosen_mode=asking_mode)
            asyncio.run(ask_once(spec, prompt, call, seconds=settings.UTILITY_SECONDS))
    finally:
        _slots.release()
