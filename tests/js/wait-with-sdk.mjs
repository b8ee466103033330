// Waits out a long call through the official MCP SDK's client, and asks the doctor.
// Usage: node wait-with-sdk.mjs SLOW_URL TABYARD, or node wait-with-sdk.mjs SLOW_URL MCP_URL TOKEN

import assert from 'node:assert/strict';

import { connect } from './connect.mjs';

const [url, server, token] = process.argv.slice(2);
const client = await connect(server, token);
let reports = 0;
const navigate = () =>
  client.callTool({ name: 'browser_navigate', arguments: { url } }, undefined, { onprogress: () => reports++ });

let reply = await navigate();
console.log(reply.content[0].text);
assert.ok(reports > 0);
while (reply.content[0].text.includes('still running')) reply = await navigate();
assert.match(reply.content[0].text, /At last/);

const { resources } = await client.listResources();
const { contents } = await client.readResource(resources[0]);
const { content } = await client.callTool({ name: 'browser_more', arguments: { tool: 'doctor', arguments: {} } });
for (const report of [contents[0].text, content[0].text]) assert.match(report, /local/);
await client.close();
