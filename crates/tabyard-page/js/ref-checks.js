// When a ref is checked: in the same task as the call that acts on its element.

import { actionEnder, beginAction, dropAction, meaningOfPress, reviewAction } from './actions.js';
import { recordsOfRef, requireCurrent } from './handles.js';
import { changeOf } from './records.js';
import { forgetScopes } from './scopes.js';
import { possibleTickers, watchForTicks } from './tickers.js';

/** @import { Intent } from './own-effects.js' */

/** Calls that only get ready for an action. */
const PREPARATIONS = new Set(['confirmUnchanged', 'aim', 'aimBlind']);

/**
 * Calls that start an action, and what that is meant to do.
 * @type {Map<string, (element: Element) => Intent>}
 */
const BEGINNINGS = new Map([
  // The watch itself notes a press, if one follows.
  ['watchGesture', () => 'hover'],
  ['imitateHover', () => 'hover'],
  ['imitateClick', meaningOfPress],
  ['focus', meaningOfPress],
  ['beginTyping', () => 'entry'],
  ['selectOptions', () => 'entry'],
  ['fillSecret', () => 'entry'],
  ['expectFiles', () => 'entry'],
  ['dropFiles', () => 'entry'],
]);

/** Calls that move the focus, to which a page may answer with another record before the keys come. */
const FOCUSING = new Set(['focus', 'beginTyping']);

/** Calls by whose end the page has answered the action. */
const ENDINGS = new Set(
  `endGesture endTyping endSections reaction receivedSizes imitateHover imitateClick selectOptions fillSecret
  dropFiles`.split(/\s+/),
);

/**
 * Runs one of the library's methods, unless it would act through a stale ref.
 * @param {string} method
 * @param {number | null} id
 * @param {Node | undefined} node What the method acts on.
 * @param {() => unknown} call
 */
export function withRefChecks(method, id, node, call) {
  const element = node instanceof Element ? node : null;
  const isChecked = element && id !== null && (BEGINNINGS.has(method) || PREPARATIONS.has(method));
  const check = () => void (isChecked && requireCurrent(element, id));
  const checkAndCall = () => {
    check();
    const intentOf = BEGINNINGS.get(method);
    if (intentOf && element) beginAction(element, id, intentOf(element));
    if (ENDINGS.has(method)) return followedBy(call, actionEnder());
    if (!FOCUSING.has(method)) return call();
    return followedBy(call, () => {
      reviewAction(true);
      check();
    });
  };

  const suspects = isChecked ? recordsOfRef(element, id).map(changeOf).flatMap(possibleTickers) : [];
  if (!suspects.length) return checkAndCall();
  return Promise.all([...new Set(suspects)].map(watchForTicks)).then(() => {
    forgetScopes();
    return checkAndCall();
  });
}

/**
 * @param {() => unknown} call
 * @param {() => void} review
 */
async function followedBy(call, review) {
  try {
    const value = await call();
    review();
    return value;
  } catch (refusal) {
    dropAction();
    throw refusal;
  }
}
