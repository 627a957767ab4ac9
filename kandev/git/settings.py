"""The settings and variables that Kandev overrides in its own git commands.

Those that decide what a commit holds, such as ignore rules, filters and line endings, stay the user's.
"""

from collections.abc import Mapping

SETTINGS = {
    # These can hide a change.
    "core.checkStat": "default",
    "core.fsmonitor": "false",
    "core.ignoreStat": "false",
    "core.trustCtime": "true",
    "core.bigFileThreshold": "512m",
    "diff.ignoreSubmodules": "none",
    "status.showUntrackedFiles": "normal",
    # These change the output.
    "color.diff": "never",
    "color.status": "never",
    "color.ui": "never",
    "core.abbrev": "auto",
    "core.quotePath": "false",
    "diff.algorithm": "default",
    "diff.context": "3",
    "diff.indentHeuristic": "true",
    "diff.interHunkContext": "0",
    "diff.mnemonicPrefix": "false",
    "diff.noPrefix": "false",
    "diff.orderFile": "/dev/null",
    "diff.relative": "false",
    "diff.renameLimit": "1000",
    "diff.renames": "true",
    "diff.submodule": "short",
    "diff.suppressBlankEmpty": "false",
    "i18n.commitEncoding": "UTF-8",
    "i18n.logOutputEncoding": "UTF-8",
    "log.decorate": "no",
    "log.follow": "false",
    "log.showRoot": "true",
    "log.showSignature": "false",
    # These make a command fail, or do more than it was asked.
    "core.hooksPath": "/dev/null",
    "core.safecrlf": "false",
    "core.splitIndex": "false",
    "submodule.recurse": "false",
}
OPTIONS = [word for name, value in SETTINGS.items() for word in ("-c", f"{name}={value}")]
# These report the user's settings, and paths that follow from them.
READ_SETTINGS = {"config", "rev-parse"}

# Nobody is at the machine to answer. SSH has no terminal to ask on either.
NO_PROMPTS = {"GCM_INTERACTIVE": "never", "GIT_ASKPASS": "", "GIT_TERMINAL_PROMPT": "0", "SSH_ASKPASS_REQUIRE": "never"}
# Unlike LC_ALL, LANGUAGE leaves the locale of the user's filters alone.
VARIABLES = NO_PROMPTS | {"GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "en"}
UNSET = (
    "GIT_DIFF_OPTS",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_TRACE",
)


def own_options(subcommand: str) -> list[str]:
    return [] if subcommand in READ_SETTINGS else OPTIONS


def own_environment(users: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in users.items() if not key.startswith(UNSET)} | VARIABLES
