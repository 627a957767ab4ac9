"""Turns the flags, JSON keys and daily totals of format 1 into prompts, turns, approvals and activity."""

import hashlib
import json
from collections import defaultdict
from datetime import datetime, time, timedelta

from django.db import migrations
from django.utils import timezone

CONTINUE = "Continue where you left off."
INSTANT = timedelta(microseconds=1)
BATCH = 500
OUTCOMES = {
    "end_turn": "completed",
    "max_tokens": "cut_short",
    "max_turn_requests": "cut_short",
    "refusal": "cut_short",
    "cancelled": "cancelled",
    "stopped": "cancelled",
    "idle": "cancelled",
    "interrupted": "interrupted",
    "retried": "failed",
}
LAUNCH_FIELDS = (
    *("model", "fallback_model", "auto_fallback", "mode", "auto_approve"),
    *("config_options", "cli_flags", "command_prefix", "env_vars"),
)
AMOUNTS = ("cost_usd", "input_tokens", "output_tokens")


class Rows:
    """The tables of the database that is being migrated, whose rows keep the times that they are given."""

    def __init__(self, apps, connection):
        self.apps, self.connection = apps, connection

    def __call__(self, label):
        return self.model(label).objects.using(self.connection.alias)

    def model(self, label):
        model = self.apps.get_model(label)
        for field in model._meta.local_fields:
            if field.name == "created_at":
                field.auto_now_add = False
        return model


def migrate(apps, schema_editor):
    rows = Rows(apps, schema_editor.connection)
    rename_content_types(rows)
    tasks = rows("tasks.Task").select_related("workflow_step", "latest_session")
    for task in tasks.filter(state__in=("blocked", "awaiting_approval")):
        queue_what_waits(rows, task)
    make_prompts(rows)
    make_turns(rows)
    activity = []
    for task in tasks.iterator(BATCH):
        activity += activity_of(rows, task)
        make_approvals(rows, task)
        if task.report_due:
            rows("tasks.PendingReport").create(task_id=task.pk)
        if task.runner is not None:
            rows("runner.Lease").create(task_id=task.pk, runner=task.runner)
    rows("tasks.Activity").bulk_create(activity, BATCH)
    for ending in ("stopped", "interrupted", "failed"):
        rows("sessions.Session").filter(state=ending).update(ending=ending)
    renew_digests(rows)


def rename_content_types(rows):
    """The admin's log and single permissions name models by their app."""
    types = rows("contenttypes.ContentType")
    types.filter(app_label="board", model="task").update(app_label="tasks")
    for permission in rows("auth.Permission").filter(content_type__app_label="spending"):
        rows("auth.Permission").filter(pk=permission.pk).update(
            codename=permission.codename.replace("spend", "turn"), name=permission.name.replace("spend", "turn")
        )
    types.filter(app_label="spending").update(app_label="sessions", model="turn")
    for old, new in {"board": "projects", "profiles": "agents", "conversations": "sessions"}.items():
        types.filter(app_label=old).update(app_label=new)


def next_sequence(rows):
    clock, _ = rows("sessions.Clock").get_or_create(pk=1)
    rows("sessions.Clock").update(revision=clock.revision + 1)
    return clock.revision + 1


def queue_what_waits(rows, task):
    """A held task's first prompt was made only when it started. Now it waits in the queue, as its messages do."""
    prompts = rows("sessions.Message").filter(task=task, type="user")
    waiting, last_sent = list(prompts.filter(status="unsent")), prompts.filter(status="sent").last()
    failed = task.latest_session and task.latest_session.state == "failed"
    opening = None
    if task.prompt_due or not (last_sent or waiting):
        prompts.filter(status="unsent", data__has_key="step").update(status="cancelled")
        waiting = [prompt for prompt in waiting if "step" not in prompt.data]
        data = {"step": task.workflow_step.name, **({"from_task": task.creator_id} if task.creator_id else {})}
        opening = (task.description.strip() or task.title, data)  # the step's prompt is put around it when it is read
    elif last_sent and failed and not last_sent.data.get("finished"):
        opening = (last_sent.text, last_sent.data)
        prompts.filter(pk=last_sent.pk).update(data=last_sent.data | {"finished": "retried"})
    elif not waiting:
        opening = (CONTINUE, {})
    if opening:
        now = next_sequence(rows)
        where = {"task_id": task.pk, "session_id": task.latest_session_id, "sequence": now, "revision": now}
        prompts.create(type="user", status="queued", text=opening[0], data=opening[1], created_at=timezone.now(), **where)
    for prompt in waiting:
        prompts.filter(pk=prompt.pk).update(status="queued", sequence=next_sequence(rows))


def kind_of(message):
    data = message.data
    if "subtasks" in data:
        return "report"
    if "step" in data:
        return "step" if data.get("by_workflow") else "task"
    if "from_task" in data:
        return "agent"
    return "continue" if message.text == CONTINUE else "message"


def make_prompts(rows):
    """Plain SQL, since a child model cannot be created in bulk. Format 1 did not record who wrote a prompt."""
    insert = (
        "INSERT INTO sessions_prompt (message_ptr_id, kind, sender_id, step_name, image_ids, subtask_ids, repeats_id) "
        "VALUES (%s, %s, %s, %s, %s, %s, %s)"
    )
    values, retried = [], {}
    for message in rows("sessions.Message").filter(type="user").order_by("id").defer("detail").iterator(BATCH):
        data, key = message.data, (message.task_id, message.text)
        names = (data.get("from_task") or "", data.get("step", ""))
        lists = (json.dumps(data.get("images", [])), json.dumps(data.get("subtasks", [])))
        values.append((message.pk, kind_of(message), *names, *lists, retried.pop(key, None)))
        if data.get("finished") == "retried":
            retried[key] = message.pk
    with rows.connection.cursor() as cursor:
        cursor.executemany(insert, values)


def make_turns(rows):
    totals = defaultdict(list)
    for total in rows("sessions.Spend").order_by("id"):
        totals[total.source_id].append(total)
    sent, made, current = defaultdict(list), [], {}
    for prompt in rows("sessions.Message").filter(type="user", status="sent").defer("text", "detail").iterator(BATCH):
        sent[prompt.session_id].append(prompt)
    for session in rows("sessions.Session").select_related("task__latest_session").iterator(BATCH):
        turns = turns_of(rows, session, sent[session.pk])
        made += with_totals(rows, turns, totals.pop(session.pk, []))
        if session.in_turn and turns:
            current[session.pk] = turns[-1].pk
    # What is left was spent by utility calls and by deleted tasks.
    failed = set(rows("utilities.UtilityCall").exclude(error="").values_list("pk", flat=True))
    for source_id, own in totals.items():
        turns = with_totals(rows, [], own)
        for turn in turns:
            turn.outcome = "failed" if source_id in failed else turn.outcome
        made += turns
    rows("sessions.Turn").bulk_create(made, BATCH)
    for session_id, turn_id in current.items():
        rows("sessions.Session").filter(pk=session_id).update(current_turn=turn_id)


def turns_of(rows, session, sent):
    task, turns, began = session.task, [], session.created_at
    for prompt in sent:
        began = max(prompt.created_at, began + INSTANT)
        finished = prompt.data.get("finished")
        turns.append(
            rows.model("sessions.Turn")(
                created_at=began,
                day=timezone.localdate(began),
                task_id=task.pk,
                session_id=session.pk,
                prompt_id=prompt.pk,
                outcome=OUTCOMES.get(finished, "completed") if finished else "failed",
                handed_over=bool(prompt.data.get("handed_over")),
                profile_name=session.profile_name,
                agent_name=session.agent_name,
                requested_model=session.requested_model,
                effective_model=prompt.data.get("model", ""),
                model_outcome=session.model_outcome if session.model_outcome != "refused" else "",
                mode=session.effective_mode,
                auto_approve=session.auto_approve and not session.planning,
                executor=task.executor_id,
                reported_total_usd=(task.latest_session or session).reported_cost_usd,
                user_id=task.owner_id,
                source_id=session.pk,
                title=task.title,
                tree_id=task.root_id or task.pk,
                agent_made=task.agent_made,
            )
        )
    if session.in_turn and turns:
        turns[-1].outcome = "running"
    return turns


def with_totals(rows, turns, totals):
    """Format 1 kept one total for a session, model and day. It goes to the last of that day's turns; the others get 0."""
    unassigned, done = list(turns), []
    for total in totals:
        count = total.turns or (0 if done else 1)  # a report can arrive on the day after its turn
        own = [unassigned.pop(0) if unassigned else bare_turn(rows, total) for _ in range(count)]
        for turn in own:
            turn.day, turn.effective_model, turn.title = total.day, total.model, total.title
        done += own
        for name in AMOUNTS:
            if (amount := getattr(total, name)) is not None:
                for turn in own:
                    setattr(turn, name, 0)
                setattr(done[-1], name, (getattr(done[-1], name) or 0) + amount)
    return done + unassigned


def bare_turn(rows, total):
    kept = ("task_id", "user_id", "source_id", "tree_id", "agent_made", "utility", "profile_name")
    began = timezone.make_aware(datetime.combine(total.day, time.min)) + total.pk * INSTANT
    fields = {name: getattr(total, name) for name in kept}
    return rows.model("sessions.Turn")(created_at=began, outcome="completed", **fields)


def activity_of(rows, task):
    """In an order from which the same facts are derived as the flags held."""
    found = []

    def add(kind, at=task.active_at, **fields):
        found.append(rows.model("tasks.Activity")(task_id=task.pk, kind=kind, created_at=at, **fields))

    if task.agent_started:
        add("agent_started")
    # A step's prompt is due if none was given since the task entered the step.
    if task.workflow_step.prompt and task.prompt_due:
        given = rows("sessions.Message").filter(task=task, type="user").exclude(status="queued").order_by("id").last()
        add("moved", max(task.active_at, given.created_at + INSTANT) if given else task.active_at)
    elif not (task.attended and task.workflow_step.prompt) and task.active_at > task.created_at:
        add("moved")
    if task.attended:
        add("acted")
    for _ in range(task.automatic_turns + (task.approval_code == "loop")):
        add("automatic_turn")
    for profile_id, sequence in {"": task.context_from, **task.profile_context_from}.items():
        if sequence:
            add("context_reset", profile_id=profile_id, sequence=sequence)
    for flag, kind in {"profile_repicked": "profile_picked", "signalled": "signalled", "halted": "halted"}.items():
        if getattr(task, flag):
            add(kind)
    return found


def make_approvals(rows, task):
    def add(kind, reason, status="pending", **fields):
        decided_at = None if status == "pending" else task.state_since
        rows("tasks.Approval").create(
            task_id=task.pk, created_at=task.state_since, kind=kind, reason=reason, status=status, decided_at=decided_at, **fields
        )

    if task.allowance_usd:
        add("budget", "A budget was spent.", "approved", allowance_usd=task.allowance_usd)
    if task.plan_ready:
        add("plan", "Planning has ended, and nobody has acted on the plan.")
    if task.approval_code == "rights":
        add("rights", task.approval_reason, asked_by_id=task.asked_by_id)
    elif task.approval_reason:
        status = "rejected" if task.state in ("idle", "failed") else "pending"
        add(task.approval_code or "refused", task.approval_reason, status)


def renew_digests(rows):
    """A session whose profile is unchanged must still match it, or its next turn would open another."""

    def digest(value):
        return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()

    for profile in rows("agents.AgentProfile").select_related("agent"):
        values = {name: getattr(profile, name) for name in LAUNCH_FIELDS}
        old = digest([profile.agent.command, *values.values()])
        for executor in [None, *rows("agents.ExecutorProfile")]:
            variables = {"env_vars": executor.env_vars} if executor and executor.env_vars else {}
            renewed = digest([profile.agent.command, {name: one for name, one in values.items() if one}, variables])
            unchanged = rows("sessions.Session").filter(agent_profile=profile, profile_digest=old)
            unchanged.filter(task__executor_profile=executor).update(profile_digest=renewed)


class Migration(migrations.Migration):

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
        ('contenttypes', '0002_remove_content_type_name'),
        ('runner', '0001_initial'),
        ('tasks', '0004_lifecycle'),
        ('utilities', '0001_initial'),
    ]

    operations = [
        migrations.RunPython(migrate),
    ]
