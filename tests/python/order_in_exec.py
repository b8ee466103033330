"""Orders from the demo shop inside `browser_exec`. The test sets SHOP first."""

import re

new_tab(SHOP)
assert wait_for_load()
assert page_info()["title"] == "Tea shop"

click("@" + re.search(r'"Add Sencha" \[ref=(e\d+)\]', snapshot())[1])
fill_input("[name=email]", "buyer@example.test")
fill_input("[name=address]", "1 Loop Road, Zürich")
fill_input("[name=card]", "4242424242424242")
press_key("Tab")
press_key("e")
box = js("return document.querySelector('[name=terms]').getBoundingClientRect().toJSON()")
click_at_xy(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
click("text=Place order")

capture_screenshot()
print(cdp("Runtime.evaluate", expression="document.querySelector('h1').textContent")["result"]["value"])
