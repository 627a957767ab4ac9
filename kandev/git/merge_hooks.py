"""Runs hooks for a merge that is computed outside any checkout.

They see what they would in the user's own merge: its branch as HEAD, the result staged, and the merged files. That
state is in a temporary git folder, so no checkout is ever in the middle of a merge.
"""

import os
import secrets
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from kandev.executors.paths import ExecutorPath, temporary_folder
from kandev.git.command import git, git_names, named, readable, try_git
from kandev.git.crypt import link_keys
from kandev.git.failures import printed
from kandev.git.hooks import COMMIT_HOOKS, MERGE_HOOKS, HookFailed, git_with_hooks, runnable_hooks, supplied_hooks

# What each checkout has of its own, and hooks need.
CHECKOUT_SETTINGS = ("config.worktree", "info/sparse-checkout")


@dataclass(frozen=True)
class Stage:
    """The files and the git folder in which hooks run."""

    files: ExecutorPath
    git_folder: ExecutorPath
    options: list[str]

    @property
    def env(self) -> dict[str, str]:
        # Git gives the same three to a hook of any worktree.
        return {"GIT_DIR": str(self.git_folder), "GIT_INDEX_FILE": f"{self.git_folder}/index", "GIT_EDITOR": ":"}

    def run(self, hook: str, *arguments: str) -> None:
        done = try_git(self.files, *self.options, "hook", "run", hook, "--", *arguments, env=self.env)
        if done.code:
            raise HookFailed(f"The {hook} hook failed, so nothing was merged.", printed(done), hook=hook)


def checked_message(folder: ExecutorPath, tree: str, parents: Sequence[str], message: str, branch: str) -> str:
    """Run the hooks that come before a merge commit, or a squash with its one parent. Return the final message."""
    is_merge = len(parents) > 1
    hooks = runnable_hooks(folder, MERGE_HOOKS if is_merge else COMMIT_HOOKS)
    if not hooks:
        return message
    with _stage(folder, tree, parents[0], branch, hooks) as stage:
        file = stage.git_folder / ("MERGE_MSG" if is_merge else "COMMIT_EDITMSG")
        file.write(f"{message.strip()}\n".encode())
        if is_merge:
            (stage.git_folder / "MERGE_HEAD").write("".join(f"{parent}\n" for parent in parents[1:]).encode())
        arguments = {"prepare-commit-msg": [str(file), "merge" if is_merge else "message"], "commit-msg": [str(file)]}
        for hook in hooks:
            stage.run(hook, *arguments.get(hook, []))
        if (staged := git(stage.files, "write-tree", env=stage.env)) != tree:
            files = readable(git_names(folder, "diff-tree", "-r", "--name-only", tree, staged, "--"))
            raise HookFailed(
                f"A hook changed {named(files)}, so nothing was merged. "
                "Commit the hook's changes in the task, review them, then try again.",
                files=files,
            )
        message = git(folder, "stripspace", stdin=file.read())
    if not message:
        raise HookFailed("A hook left the commit message empty, so nothing was merged.")
    return message


def run_after_merge(folder: ExecutorPath, branch: str, checkouts: Sequence[ExecutorPath], *, squash: bool) -> None:
    """Run the hooks that follow a merge, once the branch has moved. Moving its `checkouts` has run `post-merge`."""
    if checkouts:
        if squash and runnable_hooks(checkouts[0], ["post-commit"]):
            git_with_hooks(checkouts[0], "hook", "run", "post-commit")
    elif hooks := runnable_hooks(folder, ["post-merge", *(["post-commit"] if squash else [])]):
        tip = f"refs/heads/{branch}"
        commit, tree, before = git(folder, "rev-parse", tip, f"{tip}^{{tree}}", f"{tip}^").split()
        with _stage(folder, tree, commit, branch, []) as stage:
            (stage.git_folder / "ORIG_HEAD").write(f"{before}\n".encode())
            for hook in hooks:
                with suppress(HookFailed):
                    stage.run(hook, *([str(int(squash))] if hook == "post-merge" else []))


@contextmanager
def _stage(folder: ExecutorPath, tree: str, head: str, branch: str, needs: Sequence[str]) -> Iterator[Stage]:
    """Use the folder's own files if they are the tree's, since its tools are installed there. Otherwise use a copy."""
    own, common = git(folder, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir").split("\n")
    # Inside the real one, so that the user's `includeIf "gitdir:…"` settings still apply.
    git_folder = folder / own / f"kandev-merge-{secrets.token_hex(4)}"
    is_there = branch and try_git(folder, "rev-parse", "--verify", f"refs/heads/{branch}").output.strip() == head
    with ExitStack() as stack:
        in_place = _has_only(folder, tree)
        options = stack.enter_context(supplied_hooks(folder, needs))
        git_folder.make_folder()
        stack.callback(git_folder.remove)
        head_line = f"ref: refs/heads/{branch}" if is_there else head
        (git_folder / "HEAD").write(f"{head_line}\n".encode())
        (git_folder / "commondir").write(os.fsencode(f"{common}\n"))
        names = [*CHECKOUT_SETTINGS, *(["index"] if in_place else [])]
        if in_place:
            names += [name for name in git_folder.parent.list_folder() if name.startswith("sharedindex.")]
        kinds = git_folder.parent.kinds(names)
        kept = [name for name, kind in zip(names, kinds, strict=True) if kind]
        git_folder.parent.copy_files(kept, git_folder, follow_links=True)
        link_keys(git_folder.parent, git_folder)
        if in_place:
            yield Stage(folder, git_folder, options)
            return
        files = stack.enter_context(temporary_folder(folder.backend, "kandev-merge-")) / folder.name
        files.make_folder()
        (files / ".git").write(os.fsencode(f"gitdir: {git_folder}\n"))
        git(files, "read-tree", "--reset", "-u", tree, env={"GIT_WORK_TREE": str(files)})
        _link_tools(folder, files)
        yield Stage(files, git_folder, options)


def _has_only(folder: ExecutorPath, tree: str) -> bool:
    return git(folder, "rev-parse", "HEAD^{tree}") == tree and not git(folder, "status", "--porcelain")


def _link_tools(folder: ExecutorPath, files: ExecutorPath) -> None:
    """Link what the folder has besides committed files: ignored ones, such as `node_modules`, and submodules."""
    ignored = git_names(folder, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    entries = git_names(folder, "ls-tree", "-r", "-d", "HEAD")
    submodules = [entry.partition(b"\t")[2] for entry in entries if entry.startswith(b"160000")]
    paths = {PurePosixPath(os.fsdecode(name)) for name in (*ignored, *submodules)}
    tops = [str(path) for path in paths if paths.isdisjoint(path.parents)]
    names = []
    for top, kind in zip(tops, folder.kinds(tops, follow_links=False), strict=True):
        # A folder's entries are linked one by one, since a pattern such as `node_modules/` does not match a link.
        inside = (folder / top).list_folder() if kind == "folder" else None
        names += [top] if inside is None else [f"{top}/{name}" for name in inside if name != ".git"]
    for name, kind in zip(names, files.kinds(names, follow_links=False), strict=True):
        if not kind:
            with suppress(OSError):  # the merge has put a file where its folder was
                files.put_files({name: (stat.S_IFLNK | 0o777, os.fsencode(str(folder / name)))})
