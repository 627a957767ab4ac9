"""A task's folders, branches and worktrees."""
