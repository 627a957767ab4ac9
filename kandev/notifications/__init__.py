"""Notifies users about their tasks, through their own Apprise URLs."""
