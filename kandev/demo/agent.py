"""The demo agent's side of the Agent Client Protocol."""

import contextlib
import json
import os
import sys
import threading
from argparse import Namespace
from collections.abc import Callable
from uuid import uuid4

from kandev.demo.script import SLASH_COMMANDS, play
from kandev.demo.session import Session
from kandev.demo.tools import connect
from kandev.demo.turn import Cancelled, Turn
from kandev.demo.wire import Json, RpcError, Wire

TURN_COSTS = {"demo-costly": 0.25}
USUAL_TURN_COST = 0.01
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100


class DemoAgent:
    def __init__(self, flags: Namespace) -> None:
        self._flags = flags
        self._wire = Wire()
        self._sessions: dict[str, Session] = {}
        self._signed_out = bool(flags.signed_out or flags.api_key)
        self._methods: dict[str, Callable[[Json], Json]] = {
            "initialize": self._initialize,
            "authenticate": self._authenticate,
            "session/new": self._new,
            "session/load": self._load,
            "session/set_config_option": self._set_option,
            "session/set_model": self._set_model,
            "session/set_mode": self._set_mode,
            "session/prompt": self._prompt,
        }

    def serve(self) -> None:
        for line in sys.stdin.buffer:
            if not self._flags.silent:
                self._receive(json.loads(line))

    def _receive(self, frame: Json) -> None:
        match frame.get("method"):
            case None:
                self._wire.deliver(frame)
            case "session/cancel":
                self._sessions[frame["params"]["sessionId"]].cancelled.set()
            case "session/prompt":
                # In a thread, so that a cancellation or the answer to a permission request is still heard.
                self._sessions[frame["params"]["sessionId"]].cancelled.clear()
                threading.Thread(target=self._answer, args=[frame], daemon=True).start()
            case _ if "id" in frame:
                self._answer(frame)

    def _answer(self, request: Json) -> None:
        try:
            if request["method"] not in self._methods:
                raise RpcError(-32601, "Method not found")
            answer = {"result": self._methods[request["method"]](request["params"])}
        except Exception as error:  # A mistake in a script fails its turn, and must not leave the client waiting.
            answer = {"error": {"code": error.code if isinstance(error, RpcError) else -32603, "message": str(error)}}
        self._wire.send({"id": request["id"]} | answer)

    def _initialize(self, params: Json) -> Json:
        return {
            "protocolVersion": 1,
            "agentCapabilities": {
                "loadSession": not self._flags.no_load,
                "mcpCapabilities": {"http": not self._flags.no_http_mcp},
                "promptCapabilities": {"image": not self._flags.no_images},
            },
            "agentInfo": {"name": "kandev-demo", "title": "Demo agent (scripted)", "version": "1.0"},
            "authMethods": self._auth_methods(),
        }

    def _auth_methods(self) -> list[Json]:
        key = {"id": "key", "name": "API key", "type": "env_var", "vars": [{"name": self._flags.api_key}]}
        return [{"id": "browser", "name": "Sign in with a browser"}, key] if self._flags.api_key else []

    def _authenticate(self, params: Json) -> Json:
        if params["methodId"] != "key" or not os.environ.get(self._flags.api_key or ""):
            raise RpcError(-32602, f"Cannot sign in by {params['methodId']}")
        self._signed_out = False
        return {}

    def _open(self, session_id: str, params: Json) -> Session:
        if self._signed_out:
            print("No account is signed in.", file=sys.stderr, flush=True)
            raise RpcError(-32000, "Authentication required")
        session = self._sessions[session_id] = Session(self._wire, self._flags, session_id, params)
        if session.mcp_server and not self._flags.lazy_mcp:
            connect(session.mcp_server)
        offered = [{"name": name, "description": description} for name, (description, _) in SLASH_COMMANDS.items()]
        session.update("available_commands_update", availableCommands=offered)
        return session

    def _new(self, params: Json) -> Json:
        session = self._open(uuid4().hex, params)
        return {"sessionId": session.id} | session.capabilities()

    def _load(self, params: Json) -> Json:
        session = self._open(params["sessionId"], params)
        session.load()
        return session.capabilities()

    def _set_option(self, params: Json) -> Json:
        session = self._sessions[params["sessionId"]]
        session.choose(params["configId"], params["value"])
        return session.capabilities()

    def _set_model(self, params: Json) -> Json:
        session = self._sessions[params["sessionId"]]
        session.choose("model", params["modelId"])
        if session.model != params["modelId"]:
            session.report_model()
        return {}

    def _set_mode(self, params: Json) -> Json:
        session = self._sessions[params["sessionId"]]
        session.choose("mode", params["modeId"])
        session.update("current_mode_update", currentModeId=session.mode)
        return {}

    def _prompt(self, params: Json) -> Json:
        session = self._sessions[params["sessionId"]]
        prompt = "\n".join(block["text"] for block in params["prompt"] if block["type"] == "text")
        images = sum(block["type"] == "image" for block in params["prompt"])
        if self._flags.log:
            with self._flags.log.open("a") as log:
                planning = {"collaboration_mode": session.collaboration_mode} if self._flags.plan_option else {}
                log.write(
                    json.dumps({"prompt": prompt, "model": session.model, "mode": session.mode} | planning) + "\n"
                )
        session.history.append({"sessionUpdate": "user_message_chunk", "content": {"type": "text", "text": prompt}})
        session.save()
        turn = Turn(session)
        with contextlib.suppress(Cancelled):
            if images:
                turn.say(f"I got {images} image{'s' if images > 1 else ''}.")
            play(turn, prompt)
        session.cost = round(session.cost + TURN_COSTS.get(session.model, USUAL_TURN_COST), 6)
        session.save()
        tokens = INPUT_TOKENS + OUTPUT_TOKENS
        session.update("usage_update", used=tokens, size=200_000, cost={"amount": session.cost, "currency": "USD"})
        return {
            "stopReason": "cancelled" if session.cancelled.is_set() else "end_turn",
            "usage": {"inputTokens": INPUT_TOKENS, "outputTokens": OUTPUT_TOKENS, "totalTokens": tokens},
            "_meta": {"quota": {"model_usage": [{"model": turn.fallback or session.model}]}},
        }
