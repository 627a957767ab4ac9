"""A real ACP agent that follows a script and needs no account."""
