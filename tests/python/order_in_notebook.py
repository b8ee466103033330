"""Cells that order from the demo shop, and then try the rest of the module. `run_cells.py` sets SHOP first."""

import asyncio
import os
import subprocess

from tabyard import TabyardError, browser


async def code_of(call):
    try:
        await call
    except TabyardError as error:
        assert str(error).startswith(f"[{error.code}] "), error
        return error.code


def index(page, name):
    (found,) = [element["index"] for element in page["elements"] if f'"{name}"' in element["text"]]
    return found


first = await browser.ensure_session("notebook")
assert (await browser.goto_url(SHOP))["status"] == 200
page = await browser.dom()
assert "Sencha, 7.50" in page["text_content"]
assert browser.grep_dom(page, "add SENCHA").startswith(f'[{index(page, "Add Sencha")}] button "Add Sencha" (')

# %%
await browser.click_index(index(page, "Add Sencha"))
await browser.fill_index(index(page, "Email"), "buyer@example.test")
await browser.fill_input("[name=address]", "1 Loop Road, Zürich")
await browser.fill_index(index(page, "Card number"), "4242424242424242")
await browser.press_key("Tab")
await browser.press_key("e")
filled = await browser.dom()
assert "4242" not in filled["elements_text"] + filled["text_content"]
(terms,) = [element for element in filled["elements"] if element["index"] == index(page, "Accept terms")]
await browser.click_at_xy(terms["x"], terms["y"])
await browser.click_index(index(page, "Place order"))
assert await code_of(browser.click_index(index(page, "Email"))) == "STALE_REF"

# %%
shot = await browser.screenshot()
assert shot["image"] == shot["viewport_css"] == (1280, 720) and os.path.getsize(shot["path"])
assert "Page.loadEventFired" in [event["method"] for event in await browser.drain_events()]
assert await asyncio.gather(*(browser.js(f"{n} * 2") for n in range(5))) == [0, 2, 4, 6, 8]
assert (await browser.cdp("Runtime.evaluate", {"expression": "6 * 7"}))["result"]["value"] == 42
for method in os.environ["REFUSED"].split():
    assert await code_of(browser.cdp(method)) == "BLOCKED", method
assert await code_of(browser.js("nothing.here")) == "SCRIPT_ERROR"
assert await code_of(browser.ensure_session(settings={"network": "public"})) == "INVALID_ARGUMENT"

# %%
second = await browser.new_tab("data:text/html,<button style='margin-top: 2000px'>Low</button>")
assert (await browser.dom())["elements_text"].endswith(") [below-fold]")
assert (await browser.scroll(dy=300))["moved"]["y"] == (await browser.page_info())["sy"] == 300
await browser.focus_tab(first)
assert [tab["active"] for tab in await browser.list_tabs()] == [True, False]
await browser.attach_tab(second)
await browser.close_tab()
assert (await browser.reconnect())["targetId"] == first["targetId"]

# %%
in_shell = subprocess.check_output(["tabyard", "eval", "document.title", "--session", "notebook"])
assert b"Thank you" in in_shell
subprocess.run(["tabyard", "stop"], check=True, capture_output=True)
assert (await browser.reconnect())["url"] == "about:blank"
await browser.close_session()
print("all cells ran")
