"""The agents that Kandev knows: how to get each one, and what makes it ask before it writes."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

from kandev.agents import setups
from kandev.agents.setups import LaunchOptions, Setup


@dataclass(frozen=True)
class Entry:
    key: str
    name: str
    command: tuple[str, ...]
    install: str
    sign_in: str
    asks: str
    ask_mode: str
    modes: tuple[str, ...]  # from the least free to the most free
    cannot_plan: tuple[str, ...] = ()  # models that it swaps for another in plan mode
    scripted: bool = False
    can_be_made_to_ask: bool = True
    setup: Callable[[LaunchOptions], Setup] = setups.plain

    def freedom(self, mode: str) -> int:
        """Rank a mode: the higher, the more the agent does without asking. An unknown mode ranks highest."""
        mode = mode or self.ask_mode
        return self.modes.index(mode) if mode in self.modes else len(self.modes)


_ENTRIES = (
    Entry(
        key="claude",
        name="Claude Code",
        command=("claude-agent-acp",),
        install="npm install -g @agentclientprotocol/claude-agent-acp",
        sign_in="claude-agent-acp --cli auth login",
        asks="Asks before it edits a file or runs a command that changes anything. It reads files and runs "
        "read-only commands unasked, and whatever your own Claude Code settings allow. The repository's "
        "Claude Code settings are off; its CLAUDE.md is read.",
        ask_mode="default",
        modes=("plan", "dontAsk", "default", "acceptEdits", "auto", "bypassPermissions"),
        cannot_plan=("haiku",),
        setup=setups.claude,
    ),
    Entry(
        key="codex",
        name="Codex",
        command=("codex-acp",),
        install="npm install -g @agentclientprotocol/codex-acp",
        sign_in="npx @openai/codex login",
        asks="Asks before it edits a file or runs a command that needs to write or use the network. It runs "
        "read-only commands unasked, in a sandbox. In a repository with a .codex folder, that folder and AGENTS.md "
        "are off, since the folder can turn asking off.",
        ask_mode="read-only",
        modes=("read-only", "workspace-write", "agent", "agent-full-access"),
        setup=setups.codex,
    ),
    Entry(
        key="gemini",
        name="Gemini CLI",
        command=("gemini", "--acp"),
        install="npm install -g @google/gemini-cli",
        sign_in="gemini",
        asks="Asks before it edits a file or runs a command. It reads files unasked. A repository with a "
        ".gemini/settings.json is not trusted, since that file can run commands, and there Gemini CLI cannot use "
        "Kandev's tools. To trust it, set GEMINI_CLI_TRUST_WORKSPACE=true in the profile.",
        ask_mode="default",
        modes=("plan", "default", "autoEdit", "yolo"),
        setup=setups.gemini,
    ),
    Entry(
        key="opencode",
        name="OpenCode",
        command=("opencode", "acp"),
        install="npm install -g opencode-ai",
        sign_in="opencode auth login",
        asks="Asks before it edits a file or runs a command. It reads files unasked. Its subagents are off, since "
        "they hang when they must ask. The repository's OpenCode configuration is off; its AGENTS.md is read.",
        ask_mode="build",
        modes=("plan", "build"),
        setup=setups.opencode,
    ),
    Entry(
        key="cursor",
        name="Cursor",
        command=("cursor-agent", "acp"),
        install="curl https://cursor.com/install -fsS | bash",
        sign_in="cursor-agent login",
        asks="Up to Cursor's own permission settings, yours and the repository's, which Kandev cannot override. "
        "It may edit files in the task's folder unasked.",
        ask_mode="agent",
        modes=("ask", "plan", "agent"),
        can_be_made_to_ask=False,
    ),
    Entry(
        key="demo",
        name="Demo agent (scripted)",
        # -P keeps the task's folder off the import path, where a repository could shadow Kandev.
        command=(sys.executable, "-P", "-m", "kandev.demo"),
        install="It comes with Kandev.",
        sign_in="It needs no account.",
        asks="Asks before it writes a file.",
        ask_mode="ask",
        modes=("ask", "auto"),
        scripted=True,
    ),
)

CATALOGUE: dict[str, Entry] = {entry.key: entry for entry in _ENTRIES}
