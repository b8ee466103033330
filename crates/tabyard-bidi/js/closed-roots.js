// Finds closed shadow roots. Those that a script attaches are seen as it does. For those in the markup, BiDi must be
// asked about each element that may have one.

import { native } from '../../tabyard-page/js/natives.js';
import { after } from './wrapping.js';

const BUILT_IN_HOSTS = /^(article|aside|blockquote|body|div|footer|h[1-6]|header|main|nav|p|section|span)$/;
/** Asking about one takes some 40 microseconds. Past this many, only the likely hosts are asked about. */
const MOST_PLAIN_HOSTS = 500;
const MOST_LIKELY_HOSTS = 5000;

/** @type {WeakMap<Element, ShadowRoot>} */
const attachedRoots = new WeakMap();
/** @type {WeakRef<ShadowRoot>[]} */
const unreportedRoots = [];
let hasSearchedDocument = false;

export function recordClosedRoots() {
  after(Element.prototype, 'attachShadow', (host, _, root) => {
    if (root.mode !== 'closed') return;
    attachedRoots.set(host, root);
    unreportedRoots.push(new WeakRef(root));
  });
}

/** @param {Element} host */
export function anyShadowOf(host) {
  return native(host).shadowRoot ?? attachedRoots.get(host) ?? null;
}

export function takeClosedRoots() {
  return unreportedRoots.splice(0).flatMap((root) => root.deref() ?? []);
}

/**
 * The elements to ask about: those in the roots that asking has just found, or else in the document, once it is parsed.
 * @param {ShadowRoot[]} found
 */
export function takePossibleHosts(found) {
  for (const root of found) attachedRoots.set(root.host, root);
  const elements = (hasSearchedDocument || found.length ? found : [document]).flatMap(elementsIn);
  hasSearchedDocument ||= native(document).readyState !== 'loading';
  const isCustom = (/** @type {Element} */ element) => native(element).localName.includes('-');
  const hosts = elements.filter(
    (each) => (isCustom(each) || BUILT_IN_HOSTS.test(native(each).localName)) && !anyShadowOf(each),
  );
  if (hosts.length <= MOST_PLAIN_HOSTS) return hosts;
  const isLikely = (/** @type {Element} */ host) =>
    isCustom(host) ||
    native(host).matches(':has(> [slot])') ||
    (!native(host).firstElementChild && !native(host).textContent?.trim());
  return hosts.filter(isLikely).slice(0, MOST_LIKELY_HOSTS);
}

/**
 * @param {Document | ShadowRoot} root
 * @returns {Element[]}
 */
function elementsIn(root) {
  const elements = [...native(root).querySelectorAll('*')];
  return elements.concat(elements.flatMap((element) => anyShadowOf(element) ?? []).flatMap(elementsIn));
}
