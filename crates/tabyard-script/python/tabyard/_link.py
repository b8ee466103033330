"""The way to the host that shell commands use too. Each call is a connection, so any event loop will do."""

from __future__ import annotations

import asyncio
import contextlib
import importlib.metadata
import os
import shutil
import subprocess
from typing import Any

from ._wire import Reply, check_greeting, decode, encode, encode_call, error

_LONGEST_REPLY = 1 << 30
# A host may be found just as it exits.
_TRIES = 3


class Link:
    def __init__(self) -> None:
        self.session: str | None = None
        self.settings: dict[str, Any] = {}
        self._socket: str | None = None

    def forget_host(self) -> None:
        self._socket = None

    async def call(self, tool: str, arguments: dict[str, Any]) -> Reply:
        # The host refuses text that is not Unicode, as an unrelated variable may hold.
        variables = {_as_unicode(name): _as_unicode(value) for name, value in os.environ.items()}
        caller = {"folder": os.getcwd(), "variables": variables, "settings": self.settings}
        return await self._exchange(encode_call(tool, {"session": self.session, **arguments}, caller))

    async def close_session(self) -> None:
        """Ends the session and releases its browser."""
        session = self.session or os.environ.get("TABYARD_SESSION", "").strip() or "default"
        await self._exchange(encode({"request": "close", "session": session}))

    async def _exchange(self, request: bytes) -> Reply:
        for _ in range(_TRIES):
            self._socket = self._socket or await asyncio.to_thread(_start_host)
            # Until the host has greeted us nothing is sent, so trying again repeats nothing.
            with contextlib.suppress(OSError):
                reader, writer = await asyncio.open_unix_connection(self._socket, limit=_LONGEST_REPLY)
                with contextlib.closing(writer):
                    if greeting := await reader.readline():
                        check_greeting(greeting)
                        writer.write(request)
                        return decode(await _last_line(reader))
            self.forget_host()
        raise error("UNAVAILABLE", "The host does not answer. Run `tabyard status` to see why.")


def _as_unicode(text: str) -> str:
    return text.encode(errors="replace").decode()


async def _last_line(reader: asyncio.StreamReader) -> bytes:
    try:
        return await reader.readline()
    except OSError:
        return b""


def _program() -> str | None:
    """The command that was installed with this module, which may be in an environment that is not active."""
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        for file in importlib.metadata.files("tabyard") or []:
            if file.name == "tabyard":
                return str(file.locate())
    return shutil.which("tabyard")


def _start_host() -> str:
    if os.name == "nt":
        raise error("UNSUPPORTED", "This module needs Unix sockets. On Windows, use the shell commands or MCP.")
    program = _program()
    if program is None:
        raise error("UNAVAILABLE", "The `tabyard` command is not on the PATH. Install it, or add its folder.")
    done = subprocess.run([program, "host"], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        raise error("UNAVAILABLE", f"`tabyard host` failed: {done.stderr.decode(errors='replace').strip()}")
    return os.fsdecode(done.stdout).removesuffix("\n")
