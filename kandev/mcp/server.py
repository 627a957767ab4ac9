"""Streamable HTTP at /mcp: stateless, with JSON answers. The bearer token says who calls."""

import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

import mcp_types as types
from django.conf import settings
from django.db import OperationalError
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp.shared.exceptions import MCPError

from kandev.accounts.credentials import bearer_token
from kandev.core.http import Receive, Scope, Send, header, send_error, send_unauthorized
from kandev.core.threads import in_own_thread, in_thread
from kandev.errors import Refusal, Unavailable
from kandev.mcp import asking, changing, creating, listing, reading
from kandev.runner import tool_connection
from kandev.tasks.caller import caller_for_token

logger = logging.getLogger(__name__)

TOOLS = {tool.name: tool for group in (asking, changing, creating, listing, reading) for tool in group.TOOLS}
LISTED = [
    types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema,
        annotations=types.ToolAnnotations(read_only_hint=tool.read_only, open_world_hint=False),
    )
    for tool in TOOLS.values()
]


@asynccontextmanager
async def serving() -> AsyncIterator[Callable[[Scope, Receive, Send], Awaitable[None]]]:
    # The SDK's low-level server, because its decorators write nullable types and let a misspelt argument pass.
    server = Server("kandev", version=version("kandev"), on_list_tools=_list_tools, on_call_tool=_call_tool)
    hosts = [form for host in settings.ALLOWED_HOSTS for form in (host, f"{host}:*")]
    origins = [f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts]
    security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True, security_settings=security)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        caller = await in_thread(caller_for_token, bearer_token(header(scope, "authorization")))
        if caller is None:
            await send_unauthorized(send)
        elif scope["method"] != "POST":
            await send_error(send, 405, "method_not_allowed", "This server sends nothing unasked. Use POST.")
        else:
            if caller.session:
                tool_connection.note_request(caller.session.pk)
            await manager.handle_request({**scope, "kandev.caller": caller}, receive, send)

    async with manager.run():
        yield app


async def _list_tools(context: ServerRequestContext[Any, Any], params: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=LISTED)


async def _call_tool(
    context: ServerRequestContext[Any, Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    if params.name not in TOOLS:
        raise MCPError(types.INVALID_PARAMS, f"There is no tool {params.name!r}. The tools are {', '.join(TOOLS)}.")
    assert context.request
    try:
        tool = TOOLS[params.name]
        answer = await (in_own_thread if tool.runs_git else in_thread)(
            tool.call, context.request.scope["kandev.caller"], params.arguments or {}
        )
    except Refusal as refusal:
        return _error(f"{refusal.field}: {refusal.api_message}" if refusal.field else refusal.api_message)
    except OperationalError as cause:
        return _error(Unavailable(cause).message)
    except Exception:
        logger.exception("The tool %s failed", params.name)
        return _error("Kandev met an error that it did not expect, and did nothing. Try again, or tell the user.")
    text = json.dumps(answer, ensure_ascii=False)
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], structured_content=answer)


def _error(text: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=True)
