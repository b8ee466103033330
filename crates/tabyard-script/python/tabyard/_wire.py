"""The lines of JSON that cross a host's socket: its greeting, one request, and the reply."""

from __future__ import annotations

import json
import os
from typing import Any, NamedTuple

VERSION = 1


class TabyardError(Exception):
    """A failed call. ``code`` is tabyard's, such as ``STALE_REF``, and the text says what to do next."""

    def __init__(self, code: str, text: str) -> None:
        super().__init__(code, text)
        self.code = code
        self.text = text

    def __str__(self) -> str:
        return self.text


# Tracebacks then show the name that it is imported by.
TabyardError.__module__ = "tabyard"


class Reply(NamedTuple):
    """What a tool gave: its words, its result as data, the tab that it used and the files that it saved."""

    text: str
    value: Any
    target_id: str | None
    paths: list[str]


def error(code: str, words: str) -> TabyardError:
    return TabyardError(code, f"[{code}] {words}")


def encode(request: dict[str, Any]) -> bytes:
    try:
        text = json.dumps(request, allow_nan=False, default=os.fspath)
    except (TypeError, ValueError, RecursionError) as problem:
        raise error("INVALID_ARGUMENT", f"An argument is not JSON: {problem}. Give plain values.") from None
    return text.encode() + b"\n"


def encode_call(tool: str, arguments: dict[str, Any], caller: dict[str, Any]) -> bytes:
    return encode({"request": "call", "tool": tool, "arguments": arguments, "caller": caller, "byProgram": True})


def check_greeting(line: bytes) -> None:
    if json.loads(line)["version"] != VERSION:
        raise error("UNAVAILABLE", "This module and the host are of different versions. Install matching ones.")


def decode(line: bytes) -> Reply:
    if not line.endswith(b"\n"):
        raise error("SESSION_LOST", "The host ended during the call, which may have happened. Navigate to go on.")
    reply = json.loads(line)
    if reply["error"]:
        raise TabyardError(reply["error"], reply["text"])
    return Reply(reply["text"], reply["value"], reply["targetId"], [file["path"] for file in reply["files"]])
