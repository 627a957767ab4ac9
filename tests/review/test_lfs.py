"""Reviewing and merging with the real Git LFS."""

import shutil

import pytest

from kandev.review import merging
from kandev.review.changes import work_of
from tests.review.conftest import shown

pytestmark = pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")


def test_looking_stores_nothing_and_update_and_merge_give_the_real_content(begin, home):
    home.git("lfs", "install", "--local", "--skip-repo")
    home.commit({".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n", "old.bin": b"\0one"})
    task, work = begin()
    assert shown(task) == []

    def stored():
        return {path for path in (home / ".git/lfs/objects").rglob("*") if path.is_file()}

    before = stored()
    for content in (b"\0first", b"\0second"):
        work.put({"new.bin": content})
        assert shown(task) == ["new.bin"]
    assert stored() == before

    home.commit({"old.bin": b"\0two"})
    merging.update_from_base(task.checkout)
    assert (work / "old.bin").read_bytes() == b"\0two"
    merging.merge(task.checkout, seen=work_of(task.checkout).version)
    assert (home / "new.bin").read_bytes() == b"\0second"
    assert home.git("show", "HEAD:new.bin").startswith("version https://git-lfs")
