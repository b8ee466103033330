"""Waits out a long call through the official MCP SDK's client, and asks the doctor.

Usage: python wait_with_sdk.py SLOW_URL TABYARD, or python wait_with_sdk.py SLOW_URL MCP_URL TOKEN
"""

import asyncio
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


async def main(url, server, token=None):
    if token:
        http = httpx2.AsyncClient(headers={"authorization": f"Bearer {token}"}, timeout=60)
        transport = streamable_http_client(server, http_client=http)
    else:
        transport = StdioServerParameters(command=server, args=["mcp"], env=dict(os.environ))
    reports = []

    async def note(*report):
        reports.append(report)

    async with Client(transport) as client:

        async def navigate():
            return (await client.call_tool("browser_navigate", {"url": url}, progress_callback=note)).content[0].text

        assert "browser_navigate" in [tool.name for tool in (await client.list_tools()).tools]
        text = await navigate()
        print(text, flush=True)
        assert reports
        while "still running" in text:
            text = await navigate()
        assert "At last" in text, text
        [doctor] = (await client.list_resources()).resources
        assert "local" in (await client.read_resource(str(doctor.uri))).contents[0].text


asyncio.run(main(*sys.argv[1:]))
