import json

import pytest

from tests.harness import Kandev

pytestmark = pytest.mark.slow

OLD_DATABASE = """
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

apps = MigrationExecutor(connection).migrate([("agents", "0001_initial")]).apps
agent = apps.get_model("agents", "Agent").objects.create(name="Old agent", command=["old-agent"])
profiles = apps.get_model("agents", "AgentProfile").objects
profiles.create(agent=agent, name="Pinned", model="old-model", auto_approve=True)
profiles.create(agent=agent, name="Unpinned")
columns = connection.introspection.get_table_description(connection.cursor(), "profiles_agentprofile")
print(*[column.name for column in columns])
"""
PROFILES = """
import json
from kandev.agents.models import AgentProfile

print(json.dumps(list(AgentProfile.objects.values("name", "model", "auto_approve", "fallback_model", "auto_fallback"))))
"""


def test_profiles_from_before_the_fallback_fields_become_strict(tmp_path):
    kandev = Kandev(tmp_path)
    columns = set(kandev.python(OLD_DATABASE).split())
    assert columns & {"model", "fallback_model", "auto_fallback"} == {"model"}

    upgrade = kandev.run("token")

    assert upgrade.returncode == 0, upgrade.stderr
    strict = {"fallback_model": "", "auto_fallback": False}
    assert json.loads(kandev.python(PROFILES)) == [
        {"name": "Pinned", "model": "old-model", "auto_approve": True} | strict,
        {"name": "Unpinned", "model": "", "auto_approve": False} | strict,
    ]
