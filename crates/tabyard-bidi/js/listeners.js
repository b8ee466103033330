// Keeps a record of the page's listeners, which no script and no BiDi command can list.

import { native } from '../../tabyard-page/js/natives.js';
import { after } from './wrapping.js';

const POINTER_EVENTS =
  'click dblclick contextmenu mousedown mouseup pointerdown pointerup mouseenter mouseover drop'.split(' ');
const HANDLER_ATTRIBUTES = POINTER_EVENTS.map((type) => `[on${type}]`).join();
const KEY_EVENTS = ['keydown', 'keypress', 'keyup'];
/** A framework's root listens for every kind of event on behalf of what is inside it. */
const KINDS_OF_A_DELEGATE = 30;
const MOST_UNREPORTED = 10_000;

/** @type {WeakMap<object, Map<string, Set<Function>>>} */
const added = new WeakMap();
/** The elements that have been reported, or wait for that. @type {WeakSet<Element>} */
const noted = new WeakSet();
/** @type {WeakRef<Element>[]} */
let unreported = [];

export function recordListeners() {
  after(EventTarget.prototype, 'addEventListener', (target, [type, listener]) => {
    const kinds = added.get(target) ?? new Map();
    added.set(target, kinds.set(type, (kinds.get(type) ?? new Set()).add(listener)));
    if (POINTER_EVENTS.includes(type)) noteListening(target, type);
  });
  after(EventTarget.prototype, 'removeEventListener', (target, [type, listener]) =>
    added.get(target)?.get(type)?.delete(listener),
  );
  for (const { prototype } of [HTMLElement, SVGElement])
    for (const type of POINTER_EVENTS) after(prototype, `on${type}`, (target) => noteListening(target, type));
}

/**
 * @param {unknown} target
 * @param {string} [type]
 */
function noteListening(target, type) {
  if (!(target instanceof Element) || (noted.has(target) && type !== 'drop')) return;
  noted.add(target);
  unreported.push(new WeakRef(target));
  if (unreported.length > 2 * MOST_UNREPORTED) unreported = unreported.slice(MOST_UNREPORTED);
}

/**
 * @param {object} target
 * @param {string} type
 * @returns {Function[]}
 */
function listenersFor(target, type) {
  return [...(added.get(target)?.get(type) ?? []), Reflect.get(native(target), `on${type}`)].filter(Boolean);
}

/** @param {EventTarget} target */
export function keyListenersOf(target) {
  return Object.fromEntries(
    KEY_EVENTS.map((type) => [type, listenersFor(target, type).map((listener) => ({ listener }))]),
  );
}

/** The elements in the document that have begun to listen for the pointer: those that take drops, and the others. */
export function takeListening() {
  for (const element of native(document).querySelectorAll(HANDLER_ATTRIBUTES)) noteListening(element);
  /** @type {[Element[], Element[]]} */
  const [forDrops, others] = [[], []];
  unreported = unreported.filter((reference) => {
    const element = reference.deref();
    if (!element || !native(element).isConnected) return element;
    const types = POINTER_EVENTS.filter((type) => listenersFor(element, type).length);
    if (!types.length) noted.delete(element);
    else if ((added.get(element)?.size ?? 0) < KINDS_OF_A_DELEGATE)
      (types.includes('drop') ? forDrops : others).push(element);
    return false;
  });
  return [forDrops, others];
}
