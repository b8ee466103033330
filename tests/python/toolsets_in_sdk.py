"""Runs both drivers in Anthropic's tool runner, then makes a flagged call with and without consent."""

import asyncio

from anthropic import AsyncAnthropic
from tabyard import TabyardError, toolsets
from tabyard.anthropic import BrowserToolset, ComputerToolset


async def main():
    tools = [BrowserToolset(), ComputerToolset(confirm=lambda _: True)]
    messages = [{"role": "user", "content": "Save the form."}]
    runner = AsyncAnthropic().beta.messages.tool_runner(model="m", max_tokens=100, tools=tools, messages=messages)
    print((await runner.until_done()).content[0].text)

    flagged = {"call_id": "c", "action": {"type": "screenshot"}, "pending_safety_checks": [{"id": "s"}]}
    for confirm in (toolsets.ask_on_terminal, lambda _: "no", lambda _: True):
        try:
            [output] = await toolsets.answer("openai", flagged, confirm)
            print(len(output["acknowledged_safety_checks"]))
        except TabyardError as error:
            print(error.code)


asyncio.run(main())
