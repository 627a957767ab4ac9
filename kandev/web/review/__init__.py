"""A task's changes: the diff, comments, merging and pushing."""
