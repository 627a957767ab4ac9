import atexit
import os
import shutil
import tempfile
from pathlib import Path

from tests.git_config import UNUSUAL

# Before Kandev's settings load, so that no test sees the user's data, agents or git configuration.
SCRATCH = tempfile.mkdtemp(prefix="kandev-tests-")
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)
KEPT = {
    key: value
    for key, value in os.environ.items()
    if key.startswith(("PYTEST_", "PYTHON", "KANDEV_TEST_")) or key in ("CI", "TERM")
}
GIT_FOLDER = os.path.dirname(shutil.which("git"))  # noqa: PTH120
os.environ.clear()
os.environ.update(KEPT, KANDEV_DATA_DIR=f"{SCRATCH}/data", HOME=SCRATCH, LANG="C.UTF-8", DEMO_PACE="0")
os.environ.update(PATH=f"{GIT_FOLDER}:/usr/bin:/bin", DJANGO_SETTINGS_MODULE="tests.settings")
# Servers that tests start have a home of their own, and with it git's defaults.
if os.environ.get("KANDEV_TEST_GIT") != "plain":
    Path(SCRATCH, ".gitconfig").write_text(UNUSUAL, encoding="utf-8")

from kandev.settings import *  # noqa: E402, F403

if url := os.environ.get("KANDEV_TEST_POSTGRES"):
    DATABASES = {"default": database.postgres(url) | {"TEST": {"NAME": f"test_{os.getpid()}"}}}  # noqa: F405
else:
    DATABASES["default"]["TEST"] = {"NAME": f"{SCRATCH}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or each test's client first lists all static files
