import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

/** Connects to the address with this token or, without one, starts the program. */
export async function connect(server, token) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    token
      ? new StreamableHTTPClientTransport(new URL(server), {
          requestInit: { headers: { authorization: `Bearer ${token}` } },
        })
      : new StdioClientTransport({ command: server, args: ['mcp'], env: process.env }),
  );
  return client;
}
