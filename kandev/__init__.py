"""A self-hosted kanban board for coding agents."""
