// Keeps a page library for the top document and for each frame of its origin, from one request to the next.
// Each operation has a typed counterpart in `src/host.rs`.

import { native } from '../../tabyard-page/js/natives.js';
import { centredOn, focusIn, isInMisleadingForm, mark, pinAt, unmark, untilUnmarked } from './marks.js';
import { wordsOfThrown } from './thrown.js';

/** @import { PageWorld, View } from './page-world.js' */

/**
 * @typedef {{ method: string, element: number | null, args: unknown }} Call
 * @typedef {{ run(call: Call, ...nodes: unknown[]): any, answer(call: Call): Promise<string> }} Library
 * @typedef {{ id: string, view: View, document: Document, library: Library }} Realm
 * @typedef {{ key: string, id: string, library: string, workWatch: string, pageWorld: string }} Setup
 */

/** How long one request waits for a script, while no other request reaches the tab. */
const SCRIPT_POLL_MS = 300;
const ERROR_PAGE = /^(chrome-error:|about:(net|cert|httpsonly)error)/;

/** @param {Setup} setup */
export function install({ key, id, library, workWatch, pageWorld }) {
  if (Symbol.for(key) in document) return;
  // From a sandbox too, a window's own `eval` runs among the page's scripts.
  /** @type {PageWorld} */
  // eslint-disable-next-line no-eval
  const inPage = window.eval(pageWorld);
  /** @type {Map<string, Realm>} */
  const realms = new Map();
  /** @type {Map<string, Promise<object>>} */
  const scripts = new Map();
  /** @type {Map<string, string>} */
  const parts = new Map();
  let [entered, departures, popups] = [0, 0, 0];
  addEventListener('beforeunload', () => void departures++);
  addEventListener('click', (event) => {
    const opensTab = (/** @type {unknown} */ node) => node instanceof HTMLAnchorElement && node.target === '_blank';
    if (!event.defaultPrevented && event.composedPath().some(opensTab)) popups++;
  });

  const isLive = (/** @type {Realm} */ realm) => native(realm.document).defaultView !== null;
  const enter = (/** @type {View} */ view) => {
    for (const realm of realms.values()) {
      if (realm.document === view.document) return realm;
      if (!isLive(realm)) realms.delete(realm.id);
    }
    const realm = { id: `${id}/${entered++}`, view, document: view.document, library: evaluateFor(view, library) };
    realms.set(realm.id, realm);
    // No request fits between the server's press and its release, so the watch is readied for that here.
    const followPress = (/** @type {PointerEvent} */ { isTrusted, x, y }) =>
      isTrusted && realm.library.run({ method: 'followPress', element: null, args: { x, y } });
    view.addEventListener('pointerup', followPress, true);
    inPage('enter', view, workWatch);
    return realm;
  };
  const top = enter(window);

  const ok = (/** @type {unknown} */ value) => JSON.stringify({ Ok: value ?? null });
  const run = (/** @type {Realm} */ realm, /** @type {string} */ method, /** @type {number | null} */ element = null) =>
    realm.library.run({ method, element, args: null });
  const marked = (/** @type {Element} */ element) => ok(mark(element, `data-${key}`));

  /** @type {Record<string, (realm: Realm, args: any) => string | null | Promise<string>>} */
  const operations = {
    async call(realm, json) {
      const call = JSON.parse(json);
      const answer = await realm.library.answer(call);
      if (call.method === 'endGesture') unmark();
      return answer;
    },
    watchWork: async ({ view }, step) => ok(await inPage('watchWork', view, JSON.stringify(step))),
    async state() {
      await run(top, 'nextTask');
      const [loaded] = performance.getEntriesByType('navigation');
      return ok({
        about: run(top, 'about'),
        document: top.id,
        entry: Reflect.get(window, 'navigation')?.currentEntry?.key ?? null,
        stage: native(document).readyState,
        departures,
        popups,
        dialogs: inPage('dialogs', window),
        unreachable: ERROR_PAGE.test(native(document).documentURI) ? (loaded?.name ?? location.href) : null,
      });
    },
    enter(realm, frame) {
      const view = run(realm, 'element', frame).contentDocument?.defaultView;
      return ok(view && enter(view).id);
    },

    markPoint(realm, { element, point, toClick }) {
      unmark();
      const target = run(realm, 'element', element);
      if (isInMisleadingForm(target)) return ok(null);
      const centred = centredOn(target, point);
      if (!toClick) return marked(centred ?? target);
      // The server drops all of a user's tabs if one closes during a click, so closing waits until after it.
      if (opener) {
        inPage('deferClosing', window);
        untilUnmarked(() => inPage('allowClosing', window));
      }
      // The server waits for a box that never rests, as a pulsing button's does not.
      const isRestless = (/** @type {Animation} */ each) => each.effect?.getTiming().iterations === Infinity;
      return marked(centred && !target.getAnimations().some(isRestless) ? centred : pinAt(realm.document, point));
    },
    markFocus(realm) {
      unmark();
      const focused = focusIn(realm.document) ?? native(realm.document).body;
      return isInMisleadingForm(focused) ? ok(null) : marked(focused);
    },
    unmark: () => ok(unmark()),

    insertText: (realm, text) => ok(void native(realm.document).execCommand('insertText', false, text)),

    interceptChoosers: ({ view }) => ok(inPage('interceptChoosers', view)),
    hasChooser({ view, library }) {
      const input = inPage('chosenInput', view);
      if (input) library.run({ method: 'noteFileInput', element: null, args: null }, input);
      return ok(input !== null);
    },
    stopIntercepting: ({ view }) => ok(inPage('stopIntercepting', view)),

    startScript(realm, { name, text }) {
      scripts.set(name, inPage('runScript', window, text));
      return operations.awaitScript(realm, name);
    },
    async awaitScript(_, name) {
      const pause = new Promise((resolve) => setTimeout(resolve, SCRIPT_POLL_MS));
      const ending = await Promise.race([scripts.get(name), pause]);
      if (ending) scripts.delete(name);
      return ok(ending);
    },

    keepPart: (_, { name, text }) => ok(void parts.set(name, (parts.get(name) ?? '') + text)),
    joinParts(_, name) {
      const request = parts.get(name) ?? '';
      parts.delete(name);
      return dispatch(request);
    },
  };

  /** @param {string} request */
  function dispatch(request) {
    const { operation, document, args } = JSON.parse(request);
    const realm = realms.get(document ?? top.id);
    return realm && isLive(realm) ? operations[operation](realm, args) : null;
  }

  /**
   * Never throws: the server would hide the words, or take them for its own browser's and act on them.
   * @param {string} request
   */
  async function answer(request) {
    try {
      return { answer: await dispatch(request) };
    } catch (/** @type {any} */ thrown) {
      return thrown?.reason ? { answer: JSON.stringify({ Err: thrown }) } : { failure: wordsOfThrown(thrown) };
    }
  }
  Object.defineProperty(document, Symbol.for(key), { value: answer });
}

/**
 * Evaluates an expression with a window's globals, and in our own world if that is a sandbox.
 * @param {View} view
 * @param {string} expression
 */
function evaluateFor(view, expression) {
  if (globalThis === window) return view.eval(expression);
  // eslint-disable-next-line no-eval
  const inSandbox = globalThis.eval;
  if (view === window) return inSandbox(expression);
  // A frame's `Map` or `Promise` would put our objects into the page's world.
  const ownGlobals = Object.getOwnPropertyNames(globalThis).map((name) => [name, Reflect.get(globalThis, name)]);
  const inFrame = inSandbox(`(function (view) { with (view) with (this) return ${expression} })`);
  return inFrame.call(Object.fromEntries(ownGlobals), view);
}
