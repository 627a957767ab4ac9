"""Fills a data folder with varied work. It runs in a process of its own, with Django set up."""

import copy
import json
import random
from collections.abc import Iterator
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from kandev.agents.models import AgentProfile
from kandev.checkouts.models import Checkout
from kandev.core.records import new_id
from kandev.history.models import Entry
from kandev.sessions.models import Ending, Message, MessageType, PromptKind, Session, Turn, TurnOutcome
from kandev.tasks.models import Task

WORDS = "fix add move login cache search export billing retry upload schema docs report flaky test page größe".split()  # noqa: SIM905
pick = random.Random(0)


def words(fewest: int, most: int) -> str:
    return " ".join(pick.choices(WORDS, k=pick.randint(fewest, most)))


def like(record, **changes):
    other = copy.copy(record)
    for name, value in ({"pk": new_id()} | changes).items():
        setattr(other, name, value)
    return other


@transaction.atomic
def fill(task_id: str, size: int) -> None:
    """Make `size` tasks in the likeness of one that has run, and the rest in proportion. Prints some of their ids."""
    first = Task.objects.get(pk=task_id)
    profiles = AgentProfile.objects.bulk_create(
        like(first.agent_profile, name=f"{words(1, 2)} {number}", model=f"model-{number % 4}")
        for number in range(min(size // 40, 50))
    )
    tasks = _tasks(first, profiles, size)
    _conversation(first, size)
    entry = Entry.objects.first()
    Entry.objects.bulk_create(like(entry, name=words(1, 3)) for _ in tasks)
    Turn.objects.bulk_create(
        turn for task in tasks for days in pick.sample(range(60), 2) for turn in _turns(task, days)
    )
    print(json.dumps({"parent": tasks[0].pk, "other": tasks[1].pk, "session": first.latest_session_id}))


def _tasks(first: Task, profiles: list[AgentProfile], size: int) -> list[Task]:
    """One in twenty has failed. One in ten is a subtask that waits for another; a fifth of those share a parent."""
    steps, tasks, sessions = list(first.workflow_step.workflow.steps.all()), [], []
    for number in range(1, size):
        state = "failed" if number % 20 == 7 else "idle"
        task = like(first, title=f"Card {number}: {words(2, 12)}", description=words(5, 120), state=state)
        task.workflow_step, task.position, task.agent_profile = pick.choice(steps), number, pick.choice(profiles)
        if number % 10 == 0:
            task.parent = tasks[0] if number % 50 == 0 else tasks[-1]
            task.root_id, task.depth = task.parent.pk, 1
        ending = Ending.FAILED if state == "failed" else ""
        task.latest_session = like(first.latest_session, task_id=task.pk, ending=ending, token_digest="")
        tasks.append(task)
        sessions.append(task.latest_session)
    Task.objects.bulk_create(tasks)
    Checkout.objects.bulk_create(like(first.checkout, task_id=task.pk, path="", branch="") for task in tasks)
    Session.objects.bulk_create(sessions)
    link = Task.blockers.through
    link.objects.bulk_create(
        link(from_task=task, to_task=tasks[index - 2]) for index, task in enumerate(tasks) if task.parent_id
    )
    return tasks


def _conversation(first: Task, size: int) -> None:
    """Repeat what was said in it, with a turn for each prompt."""
    said, turn = list(first.messages.all()), first.turns.get()
    others = []
    for number in range(size):
        message = said[number % len(said)]
        fields = {"sequence": number - size, "text": f"{words(3, 40)} `{words(1, 1)}`."}
        if message.type == MessageType.USER:
            prompt = like(message.prompt, pk=None, id=None, kind=PromptKind.MESSAGE, **fields)
            prompt.save(force_insert=True)
            Turn.objects.bulk_create([like(turn, prompt=prompt)])
        else:
            others.append(like(message, pk=None, **fields))
    Message.objects.bulk_create(others)


def _turns(task: Task, days_ago: int) -> Iterator[Turn]:
    ended_at = timezone.now() - timedelta(days=days_ago)
    for _ in range(pick.randint(1, 9)):
        yield Turn(
            task=task,
            session_id=task.latest_session_id,
            outcome=TurnOutcome.COMPLETED,
            ended_at=ended_at,
            day=timezone.localdate(ended_at),
            user_id=task.owner_id,
            source_id=task.latest_session_id,
            title=task.title,
            tree_id=task.tree_id,
            profile_name=task.agent_profile.name,
            effective_model=task.agent_profile.model,
            cost_usd=pick.random() / 5,
            input_tokens=pick.randrange(2 * 10**5),
            output_tokens=pick.randrange(2 * 10**3),
        )
