"""Workspaces, repositories, workflows and tasks."""
