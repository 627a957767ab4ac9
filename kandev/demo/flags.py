"""The demo agent's command line. Most flags make it misbehave in a way that real agents do."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path


def parse_flags() -> Namespace:
    parser = ArgumentParser(prog="python -m kandev.demo", description="An ACP agent that follows a script.")
    add = parser.add_argument
    models = os.environ.get("DEMO_MODELS") or "demo-cheap,demo-costly"
    add("--models", type=lambda ids: ids.split(","), default=models, metavar="A,B", help="the first is the default")
    add("--no-models", action="store_true", help="offer no choice of model")
    add("--legacy-models", action="store_true", help="offer `models` and `modes` lists instead of config options")
    add("--refuse", action="append", default=[], metavar="ID", help="offer this model or mode, but refuse to set it")
    add("--swap", action="append", default=[], type=_pair, metavar="ID=OTHER", help="when asked for ID, set OTHER")
    add("--couple", action="append", default=[], type=_pair, metavar="ID=OTHER", help="with ID, also set OTHER")
    add("--signed-out", action="store_true", help="refuse to open a session")
    add("--api-key", metavar="VARIABLE", help="open a session only after `authenticate`, with this variable set")
    add("--plan-option", action="store_true", help="offer a plan mode as the option `collaboration_mode`")
    add("--no-http-mcp", action="store_true", help="take MCP servers only on stdio")
    add("--lazy-mcp", action="store_true", help="connect to an MCP server only to call a tool")
    add("--silent", action="store_true", help="never answer")
    add("--no-load", action="store_true", help="do not support session/load")
    add("--no-images", action="store_true", help="take no images in a prompt")
    add("--log", type=Path, metavar="FILE", help="append each prompt, with its model and mode, as a line of JSON")
    return parser.parse_args()


def _pair(value: str) -> tuple[str, str]:
    first, second = value.split("=")
    return first, second
