// Tells at once of what the page has set off. Firefox's own events may come after the answer to a later call.

import { native } from '../../tabyard-page/js/natives.js';
import { after } from './wrapping.js';

/** @typedef {(kind: string, detail?: string) => void} Tell */

const LONGEST_ADDRESS = 8192;

/** @param {Tell} tell */
export function announceIntents(tell) {
  const later = setTimeout.bind(window);
  const say = (/** @type {string} */ kind, /** @type {string | URL} */ address) =>
    tell(kind, URL.parse(address, native(document).baseURI)?.href.slice(0, LONGEST_ADDRESS));
  const unlessCancelled = (/** @type {Event} */ event, /** @type {() => void} */ announce) =>
    later(() => event.defaultPrevented || announce());

  after(window, 'fetch', (_, [resource]) => /^(blob|data):/.test(resource.url ?? resource) || tell('request'));
  after(XMLHttpRequest.prototype, 'send', () => tell('request'));
  after(window, 'open', (_, [address, target], opened) => {
    // Where the page has the window, Firefox has told of it already.
    if (!opened && isNewWindow(target || '_blank')) say('popup', address || 'about:blank');
  });
  for (const type of ['click', 'auxclick'])
    addEventListener(
      type,
      (event) => {
        const { button, ctrlKey, metaKey, shiftKey } = /** @type {MouseEvent} */ (event);
        const link = event
          .composedPath()
          .find((node) => node instanceof HTMLAnchorElement || node instanceof HTMLAreaElement);
        if (!link?.href || link.hasAttribute('download') || link.protocol === 'javascript:' || button > 1) return;
        const isModified = ctrlKey || metaKey || shiftKey || button === 1;
        if (isModified || isNewWindow(link.target))
          unlessCancelled(event, () => say(isModified ? 'link' : 'popup', link.href));
      },
      true,
    );
  addEventListener(
    'submit',
    (event) => {
      const form = /** @type {HTMLFormElement} */ (event.target);
      if (isNewWindow(native(form).target)) unlessCancelled(event, () => say('popup', native(form).action));
    },
    true,
  );
  native(Reflect.get(window, 'navigation'))?.addEventListener(
    'navigate',
    (/** @type {any} */ { sourceElement, destination, formData }) => {
      if (!formData && (sourceElement instanceof HTMLFormElement || native(sourceElement)?.matches('button, input')))
        say('form', destination.url);
    },
  );
  addEventListener('DOMContentLoaded', () => {
    const refresh = native(native(document).querySelector('meta[http-equiv=refresh i]'))?.getAttribute('content');
    if (refresh && parseInt(refresh) === 0) addEventListener('load', () => tell('refresh'));
  });
}

/** @param {unknown} target */
function isNewWindow(target) {
  return `${target}`.toLowerCase() === '_blank';
}
