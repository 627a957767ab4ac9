"""Puts the work that `saving` saved into a fresh worktree of its branch."""

import os
import stat
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from kandev.executors.paths import ExecutorPath
from kandev.git.command import git, git_bytes, git_names, readable, try_git
from kandev.git.inventory import (
    SUBMODULE,
    Entry,
    batches,
    changed_names,
    check_out,
    differing,
    index_entries,
    nul_separated,
    repositories,
)
from kandev.git.merging import try_merge
from kandev.git.rebuildable import with_parents
from kandev.git.repository import git_dir
from kandev.git.saving import Layout, read_layout

SET_ASIDE = "kandev-saved"
RESTORED = "kandev-restored"  # a file in the worktree's git folder


@dataclass(frozen=True)
class Restored:
    """What could not be put back as it was, since the branch has moved on."""

    conflicts: list[str]
    set_aside: list[str]  # archived files whose place the branch has changed. They are in `SET_ASIDE`.


def restore_work(
    folder: ExecutorPath, saved: str, archive: ExecutorPath, fetch_submodules: Callable[[], None]
) -> Restored:
    """Bring the work back. `fetch_submodules` is called while the index names the commits that they were on."""
    head, layout = git(folder, "rev-parse", "HEAD"), read_layout(archive)
    unmoved = head == git(folder, "rev-parse", f"{saved}^1")
    tree, conflicts = (saved, []) if unmoved else try_merge(folder, head, saved)
    moved = set(changed_names(folder, saved, tree))
    touched = {path for name in moved for path in with_parents(name)}
    if layout:
        settings = {name: (stat.S_IFREG | 0o644, os.fsencode(text)) for name, text in layout.settings.items()}
        git_dir(folder).put_files(settings)
    # Where Git LFS has pruned a file's content, the archive has it.
    env = {"GIT_LFS_SKIP_DOWNLOAD_ERRORS": "1"} if layout else None
    git(folder, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree, env=env)
    fetch_submodules()

    files = archive.walk()
    aside = {name for name in files if name in touched or not moved.isdisjoint(with_parents(name))}
    in_place = [name for name in files if name not in aside]
    if layout:
        _restore_tracked(folder, layout, touched | set(files))
    else:  # the commit then holds the changed files unconverted
        entries = index_entries(folder)
        changed = [name for name in changed_names(folder, head, tree) if name in entries]
        _write_blobs(folder, entries, {name: entries[name].mode for name in changed if entries[name].mode != SUBMODULE})
    folder.remove_all(in_place)
    archive.copy_files(in_place, folder)
    archive.copy_files(sorted(aside), folder / SET_ASIDE)
    if layout:
        modes = {name: mode for name, mode in layout.modes.items() if name not in touched}
        parents = {name.rpartition("/")[0] for name in layout.modes}
        folder.make_folders(name for name, mode in modes.items() if stat.S_ISDIR(mode) and name not in parents)
        folder.set_modes(modes)

    _restore_index(folder, f"{saved}^2" if unmoved else _staged_on(folder, head, saved), layout)
    if conflicts:
        _mark_conflicts(folder, head, saved)
    (git_dir(folder) / RESTORED).write(b"")
    return Restored(conflicts, readable(sorted(aside)))


def is_restored(folder: ExecutorPath) -> bool:
    """Return whether this worktree has had its saved work. The database may not know, if it is from a backup."""
    return (git_dir(folder) / RESTORED).exists()


def _restore_tracked(top: ExecutorPath, layout: Layout, skipped: set[str]) -> None:
    """Make the files that git holds as they were, since settings can make a checkout differ from that."""
    converted = set(layout.converted)
    for prefix, entries in repositories(top):
        folder = top / prefix
        names = [name for name, entry in entries.items() if entry.mode != SUBMODULE and prefix + name not in skipped]
        was = {name: layout.modes.get(prefix + name, stat.S_IFDIR) for name in names}
        present = {name: mode for name, mode in was.items() if not stat.S_ISDIR(mode)}
        # A submodule that had not been fetched has no files in the layout, and none of them was deleted.
        if not prefix or any(name.startswith(prefix) for name in layout.modes):
            top.remove_all({_removed_part(prefix + name, layout, skipped) for name in was if name not in present})
        check_out(folder, (name for name in present if prefix + name in converted))
        plain = [name for name in present if prefix + name not in converted]
        kinds = zip(plain, folder.kinds(plain, follow_links=False), strict=True)
        other_kind = [name for name, kind in kinds if (kind == "link") != stat.S_ISLNK(present[name])]
        _write_blobs(folder, entries, {name: present[name] for name in other_kind + differing(folder, entries, plain)})


def _removed_part(name: str, layout: Layout, skipped: set[str]) -> str:
    """Return the topmost folder of this file's path that did not exist, or else the file."""
    folders = with_parents(name)[:-1]
    missing = (one for one in folders if one not in skipped and not stat.S_ISDIR(layout.modes.get(one, 0)))
    return next(missing, name)


def _write_blobs(folder: ExecutorPath, entries: Mapping[str, Entry], modes: Mapping[str, int]) -> None:
    """Write these files with exactly the bytes of their blobs."""
    for batch in batches(list(modes)):
        asked = "".join(f"{entries[name].blob}\n" for name in batch).encode()
        rest, contents = memoryview(git_bytes(folder, "cat-file", "--batch", stdin=asked)), {}
        for name in batch:
            header = bytes(rest[:100]).partition(b"\n")[0]
            start, size = len(header) + 1, int(header.split()[2])
            contents[name] = (modes[name], bytes(rest[start : start + size]))
            rest = rest[start + size + 1 :]
        folder.put_files(contents)


def _staged_on(folder: ExecutorPath, head: str, saved: str) -> str:
    """Return the tree of `head` with the staged changes, or without them if they conflict."""
    tree, conflicts = try_merge(folder, head, f"{saved}^2")
    return head if conflicts else tree


def _restore_index(folder: ExecutorPath, tree: str, layout: Layout | None) -> None:
    sparse = [os.fsdecode(entry[2:]) for entry in git_names(folder, "ls-files", "-t") if entry.startswith(b"S")]
    git(folder, "read-tree", "--no-recurse-submodules", tree)
    if layout and (intended := _existing(folder, layout.intent_to_add)):
        options = ("--intent-to-add", "--force", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
        git(folder, "add", *options, stdin=nul_separated(intended), env={"GIT_LITERAL_PATHSPECS": "1"})
    try_git(folder, "update-index", "-q", "--refresh")  # or each look at the changes would read every file again
    listed, hidden = set(index_entries(folder)), set(sparse) - set(_existing(folder, sparse))
    _flag(folder, "--skip-worktree", listed & (hidden | set(layout.skip_worktree if layout else ())))
    _flag(folder, "--assume-unchanged", listed.intersection(layout.assume_unchanged if layout else ()))


def _existing(folder: ExecutorPath, names: Sequence[str]) -> list[str]:
    kinds = folder.kinds(names, follow_links=False)
    return [name for name, kind in zip(names, kinds, strict=True) if kind in ("file", "link")]


def _flag(folder: ExecutorPath, flag: str, names: Iterable[str]) -> None:
    if listed := nul_separated(names):
        git(folder, "update-index", flag, "-z", "--stdin", stdin=listed)


def _mark_conflicts(folder: ExecutorPath, head: str, saved: str) -> None:
    """Put both sides of each conflict into the index, so that git, and with it Commit and Merge, know of them."""
    sides = try_git(folder, "merge-tree", "--write-tree", "--no-messages", "-z", head, saved).raw_output
    stages = [entry for entry in sides.split(b"\0")[1:] if entry]
    cleared = [b"0 %s\t%s" % (b"0" * len(head), entry.split(b"\t", 1)[1]) for entry in stages]
    git(folder, "update-index", "-z", "--index-info", stdin=b"".join(entry + b"\0" for entry in cleared + stages))
