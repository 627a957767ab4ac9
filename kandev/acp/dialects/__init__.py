"""What each agent adds to the protocol."""
