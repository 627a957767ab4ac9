"""Splits code into tokens with Pygments. It runs in a process of its own, which `highlighting` starts.

Some lexers' regular expressions take minutes on a short text and hold the GIL meanwhile. Only ending the process
stops them, so the system does that when a text has used up its CPU time.
"""

import json
import select
import signal
import sys
import time
from functools import lru_cache
from itertools import groupby

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import STANDARD_TYPES
from pygments.util import ClassNotFound

IDLE_SECONDS = 120
COLOURED = ("k", "s", "c", "m", "ow", "nt", "no", "nd", "nf", "nc", "nb", "na", "fm", "gi", "gd")


def serve() -> None:
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    while select.select([sys.stdin], [], [], IDLE_SECONDS)[0] and (line := sys.stdin.readline()):
        name, is_file, texts, seconds = json.loads(line)
        began = time.process_time()
        lexer = _lexer(name, is_file)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        tokens = [_tokens(lexer, text) for text in texts] if lexer else None
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps([tokens, time.process_time() - began]), flush=True)


@lru_cache(maxsize=256)
def _lexer(name: str, is_file: bool) -> Lexer | None:
    try:
        return (get_lexer_for_filename if is_file else get_lexer_by_name)(name, stripnl=False)
    except ClassNotFound:
        return None


def _tokens(lexer: Lexer, text: str) -> list[tuple[str, str]]:
    """Return the text in pieces, each with its class or with none."""
    runs = groupby(lexer.get_tokens(text), lambda token: _class_of(token[0]))
    try:
        return [(name, "".join(piece for _, piece in run)) for name, run in runs]
    except Exception:  # a few lexers fail on code that is broken
        return [("", text)]


@lru_cache(maxsize=1024)
def _class_of(kind: tuple[str, ...]) -> str:
    name = next(STANDARD_TYPES[one] for one in reversed(kind.split()) if one in STANDARD_TYPES)  # type: ignore[attr-defined]
    return name if name.startswith(COLOURED) else ""


if __name__ == "__main__":
    serve()
