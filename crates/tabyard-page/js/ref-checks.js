// When a ref is checked: in the same task as the call that acts on its element.

import { actionEnder, beginAction, dropAction, meaningOfPress, reviewAction } from './actions.js';
import { requireCurrent, tickersToWatch } from './handles.js';
import { forgetScopes } from './scopes.js';
import { watchForTicks } from './tickers.js';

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
  `endGesture endTyping endSections endSteps reaction receivedSizes imitateHover imitateClick selectOptions fillSecret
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
  const ifCurrent = (/** @type {() => unknown} */ work) => (isChecked ? withCurrentRef(element, id, work) : work());
  return ifCurrent(() => {
    const intentOf = BEGINNINGS.get(method);
    if (intentOf && element) beginAction(element, id, intentOf(element));
    if (ENDINGS.has(method)) return followedBy(call, actionEnder());
    if (!FOCUSING.has(method)) return call();
    return followedBy(call, () => {
      reviewAction(true);
      return ifCurrent(() => {});
    });
  });
}

/**
 * Does the work in the task in which the ref is found to be current.
 * @param {Element} element
 * @param {number} id
 * @param {() => unknown} work
 */
function withCurrentRef(element, id, work) {
  const checkAndWork = () => {
    requireCurrent(element, id);
    return work();
  };
  const suspects = tickersToWatch(element, id);
  if (!suspects.length) return checkAndWork();
  return Promise.all(suspects.map(watchForTicks)).then(() => {
    forgetScopes();
    return checkAndWork();
  });
}

/**
 * @param {() => unknown} call
 * @param {() => unknown} review
 */
async function followedBy(call, review) {
  try {
    const value = await call();
    await review();
    return value;
  } catch (refusal) {
    dropAction();
    throw refusal;
  }
}
