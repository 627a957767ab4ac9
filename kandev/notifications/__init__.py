"""Tells users, through their own Apprise URLs, what became of their tasks."""
