"""Usage: python with_openai.py MODEL TASK."""

import asyncio
import sys

from openai import AsyncOpenAI
from tabyard import toolsets


async def main(model: str, task: str) -> None:
    client, tools = AsyncOpenAI(), await toolsets.tools("openai")
    response = await client.responses.create(model=model, tools=tools, input=task)
    while calls := [item for item in response.output if item.type in ("computer_call", "function_call")]:
        items = [item for call in calls for item in await toolsets.answer("openai", call)]
        response = await client.responses.create(
            model=model, tools=tools, input=items, previous_response_id=response.id
        )
    print(response.output_text)


asyncio.run(main(*sys.argv[1:]))
