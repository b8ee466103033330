"""The browser and computer actions that Anthropic's, OpenAI's and Gemini's models are trained on.

>>> from tabyard import toolsets
>>> response = await client.responses.create(model=MODEL, tools=await toolsets.tools("openai"), input=task)
>>> items = await toolsets.answer("openai", response.output[-1])

Calls go to the session of `tabyard.browser`, with its policy, masks and checks.
"""

from __future__ import annotations

import asyncio
import inspect
import sys
from collections.abc import Awaitable, Callable
from typing import Any, Literal, Union, cast

from . import browser
from ._wire import error

__all__ = ["Confirm", "Toolset", "answer", "ask_on_terminal", "tools"]

Toolset = Literal["anthropic_browser", "anthropic_computer", "openai", "gemini"]
Confirm = Callable[[str], Union[bool, Awaitable[bool]]]


async def tools(toolset: Toolset) -> list[Any]:
    """The entries for a request's `tools`."""
    return cast("list[Any]", await _call(toolset))


async def ask_on_terminal(question: str) -> bool:
    """Asks on standard input. Without a terminal there is nobody to ask, and the answer is no."""
    if not (sys.stdin and sys.stdin.isatty()):
        return False
    shown = "".join(character if character.isprintable() else " " for character in question)
    said = await asyncio.to_thread(input, f"{shown}\nAllow this action? [y/N] ")
    return said.strip().lower() in ("y", "yes")


async def answer(toolset: Toolset, call: object, confirm: Confirm = ask_on_terminal) -> list[Any]:
    """Makes a model's call, given as a dict or as its SDK's object, and gives the blocks, items or parts to send back.

    An action that fails is told to the model in those. A call that its vendor has flagged is made only if `confirm`
    gives `True` for the vendor's words, and otherwise raises `BLOCKED`.
    """
    plain = call.model_dump(mode="json", by_alias=True, exclude_none=True) if hasattr(call, "model_dump") else call
    result = await _call(toolset, call=plain)
    if "question" in result:
        consent = confirm(result["question"])
        if (await consent if inspect.isawaitable(consent) else consent) is not True:
            raise error("BLOCKED", f"No person has agreed, so nothing was done. The question was: {result['question']}")
        result = await _call(toolset, call=plain, isConfirmed=True)
    return cast("list[Any]", result["answer"])


async def _call(toolset: Toolset, **arguments: object) -> Any:
    return (await browser._link.call("browser_toolset", {"toolset": toolset, **arguments})).value
