"""A browser for notebooks, in the same host and sessions as the `tabyard` shell commands.

>>> from tabyard import browser
>>> await browser.goto_url("example.com")
>>> print((await browser.dom())["elements_text"])
>>> await browser.click_index(1)

A failure raises `TabyardError`.
"""

from __future__ import annotations

from typing import Any

from ._link import Link
from ._page import Page, Tab, grep_dom
from ._wire import TabyardError

__all__ = [
    "TabyardError",
    "attach_tab",
    "call",
    "cdp",
    "click",
    "click_at_xy",
    "click_index",
    "close_session",
    "close_tab",
    "dom",
    "drain_events",
    "ensure_session",
    "fill_index",
    "fill_input",
    "focus_tab",
    "goto_url",
    "grep_dom",
    "js",
    "list_tabs",
    "new_tab",
    "page_info",
    "press_key",
    "reconnect",
    "screenshot",
    "scroll",
    "snapshot",
    "wait_for_load",
]

_link = Link()
_page = Page(_link.call)


async def ensure_session(name: str | None = None, settings: dict[str, Any] | None = None) -> Tab:
    """Opens the session unless it is open, and gives its active tab. Later calls use this name and these settings."""
    before = _link.session, _link.settings
    if name is not None and name != _link.session:
        _link.session, _link.settings = name, {}
    if settings is not None:
        _link.settings = dict(settings)
    try:
        return await _page.active_tab()
    except TabyardError:
        _link.session, _link.settings = before
        raise


async def reconnect() -> Tab:
    """Finds the host anew. A session that lives keeps its tabs, and one that was lost is opened again."""
    _link.forget_host()
    return await ensure_session()


close_session = _link.close_session
attach_tab = _page.attach_tab
call = _page.call
cdp = _page.cdp
click = _page.click
click_at_xy = _page.click_at_xy
click_index = _page.click_index
close_tab = _page.close_tab
dom = _page.dom
drain_events = _page.drain_events
fill_index = _page.fill_index
fill_input = _page.fill_input
focus_tab = _page.focus_tab
goto_url = _page.goto_url
js = _page.js
list_tabs = _page.list_tabs
new_tab = _page.new_tab
page_info = _page.page_info
press_key = _page.press_key
screenshot = _page.screenshot
scroll = _page.scroll
snapshot = _page.snapshot
wait_for_load = _page.wait_for_load
