"""Sessions, turns, prompts and messages."""
