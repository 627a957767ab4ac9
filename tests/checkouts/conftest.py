import pytest

from kandev.git.repository import create_repository
from tests.review.conftest import Folder, begin, home

__all__ = ["begin", "home"]


@pytest.fixture
def submodules(home, tmp_path, monkeypatch):
    """The user's checkout has the submodule `lib`, which has `deep`. Git is told to overlook both."""
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    for name in ("deep", "lib"):
        create_repository(tmp_path / name, {"code.py": "one\n", ".gitignore": "*.local\n"})
    for outer, name in ((Folder(tmp_path / "lib"), "deep"), (home, "lib")):
        outer.git("submodule", "add", str(tmp_path / name), name)
        outer.git("config", "--file=.gitmodules", f"submodule.{name}.ignore", "all")
        outer.commit({})
