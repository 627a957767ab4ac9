"""The connection to an agent that speaks the Agent Client Protocol."""
