// What must run among the page's own scripts. Camoufox evaluates in a sandbox, whose objects and functions a page may not
// touch, so only strings and windows come in. Data goes out as it is, since the page may have replaced `JSON`.

import { interceptChoosers } from './chooser.js';
import { dismissedDialogs, watchDialogs } from './dialogs.js';
import { runScript } from './script.js';
import { wordsOfThrown } from './thrown.js';

/** @typedef {typeof globalThis} View */
/** @typedef {(step: string, view: View, text?: string) => any} PageWorld */

/**
 * @param {(value: unknown) => Promise<unknown>} plainValue
 * @returns {PageWorld}
 */
export function pageWorld(plainValue) {
  /** @type {WeakMap<Document, Function>} */
  const workWatches = new WeakMap();
  /** @type {HTMLInputElement | null} */
  let chosenInput = null;
  let stopIntercepting = () => {};
  let allowClosing = () => {};

  /** @type {Record<string, (view: View, text: string) => unknown>} */
  const steps = {
    enter(view, workWatch) {
      workWatches.set(view.document, view.eval(workWatch));
      watchDialogs(view);
    },
    watchWork: async (view, step) => workWatches.get(view.document)?.(JSON.parse(step)),
    dialogs: () => dismissedDialogs,
    runScript: (_, text) =>
      plainValue(runScript(text)).then(
        (value) => ({ returned: value ?? null }),
        (thrown) => ({ threw: wordsOfThrown(thrown) }),
      ),

    interceptChoosers(view) {
      stopIntercepting();
      chosenInput = null;
      stopIntercepting = interceptChoosers(view, (input) => (chosenInput = input));
    },
    chosenInput: () => chosenInput,
    stopIntercepting: () => stopIntercepting(),

    deferClosing() {
      const close = window.close;
      let isAsked = false;
      window.close = () => void (isAsked = true);
      allowClosing = () => {
        window.close = close;
        if (isAsked) window.close();
      };
    },
    allowClosing: () => allowClosing(),
  };
  return (step, view, text = '') => steps[step](view, text);
}
