// Orders from the demo shop through the official MCP SDK's client, and prints the tools' names.
// Usage: node order-with-sdk.mjs TABYARD SHOP_URL, or node order-with-sdk.mjs MCP_URL SHOP_URL TOKEN

import assert from 'node:assert/strict';

import { connect } from './connect.mjs';

const [server, url, token] = process.argv.slice(2);
const client = await connect(server, token);
const { tools } = await client.listTools();

async function call(name, parameters = {}) {
  const { content, isError } = await client.callTool({ name: `browser_${name}`, arguments: parameters });
  assert.ok(!isError, content[0].text);
  return content;
}

await call('navigate', { url });
const [{ text: page }] = await call('snapshot');
const named = (name) => `@${new RegExp(`"${name}".*\\[ref=(e\\d+)\\]`).exec(page)[1]}`;

await call('click', { selector: named('Add Sencha') });
await call('type', { selector: named('Email'), text: 'buyer@example.test' });
await call('type', { selector: named('Address'), text: '1 Loop Road, Zürich' });
await call('type', { selector: named('Card number'), text: '4242424242424242' });
await call('select_option', { selector: named('Delivery'), value: 'Express' });
await call('click', { selector: named('Accept terms') });
const [{ text: receipt }] = await call('click', { selector: named('Place order'), observe: true });
assert.match(receipt, /heading "Order received"/);

const [, image] = await call('screenshot', { includeImage: true });
assert.equal(image.mimeType, 'image/png');
assert.equal((await client.callTool({ name: 'browser_click', arguments: { selector: named('Email') } })).isError, true);

await client.close();
console.log(tools.map((tool) => tool.name).join('\n'));
