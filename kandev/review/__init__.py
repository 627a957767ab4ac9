"""From a task's changes to a merged commit: the diff, comments, commits, merges and pushes."""
