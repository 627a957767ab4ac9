"""Claims queued tasks and drives their agents."""
