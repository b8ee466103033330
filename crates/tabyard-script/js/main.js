// What a script finds in its global scope, and how its end is reported.

import { console, print, show } from './console.js';
import { fetch, Headers } from './fetch.js';
import { clearTimer, setInterval, setTimeout, takeTurn as turn } from './loop.js';
import { post } from './natives.js';
import { CdpError, session, unfinished } from './session.js';
import { URL, URLSearchParams } from './url.js';

export { patience } from './loop.js';

const LONGEST_FAILURE = 8000;

Object.assign(globalThis, { console, fetch, Headers, session, CdpError, URL, URLSearchParams });
Object.assign(globalThis, { setTimeout, setInterval, clearTimeout: clearTimer, clearInterval: clearTimer });

/** @param {() => Promise<unknown>} script */
export function run(script) {
  script().then(finish).catch(fail);
}

/** @param {string | undefined} delivery */
export function takeTurn(delivery) {
  try {
    turn(delivery);
  } catch (thrown) {
    fail(thrown);
  }
}

/** @param {unknown} value */
async function finish(value) {
  // A command that was not awaited still happens, and its failure is the script's.
  await Promise.all(unfinished);
  if (value !== undefined) print(show(value));
  post({ kind: 'returned' });
}

/** @param {unknown} thrown */
function fail(thrown) {
  // The engine throws `null` when it has no room for an error.
  if (
    thrown === null ||
    (thrown instanceof Error && /^InternalError: (out of memory|string too long)/.test(`${thrown}`))
  ) {
    post({ kind: 'exhausted' });
  } else {
    post({ kind: 'threw', text: show(thrown).slice(0, LONGEST_FAILURE) });
  }
}
