"""The wheel must hold all that Kandev needs, since its users have no checkout."""

import json
import re
import subprocess
import sys
import tomllib
import urllib.request
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.harness import Kandev

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[1]
SIGN_IN = """
import json, kandev
from django.conf import settings
from django.test import Client
from kandev.accounts.users import ensure_owner
client = Client()
client.force_login(ensure_owner())
print(json.dumps([client.session.session_key, kandev.__file__, str(settings.ASSETS_DIR)]))
"""


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def files(folder, pattern):
    return {path.relative_to(folder) for path in folder.glob(pattern) if path.is_file()}


@pytest.mark.parametrize(
    ("source", "pattern"), [(".", "templates/**/*"), (".", "static/**/*"), ("kandev", "*/migrations/*.py")]
)
def test_the_wheel_holds(unpacked, source, pattern):
    assert files(unpacked / "kandev", pattern) == files(ROOT / source, pattern) != set()


def test_the_wheel_holds_only_the_package(unpacked):
    assert {path.name for path in unpacked.iterdir()} == {"kandev", f"kandev-{version('kandev')}.dist-info"}


def test_the_wheel_serves_pages_with_their_static_files(unpacked, tmp_path):
    with Kandev(tmp_path, PYTHONPATH=str(unpacked)) as kandev:
        cookie, *origins = json.loads(kandev.python(SIGN_IN))
        assert all(Path(origin).is_relative_to(unpacked) for origin in origins)

        def fetch(path):
            request = urllib.request.Request(kandev.url + path, headers={"Cookie": f"kandev_session={cookie}"})
            with urllib.request.urlopen(request, timeout=60) as response:
                assert "/sign-in/" not in response.url
                return response.read()

        for page in ["/", "/settings/task-actions/", "/admin/", "/api/v1/docs"]:
            assets = re.findall(r'"(/static/[^"]+\.\w+)"', fetch(page).decode())
            assert assets, page
            assert all(map(fetch, assets))


def test_every_dependency_is_pinned_to_a_version_that_it_allows():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = [line.split("==") for line in (ROOT / "constraints.txt").read_text().splitlines() if line[0] != "#"]
    pins = {canonicalize_name(name): pinned for name, pinned in lines}
    extras = [line for extra in project["optional-dependencies"].values() for line in extra if "kandev[" not in line]
    for needed in map(Requirement, [*project["dependencies"], *extras]):
        pinned = pins.get(canonicalize_name(needed.name))
        assert pinned and pinned in needed.specifier, f"Run scripts/pin: {needed} is pinned to {pinned}."
