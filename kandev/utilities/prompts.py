"""A utility's prompt and its variables."""

import re
from collections.abc import Mapping

from django.core.exceptions import ValidationError

# By their name in a prompt: the name in the API, and what they hold.
VARIABLES = {
    "GitDiff": ("git_diff", "The changes, as a unified diff"),
    "CommitLog": ("commit_log", "The commits of the task's branch"),
    "ChangedFiles": ("changed_files", "The changed files, one a line"),
    "DiffSummary": ("diff_summary", "How many files and lines changed"),
    "BranchName": ("branch_name", "The task's branch"),
    "BaseBranch": ("base_branch", "The branch that it started from"),
    "TaskTitle": ("task_title", "The task's title"),
    "TaskDescription": ("task_description", "The task's prompt"),
    "SessionID": ("session_id", "The id of the task's latest session"),
    "WorkspacePath": ("workspace_path", "The task's folder"),
    "UserPrompt": ("user_prompt", "What the user wrote"),
    "ConversationHistory": ("conversation_history", "The conversation so far"),
}
PLACEHOLDER = re.compile(r"\{\{ {0,9}([\w.-][\w. -]{0,99}?) {0,9}\}\}")
MAX_VALUE = 60_000


def unknown_variables(prompt: str) -> list[str]:
    return list(dict.fromkeys(name for name in PLACEHOLDER.findall(prompt) if name not in VARIABLES))


def validate_prompt(prompt: str) -> None:
    if unknown := unknown_variables(prompt):
        raise ValidationError(f"{{{{{unknown[0]}}}}} is not a variable. Use one of: {', '.join(VARIABLES)}.")


def fill(prompt: str, values: Mapping[str, str]) -> str:
    """Substitute in one pass, so that a value which looks like a variable stays text. A missing value is empty."""

    def value_of(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        return _fitted(name, values.get(VARIABLES[name][0], "")) if name in VARIABLES else placeholder[0]

    return PLACEHOLDER.sub(value_of, prompt)


def _fitted(name: str, value: str) -> str:
    if len(value) <= MAX_VALUE or name == "UserPrompt":  # what is to be rewritten must not lose its end
        return value
    size = f"{MAX_VALUE:,} of its {len(value):,} characters"
    if name == "ConversationHistory":
        return f"[This was cut: only the last {size} follow.]\n{value[-MAX_VALUE:]}"
    return f"{value[:MAX_VALUE]}\n[This was cut: the above is only the first {size}.]"
