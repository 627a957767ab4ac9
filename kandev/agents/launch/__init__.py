"""Turns a profile into an agent process on the right model and mode."""
