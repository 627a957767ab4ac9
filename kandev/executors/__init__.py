"""Where a task's commands run and its files are. Nothing else starts a process or opens a task's folder."""
