#!/bin/sh
# Runs Codex so that it keeps a sign-in in memory, and never reads or writes the user's own. See api_key.py.
unset CODEX_PATH
eval "exec $KANDEV_CODEX_COMMAND" '-c cli_auth_credentials_store=ephemeral "$@"'
