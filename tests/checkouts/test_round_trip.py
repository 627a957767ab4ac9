"""Archiving and unarchiving change nothing, in random repositories with random edits and settings."""

import os
import shutil
import stat
import tempfile
from contextlib import suppress

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from kandev.checkouts.folders import archive_folder, ensure_folder
from kandev.git.command import try_git
from kandev.git.repository import create_repository
from kandev.git.saving import layout_file
from kandev.projects.services import add_repository
from kandev.tasks import archiving
from kandev.tasks.create import create_task
from tests.review.conftest import Folder

EXAMPLES = int(os.environ.get("KANDEV_TEST_EXAMPLES", 5))
NAMES = [
    "a.txt",
    "b",
    "b/c.txt",
    "web/é 日本.js",
    "web/-x",
    ":(odd)*",
    "line\nbreak",
    os.fsdecode(b"caf\xe9"),
    "x.local",
]
IN_SUBMODULE = ["lib/keys.local", "lib/deep/keys.local"]
CONTENTS = [b"", b"one\n", b"one\r\ntwo\r\n", b"mixed\r\nends\n", b"\0\xff\r\n", b"$Id$\nsecond\n"]
ATTRIBUTES = ["", "* text=auto\n", "*.txt eol=crlf ident\n", "*.txt filter=first\n"]
SETTINGS = [
    ("core.autocrlf", "true"),
    ("core.autocrlf", "input"),
    ("core.fileMode", "false"),
    ("core.symlinks", "false"),
    ("core.ignoreStat", "true"),
    ("status.showUntrackedFiles", "no"),
]
GIT_EDITS = {
    "stage": ("add", "--force", "--"),
    "intend": ("add", "--intent-to-add", "--"),
    "unstage": ("rm", "--cached", "--force", "--"),
    "assume": ("update-index", "--assume-unchanged", "--"),
    "skip": ("update-index", "--skip-worktree", "--"),
}

names = st.sampled_from(NAMES)
file_edits = st.one_of(
    st.tuples(st.just("write"), names, st.sampled_from(CONTENTS)),
    st.tuples(st.just("link"), names, st.sampled_from(["a.txt", "web/", "/nowhere"])),
    st.tuples(st.just("chmod"), names, st.sampled_from([0o755, 0o700, 0o744])),
)
edits = st.one_of(
    file_edits,
    st.tuples(st.just("rename"), names, names),
    st.tuples(st.sampled_from(["remove", "folder", "commit", "sparse", *GIT_EDITS]), names, st.none()),
)


def edit(folder, kind, name, value):
    """Make one edit, if it is possible."""
    path = folder / name
    if kind in GIT_EDITS:
        try_git(folder, *GIT_EDITS[kind], name, env={"GIT_LITERAL_PATHSPECS": "1"})
    elif kind == "commit":
        try_git(folder, "-c", "user.name=T", "-c", "user.email=t@localhost", "commit", "--message=Work")
    elif kind == "sparse":
        try_git(folder, "sparse-checkout", "set", "--cone", "web")
    elif not any(parent.is_symlink() for parent in path.parents if parent.is_relative_to(folder)):
        with suppress(OSError):
            edit_file(folder, kind, path, value)


def edit_file(folder, kind, path, value):
    if kind == "chmod":
        return path.is_symlink() or path.chmod(value)
    if kind == "rename":
        return (folder / value).parent.is_symlink() or path.rename(folder / value)
    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    if kind == "write":
        return path.write_bytes(value)
    return path.symlink_to(value) if kind == "link" else kind == "folder" and path.mkdir()


def everything(work):
    found = {}
    for path in (path for path in work.rglob("*") if path.name != ".git"):
        mode = path.lstat().st_mode
        content = os.readlink(path) if stat.S_ISLNK(mode) else stat.S_ISREG(mode) and path.read_bytes()  # noqa: PTH115
        found[str(path.relative_to(work))] = (mode, content)
    asked = [("ls-files", "--stage", "-v"), ("write-tree",), ("rev-parse", "HEAD"), ("sparse-checkout", "list")]
    return found, [try_git(work, *arguments).raw_output for arguments in asked]


@settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
@given(
    first=st.lists(file_edits, min_size=3, max_size=8),
    attributes=st.sampled_from(ATTRIBUTES),
    config=st.lists(st.sampled_from(SETTINGS), max_size=3),
    later=st.lists(edits, min_size=6, max_size=16),
)
@example(
    first=[("write", name, b"one\n") for name in ("a.txt", "b/c.txt", "web/-x", "line\nbreak")],
    attributes="*.txt filter=first\n",
    config=[("core.autocrlf", "true"), ("core.fileMode", "false"), ("core.symlinks", "false")],
    later=[
        ("sparse", "", None),
        ("write", "a.txt", b"one\r\ntwo\r\n"),
        ("write", "web/-x", b"one\n"),
        ("chmod", "web/-x", 0o700),
        ("assume", "line\nbreak", None),
        ("write", "line\nbreak", b"hidden"),
        ("link", ":(odd)*", "web/"),
        ("intend", ":(odd)*", None),
        ("folder", "web/empty", None),
        ("write", "web/binary", b"\0"),
        ("chmod", "web/binary", 0o600),
        ("write", "docs/outside the cone", b""),
    ],
)
def test_archive_then_unarchive_changes_nothing(owner, workspace, tmp_path, first, attributes, config, later):
    home = Folder(tempfile.mkdtemp(dir=tmp_path))
    create_repository(home, {".gitignore": "*.local\n", ".gitattributes": attributes})
    for one in first:
        edit(home, *one)
    home.commit({})
    for name, value in [("filter.first.clean", "head -n 1"), *config]:
        home.git("config", name, value)
    repository = add_repository(workspace, local_path=str(home))
    task = create_task(owner, workspace_id=workspace.pk, repository_id=repository.pk, title="Random")
    check_round_trip(task, Folder(ensure_folder(task.checkout).path), later)


@settings(max_examples=max(1, EXAMPLES // 5), suppress_health_check=list(HealthCheck))
@given(later=st.lists(edits, min_size=2, max_size=6))
def test_submodules_come_back_as_they_were(submodules, begin, tmp_path, later):
    newer = Folder(tmp_path / "lib").commit({"code.py": os.urandom(4).hex()})
    task, work = begin()
    lib = Folder(work / "lib")
    lib.git("checkout", "--detach", newer)
    lib.git("update-index", "--assume-unchanged", ".gitignore")
    work.put(dict.fromkeys(IN_SUBMODULE, "ignored") | {"lib/.gitignore": "*.local\n# hidden\n"})
    check_round_trip(task, work, [one for one in later if one[0] != "sparse"])
    assert lib.git("rev-parse", "HEAD") == newer


def check_round_trip(task, work, later):
    for one in later:
        edit(work, *one)
    before = everything(work)
    assert (archiving.archive_task(task).checkout.kept_reason, work.exists()) == ("", False)
    archiving.unarchive_task(task)
    assert everything(work) == before


def test_work_that_was_saved_without_a_layout_comes_back_unconverted(begin, home):
    task, work = begin()
    work.put({"new.txt": "one\n", ".env": "A=1"})
    layout_file(archive_folder(archiving.archive_task(task).checkout)).remove()
    home.git("config", "core.autocrlf", "true")
    archiving.unarchive_task(task)
    assert [(work / name).read_bytes() for name in ("new.txt", ".env")] == [b"one\n", b"A=1"]


def test_uncommitted_lfs_files_outlive_a_prune(begin, home, tmp_path):
    """The filter has Git LFS's shape: git gets a pointer, and the content goes to a store."""
    (store := tmp_path / "store").mkdir()
    home.git("config", "filter.lfs.clean", f"cd {store}; cat > new; id=$(git hash-object new); mv new $id; echo $id")
    home.git("config", "filter.lfs.smudge", f'cat {store}/$(cat) || [ "$GIT_LFS_SKIP_DOWNLOAD_ERRORS" ]')
    home.git("config", "filter.lfs.required", "true")
    home.commit({".gitattributes": "*.bin filter=lfs\n", "kept.bin": "one", "changed.bin": "one"})
    committed = set(store.iterdir())
    task, work = begin()
    before = work.put({"new.bin": "new", "changed.bin": "two"}).state()
    task = archiving.archive_task(task)
    assert archive_folder(task.checkout).walk() == ["changed.bin", "new.bin"]
    for pruned in set(store.iterdir()) - committed:
        pruned.unlink()
    archiving.unarchive_task(task)
    assert work.state() == before
