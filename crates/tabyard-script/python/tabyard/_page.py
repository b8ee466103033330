"""Every operation, written once over the tools. The notebook module awaits them, and scripts run them blocking."""

from __future__ import annotations

import os
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, cast

from ._wire import Reply, TabyardError, error

# A page's own text cannot hold `[ref=`.
_REF = re.compile(r" \[ref=e(\d+)\](?: \[at=(-?\d+),(-?\d+)\]( \[below-fold\])?)?")
_ALL = 5_000_000
_LONGEST_CALL_S = 120
# The bits of CDP's `modifiers`.
_MODIFIERS = ("Alt", "Control", "Meta", "Shift")
_PAGE_INFO = """({
  url: location.href.replace(/^([a-z]+:\\/\\/)[^/?#]*@/, '$1'), title: document.title, ready: document.readyState,
  w: innerWidth, h: innerHeight, sx: scrollX, sy: scrollY,
  pw: document.scrollingElement?.scrollWidth ?? 0, ph: document.scrollingElement?.scrollHeight ?? 0,
})"""
_LOADED = "document.readyState === 'complete' || new Promise(done => addEventListener('load', () => done(true)))"


class Size(NamedTuple):
    width: int
    height: int


class PageInfo(TypedDict):
    """Where a tab is, with its viewport (w, h), scroll position (sx, sy) and page size (pw, ph) in CSS pixels."""

    targetId: str
    url: str
    title: str
    ready: str
    w: int
    h: int
    sx: float
    sy: float
    pw: int
    ph: int


class Tab(TypedDict):
    targetId: str
    url: str
    title: str
    active: bool
    owned: bool


class Event(TypedDict):
    method: str
    params: dict[str, Any]


class Screenshot(TypedDict):
    """A saved picture. Divide its pixels by ``pixel_ratio`` to get the CSS pixels that clicks take."""

    path: str
    image: Size
    viewport_css: Size
    pixel_ratio: float


class Element(TypedDict):
    """Something to act on. Its ``index`` is the number of its ref, and x and y are its centre."""

    index: int
    text: str
    x: int | None
    y: int | None
    below_fold: bool


class Dom(TypedDict):
    url: str
    title: str
    elements: list[Element]
    elements_text: str
    text_content: str


class Page:
    """A session's active tab, as seen through a way to call tools."""

    def __init__(self, send: Callable[[str, dict[str, Any]], Awaitable[Reply]]) -> None:
        self._send = send

    async def call(self, tool: str, /, **arguments: Any) -> Reply:
        """Calls any tool, such as ``call("select_option", selector="@e5", value="Express")``."""
        return await self._send(tool if tool.startswith("browser_") else f"browser_{tool}", arguments)

    async def goto_url(self, url: str) -> dict[str, Any]:
        """Loads a page and waits until it is usable. Gives its url, title and HTTP status."""
        reply = await self.call("navigate", url=url)
        return {"targetId": reply.target_id, **(reply.value or {})}

    async def wait_for_load(self, timeout: float = 15) -> bool:
        """Waits for the page's load event, and says whether it came within so many seconds."""
        try:
            # A navigation takes the answer with it.
            while not (await self.call("evaluate", expression=_LOADED, timeoutMs=_milliseconds(timeout))).value:
                pass
        except TabyardError as failure:
            if failure.code != "TIMEOUT":
                raise
            return False
        return True

    async def page_info(self) -> PageInfo:
        """Where the tab is, and how large its viewport and page are."""
        reply = await self.call("evaluate", expression=_PAGE_INFO)
        if reply.value is None:
            reply = await self.call("evaluate", expression=_PAGE_INFO)
        return cast("PageInfo", {"targetId": reply.target_id, **(reply.value or {})})

    async def js(self, expression: str, target_id: str | None = None, timeout: float = 30) -> Any:
        """Runs JavaScript in the page and gives its value. Promises are awaited, and a top-level return works."""
        reply = await self.call("evaluate", expression=expression, targetId=target_id, timeoutMs=_milliseconds(timeout))
        return reply.value

    async def snapshot(self, selector: str | None = None, **options: Any) -> str:
        """Outlines the page, with refs such as e5. Takes browser_snapshot's options."""
        return (await self.call("snapshot", **{"selector": selector, "maxChars": _ALL, **options})).value or ""

    async def dom(self) -> Dom:
        """The page's text, and what can be acted on: a line each, with its index and centre."""
        outline = await self.snapshot(interactiveOnly=True, boxes=True)
        content = (await self.call("get_content", maxChars=_ALL)).value
        elements = [_element(line, found) for line in outline.split("\n")[1:] if (found := _REF.search(line))]
        return Dom(
            url=content["url"],
            title=content["title"],
            elements=elements,
            elements_text="\n".join(map(_line, elements)),
            text_content=content["markdown"] or "",
        )

    async def click(self, selector: str, **options: Any) -> str:
        """Clicks a ref (@e5), a CSS selector or text=Sign in. Says what that caused."""
        return (await self.call("click", selector=selector, **options)).text

    async def click_index(self, index: int) -> str:
        """Clicks the element that ``dom()`` listed with this index."""
        return await self.click(_ref(index))

    async def click_at_xy(self, x: float, y: float, button: str = "left", clicks: int = 1) -> str:
        """Clicks a point of the viewport, in CSS pixels."""
        return (await self.call("click", x=x, y=y, button=button, clickCount=clicks)).text

    async def fill_input(self, selector: str, text: str, clear: bool = True, submit: bool = False) -> str:
        """Puts text into a field or an editor, and checks what it then holds."""
        return (await self.call("type", selector=selector, text=text, clear=clear, submit=submit)).text

    async def fill_index(self, index: int, text: str, clear: bool = True, submit: bool = False) -> str:
        """Fills the field that ``dom()`` listed with this index."""
        return await self.fill_input(_ref(index), text, clear, submit)

    async def press_key(self, key: str, modifiers: int = 0) -> str:
        """Presses a key or a chord such as Control+a. The bits of ``modifiers`` are Alt, Control, Meta and Shift."""
        held = [name for bit, name in enumerate(_MODIFIERS) if modifiers >> bit & 1]
        return (await self.call("press", key="+".join([*held, key]))).text

    async def scroll(
        self, x: float | None = None, y: float | None = None, dy: float | None = None, dx: float | None = None
    ) -> dict[str, Any]:
        """Scrolls the page, or the pane at x and y, by dy pixels down. Gives how far it moved, and to where."""
        if dy is None and dx is None and (x is not None or y is not None):
            raise error("INVALID_ARGUMENT", "x and y only name the pane to scroll. Give the distance as dy or dx.")
        return (await self.call("scroll", x=x, y=y, deltaX=dx, deltaY=dy)).value or {}

    async def screenshot(
        self, path: str | os.PathLike[str] | None = None, full: bool = False, *, overwrite: bool = False
    ) -> Screenshot:
        """Saves a picture of the viewport, or of the full page."""
        return await self._screenshot(path, full, overwrite, attach=False)

    async def capture_screenshot(
        self, path: str | os.PathLike[str] | None = None, full: bool = False, *, overwrite: bool = False
    ) -> str:
        """Saves a picture, attaches it to the reply, and gives its path."""
        return (await self._screenshot(path, full, overwrite, attach=True))["path"]

    async def _screenshot(
        self, path: str | os.PathLike[str] | None, full: bool, overwrite: bool, attach: bool
    ) -> Screenshot:
        # The script may have changed its folder.
        place = Path(path).absolute() if path else None
        reply = await self.call("screenshot", path=place, fullPage=full, overwrite=overwrite, includeImage=attach)
        return Screenshot(
            path=reply.paths[0],
            image=Size(**reply.value["image"]),
            viewport_css=Size(**reply.value["viewport"]),
            pixel_ratio=reply.value["pixelRatio"],
        )

    async def cdp(
        self,
        method: str,
        params: dict[str, Any] | None = None,
        /,
        *,
        target_id: str | None = None,
        frame_id: str | None = None,
        **more: Any,
    ) -> dict[str, Any]:
        """Sends one CDP command, with its parameters as a dict or by name, and gives its result."""
        given = {**(params or {}), **more}
        return (await self.call("cdp", method=method, params=given, targetId=target_id, frameId=frame_id)).value or {}

    async def drain_events(self) -> list[Event]:
        """The tab's CDP events since the last call. If some were lost, `Tabyard.eventsMissed` comes first."""
        read = (await self.call("cdp_events")).value
        events = [Event(method=event["method"], params=event["params"]) for event in read["events"]]
        gap = [Event(method="Tabyard.eventsMissed", params={"count": read["missed"]})] if read["missed"] else []
        return gap + events

    async def new_tab(self, url: str = "about:blank") -> str:
        """Opens a tab, makes it the active one, and gives its id."""
        return (await self.call("tab_open", url=url)).target_id or ""

    async def list_tabs(self, include_users: bool = False) -> list[Tab]:
        """The session's tabs. In a shared browser, the user's own can be listed too."""
        tabs = (await self.call("tabs", scope="all" if include_users else "mine")).value
        return [
            Tab(targetId=tab["id"], url=tab["url"], title=tab["title"], active=tab["active"], owned=tab["owned"])
            for tab in tabs
        ]

    async def attach_tab(self, tab: str | Tab) -> str:
        """Makes a tab the active one. In a shared browser, naming one of the user's adopts it."""
        return (await self.call("tab_activate", targetId=_id_of(tab))).target_id or _id_of(tab)

    async def focus_tab(self, tab: str | Tab) -> str:
        """Makes one of the session's own tabs the active one."""
        if any(each["targetId"] == _id_of(tab) and not each["owned"] for each in await self._visible_tabs()):
            raise error("NOT_OWNER", f"The tab {_id_of(tab)} is the user's. To adopt it, call attach_tab.")
        return await self.attach_tab(tab)

    async def _visible_tabs(self) -> list[Tab]:
        try:
            return await self.list_tabs(include_users=True)
        except TabyardError as failure:
            if failure.code != "ADOPT_NOT_ALLOWED":
                raise
            return []

    async def close_tab(self, tab: str | Tab | None = None) -> None:
        """Closes a tab, by default the active one. A user's tab is given back instead."""
        if tab is None:
            tab = next((each for each in await self.list_tabs() if each["active"]), None)
        if tab is None:
            raise error("TARGET_NOT_FOUND", "No tab is active. Name one.")
        await self.call("tab_close", targetId=_id_of(tab))

    async def active_tab(self) -> Tab:
        """The active tab, after starting a browser or opening a blank tab if that is needed."""
        try:
            tabs = await self.list_tabs()
        except TabyardError as failure:
            if failure.code != "SESSION_LOST":
                raise
            tabs = []
        if not tabs:
            await self.goto_url("about:blank")
            tabs = await self.list_tabs()
        return await self._activate(max(tabs, key=lambda tab: tab["active"]))

    async def ensure_real_tab(self) -> Tab:
        """Makes sure that there is an active tab and, if any tab shows a page, that it does. Gives that tab."""
        tabs = [await self.active_tab(), *await self.list_tabs()]
        return await self._activate(max(tabs, key=lambda tab: tab["url"] != "about:blank"))

    async def _activate(self, tab: Tab) -> Tab:
        if not tab["active"]:
            await self.attach_tab(tab)
            tab["active"] = True
        return tab


def grep_dom(page: Dom | str, pattern: str, context: int = 0) -> str:
    """The lines of a ``dom()`` that hold this text in any letter case or, if none does, match it as a regex."""
    lines = (page if isinstance(page, str) else f"{page['elements_text']}\n{page['text_content']}").split("\n")
    hits = [at for at, line in enumerate(lines) if pattern.casefold() in line.casefold()]
    if not hits:
        try:
            regex = re.compile(pattern, re.IGNORECASE)
        except re.error:
            return ""
        hits = [at for at, line in enumerate(lines) if regex.search(line)]
    shown = {near for at in hits for near in range(max(at - context, 0), min(at + context + 1, len(lines)))}
    return "\n".join(lines[at] for at in sorted(shown))


def _element(line: str, found: re.Match[str]) -> Element:
    index, x, y, below_fold = found.groups()
    text = line[: found.start()].lstrip().removeprefix("- ") + line[found.end() :].removesuffix(":")
    return Element(
        index=int(index), text=text, x=int(x) if x else None, y=int(y) if y else None, below_fold=bool(below_fold)
    )


def _line(element: Element) -> str:
    centre = "" if element["x"] is None else f" ({element['x']},{element['y']})"
    return f"[{element['index']}] {element['text']}{centre}{' [below-fold]' if element['below_fold'] else ''}"


def _ref(index: int) -> str:
    # Anything else after `@e` could be read as a CSS selector.
    if not str(index).isdecimal():
        raise error("INVALID_ARGUMENT", f"{index!r} is not an index. Give a number that dom() has listed.")
    return f"@e{index}"


def _id_of(tab: str | Tab) -> str:
    return tab if isinstance(tab, str) else tab["targetId"]


def _milliseconds(seconds: float) -> int:
    if not 0 < seconds <= _LONGEST_CALL_S:
        raise error("INVALID_ARGUMENT", f"The timeout is {seconds}. Give seconds, up to {_LONGEST_CALL_S}.")
    return max(round(seconds * 1000), 1)
