"""Agents, the profiles that run them, and executors."""
