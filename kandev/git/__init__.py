"""The git command, run without a shell or a prompt."""
