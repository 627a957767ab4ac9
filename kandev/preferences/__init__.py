"""Each user's own settings."""
