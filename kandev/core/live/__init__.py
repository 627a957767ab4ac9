"""Publishes events after commit, and fans them out."""
