"""One conversation of the demo agent: its settings, and the history that `session/load` replays."""

import json
import os
import threading
from argparse import Namespace
from pathlib import Path
from urllib.parse import quote

from kandev.demo.wire import Json, RpcError, Wire

MODEL_DESCRIPTIONS = {
    "demo-cheap": "Scripted. Pretends to be cheap.",
    "demo-costly": "Scripted. Pretends to be costly.",
}
MODES = {"ask": "Asks before it writes a file.", "auto": "Writes files without asking."}
EFFORTS = ("low", "high")
COLLABORATION_MODES = ("default", "plan")
REPLAYED_UPDATES = 500


class Session:
    def __init__(self, wire: Wire, flags: Namespace, session_id: str, params: Json) -> None:
        self.wire, self.flags, self.id = wire, flags, session_id
        self.cwd = Path(params["cwd"])
        self.mcp_server = next((server for server in params["mcpServers"] if server["name"] == "kandev"), None)
        self.model: str = flags.models[0]
        self.mode = "ask"
        self.effort = "low"
        self.collaboration_mode = "default"
        self.cost = 0.0
        self.history: list[Json] = []
        self.cancelled = threading.Event()

    def update(self, kind: str, /, **content: object) -> None:
        update = {"sessionUpdate": kind, **content}
        if kind in ("agent_message_chunk", "tool_call", "tool_call_update"):
            self.history.append(update)
        self._notify(update)

    def capabilities(self) -> Json:
        models = [{"name": id, "description": MODEL_DESCRIPTIONS.get(id, "")} for id in self.flags.models]
        modes = [{"name": id, "description": description} for id, description in MODES.items()]
        if self.flags.legacy_models:
            return {
                "models": {
                    "currentModelId": self.model,
                    "availableModels": [m | {"modelId": m["name"]} for m in models],
                },
                "modes": {"currentModeId": self.mode, "availableModes": [m | {"id": m["name"]} for m in modes]},
            }
        options = [] if self.flags.no_models else [_select("model", "model", self.model, models)]
        options.append(_select("mode", "mode", self.mode, modes))
        options.append(_select("effort", "thought_level", self.effort, [{"name": effort} for effort in EFFORTS]))
        if self.flags.plan_option:
            choices = [{"name": name} for name in COLLABORATION_MODES]
            options.append(_select("collaboration_mode", "collaboration_mode", self.collaboration_mode, choices))
        return {"configOptions": options}

    def choose(self, setting: str, value: str) -> None:
        """Change a setting.

        Like some real agents, the demo agent accepts any model id, even one that it never offered.
        """
        allowed = {
            "model": (value,),
            "mode": tuple(MODES),
            "effort": EFFORTS,
            "collaboration_mode": COLLABORATION_MODES,
        }
        if value not in allowed.get(setting, ()) or value in self.flags.refuse:
            raise RpcError(-32602, f"Cannot set {setting} to {value}")
        setattr(self, setting, dict(self.flags.swap).get(value, value))
        if other := dict(self.flags.couple).get(value):
            setattr(self, "mode" if other in MODES else "model", other)

    def report_model(self) -> None:
        if self.flags.legacy_models:
            self.update("current_model_update", currentModelId=self.model)
        else:
            self.update("config_option_update", **self.capabilities())

    def save(self) -> None:
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        saved = {"cost": self.cost, "history": self.history[-REPLAYED_UPDATES:]}
        self._file.write_text(json.dumps(saved | {"collaboration_mode": self.collaboration_mode}))

    def load(self) -> None:
        """Replay the history. Like some real agents, it comes back on its launch model and mode."""
        try:
            saved = json.loads(self._file.read_text())
        except (OSError, ValueError):
            raise RpcError(-32002, "Resource not found") from None
        self.cost, self.history = saved["cost"], saved["history"]
        self.collaboration_mode = saved.get("collaboration_mode", "default")
        for update in self.history:
            self._notify(update)

    def _notify(self, update: Json) -> None:
        self.wire.send({"method": "session/update", "params": {"sessionId": self.id, "update": update}})

    @property
    def _file(self) -> Path:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        return cache / "kandev-demo" / f"{quote(self.id, safe='')}.json"


def _select(option_id: str, category: str, value: str, choices: list[dict[str, str]]) -> Json:
    return {
        "id": option_id,
        "name": option_id.title(),
        "category": category,
        "type": "select",
        "currentValue": value,
        "options": [choice | {"value": choice["name"]} for choice in choices],
    }
