// `session`: CDP commands and events, on the tab that is in use.

import { ask, requireRoom, setTimeout } from './loop.js';
import { natives } from './natives.js';

const DEFAULT_WAIT_MS = 30_000;
/** These start a browser in place of one that was lost, which has no events to mark. */
const FRESH_STARTS = new Set(['Page.navigate', 'Target.createTarget']);
const NO_MARK = { tab: null, number: 0 };

/** @typedef {{ tab: string | null, number: number }} Mark A place among a tab's events. */

/** A refused or rejected command. `code` is the browser's number, or a name of tabyard's such as `BLOCKED`. */
export class CdpError extends Error {
  /** @type {number | string} */
  code = 0;
  /** @type {unknown} */
  data;
}
CdpError.prototype.name = 'CdpError';

/** @type {{ tab?: string, frame?: string }} */
let target = {};
/**
 * Where the events stood when the latest command began.
 * @type {Promise<Mark> | null}
 */
let latestStart = null;
/**
 * The last event of each name that a wait has given, with the command that it followed.
 * @type {Map<string, { start: Promise<Mark>, mark: Mark }>}
 */
const given = new Map();
/** @type {Set<Promise<unknown>>} */
export const unfinished = new Set();

/**
 * @param {object} request
 * @param {CdpError} failure Made before the first `await`, while the stack still has the script's line.
 */
async function demand(request, failure) {
  const answer = await ask(request);
  if (answer.failure) throw Object.assign(failure, answer.failure, { data: answer.failure.data ?? undefined });
  return answer.value;
}

/**
 * @param {string} method
 * @param {object} [params]
 */
function send(method, params) {
  // A rejection would not stop a loop that awaits nothing.
  requireRoom(unfinished);
  const failure = new CdpError();
  if (typeof (params ?? {}) !== 'object' || Array.isArray(params)) throw new TypeError(`${method} takes an object.`);
  const { tab, frame } = target;
  const request = { kind: 'command', tab, frame, method, params: JSON.parse(JSON.stringify(params ?? {})) };
  const mark = method === 'Target.createTarget' ? Promise.resolve(NO_MARK) : demand({ kind: 'mark', tab }, failure);
  latestStart = mark.catch(() => NO_MARK);
  const answer = (FRESH_STARTS.has(method) ? latestStart : mark).then(() => demand(request, failure));
  const forget = () => unfinished.delete(answer);
  unfinished.add(answer);
  answer.then(forget, forget);
  return answer;
}

/**
 * Gives the parameters of the first such event since the latest command began, so that an event which that command
 * caused is not missed. No event is given twice.
 * @param {string} method
 * @param {{ timeoutMs?: number, predicate?: (params: any) => unknown }} options
 */
async function waitFor(method, { timeoutMs = DEFAULT_WAIT_MS, predicate = () => true } = {}) {
  const [failure, { tab }, deadline] = [new CdpError(), target, performance.now() + timeoutMs];
  if (typeof method !== 'string' || !(timeoutMs > 0)) throw new TypeError("Give an event's name, and a time above 0.");
  latestStart ??= demand({ kind: 'mark', tab }, failure);
  // A wait that is set up just before its command is for that command.
  await new Promise((resolve) => setTimeout(resolve));
  const start = latestStart ?? Promise.resolve(NO_MARK);
  let since = await start;
  const before = given.get(method);
  if (before?.start === start) since = before.mark;
  for (;;) {
    const left = Math.min(Math.max(Math.ceil(deadline - performance.now()), 1), 2 ** 31);
    const { params, mark } = await demand({ kind: 'event', tab, since, method, timeoutMs: left }, failure);
    since = mark;
    if (!predicate(params)) continue;
    given.set(method, { start, mark });
    return params;
  }
}

/**
 * Sends later commands to this tab, or to one of its frames. Without an id, to the active tab again.
 * @param {string} [tab]
 * @param {string} [frame]
 */
async function use(tab, frame) {
  const before = target;
  target = { tab, frame };
  try {
    await (latestStart = demand({ kind: 'mark', tab }, new CdpError()));
  } catch (error) {
    [target, latestStart] = [before, null];
    throw error;
  }
}

/** @param {string | Record<string, unknown>} [endpoint] */
async function connect(endpoint = {}) {
  if (typeof endpoint === 'object' && Object.keys(endpoint ?? {}).every((option) => option === 'timeoutMs')) return;
  const message = '[UNSUPPORTED] A script cannot choose its browser. Ask the user to pick one with `tabyard connect`.';
  throw Object.assign(new CdpError(message), { code: 'UNSUPPORTED' });
}

/** @param {string} domain */
function commandsOf(domain) {
  // `await` and `JSON.stringify` look for these.
  const isCommand = (/** @type {string | symbol} */ name) => typeof name === 'string' && !/^(then|toJSON)$/.test(name);
  return new Proxy(
    {},
    {
      get: (_, name) =>
        isCommand(name) ? (/** @type {object} */ params) => send(`${domain}.${String(name)}`, params) : undefined,
    },
  );
}

export const session = new Proxy(
  { domains: natives.domains, send, use, waitFor, connect },
  { get: (own, name) => (typeof name === 'string' && /^[A-Z]/.test(name) ? commandsOf(name) : Reflect.get(own, name)) },
);
