"""What an agent gets when its task is started: the step's prompt, the prompt that failed, or a request to continue."""

from kandev.accounts.models import User
from kandev.core.records import store
from kandev.sessions import prompts
from kandev.sessions.models import Ending, Prompt, PromptKind, Status, TurnOutcome
from kandev.sessions.prompts import OPENINGS
from kandev.tasks import activity
from kandev.tasks.models import Task

CONTINUE = "Continue where you left off."
TASK_PROMPT = "{{task_prompt}}"


def queue_opening(task: Task, user: User | None) -> None:
    """Queue the opening prompt if one is needed, then all waiting prompts. `user` is who started the task."""
    if is_step_prompt_due(task):
        queue_step_prompt(task, user)
    else:
        resume(task, user)


def resume(task: Task, user: User | None) -> None:
    """Queue the prompt that failed and all that waits, or if there is nothing, a request to continue."""
    waiting = list(prompts.waiting(task))
    if failed := _failed_prompt(task):
        kept = ("author_id", "sender_id", "step_name", "image_ids", "subtask_ids")
        fields = {name: getattr(failed, name) for name in kept}
        prompts.add(task, PromptKind(failed.kind), failed.text, repeats=failed, **fields)
    elif not waiting:
        prompts.add(task, PromptKind.CONTINUE, CONTINUE, author=user)
    prompts.queue_last(task, waiting)


def queue_step_prompt(task: Task, user: User | None) -> None:
    """Queue the step's prompt. It replaces an earlier step's unsent prompt, and any request to continue."""
    replaced = prompts.waiting(task).filter(kind__in=(*OPENINGS, PromptKind.CONTINUE))
    prompts.change(task, replaced, status=Status.CANCELLED)
    # During a turn, messages that are queued already keep their place. Otherwise the work begins with this prompt.
    behind = list(prompts.unsent(task) if task.busy else prompts.waiting(task))
    kind, text = _step_prompt(task)
    prompts.add(task, kind, text, author=user, sender_id=task.creator_id or "", step_name=task.workflow_step.name)
    prompts.queue_last(task, behind)


def is_step_prompt_due(task: Task) -> bool:
    """Whether the agent has yet to get the task's prompt, or that of its step. A person's message replaces either."""
    given = prompts.with_status(task, Status.QUEUED, Status.UNSENT, Status.SENT)
    if task.workflow_step.prompt:
        given = given.filter(created_at__gte=activity.entered_step_at(task))
    return not given.filter(kind__in=(*OPENINGS, PromptKind.MESSAGE)).exists()


def current_text(task: Task, prompt: Prompt) -> str:
    """Return the text to send. A step's prompt follows edits until it is sent, and a retry repeats what was sent."""
    return _step_prompt(task)[1] if prompt.kind in OPENINGS and not prompt.repeats_id else prompt.text


def refresh_step_prompt(task: Task, queued: list[Prompt]) -> None:
    for prompt in queued:
        if (text := current_text(task, prompt)) != prompt.text:
            prompts.change(task, [prompt], text=text)
            prompt.text = text
            store(prompt, kind=_step_prompt(task)[0], step_name=task.workflow_step.name)


def _step_prompt(task: Task) -> tuple[PromptKind, str]:
    """Build the prompt: the workflow's prompt, then the step's with the task's prompt inserted."""
    step, own = task.workflow_step, task.description.strip() or task.title
    parts = (step.workflow.prompt.strip(), step.prompt.strip() or TASK_PROMPT)
    text = "\n\n".join(part.replace(TASK_PROMPT, own) for part in parts if part)
    return PromptKind.TASK if text == own else PromptKind.STEP, text


def _failed_prompt(task: Task) -> Prompt | None:
    """Return the last turn's prompt if that turn failed, and no retry or later message has replaced it."""
    if not (task.latest_session and task.latest_session.ending == Ending.FAILED):
        return None
    turn = task.turns.filter(utility=False).select_related("prompt").last()
    prompt = turn.prompt if turn and turn.outcome == TurnOutcome.FAILED else None
    if not (turn and prompt) or Prompt.objects.filter(repeats=prompt).exists():
        return None
    replaced = prompts.waiting(task).filter(kind=PromptKind.MESSAGE, created_at__gt=turn.ended_at or turn.created_at)
    return None if replaced.exists() else prompt
