"""The scripts that set up a task's folder. Run them outside a transaction."""

from collections.abc import Callable, Mapping

from django.conf import settings

from kandev.agents import env_vars
from kandev.agents.models import ExecutorType
from kandev.checkouts.folders import backend_of
from kandev.checkouts.models import Checkout
from kandev.core.records import store
from kandev.errors import Conflict
from kandev.executors.base import Command
from kandev.executors.process import masked
from kandev.executors.scripts import script_command
from kandev.sessions import messages
from kandev.sessions.models import MessageType, Session, Status

KEPT_OUTPUT = 50_000
OUTPUT_IN_ERROR = 4000


def run_scripts(checkout: Checkout, session: Session, env: Mapping[str, str], check: Callable[[], None]) -> None:
    """Run the set-up and prepare scripts, once for each new folder. `check` raises if the session is stopped."""
    if checkout.prepared or not (scripts := _scripts(checkout)):
        return
    variables = checkout.task.executor_profile.env_vars if checkout.task.executor_profile else []
    env = {**env, **env_vars.reveal(variables)}
    # Line by line, since output is shown while a secret of several lines may be only partly printed.
    secrets = [line for secret in env_vars.secret_values(variables) for line in secret.splitlines()]
    for name, script in scripts:
        check()
        _run(checkout, session, name, script, env, secrets, check)
    store(checkout, prepared=True)


def _scripts(checkout: Checkout) -> list[tuple[str, str]]:
    scripts = []
    if checkout.repository and checkout.task.executor_id != ExecutorType.LOCAL:
        scripts.append((f"set-up script of “{checkout.repository.name}”", checkout.repository.setup_script))
    if checkout.task.executor_profile:
        scripts.append(
            (
                f"prepare script of “{checkout.task.executor_profile.name}”",
                checkout.task.executor_profile.prepare_script,
            )
        )
    return [(name, script) for name, script in scripts if script.strip()]


def _run(
    checkout: Checkout,
    session: Session,
    name: str,
    script: str,
    env: Mapping[str, str],
    secrets: list[str],
    check: Callable[[], None],
) -> None:
    facts = {"status": "in_progress", "data": {"kind": "execute"}, "detail": {"output": "No output yet."}}
    call = messages.add_message(session, MessageType.TOOL_CALL, f"Run the {name}", **facts)
    running = messages.running_calls(session).filter(pk=call.pk)
    shown = ""

    def readable(output: str) -> str:
        return masked(output, secrets)[-KEPT_OUTPUT:].replace("\0", "")

    def watch(output: str) -> None:
        nonlocal shown
        check()
        # A line that is not finished may end in half a secret.
        if (lines := readable(output[: output.rfind("\n") + 1])) != shown:
            shown = lines
            messages.change_messages(session, running, detail={"output": shown})

    status: str = Status.CANCELLED
    try:
        backend = backend_of(checkout.task)
        with script_command(backend, script) as argv:
            done = backend.run(
                Command(argv, checkout.path, env), time_limit=settings.PREPARE_SECONDS, watch=watch, output_is_log=True
            )
        shown = readable(done.output)
        check()
        status = "failed" if done.code else "completed"
    finally:
        messages.change_messages(session, running, status=status, detail={"output": shown or "No output."})
    if done.code:
        how = "ran out of time" if done.timed_out else f"failed with exit code {done.code}"
        raise Conflict(f"The {name} {how}. Fix it, then retry.\n\n{shown[-OUTPUT_IN_ERROR:]}", code="prepare_failed")
