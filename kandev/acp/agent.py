"""One agent process with one session, over JSON-RPC on its standard streams."""

import asyncio
from base64 import b64encode
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any, TypeVar

from acp.connection import Connection
from acp.exceptions import RequestError

from kandev.acp.capabilities import Capabilities
from kandev.acp.child import Child
from kandev.acp.dialects import cursor, gemini
from kandev.acp.error_text import plain_words, reset_time
from kandev.acp.errors import AgentDeclined, AgentError, SignedOut
from kandev.acp.events import (
    CapabilitiesChanged,
    Event,
    Exited,
    PermissionRequest,
    PlanRequest,
    QuestionRequest,
    Reply,
    TurnResult,
)
from kandev.acp.masking import Masker
from kandev.acp.translate import Translator, commands, turn_result
from kandev.acp.values import MAX_ITEMS, MAX_NAME, Json, clean, fields, identifier, objects, text

OnEvent = Callable[[Event], None]
OnPermission = Callable[[PermissionRequest], Awaitable[str | None]]
OnQuestion = Callable[[QuestionRequest | PlanRequest], Awaitable[Reply]]
T = TypeVar("T")

PROTOCOL_VERSION = 1
HELLO = {
    "protocolVersion": PROTOCOL_VERSION,
    "clientCapabilities": {"fs": {"readTextFile": False, "writeTextFile": False}, "terminal": False},
    "clientInfo": {"name": "kandev", "title": "Kandev", "version": version("kandev")},
}
CAPABILITY_UPDATES = ("config_option_update", "current_mode_update", "current_model_update")
SIGNED_OUT = (-32000, 401)  # ACP's code, and the HTTP status that Gemini CLI passes on
QUOTA_EXCEEDED = -32003
NO_CAUSE = ("", "Internal error")
MAX_OPEN_REQUESTS = 100
AFTER_AN_ERROR = "Retry. If it happens again, check the profile and the agent's own settings."


class AgentProcess:
    def __init__(
        self, child: Child, *, on_event: OnEvent, on_permission: OnPermission, on_question: OnQuestion | None = None
    ) -> None:
        self.capabilities = Capabilities()
        self.session_id = ""
        self.resumed = False
        self.version = ""
        self.takes_http_mcp = False
        self.takes_images = False
        self.auth_methods: list[Json] = []
        self._can_load = False
        self._child, self._on_event, self._on_permission = child, on_event, on_permission
        self._on_question = on_question
        self._own_name = ""
        self._translator = Translator()
        self._answer: Json = {}
        self._masker = Masker(child.program.secrets)
        self._ready = False
        self._prompted = False
        self._choosing = False
        self._cancelling = False
        self._questions: set[asyncio.Future[Any]] = set()
        self._closed = False
        self._ending = asyncio.Event()
        self._connection = Connection(self._handle, child.frames)
        self._life = asyncio.create_task(self._watch())
        child.read_log(self._handle_log)

    async def initialize(self) -> None:
        hello = await self._request("initialize", HELLO)
        if hello.get("protocolVersion") != PROTOCOL_VERSION:
            cause = f"does not speak version {PROTOCOL_VERSION} of the Agent Client Protocol"
            raise AgentError(self._child.explain(cause, "Update it, or check its command."))
        can = fields(hello.get("agentCapabilities"))
        about = fields(hello.get("agentInfo"))
        self._own_name, self.version = text(about.get("name"), MAX_NAME), text(about.get("version"), MAX_NAME)
        self.takes_http_mcp = fields(can.get("mcpCapabilities")).get("http") is True
        self.takes_images = fields(can.get("promptCapabilities")).get("image") is True
        self.auth_methods = objects(hello.get("authMethods"), MAX_ITEMS)
        self._can_load = can.get("loadSession") is True

    async def authenticate(self, method_id: str) -> None:
        await self._request("authenticate", {"methodId": method_id})

    async def open(self, *, mcp_servers: list[Json], meta: Json, resume_id: str = "") -> None:
        """Resume the session if possible, or else begin a new one."""
        params: Json = {"cwd": str(self._child.program.cwd), "mcpServers": mcp_servers}
        params |= {"_meta": meta} if meta else {}
        if resume_id and self._can_load:
            self.resumed = await self._load(params | {"sessionId": resume_id})
        if not self.resumed:
            await self._begin(params)

    def mark_ready(self) -> None:
        """Mark the launch as complete. From now on, changes that the agent makes by itself are reported."""
        self._ready = True

    def pace_by(self, is_watched: Callable[[], bool]) -> None:
        """Set the check for whether anyone watches this agent. Unwatched output may be read less often."""
        self._child.frames.is_watched = is_watched

    async def prompt(self, words: str, images: Sequence[tuple[str, bytes]] = ()) -> TurnResult:
        """Run a turn. An image is its media type and its content."""
        self._translator.begin_turn()
        self._prompted, self._answer = True, {}
        pictures = [{"type": "image", "mimeType": kind, "data": b64encode(data).decode()} for kind, data in images]
        params = {"sessionId": self.session_id, "prompt": [{"type": "text", "text": words}, *pictures]}
        self._cancelling = False
        try:
            self._answer = await self._request("session/prompt", params, limited=False)
        finally:
            self._cancelling = False
            self._report_held_text()
            self._report(self._translator.calls.end_turn())
        if (said := self._translator.failure.said) is not None:
            cause = f"reported an error: {self._quoted(said) or 'its turn failed'}"
            raise AgentError(self._child.explain(cause, AFTER_AN_ERROR, with_output=not said))
        return self.last_turn

    @property
    def last_turn(self) -> TurnResult:
        """What the agent has reported of its latest turn, also of one that failed or was cut off."""
        return turn_result(self._answer, self._own_name, self._translator.answered_by)

    async def cancel(self) -> None:
        """Ask the agent to end its turn, and withdraw its open requests as the protocol requires."""
        self._cancelling = True
        try:
            await self._connection.send_notification("session/cancel", {"sessionId": self.session_id})
        except ConnectionError:
            return
        for question in self._questions:
            question.cancel()

    async def set_model(self, model: str) -> None:
        if self.capabilities.model_option:
            await self.set_option(self.capabilities.model_option, model)
        else:
            await self._choose("session/set_model", {"modelId": model}, replace(self.capabilities, model=model))

    async def set_mode(self, mode: str) -> None:
        if self.capabilities.mode_option:
            await self.set_option(self.capabilities.mode_option, mode)
        else:
            await self._choose("session/set_mode", {"modeId": mode}, replace(self.capabilities, mode=mode))

    async def set_option(self, option_id: str, value: str) -> None:
        await self._choose("session/set_config_option", {"configId": option_id, "value": value}, self.capabilities)

    async def close(self) -> None:
        """End the agent and all that it started."""
        self._closed = True
        await self._end()

    async def _end(self) -> None:
        self._ending.set()
        await asyncio.shield(self._life)

    async def _load(self, params: Json) -> bool:
        try:
            result = await self._request("session/load", params)
        except AgentDeclined:
            return False
        self.session_id, self.capabilities = params["sessionId"], self.capabilities.updated(result)
        return True

    async def _begin(self, params: Json) -> None:
        result = await self._request("session/new", params)
        self.session_id, self.capabilities = identifier(result.get("sessionId")), Capabilities().updated(result)
        if not self.session_id:
            raise AgentError(self._child.explain("opened no session", "Update it, or check its command."))

    async def _choose(self, method: str, params: Json, assumed: Capabilities) -> None:
        """Change a setting.

        `set_model` and `set_mode` return nothing, so `assumed` applies unless the agent reports more.
        """
        before, self.capabilities, self._choosing = self.capabilities, assumed, True
        try:
            result = await self._request(method, {"sessionId": self.session_id} | params)
            self.capabilities = self.capabilities.updated(result)
        except AgentError:
            if self.capabilities is assumed:
                self.capabilities = before
            raise
        finally:
            self._choosing = False

    async def _request(self, method: str, params: Json, *, limited: bool = True) -> Json:
        seconds = self._child.program.answer_seconds
        try:
            async with asyncio.timeout(seconds if limited else None):
                return fields(clean(await self._connection.send_request(method, params)))
        except RequestError as error:
            raise self._error_from(error) from error
        except TimeoutError:
            cause = f"did not answer “{method}” within {seconds:g} seconds"
            next_step = "Run its command in a terminal to see what it waits for, and check that it starts in ACP mode."
            raise AgentError(self._child.explain(cause, next_step), code="agent_silent") from None
        except ConnectionError:
            await self._end()
            raise AgentError(self._exit_message(), code="agent_exited") from None

    def _error_from(self, error: RequestError) -> AgentError:
        program = self._child.program
        data = clean(error.data)
        said = self._quoted(clean(str(error)), data)
        if error.code in SIGNED_OUT:
            how = f"Run `{program.sign_in}` in a terminal to sign in" if program.sign_in else "Sign in to it"
            message = self._child.explain(f"is not signed in ({said})", f"{how}, then retry.")
            return SignedOut(message)
        if error.code == QUOTA_EXCEEDED or fields(data).get("errorKind") == "rate_limit":
            when = f"after {reset}" if (reset := reset_time(data)) else "once it has reset"
            message = self._child.explain(f"has reached a usage limit: {said}", f"Retry {when}.", with_output=False)
            return AgentDeclined(message, said=said)
        # Where the agent gives a cause, its log only repeats that as a stack trace or as JSON.
        message = self._child.explain(f"reported an error: {said}", AFTER_AN_ERROR, with_output=said in NO_CAUSE)
        return AgentDeclined(message, said=said)

    def _quoted(self, said: str, data: object = None) -> str:
        # Masked before it is cut, which could halve a secret, and after, since JSON may have escaped one.
        mask = self._child.program.without_secrets
        return mask(plain_words(mask(said), self._masker.value(data)))

    def _exit_message(self) -> str:
        next_step = "Retry. If it happens again, run the command that its profile shows in a terminal to see why."
        return self._child.explain(self._child.how_it_ended(), next_step)

    async def _watch(self) -> None:
        """Wait until the agent exits or is closed, then clean up."""
        reading = asyncio.create_task(self._connection.main_loop())
        ends = [reading, asyncio.create_task(self._child.exited.wait()), asyncio.create_task(self._ending.wait())]
        try:
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        finally:
            by_itself = not self._closed
            await self._child.end()
            await asyncio.wait([reading], timeout=1)  # what it wrote last is still in the pipe
            for end in ends:
                end.cancel()
            await asyncio.gather(*ends, self._connection.close(), return_exceptions=True)
            self._child.release()
        self._report_held_text()
        if by_itself and self._ready:
            self._on_event(Exited(self._exit_message()))

    async def _handle(self, method: str, params: Any, is_notification: bool) -> Json | None:
        # Each message has a task of its own, so awaiting before an event is delivered would lose their order.
        params = fields(self._masker.value(clean(params)))
        if method in (cursor.TASK, cursor.UPDATE_TODOS):
            if self._prompted:
                self._report(self._translator.cursor_events(method, params))
            return {}
        if is_notification:
            if method == "session/update":
                self._handle_update(fields(params.get("update")), self._child_session(params))
            return None
        if method == "session/request_permission":
            return {"outcome": await self._ask(params)}
        if method in (cursor.ASK_QUESTION, cursor.CREATE_PLAN):
            asked = cursor.request(method, params)
            reply = await self._wait_for(self._on_question(asked)) if self._on_question and self._may_ask else None
            return {"outcome": cursor.outcome(asked, reply)}
        raise RequestError.method_not_found(method)

    def _child_session(self, params: Json) -> str:
        named = text(params.get("sessionId"))
        return named if self.session_id and named != self.session_id else ""

    def _handle_update(self, update: Json, child: str) -> None:
        if not child and update.get("sessionUpdate") in CAPABILITY_UPDATES:
            self._change_capabilities(update)
        elif not child and update.get("sessionUpdate") == "available_commands_update":
            self._on_event(commands(update))
        # Updates before the first prompt are replayed history, which can outlast `session/load`, or start-up noise.
        elif self._prompted:
            self._report(self._translator.events(update, child))

    def _handle_log(self, lines: str) -> None:
        if self._prompted and (model := gemini.fallback_in(lines, self.capabilities.model)):
            self._change_capabilities({"currentModelId": clean(model)})

    def _change_capabilities(self, update: Json) -> None:
        before, self.capabilities = self.capabilities, self.capabilities.updated(update)
        if self._ready and not self._choosing and self.capabilities != before:
            self._on_event(CapabilitiesChanged(self.capabilities))

    def _report(self, events: Sequence[Event]) -> None:
        for event in events:
            for safe in self._masker.events(event):
                self._on_event(safe)

    def _report_held_text(self) -> None:
        for event in self._masker.flush():
            self._on_event(event)

    @property
    def _may_ask(self) -> bool:
        return self._prompted and not self._cancelling and len(self._questions) < MAX_OPEN_REQUESTS

    async def _ask(self, params: Json) -> Json:
        if not self._may_ask:
            return {"outcome": "cancelled"}
        request, events = self._translator.permission(params, self._child_session(params))
        self._report(events)
        answer = await self._wait_for(self._on_permission(request))
        if any(option.id == answer for option in request.options):
            return {"outcome": "selected", "optionId": answer}
        return {"outcome": "cancelled"}

    async def _wait_for(self, answer: Awaitable[T]) -> T | None:
        """Wait for a person's answer. Return None if the turn is cancelled first."""
        self._report_held_text()
        question = asyncio.ensure_future(answer)
        self._questions.add(question)
        try:
            await asyncio.wait([question])
        finally:
            self._questions.discard(question)
            question.cancel()
        return None if question.cancelled() else question.result()
