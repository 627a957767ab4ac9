"""Writes the entries from the models' signals: in the transaction of the change, whichever source it came through."""

from collections.abc import Callable, Iterable
from copy import copy
from functools import wraps
from typing import Any

from django.db.models.signals import m2m_changed, post_save, pre_delete, pre_save

from kandev.accounts.models import User
from kandev.history import origin
from kandev.history.models import Action, Entry
from kandev.history.subjects import KINDS, ORDER, SUBJECTS, value_of
from kandev.history.wording import label, variable_changes, words
from kandev.preferences.models import UserSettings
from kandev.projects.models import Repository, Workflow, WorkflowStep, Workspace
from kandev.projects.workflows import steps_reordered


def connect() -> None:
    for model in KINDS:
        pre_save.connect(_saving, model)
        if model is not UserSettings:  # to their user they always exist, and only their values change
            post_save.connect(_saved, model)
            pre_delete.connect(_deleting, model)
    pre_delete.connect(_resetting, UserSettings)
    pre_delete.connect(_user_deleting, User)
    m2m_changed.connect(_members_changing, Workspace.members.through)
    steps_reordered.connect(_reordered)


def _with_origin(receiver: Callable[..., None]) -> Callable[..., None]:
    @wraps(receiver)
    def guarded(*args: Any, **kwargs: Any) -> None:
        if origin.current.get():
            receiver(*args, **kwargs)

    return guarded


@_with_origin
def note_created(records: Iterable[Any]) -> None:
    """Record the creation of these records. Call it after `bulk_create`, which sends no signal."""
    for record in records:
        if type(record) in KINDS:
            _write(record, Action.CREATED, after=_summary(record))


def _saved(instance: Any, created: bool, **_: Any) -> None:
    if created:
        note_created([instance])


@_with_origin
def _saving(sender: Any, instance: Any, update_fields: Iterable[str] | None, **_: Any) -> None:
    if not instance._state.adding:
        old = sender._base_manager.get(pk=instance.pk)
    elif sender is UserSettings:
        old = UserSettings(pk=instance.pk, user=instance.user)
    else:
        return
    new = copy(old)
    for column in map(sender._meta.get_field, update_fields) if update_fields else sender._meta.concrete_fields:
        setattr(new, column.attname, getattr(instance, column.attname))
    if getattr(new, "deleted_at", None) and not old.deleted_at:
        _deleting(old)
        return
    for field in SUBJECTS[KINDS[sender]].fields:
        _changed(new, field, value_of(old, field), value_of(new, field))
    for variable, happened in variable_changes(getattr(old, "env_vars", []), getattr(new, "env_vars", [])):
        _write(new, Action.CHANGED, label=variable, after=happened)
    if sender is WorkflowStep and new.position != old.position:
        positions = dict(new.workflow.steps.values_list("pk", "position"))
        moved = positions | {new.pk: new.position}
        _changed(new.workflow, ORDER, list(positions), sorted(moved, key=moved.__getitem__))


@_with_origin
def _deleting(instance: Any, **_: Any) -> None:
    _write(instance, Action.DELETED, before=_summary(instance))


@_with_origin
def _resetting(instance: UserSettings, origin: Any, **_: Any) -> None:
    """Record each value that goes back to its default, unless the settings are deleted with their user."""
    if isinstance(origin, User) or getattr(origin, "model", None) is User:
        # The entry cannot refer to a user who is being deleted.
        _write(instance, Action.DELETED, before=_summary(instance), owner=None)
        return
    defaults = UserSettings()
    for field in SUBJECTS[KINDS[UserSettings]].fields:
        _changed(instance, field, value_of(instance, field), value_of(defaults, field))


@_with_origin
def _user_deleting(instance: User, **_: Any) -> None:
    """Record the memberships that end, since Django deletes them without `m2m_changed`."""
    for workspace in instance.workspaces.all():
        _member_changed(workspace, instance, "Removed")


@_with_origin
def _reordered(workflow: Workflow, before: list[str], after: list[str], **_: Any) -> None:
    _changed(workflow, ORDER, before, after)


@_with_origin
def _members_changing(instance: Any, action: str, reverse: bool, pk_set: set[Any], **_: Any) -> None:
    if happened := {"post_add": "Added", "post_remove": "Removed"}.get(action):
        for other in (Workspace if reverse else User).objects.filter(pk__in=pk_set):
            workspace, member = (other, instance) if reverse else (instance, other)
            _member_changed(workspace, member, happened)


def _member_changed(workspace: Any, member: Any, happened: str) -> None:
    _write(workspace, Action.CHANGED, label=f"Member {member}", after=happened)


def _changed(record: Any, field: str, before: Any, after: Any) -> None:
    if before != after:
        _write(
            record,
            Action.CHANGED,
            label=label(record, field),
            before=words(record, field, before),
            after=words(record, field, after),
            field=field,
            stored_before=before,
            stored_after=after,
            admins_only=_hidden_from_members(record, field),
        )


def _hidden_from_members(record: Any, field: str) -> bool:
    """Return whether this field's entries are hidden from the workspace's members, who may not read the field."""
    return hasattr(record, "WORKSPACE") and field != ORDER and not record.members_read(field)


def _summary(record: Any) -> str:
    """Describe the values in which the record differs from a blank one."""
    blank = type(record)()
    lines = [
        f"{label(record, field)}: {words(record, field, value)}"
        for field in SUBJECTS[KINDS[type(record)]].fields
        if field != "name"
        and not _hidden_from_members(record, field)
        and (value := value_of(record, field)) != value_of(blank, field)
    ]
    return "\n".join([*lines, *(variable for variable, _ in variable_changes([], getattr(record, "env_vars", [])))])


def _write(record: Any, action: Action, **values: Any) -> None:
    by = origin.current.get()
    assert by
    if isinstance(record, WorkflowStep) and (creation := by.new_workflows.get(record.workflow_id)):
        if action == Action.CREATED:
            creation.after = f"{_steps(record.workflow)}\n{_summary(record.workflow)}".strip()
            creation.save(update_fields=["after"])
        return
    entry = Entry.objects.create(
        user_name=by.user_name(),
        source=by.source,
        undoes=by.undoes,
        action=action,
        kind=KINDS[type(record)],
        record_id=record.pk,
        **{"name": str(record)} | _location_fields(record) | values,
    )
    if isinstance(record, Workflow) and action == Action.CREATED:
        by.new_workflows[record.pk] = entry


def _steps(workflow: Workflow) -> str:
    steps = workflow.steps.select_related("agent_profile")
    return "Steps: " + ", ".join(
        f"{step} ({step.agent_profile})" if step.agent_profile else str(step) for step in steps
    )


def _location_fields(record: Any) -> dict[str, Any]:
    match record:
        case UserSettings():
            return {"owner": record.user, "name": str(record.user)}
        case Workspace():
            return {"workspace_id": record.pk}
        case Repository() | Workflow():
            return {"workspace_id": record.workspace_id, "place": record.workspace.name}
        case WorkflowStep(workflow=workflow):
            return {"workspace_id": workflow.workspace_id, "place": f"{workflow.workspace} / {workflow}"}
    return {}
