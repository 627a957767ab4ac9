"""The `kandev` command."""
