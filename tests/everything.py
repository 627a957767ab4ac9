"""One record of every kind that an address can name, and the least that a call of the API needs."""

from django.test import Client

from kandev.accounts.browsers import browsers_of
from kandev.accounts.credentials import issue_token
from kandev.agents import services as profiles
from kandev.agents.models import Executor
from kandev.api.urls import api
from kandev.core import records
from kandev.history.models import Entry, Source
from kandev.history.origin import Origin, acting
from kandev.notifications.targets import add_target
from kandev.projects.services import add_repository, create_workspace
from kandev.tasks.create import create_task
from kandev.tasks.team import invite
from kandev.utilities.models import UtilityCall
from tests.tasks.turns import record_turn

MARKER = "zanzibar"  # in every text that only the user, their workspace or an admin may read
SCHEMA = api.get_openapi_schema(path_prefix="/api/v1/")


def one_of_everything(admin, checkout, receiver="localhost"):
    """A real id for each parameter of a path."""
    variables = [{"key": "PLAIN", "value": MARKER}]
    with acting(Origin(Source.PAGE, lambda: admin.username)):
        agent = profiles.catalogue_agent("demo")
        profile = profiles.create_profile(admin, agent, name="Shared", model="demo-cheap", env_vars=variables)
        set_up = profiles.create_executor_profile(
            admin, Executor.objects.get(pk="local"), name="Shared", env_vars=variables, prepare_script=f": {MARKER}"
        )
        workspace = create_workspace(admin, name="Unnamed", default_agent_profile=profile)
        records.update(workspace, name=MARKER)
        repository = add_repository(workspace, name=MARKER, local_path=str(checkout))
        workflow = records.update(workspace.workflows.get(), name=MARKER, agent_profile=profile)
        workflow.steps.update(agent_profile=profile)
    fields = {"workspace_id": workspace.pk, "description": MARKER, "agent_profile_id": profile.pk}
    task = create_task(admin, title=MARKER, start_agent=True, **fields)
    step = records.update(task.workflow_step, name=MARKER)
    blocker = create_task(admin, title=f"{MARKER} failed", start_agent=True, **fields)
    workspace.tasks.filter(pk=blocker.pk).update(state="failed")  # which puts it in the inbox
    record_turn(task)
    UtilityCall.objects.create(
        utility_id="builtin-pr-title", utility_name="Title", user=admin, task=task, response=MARKER, duration_ms=1
    )
    target = add_target(admin, f"json://{receiver}/{MARKER}", MARKER)
    target.notifications.create(title=MARKER, text=MARKER)
    Client().force_login(admin)
    browsers_of(admin).update(name=MARKER)
    return {
        "agent_id": agent.pk,
        "attachment_id": task.attachments.create(media_type="image/gif", content=MARKER.encode()).pk,
        "blocker_id": blocker.pk,
        "browser_id": browsers_of(admin).first().pk,
        "comment_id": task.comments.create(author=admin, text=MARKER).pk,
        "entry_id": Entry.objects.get(record_id=workspace.pk, field="name").pk,
        "executor_id": "local",
        "executor_profile_id": set_up.pk,
        "invitation_id": invite(admin, name=MARKER, workspaces=[workspace])[0].pk,
        "message_id": task.messages.first().pk,
        "profile_id": profile.pk,
        "purpose": "commit",
        "repository_id": repository.pk,
        "session_id": task.latest_session_id,
        "step_id": step.pk,
        "target_id": target.pk,
        "task_id": task.pk,
        "token_id": issue_token(admin, MARKER)[0].pk,
        "user_id": admin.pk,
        "utility_id": "builtin-pr-title",
        "workflow_id": workflow.pk,
        "workspace_id": workspace.pk,
    }


def references(ids):
    """The same ids, also by the names that bodies and tools give them."""
    aliases = {
        "after_task_id": "blocker_id",
        "agent_profile_id": "profile_id",
        "parent_id": "task_id",
        "pull_from_step_id": "step_id",
        "utility_agent_id": "utility_id",
        "workflow_step_id": "step_id",
    }
    return ids | {alias: ids[name] for alias, name in aliases.items()}


def body_schema(method, path):
    content = SCHEMA["paths"].get(path, {}).get(method.lower(), {}).get("requestBody", {}).get("content", {})
    schema = content.get("application/json", {}).get("schema")
    name = schema and schema.get("anyOf", [schema])[0]["$ref"].rpartition("/")[2]
    return SCHEMA["components"]["schemas"][name] if name else {"properties": {}}


def least_body(method, path, ids):
    values = references(ids) | {"allow": True, "command": ["x"], "step_ids": []}
    return {name: values.get(name, "x") for name in body_schema(method, path).get("required", [])}
