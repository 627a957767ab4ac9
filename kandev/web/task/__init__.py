"""The task page: its conversation and its actions."""
