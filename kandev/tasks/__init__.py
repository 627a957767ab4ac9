"""Tasks: their lifecycle, workflow moves, approvals and limits."""
