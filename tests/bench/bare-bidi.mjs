// Times the least that a click and a form's snapshot take over BiDi, with no tabyard in between.
//
// Usage: node --experimental-websocket bare-bidi.mjs FIREFOX PROFILE URL SAMPLES. It prints the times as JSON.

import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const WARM_UP_MS = 2000;
const POINT_OF_BUTTON = `() => {
  const button = document.querySelector('button');
  button.scrollIntoView({ block: 'nearest' });
  const { x, y, width, height } = button.getBoundingClientRect();
  return JSON.stringify({ x: x + width / 2, y: y + height / 2 });
}`;
const OUTLINE = `() => JSON.stringify([...document.body.querySelectorAll('*')]
  .filter((element) => element.checkVisibility({ visibilityProperty: true }))
  .map((element) => [element.role ?? element.localName, element.ariaLabel ?? element.labels?.[0]?.innerText ??
    (element.firstElementChild ? '' : element.innerText), element.value, element.checked, element.disabled]))`;

const [program, profile, url, samples] = process.argv.slice(2);
// The profile's gate is gone, so nothing but loopback can be reached.
appendFileSync(`${profile}/user.js`, 'user_pref("network.proxy.allow_hijacking_localhost", false);\n');
const firefox = spawn(program, ['--headless', '--no-remote', '--profile', profile, '--remote-debugging-port=0']);
process.on('exit', () => firefox.kill('SIGKILL'));

let address;
for await (const [output] of on(firefox.stderr, 'data')) if ((address = /ws:\S+/.exec(output)?.[0])) break;
const socket = new WebSocket(`${address}/session`);
await once(socket, 'open');

/**
 * @param {string} method
 * @param {object} params
 */
async function ask(method, params) {
  socket.send(JSON.stringify({ id: 1, method, params }));
  const { result, message } = JSON.parse((await once(socket, 'message'))[0].data);
  if (!result) throw new Error(`${method}: ${message}`);
  return result;
}

await ask('session.new', { capabilities: {} });
const { context } = await ask('browsingContext.create', { type: 'window' });
await ask('browsingContext.navigate', { context, url, wait: 'complete' });
await sleep(WARM_UP_MS);

/** @param {string} functionDeclaration */
async function call(functionDeclaration) {
  const script = { functionDeclaration, target: { context, sandbox: 'bench' }, awaitPromise: false };
  return JSON.parse((await ask('script.callFunction', script)).result.value);
}

async function click() {
  const presses = ['pointerDown', 'pointerUp'].map((type) => ({ type, button: 0 }));
  const actions = [{ type: 'pointerMove', ...(await call(POINT_OF_BUTTON)) }, ...presses];
  await ask('input.performActions', { context, actions: [{ type: 'pointer', id: 'mouse', actions }] });
}

/** @param {() => Promise<unknown>} step */
async function timesOf(step) {
  const times = [];
  while (times.length < Number(samples)) {
    const began = performance.now();
    await step();
    times.push(performance.now() - began);
  }
  return times;
}

const times = { snapshot: await timesOf(() => call(OUTLINE)), click: await timesOf(click) };
if ((await call(`() => document.getElementById('amount').textContent`)) !== Number(samples))
  throw new Error('clicks were lost');
console.log(JSON.stringify(times));
process.exit();
