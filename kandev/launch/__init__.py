"""Turns a profile into a ready agent process, on the model and in the mode that the profile allows."""
