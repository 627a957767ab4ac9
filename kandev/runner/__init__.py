"""Takes queued sessions and drives their agents."""
