"""Drivers for the tool runner of Anthropic's SDK, which must be installed.

>>> from tabyard.anthropic import BrowserToolset
>>> runner = client.beta.messages.tool_runner(model=MODEL, max_tokens=4096, tools=[BrowserToolset()], messages=messages)

They take the options of the SDK's own classes, such as `confirm` and `url_policy`.
"""

from __future__ import annotations

from typing import Any

from anthropic.lib.tools import ToolError
from anthropic.tools import browser, computer

from .toolsets import Toolset, _call

__all__ = ["BrowserToolset", "ComputerToolset"]


class BrowserToolset(browser.BetaAsyncAbstractBrowserToolset20260801):
    """`browser_toolset_20260801`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**_without_hold_key(options))
        self._state: dict[str, Any] | None = None

    async def execute(self, context: Any, name: str, input: Any) -> Any:
        self._state = None
        blocks, status = await _perform("anthropic_browser", name, input)
        self._state = blocks["browser_state"]
        tabs = self._state["tabs"]
        active = next((tab for tab in tabs if tab["active"]), None)
        if name == "navigate" and active:
            return browser.BetaBrowserNavigateResult(url=active["url"], title=active["title"], status=status)
        if name in ("new_tab", "switch_tab"):
            return active
        return tabs if name == "list_tabs" else _picture_or_text(blocks)

    async def _browser_state(self, context: Any) -> browser.BetaBrowserState:
        state, self._state = self._state, None
        try:
            state = state or (await _perform("anthropic_browser", "list_tabs", None))[0]["browser_state"]
        except ToolError:
            state = {"tabs": []}
        return browser.BetaBrowserState(tabs=state["tabs"], state_changes=state.get("state_changes", []))


class ComputerToolset(computer.BetaAsyncAbstractComputerToolset20260801):
    """`computer_toolset_20260801`, with the page for a screen."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**_without_hold_key(options))

    async def execute(self, context: Any, name: str, input: Any) -> Any:
        blocks, _ = await _perform("anthropic_computer", name, input)
        if name == "cursor_position":
            x, y = (int(part.split("=")[1]) for part in blocks["text"]["text"].split(","))
            return computer.BetaComputerCursorPositionResult(x=x, y=y)
        return _picture_or_text(blocks)


def _without_hold_key(options: dict[str, Any]) -> dict[str, Any]:
    return {**options, "configs": {"hold_key": {"enabled": False}, **(options.get("configs") or {})}}


async def _perform(toolset: Toolset, name: str, given: Any) -> tuple[dict[str, Any], int | None]:
    """The result's blocks by their type, and the HTTP status of a page that it has opened."""
    arguments = given.model_dump(mode="json", by_alias=True, exclude_none=True) if given else {}
    result = await _call(toolset, call={"id": "", "name": name, "input": arguments})
    [answer] = result["answer"]
    blocks = {block["type"]: block for block in answer["content"]}
    # The SDK words a navigation itself, so only an error can tell of a dialog or a download in its place.
    if answer["is_error"] or (name == "navigate" and result["hasUnseenEffects"]):
        raise ToolError(blocks["text"]["text"])
    return blocks, result["status"]


def _picture_or_text(blocks: dict[str, Any]) -> browser.BetaScreenshotResult | str | None:
    if "image" in blocks:
        source = blocks["image"]["source"]
        return browser.BetaScreenshotResult(data=source["data"], media_type=source["media_type"])
    return str(blocks["text"]["text"]) if "text" in blocks else None
