"""People, agents and the runner act on the real services in any order, and the lifecycle's promises hold."""

import os
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager, suppress
from itertools import count

import pytest
from django.db import transaction
from django.db.models import Sum
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from kandev.core import records
from kandev.errors import Conflict, Refusal
from kandev.preferences.services import limits_of, update_settings
from kandev.projects import workflows
from kandev.runner import turns
from kandev.runner.recovery import recover
from kandev.sessions.models import Message, Prompt, Session, Turn
from kandev.tasks import (
    approvals,
    archiving,
    blockers,
    create,
    delegating,
    editing,
    flow,
    git_work,
    messaging,
    requests,
    steps,
    tree,
)
from kandev.tasks.caller import Caller
from kandev.tasks.inbox import waiting_tasks
from kandev.tasks.models import Task
from tests.tasks.machine.runner import Runner

pytestmark = pytest.mark.slow

EXAMPLES = int(os.environ.get("KANDEV_TEST_EXAMPLES", 20))
MAX_TASKS = 5
FREER = ("auto", "flags")

index = st.integers(0, 11)  # picks one of whatever there is at the time
profile_names = st.sampled_from(["plain", *FREER])


def pick(choices, number):
    choices = list(choices)
    if not choices:
        raise Conflict("There is nothing to act on.")
    return choices[number % len(choices)]


class Lifecycle(RuleBasedStateMachine):
    def __init__(self, owner, workspace, profiles):
        super().__init__()
        self.owner, self.workspace, self.profiles = owner, workspace, profiles
        self.workflow = workspace.workflows.get()
        self.cleanup = ExitStack()
        self.cleanup.enter_context(transaction.atomic())
        self.runner = Runner()
        self.numbers = count()
        # What the test knows by itself, to hold the services against.
        self.askers = defaultdict(set)  # by task: the profiles of agents whose gain of rights nobody has approved
        self.merges = {}  # by task
        self.acknowledged = {}  # a message's unique words, and its task
        self.may_drop = set()  # those that a person's action takes back or sets aside
        self.sent, self.failed = Counter(), Counter()

    def teardown(self):
        try:
            self.everything_can_be_finished()
        finally:
            for merge in self.merges.values():
                merge.close()
            transaction.set_rollback(True)
            self.cleanup.close()

    def task(self, number):
        return pick(Task.objects.all(), number)

    def step(self, number):
        return pick(self.workflow.steps.all(), number)

    def words(self):
        return f"<message {next(self.numbers)}>"

    def waiting_words(self, task, **filters):
        texts = " ".join(Prompt.objects.filter(task=task, **filters).values_list("text", flat=True))
        return {words for words in self.acknowledged if words in texts}

    @initialize(names=st.lists(profile_names, min_size=3, max_size=3), blocked=st.booleans(), step=st.none() | index)
    def work_is_under_way(self, names, blocked, step):
        """So that a short run already reaches approvals, blockers and steps with profiles."""
        self.person_creates(names[0], True)
        self.agent_creates(0, names[1], True, True)
        self.person_creates(names[2], True)
        if blocked:
            self.person_changes_blockers(2, 0, True)
        if step is not None:
            self.person_changes_a_step(step, "profile")

    # People

    @rule(name=st.none() | profile_names, start=st.booleans())
    def person_creates(self, name, start):
        if Task.objects.count() < MAX_TASKS:
            with suppress(Refusal):
                profile_id = name and self.profiles[name].pk
                where = {"workspace_id": self.workspace.pk}
                create.create_task(self.owner, title="Task", agent_profile_id=profile_id, start_agent=start, **where)

    @rule(number=index, action=st.sampled_from(["start", "start", "stop", "stop tree"]))
    def person_starts_or_stops(self, number, action):
        with suppress(Refusal):
            task = self.task(number)
            if action == "start":
                flow.start_task(self.owner, task)
            else:
                (flow.stop_task if action == "stop" else tree.stop_tree)(task)

    @rule(number=index)
    def person_writes(self, number):
        with suppress(Refusal):
            task, words = self.task(number), self.words()
            stopped = task.latest_session and task.latest_session.ending == "stopped"
            replaced = self.waiting_words(task, status="unsent", kind="message") if stopped else set()
            messaging.send_message(self.owner, task, words)
            self.acknowledged[words] = task.pk
            self.may_drop |= replaced

    @rule(number=index)
    def person_takes_a_prompt_back(self, number):
        with suppress(Refusal):
            message = pick(Message.objects.filter(status="queued"), number)
            taken = self.waiting_words(message.task, pk=message.pk)
            messaging.remove_queued(message)
            self.may_drop |= taken

    @rule(number=index, to=index)
    def person_moves(self, number, to):
        with suppress(Refusal):
            flow.move_task(self.owner, self.task(number), self.step(to))

    @rule(number=index, approve=st.booleans())
    def person_decides(self, number, approve):
        with suppress(Refusal):
            task = pick(Task.objects.filter(state="awaiting_approval"), number)
            if approve:
                self.approve(task)
            else:
                rejected = self.waiting_words(task, kind="agent")
                approvals.reject_task(self.owner, task, seen=approvals.proposal_of(task).version)
                self.may_drop |= rejected

    def approve(self, task):
        proposal = approvals.proposal_of(task)
        approvals.approve_task(self.owner, task, seen=proposal.version)
        if "rights" in proposal.kinds:
            self.askers[task.pk].clear()

    @rule(number=index, name=profile_names, go_on=st.booleans())
    def person_picks_a_profile(self, number, name, go_on):
        with suppress(Refusal):
            task, profile = self.task(number), self.profiles[name]
            if go_on:
                messaging.continue_with(self.owner, task, profile.pk)
            else:
                editing.update_task(task, agent_profile_id=profile.pk)
            if profile != task.agent_profile:
                self.askers[task.pk].clear()

    @rule(number=index, other=index, add=st.booleans())
    def person_changes_blockers(self, number, other, add):
        with suppress(Refusal):
            task = self.task(number)
            if add:
                blockers.add_blocker(task, self.task(other))
            else:
                blockers.remove_blocker(task, pick(task.blockers.all(), other))

    @rule(number=index, action=st.sampled_from(["archive", "unarchive", "unarchive", "delete"]))
    def person_archives_or_deletes(self, number, action):
        with suppress(Refusal):
            task = pick(
                Task.objects.filter(archived_at__isnull=action != "unarchive").exclude(pk__in=self.merges), number
            )
            if action == "delete":
                archiving.delete_task(task, force=True)
            else:
                getattr(archiving, f"{action}_task")(task)

    @rule(number=index, merging=st.booleans())
    def git_work_begins(self, number, merging):
        with suppress(Refusal):
            task, work = pick(Task.objects.exclude(pk__in=self.merges), number), ExitStack()
            work.enter_context(git_work.reserved(task, merging=merging))
            self.merges[task.pk] = work

    @rule(number=index, lands=st.booleans())
    def git_work_ends(self, number, lands):
        with suppress(Refusal), self.merges.pop(task_id := pick(self.merges, number)):
            if lands and (task := Task.objects.get(pk=task_id)).state == "merging":
                flow.finish_task(task)

    @rule(number=index)
    def person_answers(self, number):
        with suppress(Refusal):
            request = pick(Message.objects.filter(status="open"), number)
            self.answer(request)

    def answer(self, request):
        if request.type == "permission":
            requests.answer_permission(self.owner, request, allow=False)
        else:
            requests.answer_question(self.owner, request, accept=True, selected={}, text=(words := self.words()))
            self.acknowledged[words] = request.task_id

    @rule(
        change=st.sampled_from(
            [
                *({"agents_paused": paused} for paused in (True, False, False)),
                *({"task_budget_usd": usd} for usd in (0.05, None)),
                *({"daily_budget_usd": usd} for usd in (0.1, None)),
                *({"max_running_agents": most} for most in (1, 4)),
                *({"max_auto_started_tasks": most} for most in (0, 10)),
            ]
        )
    )
    def person_changes_a_limit(self, change):
        update_settings(self.owner, **change)

    @rule(number=index, action=st.sampled_from(["delete", "shift", "limit", "no limit", "profile", "profile"]))
    def person_changes_a_step(self, number, action):
        with suppress(Refusal):
            step = self.step(number)
            if action == "delete":
                workflows.delete_step(step)
            elif action == "shift":
                workflows.shift_step(step, 1)
            elif action == "profile":
                flow.change_step(step, agent_profile=None if step.agent_profile_id else self.profiles["other"])
            else:
                flow.change_step(step, wip_limit=int(action == "limit"))

    # Agents

    @contextmanager
    def agent(self, number, whom):
        """An agent that is in a turn, and a task within its reach."""
        with suppress(Refusal):
            if not self.runner.live(in_turn=True):
                self.runner_starts_all()
            drivers = self.runner.live(in_turn=True)
            caller = drivers and Caller(self.owner, Session.objects.get(pk=pick(drivers, number).claim.session.pk))
            yield (caller, pick([*tree.descendants(caller.task), caller.task], whom)) if caller else (None, None)

    def note_call(self, caller, task):
        task.refresh_from_db()
        asker, wanted = caller.session.profile_name, task.agent_profile.name  # steps name only a harmless one
        if wanted in FREER and wanted != asker:
            self.askers[task.pk].add(asker)

    @rule(number=index, name=st.none() | profile_names, start=st.booleans(), subtask=st.booleans())
    def agent_creates(self, number, name, start, subtask):
        with self.agent(number, 0) as (caller, _):
            if caller and Task.objects.count() < MAX_TASKS:
                named = {"agent_profile_id": self.profiles[name].pk} if name else {}
                parent_id = "self" if subtask else ""
                task = create.create_task_for_agent(
                    caller, title="Part", parent_id=parent_id, start_agent=start, **named
                )
                self.note_call(caller, task)

    @rule(number=index, whom=index, name=profile_names)
    def agent_changes_a_profile(self, number, whom, name):
        with self.agent(number, whom) as (caller, task):
            if caller:
                self.note_call(caller, delegating.update_task(caller, task.pk, agent_profile_id=self.profiles[name].pk))

    @rule(number=index, whom=index, to=index)
    def agent_moves(self, number, whom, to):
        with self.agent(number, whom) as (caller, task):
            if caller:
                self.note_call(caller, delegating.move_task(caller, task.pk, self.step(to)))

    @rule(number=index, whom=index)
    def agent_writes(self, number, whom):
        with self.agent(number, whom) as (caller, task):
            if caller:
                to_parent, words = task == caller.task and task.parent_id, self.words()
                delegating.message_task(caller, to_parent or task.pk, words)
                self.acknowledged[words] = to_parent or task.pk
                if not to_parent:
                    self.note_call(caller, task)

    @rule(number=index, blocking=st.booleans())
    def agent_asks(self, number, blocking):
        with self.agent(number, 0) as (caller, _):
            if caller and blocking:
                requests.open_request(caller.session, "permission", "Write", data={"options": [], "scope": ""})
            elif caller:
                requests.ask_user(caller.session, "Tabs?", [], multiple=False)

    @rule(number=index, cents=st.integers(1, 6))
    def agent_reports_its_cost(self, number, cents):
        with suppress(Refusal):
            self.runner.report(pick([one for one in self.runner.drivers.values() if one.turn_id], number), cents)

    # The runner

    @rule()
    def runner_claims(self):
        self.runner.claim()

    @rule()
    def runner_starts_all(self):
        for driver in self.runner.live(has_turn_due=True):
            self.begin(driver)
        self.runner.claim()
        for driver in self.runner.live(has_turn_due=True):
            self.begin(driver)

    def begin(self, driver):
        if not (turn := self.runner.begin(driver)):
            return
        task = turn.task
        if turn.profile_name in FREER:
            assert self.askers[task.pk] <= {turn.profile_name}, "it runs with rights that nobody approved"
        assert not task.blockers.on_board().unfinished().exists(), "it runs while it is blocked"
        assert task.pk not in self.merges, "it runs during a merge"
        assert not task.archived
        for words in self.acknowledged:
            if words in turn.prompt.text:
                self.sent[words] += 1
                assert self.sent[words] <= 1 + self.failed[words], "a prompt is sent twice"

    @rule(number=index, how=st.sampled_from(["end_turn", "end_turn", "end_turn", "cancelled", "max_tokens", "fail"]))
    def turn_ends(self, number, how):
        with suppress(Refusal):
            self.end_turn(pick(self.runner.live(in_turn=True), number), how)

    def end_turn(self, driver, how):
        if how == "fail":
            self.failed.update(self.waiting_words(driver.task_id, turn=driver.turn_id))
            turns.fail(driver.claim, Conflict("It broke."))
            return
        for request in Message.objects.filter(task=driver.task_id, type="permission", status="open"):
            requests.withdraw_request(driver.claim.current(), request.pk)
        self.runner.finish(driver, how)

    @rule()
    def time_passes(self):
        for driver in self.runner.live(in_turn=True):
            self.end_turn(driver, "end_turn")
        self.runner_starts_all()

    @rule(number=index)
    def idle_or_stopped_agent_exits(self, number):
        with suppress(Refusal):
            leaving = (one for one in self.runner.drivers.values() if one.lost or not (one.in_turn or one.has_turn_due))
            self.runner.close(pick(leaving, number))

    @rule(really=st.integers(0, 3))
    def server_is_killed(self, really):
        if really == 3:
            self.runner.drivers.clear()
            recover(leaving=True)

    # What always holds

    @invariant()
    def no_task_waits_for_something_that_cannot_happen(self):
        inbox, limits = set(waiting_tasks(self.owner)), limits_of(self.owner)
        has_prompt = set(Message.objects.filter(status="queued").values_list("task", flat=True))
        has_request = set(Message.objects.filter(status="open").values_list("task", flat=True))
        driven = {one.task_id for one in self.runner.live() if one.in_turn or one.has_turn_due}
        for task in Task.objects.on_board():
            if task.state in ("queued", "blocked", "awaiting_approval"):
                assert task.pk in has_prompt
            if task.state in ("idle", "failed"):
                assert task.pk not in has_prompt | has_request
            if task.state == "blocked":
                assert task.blockers.on_board().unfinished().exists()
            if task.state == "awaiting_approval":
                kinds = approvals.proposal_of(task).kinds
                assert kinds and task in inbox
                assert "budget" not in kinds or limits.task_budget_usd or limits.daily_budget_usd
            if task.pk in has_request and task.pk not in self.merges:
                assert task in inbox
            assert task.state != "needs_input" or task.pk in has_request
            assert task.state != "running" or task.pk in driven
            assert (task.state in ("merging", "committing")) == (task.pk in self.merges)
            if task.state == "idle" and task.next_step:
                assert not steps.has_room(task.next_step)

    @invariant()
    def no_acknowledged_prompt_is_lost(self):
        prompts = list(Prompt.objects.filter(repeats=None).values_list("task", "text", "status"))
        living = set(Task.objects.values_list("pk", flat=True))
        for words, task_id in self.acknowledged.items():
            if task_id in living:
                [status] = [status for task, text, status in prompts if task == task_id and words in text]
                assert (status == "sent") == bool(self.sent[words])
                assert status in ("queued", "unsent", "sent") or words in self.may_drop

    @invariant()
    def usage_is_what_agents_reported(self):
        sums = Turn.objects.aggregate(
            cents=Sum("cost_usd") * 100, **{n: Sum(n) for n in ("input_tokens", "output_tokens")}
        )
        assert Counter({name: round(value or 0) for name, value in sums.items()}) == self.runner.reported
        running = set(Turn.objects.filter(outcome="running").values_list("pk", flat=True))
        assert running == {driver.turn_id for driver in self.runner.live(in_turn=True)}

    def everything_can_be_finished(self):
        """Once people do all that they are asked to, every prompt that is queued gets its turn."""
        while self.merges:
            self.git_work_ends(0, False)
        update_settings(self.owner, agents_paused=False, task_budget_usd=None, daily_budget_usd=None)
        for task in Task.objects.all():
            for blocker in task.blockers.all():
                blockers.remove_blocker(task, blocker)
            self.person_writes(list(Task.objects.all()).index(task))  # which must approve nothing
        unfinished = Task.objects.on_board().exclude(state__in=("idle", "failed"))
        for _ in range(100):
            self.time_passes()
            if not unfinished.exists():
                return
            for task in unfinished.filter(state="awaiting_approval"):
                self.approve(task)
            for request in Message.objects.filter(status="open"):
                self.answer(request)
        raise AssertionError(f"These never come to rest: {list(unfinished.values_list('pk', 'state'))}")


def test_the_lifecycle_keeps_its_promises_in_any_order(owner, workspace, make_profile):
    profiles = {
        "plain": make_profile("plain"),
        "other": make_profile("other", model="demo-costly"),
        "auto": make_profile("auto", auto_approve=True),
        "flags": make_profile("flags", cli_flags=["--yolo"]),
    }
    records.update(workspace, default_agent_profile=profiles["plain"])
    how = settings(
        max_examples=EXAMPLES, stateful_step_count=40, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
    )
    run_state_machine_as_test(lambda: Lifecycle(owner, workspace, profiles), settings=how)
