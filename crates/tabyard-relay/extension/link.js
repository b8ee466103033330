// The socket to the relay: dialling it, proving the token, and dialling again.

import { holds, nonce, prove } from './proof.js';
import { inForce } from './settings.js';
import { show } from './status.js';

/**
 * @typedef {object} Service
 * @property {Record<string, (args: any) => Promise<unknown>>} calls
 * @property {() => { instance: string, targets: string[] }} holdings
 * @property {() => Promise<void>} onLoss
 */

const VERSION = 1;
const PATH = '/extension';
/** The close code of a refusal, whose reason is for the person. */
const REFUSED = 4000;
const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 8000;

/** @type {Service} */
let service;
/** @type {WebSocket | undefined} */
let socket;
let isTrusted = false;
/** What has happened since the worker started, while it is not yet connected. @type {string[]} */
let unsent = [];
let delay = FIRST_DELAY_MS;
let timer = 0;
/** One thing at a time: dialling, and letting go. */
let turn = Promise.resolve();

/**
 * A step that fails, as dialling a port that cannot exist does, must not keep sharing from being stopped.
 * @param {() => unknown} step
 */
function inTurn(step) {
  turn = turn.then(step).then(
    () => {},
    (error) => show('refused', error.message),
  );
}

/** @param {Service} offered */
export function start(offered) {
  service = offered;
  inTurn(dial);
}

/** Lets go of everything, and connects as the settings now say. */
export function restart() {
  delay = FIRST_DELAY_MS;
  inTurn(hangUp);
  inTurn(dial);
}

/** @param {object} message */
export function report(message) {
  const text = JSON.stringify(message);
  if (isTrusted) socket?.send(text);
  else unsent.push(text);
}

async function hangUp() {
  clearTimeout(timer);
  socket?.close(1000);
  [socket, isTrusted] = [undefined, false];
  await service.onLoss();
  unsent = [];
}

async function dial() {
  const { port, token, stopped } = await inForce();
  if (socket) return;
  if (stopped || !token) {
    if (stopped) show('stopped', 'No agent can use this browser.');
    else show('refused', 'There is no token. Run “tabyard relay install”, or enter one in the options.');
    return hangUp();
  }
  const dialled = (socket = new WebSocket(`ws://127.0.0.1:${port}${PATH}`));
  let complaint = '';
  greet(dialled, port, token).catch((error) => {
    complaint = error.message;
    dialled.close();
  });
  dialled.onclose = ({ code, reason }) => {
    if (socket !== dialled) return;
    complaint ||= code === REFUSED ? reason : '';
    if (complaint) show('refused', complaint);
    else show('waiting', `Nothing answers on port ${port}. Run “tabyard relay start”.`);
    inTurn(async () => {
      await hangUp();
      timer = setTimeout(() => inTurn(dial), delay);
      delay = Math.min(delay * 2, LONGEST_DELAY_MS);
    });
  };
}

/**
 * The relay says nothing unasked until it has our last word, so no message is missed in between.
 * @param {WebSocket} dialled
 * @param {number} port
 * @param {string} token
 */
async function greet(dialled, port, token) {
  /** @returns {Promise<any>} */
  const next = () => new Promise((resolve) => (dialled.onmessage = resolve)).then(({ data }) => JSON.parse(data));

  const challenge = await next();
  if (challenge.version !== VERSION) {
    throw new Error('The relay has another version. Run “tabyard relay install” and reload this extension.');
  }
  const ours = nonce();
  const claim = [PATH, port, challenge.nonce, ours];
  dialled.send(JSON.stringify({ nonce: ours, proof: await prove(token, ['peer', ...claim]) }));
  if (!(await holds(token, ['relay', ...claim], (await next()).proof))) {
    throw new Error(`The program on port ${port} does not have the token, so it gets nothing.`);
  }
  dialled.send(JSON.stringify({ ...service.holdings(), browser: browserName(), userAgent: navigator.userAgent }));
  dialled.onmessage = ({ data }) => {
    if (socket !== dialled) return;
    if (!isTrusted) {
      [isTrusted, delay] = [true, FIRST_DELAY_MS];
      unsent.splice(0).forEach((text) => dialled.send(text));
      show('connected', `Agents reach it through port ${port} of this computer.`);
    }
    serve(dialled, JSON.parse(data));
  };
}

/**
 * A message without a call is a heartbeat, which keeps this worker running.
 * @param {WebSocket} dialled
 * @param {{ id: number, call?: string, args: unknown }} message
 */
function serve(dialled, { id, call, args }) {
  if (!call) return;
  /** @param {object} outcome */
  const answer = (outcome) => socket === dialled && report({ kind: 'answer', id, ...outcome });
  service.calls[call](args).then(
    (result) => answer({ result }),
    (error) => answer({ error: error.message.toWellFormed() }),
  );
}

/** @returns {string} */
function browserName() {
  /** @type {{ brand: string, version: string }[]} */
  const brands = /** @type {any} */ (navigator).userAgentData?.brands ?? [];
  const real = brands.filter(({ brand }) => !/^\W*Not/.test(brand));
  const best = real.find(({ brand }) => brand !== 'Chromium') ?? real[0];
  return best ? `${best.brand}/${best.version}` : 'Chromium';
}
