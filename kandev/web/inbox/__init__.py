"""The inbox, and the switch that pauses all agents."""
