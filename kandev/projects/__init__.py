"""Workspaces, repositories and workflows."""
