"""What Kandev sets for itself reaches no hook, script or agent."""

from pathlib import Path

import pytest

from tests.harness import DEMO, Kandev

pytestmark = pytest.mark.slow

# Those of the shell and of git, which the user's own commit has too, and the mark by which a stop finds a process.
EXPECTED = {"_", "PWD", "OLDPWD", "SHLVL", "KANDEV_LAUNCH"}
OF_GIT = ("GIT_AUTHOR_", "GIT_EDITOR", "GIT_EXEC_PATH", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_DIR")


def variables(path):
    return dict(line.split("=", 1) for line in path.read_text().splitlines())


@pytest.mark.parametrize(
    "own", [{"LANG": "C"}, {"TZ": "Asia/Tokyo", "DJANGO_SETTINGS_MODULE": "shop.settings", "LC_ALL": "C.UTF-8"}]
)
def test_hooks_scripts_and_agents_get_the_environment_that_kandev_was_started_in(tmp_path, own):
    kandev = Kandev(tmp_path, **own).migrated()
    kandev.forked = False
    (tmp_path / "home/.gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.com\n")
    with kandev:
        api = kandev.client()
        shop = api.workspace()
        api.patch(f"/repositories/{shop['repository']['id']}", setup_script=f"env > {tmp_path}/script")
        hook = Path(shop["repository"]["local_path"], ".git/hooks/pre-commit")
        hook.write_text(f"#!/bin/sh\nenv > {tmp_path}/hook\n")
        hook.chmod(0o755)
        agent = api.post(
            "/agents", name="Wrapped", command=["sh", "-c", f'env > {tmp_path}/agent; exec "$@"', "-", *DEMO]
        )
        profile = api.post(f"/agents/{agent['id']}/profiles", name="Wrapped", mode="auto")
        task = api.run(shop, profile, "@write a.txt 1")
        api.post(f"/tasks/{task['id']}/commit")

    users = {key: value for key, value in kandev.env.items() if not key.startswith("KANDEV_")}
    for name in ("script", "agent", "hook"):
        got = {key: value for key, value in variables(tmp_path / name).items() if key not in EXPECTED}
        if name == "hook":
            got = {key: value for key, value in got.items() if not key.startswith(OF_GIT)}
            got["PATH"] = got["PATH"].partition(":")[2]  # git puts its own programs first
        assert got == users, name
