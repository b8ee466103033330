"""Usage: python with_gemini.py MODEL TASK."""

import asyncio
import sys

from google import genai
from google.genai.types import Part
from tabyard import toolsets


async def main(model: str, task: str) -> None:
    client = genai.Client()
    chat = client.aio.chats.create(model=model, config={"tools": await toolsets.tools("gemini")})
    response = await chat.send_message(task)
    while calls := response.function_calls:
        parts = [part for call in calls for part in await toolsets.answer("gemini", call)]
        response = await chat.send_message([Part.model_validate(part) for part in parts])
    print(response.text)


asyncio.run(main(*sys.argv[1:]))
