"""Plays a prompt. Its lines that begin with a known `@word` or slash command are the script."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from uuid import uuid4

from kandev.demo import story
from kandev.demo.turn import Turn
from kandev.demo.wire import RpcError

STUBBORN_CHILD = (
    "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); print(flush=True); time.sleep(600)"
)


def play(turn: Turn, prompt: str) -> None:
    lines = [line.strip().partition(" ") for line in prompt.split("\n")]
    script = [(COMMANDS[word], rest) for word, _, rest in lines if word in COMMANDS]
    for command, rest in script:
        turn.sleep(0)
        command(turn, rest)
    if not script:
        story.answer(turn, prompt)


def _unescaped(words: str) -> str:
    return words.replace("\\n", "\n")


def _write(turn: Turn, rest: str) -> None:
    path, _, content = rest.partition(" ")
    turn.write(path, _unescaped(content))


def _tool(turn: Turn, rest: str) -> None:
    name, _, arguments = rest.partition(" ")
    turn.tool(name, json.loads(arguments or "{}"))


def _model(turn: Turn, rest: str) -> None:
    turn.say(f"I run on {turn.session.model}.")


def _help(turn: Turn, rest: str) -> None:
    turn.say(f"A line of a prompt may begin with {', '.join(f'`{word}`' for word in COMMANDS if word[0] == '@')}.")


def _switch(turn: Turn, model: str) -> None:
    turn.session.model = model
    turn.session.report_model()


def _fall_back(turn: Turn, model: str) -> None:
    turn.fallback = model


def _frame(turn: Turn, rest: str) -> None:
    frame = json.loads(rest.replace("$SESSION", turn.session.id))
    if "id" in frame and "method" in frame:
        turn.say(json.dumps(turn.session.wire.ask(frame)))
    else:
        turn.session.wire.send(frame)


def _stream(turn: Turn, rest: str) -> None:
    """Send N numbered chunks of one message, RATE a second, or as fast as possible without a rate."""
    total, _, rate = rest.partition(" ")
    interval = 1 / float(rate) if float(rate or 0) else 0
    message_id, start = uuid4().hex, time.monotonic()
    for number in range(int(total)):
        turn.sleep(max(0, start + number * interval - time.monotonic()))
        turn.chunk(f"{number} ", message_id)


def _exit(turn: Turn, code: str) -> None:
    print("The script told the demo agent to exit.", file=sys.stderr, flush=True)
    os._exit(int(code or 0))


def _fail(turn: Turn, message: str) -> None:
    raise RpcError(-32603, message or "The script told the demo agent to fail")


def _child(turn: Turn, rest: str) -> None:
    """Leave a process that ignores SIGTERM and holds the agent's stderr open."""
    child = subprocess.Popen(
        [sys.executable, "-I", "-c", STUBBORN_CHILD], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    )
    assert child.stdout
    child.stdout.readline()
    turn.say(str(child.pid))


SLASH_COMMANDS = {"help": ("List the words of a script", _help), "status": ("Say which model runs", _model)}
COMMANDS: dict[str, Callable[[Turn, str], None]] = {
    "@say": lambda turn, words: turn.say(_unescaped(words)),
    "@think": lambda turn, words: turn.think(_unescaped(words)),
    "@sleep": lambda turn, seconds: turn.sleep(float(seconds)),
    "@write": _write,
    "@run": Turn.run,
    "@read": Turn.read,
    "@tool": _tool,
    "@model": _model,
    "@switch": _switch,
    "@fallback": _fall_back,
    "@frame": _frame,
    "@raw": lambda turn, line: turn.session.wire.write(line),
    "@stream": _stream,
    "@exit": _exit,
    "@fail": _fail,
    "@child": _child,
    **{f"/{name}": command for name, (_, command) in SLASH_COMMANDS.items()},
}
