"""Conflict markers land only once a person has agreed."""

import pytest

from kandev.errors import Conflict
from kandev.git.command import try_git
from kandev.review import merging
from kandev.review.changes import changes_of, work_of
from kandev.review.merge_preview import preview_merge
from tests.api.conftest import InProcess
from tests.review.conftest import AGENT

MARKED = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main\n"


def test_a_conflict_that_was_only_staged_is_not_called_resolved(begin, home, client, owner, make_profile):
    task, work = begin(agent_profile_id=make_profile().pk)
    work.commit({"a.txt": "ours\n"})
    before = home.commit({"a.txt": "theirs\n", "guide.md": MARKED})
    try_git(work, *AGENT, "merge", "main")
    work.git("add", "--all")
    client.force_login(owner)
    notice = client.get(f"/tasks/{task.pk}/changes/merge-preview/").text
    assert "still have conflict markers" in notice and "No conflict is left" not in notice
    for action in ("commit", "merge"):
        refusal = InProcess(owner).refused(409, "POST", f"/tasks/{task.pk}/{action}")
        assert (refusal["code"], refusal["files"]) == ("conflict_markers", ["a.txt"])
    assert home.git("rev-parse", "main") == before
    assert "conflict markers in a.txt" in merging.ask_to_resolve(owner, task.checkout).text


@pytest.mark.parametrize("action", ["commit", "merge", "push"])
@pytest.mark.parametrize("through", ["page", "api"])
def test_markers_that_are_meant_land_once_agreed(begin, home, client, owner, tmp_path, action, through):
    home.git("clone", "--quiet", "--bare", str(home), str(tmp_path / "remote"))
    home.git("remote", "add", "origin", str(tmp_path / "remote"))
    home.git("fetch", "--quiet", "origin")
    task, work = begin()
    (work.put if action == "commit" else work.commit)({"guide.md": MARKED})
    address = f"/tasks/{task.pk}/{action}"

    def has_landed():
        where, ref = {"commit": (work, "HEAD"), "merge": (home, "main")}.get(action, (tmp_path / "remote", "--all"))
        return "guide.md" in try_git(where, "log", "--name-only", ref).output

    if through == "api":
        assert "allow_conflict_markers" in InProcess(owner).refused(409, "POST", address)["error"]
        assert not has_landed()
        InProcess(owner).post(address, allow_conflict_markers=True)
    else:
        client.force_login(owner)
        assert "conflict markers in guide.md are meant" in client.get(f"{address}/").text
        typed = {"strategy": "squash", "title": "T", "branch": "b", "seen": work_of(task.checkout).version}
        assert "There are conflict markers in guide.md" in client.post(f"{address}/", typed).text
        assert not has_landed()
        client.post(f"{address}/", typed | {"allow_conflict_markers": "on"})
    assert has_landed()


def test_only_new_markers_count(begin, home):
    home.commit({"old.md": MARKED, "moved.md": f"moved\n{MARKED}"})
    task, work = begin()
    work.git("mv", "moved.md", "renamed.md")
    work.put(
        {
            ".gitattributes": "* binary\n",
            "old.md": f"More\n{MARKED}",
            "heading.md": "Heading\n=======\n>>>>>>>>>>>> a decoration\n",
            "half.txt": "theirs\n>>>>>>> main\n",
            "dos.txt": "<<<<<<<\r\n",
            "long.txt": f"{'<' * 32} HEAD\n{'>' * 32} main\n",
        }
    )
    assert preview_merge(task.checkout).conflict_markers == ["dos.txt", "half.txt", "long.txt"]


def test_the_repositorys_own_attributes_hide_neither_lines_nor_markers(begin, home):
    task, work = begin()
    home.put({".git/info/attributes": "* binary\n"})
    work.put({"a.txt": "<<<<<<< ours\n", "real.bin": b"\0"})
    assert [(file.added, file.binary) for file in changes_of(task.checkout).files] == [(1, False), (0, True)]
    for action in (merging.commit, merging.merge):
        with pytest.raises(Conflict, match=r"conflict markers in a\.txt"):
            action(task.checkout)
