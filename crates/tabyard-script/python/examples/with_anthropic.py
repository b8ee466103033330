"""Usage: python with_anthropic.py MODEL TASK. For the computer toolset, take `ComputerToolset(confirm=…)`."""

import asyncio
import sys

from anthropic import AsyncAnthropic
from tabyard.anthropic import BrowserToolset


async def main(model: str, task: str) -> None:
    runner = AsyncAnthropic().beta.messages.tool_runner(
        model=model, max_tokens=4096, tools=[BrowserToolset()], messages=[{"role": "user", "content": task}]
    )
    answer = await runner.until_done()
    print("".join(block.text for block in answer.content if block.type == "text"))


asyncio.run(main(*sys.argv[1:]))
