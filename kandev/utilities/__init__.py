"""One-shot prompts, such as "write the commit message", each bound to a profile."""
