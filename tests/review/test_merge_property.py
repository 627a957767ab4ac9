"""For random repositories and edits, a merge lands exactly the diff that was shown.

Set KANDEV_TEST_EXAMPLES for a longer run.
"""

import os
import shutil
import tempfile
from contextlib import suppress

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from kandev.checkouts.folders import ensure_folder
from kandev.core.records import update
from kandev.errors import Conflict
from kandev.git.command import git_bytes, try_git
from kandev.git.repository import create_repository
from kandev.review import merging
from kandev.review.changes import work_of
from kandev.review.merge_preview import preview_merge
from kandev.tasks.create import create_task
from tests.review.conftest import AGENT, Folder

NAMES = ["a", "b c", "é/日本", 'q"\\\n', "-x", ":(top)*", "d/e", "d", "a/b"]
names = st.sampled_from(NAMES)
edit = st.one_of(
    st.tuples(st.just("line"), names, st.integers(0, 4)),
    st.tuples(st.just("line"), st.sampled_from(NAMES[:2]), st.integers(0, 4)),
    st.tuples(st.sampled_from(["delete", "mode", "link", "binary", "rename"]), names, names),
)
steps = st.lists(st.tuples(edit, st.sampled_from(["commit", "stage", "leave", "look"])), min_size=2, max_size=6)


def original(name):
    return "".join(f"{name!r} {number}\n" for number in range(20))


def make_room(folder, name):
    path = folder / name
    if path.parent != folder and (path.parent.is_symlink() or path.parent.is_file()):
        path.parent.unlink()
    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
    path.parent.mkdir(exist_ok=True)
    return path


def apply(folder, who, kind, name, value):
    path = folder / name
    is_file = path.is_file() and not path.is_symlink()
    if kind == "line":
        lines = (path.read_bytes() if is_file else original(name).encode()).splitlines(keepends=True)
        lines[value * 4 : value * 4 + 1] = [f"{who}\n".encode()]
        (path if is_file else make_room(folder, name)).write_bytes(b"".join(lines))
    elif kind == "link":
        make_room(folder, name).symlink_to(f"to {value}")
    elif kind == "binary":
        make_room(folder, name).write_bytes(b"\0" + who.encode())
    elif kind == "mode" and is_file:
        path.chmod(path.stat().st_mode ^ 0o111)
    elif is_file:
        content = path.read_bytes()
        path.unlink()
        if kind == "rename":
            make_room(folder, value).write_bytes(content)


def entries(folder, tree):
    rows = (row.decode().split("\t", 1) for row in git_bytes(folder, "ls-tree", "-rz", tree).split(b"\0")[:-1])
    return {name: tuple(facts.split()[::2]) for facts, name in rows}


def patched(before, files):
    for file in files:
        assert before.get(file.old_path) == ((file.old_mode, file.old_blob) if file.old_blob else None)
    kept = {name: entry for name, entry in before.items() if name not in {file.old_path for file in files}}
    return kept | {file.path: (file.new_mode, file.new_blob) for file in files if file.new_blob}


@seed(13)
@settings(
    max_examples=int(os.environ.get("KANDEV_TEST_EXAMPLES", "4")),
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(
    steps=steps,
    on_base=st.lists(edit, max_size=2),
    remote=st.sampled_from(["", "fetched", "rebase", "merge"]),
    update_first=st.booleans(),
    squash=st.booleans(),
)
def test_a_merge_lands_exactly_what_was_shown(
    owner, workspace, repository, tmp_path, steps, on_base, remote, update_first, squash
):
    home = Folder(tempfile.mkdtemp(dir=tmp_path))
    create_repository(home, {name: original(name) for name in NAMES[:7]})
    update(repository, local_path=str(home))
    task = create_task(owner, workspace_id=workspace.pk, title="Random")
    work = Folder(ensure_folder(task.checkout).path)
    for one in on_base:
        apply(home, "theirs", *one)
        home.commit({})
    onto = home.git("rev-parse", "main")
    if remote:
        home.git("checkout", "-q", "--detach")
        theirs = home.commit({"colleague": "theirs\n"})
        home.git("update-ref", "refs/remotes/origin/main", theirs)
        home.git("checkout", "-q", "main")
    if remote in ("rebase", "merge"):
        work.commit({"first": "ours\n"})
        work.git(*AGENT, remote, *(["--no-edit"] if remote == "merge" else []), "origin/main")
        onto = theirs
    for one, then in steps:
        apply(work, "ours", *one)
        if then == "commit":
            work.commit({})
        elif then == "stage":
            work.git("add", "--all")
        elif then == "look":
            work_of(task.checkout)

    seen, conflicts = work_of(task.checkout), preview_merge(task.checkout).conflicts
    if update_first and not conflicts:
        merging.update_from_base(task.checkout, seen=seen.version)
        assert work_of(task.checkout).changes.files == seen.changes.files
        seen = work_of(task.checkout)
    before = home.git("rev-parse", "main")
    with suppress(*([Conflict] if conflicts or not seen.changes.files else [])):
        merging.merge(task.checkout, squash=squash, seen=seen.version)

    if conflicts or not seen.changes.files:
        assert home.git("rev-parse", "main") == before
        return
    assert home.git("rev-parse", "main^") == onto
    assert entries(home, "main") == patched(entries(home, onto), seen.changes.files)
    assert try_git(home, "fsck", "--connectivity-only").code == 0
    assert (home.git("status", "--porcelain"), work_of(task.checkout).changes.files) == ("", [])
