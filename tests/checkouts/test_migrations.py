import json

import pytest

from tests.harness import Kandev

pytestmark = pytest.mark.slow

FIELDS = {
    "branch": "kandev/old",
    "base_branch": "main",
    "base_follows_parent": True,
    "saved_work": "a" * 40,
    "kept_reason": "Kept.",
    "pushed_branch": "feature",
    "merged_commit": "b" * 40,
    "merged_head": "c" * 40,
    "prepared": True,
}
OLD_DATABASE = f"""
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

before = [("agents", "0003_plain_names"), ("projects", "0002_plain_names"), ("tasks", "0002_plain_names")]
apps = MigrationExecutor(connection).migrate(before).apps
def make(model, **fields):
    return apps.get_model(model).objects.create(**fields)
workspace = make("projects.Workspace", name="Shop")
step = make("projects.WorkflowStep", workflow=make("projects.Workflow", workspace=workspace), position=0)
executor = make("agents.Executor", id="worktree", type="worktree")
shared = dict(workspace=workspace, workflow_step=step, owner=make("accounts.User"), executor=executor)
repository = make("projects.Repository", id="shop", workspace=workspace)
make("tasks.Task", id="worked", repository=repository, worktree_path="/old", **shared, **{FIELDS})
make("tasks.Task", id="plain", **shared)
"""
CHECKOUTS = f"""
import json
from kandev.checkouts.models import Checkout

print(json.dumps(list(Checkout.objects.values("task", "repository", "path", *{list(FIELDS)}))))
"""


def test_each_task_from_before_gets_a_checkout_with_what_it_had(tmp_path):
    kandev = Kandev(tmp_path)
    kandev.python(OLD_DATABASE)

    upgrade = kandev.run("token")

    assert upgrade.returncode == 0, upgrade.stderr
    worked, plain = json.loads(kandev.python(CHECKOUTS))
    assert worked == {"task": "worked", "repository": "shop", "path": "/old"} | FIELDS
    assert (plain["task"], plain["repository"], plain["path"]) == ("plain", None, "")
