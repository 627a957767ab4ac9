"""What the Go Kandev calls the agents of our catalogue, in its database and in its workflow files."""

NAMES = {
    "claude": ("claude-acp", "claude-code", "claude", "claude code"),
    "codex": ("codex-acp", "codex"),
    "gemini": ("gemini",),
    "opencode": ("opencode-acp", "opencode"),
    "cursor": ("cursor-acp", "cursor"),
}


def catalogue_key(name: str) -> str | None:
    return next((key for key, names in NAMES.items() if name.strip().lower() in names), None)
