"""The functions that a `browser_exec` script finds already imported."""

from __future__ import annotations

import functools
import socket
from collections.abc import Callable, Coroutine
from typing import Any

from ._page import Page
from ._wire import Reply, TabyardError, check_greeting, decode, encode_call

_NAMES = [
    "call",
    "capture_screenshot",
    "cdp",
    "click",
    "click_at_xy",
    "close_tab",
    "drain_events",
    "ensure_real_tab",
    "fill_input",
    "goto_url",
    "js",
    "list_tabs",
    "new_tab",
    "page_info",
    "press_key",
    "scroll",
    "snapshot",
    "wait_for_load",
]


def helpers(address: str) -> dict[str, Any]:
    async def send(tool: str, arguments: dict[str, Any]) -> Reply:
        # The call that runs the script has settled its folder and settings.
        request = encode_call(tool, arguments, {"folder": ""})
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as lines:
            connection.connect(address)
            check_greeting(lines.readline())
            connection.sendall(request)
            return decode(lines.readline())

    page = Page(send)
    named = {name: _blocking(getattr(page, name)) for name in _NAMES}
    return {**named, "switch_tab": _blocking(page.attach_tab), "TabyardError": TabyardError}


def _blocking(operation: Callable[..., Coroutine[Any, Any, Any]]) -> Callable[..., Any]:
    """Nothing that `send` does suspends, so an operation ends within its first step and needs no event loop."""

    @functools.wraps(operation)
    def run(*arguments: Any, **named: Any) -> Any:
        try:
            operation(*arguments, **named).send(None)
        except StopIteration as end:
            return end.value
        raise AssertionError("an operation has suspended")

    return run
