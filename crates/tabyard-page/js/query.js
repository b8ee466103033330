// Finding elements by CSS, by text, or by the role and name that a snapshot shows.

import { childrenOf, isFrame, isShown, MAX_DEPTH, nearest, parentOf, squeeze, treeRoots, UNRENDERED } from './dom.js';
import { generatedTextOf, hasStyleSheets } from './generated.js';
import { idOf, refIdOf } from './handles.js';
import { isBehind, openModal } from './modal.js';
import { describe, labelsOf } from './names.js';
import { isMatch, native } from './natives.js';
import { wordsOf } from './outline.js';
import { Refusal } from './refusal.js';
import { FIELD_ROLES } from './roles.js';
import { holdsSecret } from './secrets.js';
import { isUnderstudy } from './targets.js';
import { Walk } from './walk.js';

/** @import { Item } from './outline.js' */
/** @typedef {{ css?: string, text?: string, label?: string, role?: string, name?: string | null }} Selector */

const MOST_LISTED = 10;
const MOST_NAMED_ITEMS = 50_000;

/**
 * This document's matches, and the frames that may hold more.
 * @param {Selector} selector
 */
export function query(selector) {
  const [found, { css }] = [matchesOf(selector), selector];
  const modal = openModal();
  const isOnTop = (/** @type {Element} */ element) =>
    isPresent(element) && !isBehind(modal, element) && !isUnderstudy(element);
  // What a person sees comes first, and then exact text.
  const counts = [isOnTop, isPresent].find((test) => found.exact.some(test) || found.partial.some(test));
  const exact = counts ? found.exact.some(counts) : found.exact.length > 0 || css !== undefined;
  const elements = exact ? found.exact : found.partial;
  const shown = counts ? elements.filter(counts) : [];
  return {
    total: elements.length,
    shown: shown.length,
    exact,
    isOnTop: counts === isOnTop,
    listed: (shown.length ? shown : elements).slice(0, MOST_LISTED).map(asMatch),
    frames: shownFrames(treeRoots(), counts === isOnTop ? modal : null),
  };
}

/**
 * The numbers of the frames that are drawn, and that the modal does not cover.
 * @param {(Document | ShadowRoot)[]} roots
 * @param {ReturnType<typeof openModal>} modal
 */
export function shownFrames(roots, modal) {
  const frames = roots.flatMap((root) => [...native(root).querySelectorAll('iframe, frame, object')]);
  return frames.filter((frame) => isFrame(frame) && isShown(frame) && !isBehind(modal, frame)).map(idOf);
}

/** @param {Selector} selector */
function matchesOf({ css, text, label, role, name }) {
  if (css !== undefined) return { exact: byCss(css), partial: [] };
  if (text !== undefined) {
    const found = byText(text, false);
    return found.exact.length || found.partial.length || !hasStyleSheets(document) ? found : byText(text, true);
  }
  if (label === undefined) return byName((item) => item.role === (role === 'image' ? 'img' : role), name ?? null);
  return byName(
    (item) => FIELD_ROLES.has(item.role) || item.role === 'radiogroup' || isMatch(item.element, 'input'),
    label,
  );
}

/**
 * @param {(item: Item) => boolean} isOfTheKind
 * @param {string | null} name
 */
function byName(isOfTheKind, name) {
  const items = new Walk(null, { maxNodes: MOST_NAMED_ITEMS, interactiveOnly: true }).items.filter(isOfTheKind);
  if (name === null) return { exact: items.map(({ element }) => element), partial: [] };
  // A label often ends in a colon or in the star of a required field.
  const comparable = (/** @type {string} */ words) => squeeze(words).replace(/(?<=[^:*])[:*]+$/, '');
  const wanted = comparable(name);
  const names = items.map(
    (item) => item.name || (FIELD_ROLES.has(item.role) ? '' : item.value || wordsOf(item.children)),
  );
  const those = (/** @type {(own: string) => boolean} */ fits) =>
    items.flatMap(({ element }, at) => (fits(names[at]) ? [element] : []));
  // `Undelete` does not contain the word `Delete`.
  const hasWords = (/** @type {string} */ own) =>
    comparable(own).includes(wanted) &&
    [...own.matchAll(/(?<![\p{sc=Latin}\p{sc=Cyrillic}\p{N}])\S/gu)].some(({ index }) =>
      squeeze(own.slice(index)).startsWith(wanted),
    );
  return { exact: those((own) => comparable(own) === wanted), partial: those(hasWords) };
}

/** @param {Element} element */
export function asMatch(element) {
  return { id: idOf(element), refId: refIdOf(element), description: describe(element) };
}

/**
 * Whether a person sees the element, or a label that stands in for it.
 * @param {Element} element
 */
export function isPresent(element) {
  return (
    isShown(element) ||
    (isMatch(element, '[type=checkbox], [type=radio], [type=file]') && labelsOf(element).some(isShown))
  );
}

/** @param {string} css */
export function byCss(css) {
  try {
    native(document).createDocumentFragment().querySelector(css);
  } catch {
    throw new Refusal('invalidSelector');
  }
  // Frameworks copy a field's text to its attribute, where this would spell it out letter by letter.
  if (/[~|^$*]=/.test(css) && /value|\\/i.test(css) && holdsSecret()) throw new Refusal('probesSecret');
  const roots = treeRoots((host) => native(host).shadowRoot);
  const found = new Set(roots.flatMap((root) => [...native(root).querySelectorAll(css)]));
  for (const steps of roots.length > 1 ? splitSelector(css) : []) {
    for (const root of roots.slice(1)) {
      for (const element of native(root).querySelectorAll(steps[steps.length - 1])) {
        if (hasAncestors(element, steps.slice(0, -1))) found.add(element);
      }
    }
  }
  return [...found];
}

/**
 * Each alternative of a selector as its steps down the tree, with `>` a step of its own.
 * @param {string} css
 */
function splitSelector(css) {
  const alternatives = [['']];
  let nesting = 0;
  for (const [token] of css.matchAll(/\\[\da-f]{1,6} ?|\\.|"(?:\\.|[^"])*"|'(?:\\.|[^'])*'|\s*[+~]\s*|./gis)) {
    const steps = alternatives[alternatives.length - 1];
    nesting += Number(token === '(' || token === '[') - Number(token === ')' || token === ']');
    if (nesting === 0 && token === ',') alternatives.push(['']);
    else if (nesting === 0 && /^[\s>]$/.test(token)) steps.push(token.trim(), '');
    else steps[steps.length - 1] += token;
  }
  return alternatives.map((steps) => steps.filter(Boolean));
}

/**
 * Whether the steps match above the element, across shadow boundaries.
 * @param {Element} element
 * @param {string[]} steps
 * @returns {boolean}
 */
function hasAncestors(element, steps) {
  if (!steps.length) return true;
  const direct = steps[steps.length - 1] === '>';
  const rest = steps.slice(0, direct ? -2 : -1);
  const fits = (/** @type {Element} */ ancestor) =>
    isMatch(ancestor, steps[rest.length]) && hasAncestors(ancestor, rest);
  const parent = parentOf(element);
  return direct ? parent !== null && fits(parent) : nearest(parent, fits) !== null;
}

/**
 * Whether the child would stay unseen if its parent were shown.
 * @param {Element} parent
 * @param {Element} child
 */
function isHiddenWithin(parent, child) {
  if (native(child).checkVisibility({ visibilityProperty: true })) return false;
  const { display, visibility } = getComputedStyle(child);
  return display === 'none' || (visibility !== 'visible' && getComputedStyle(parent).visibility === 'visible');
}

/**
 * @param {string} text
 * @param {boolean} readsGenerated Whether `::before` and `::after` count, which is slow.
 */
export function byText(text, readsGenerated) {
  const wanted = squeeze(text);
  /** @type {Element[]} */
  const exact = [];
  /** @type {Element[]} */
  const partial = [];

  /**
   * The element's text, or `null` once it or something inside it has matched.
   * @type {(element: Element, depth: number) => string | null}
   */
  const search = (element, depth) => {
    if (UNRENDERED.has(native(element).localName) || native(element).localName === 'textarea' || depth > MAX_DEPTH)
      return '';
    const isButton = element instanceof HTMLInputElement && /^(submit|reset|button)$/.test(element.type);
    const parts = childrenOf(element).map((child) => {
      if (!(child instanceof Element)) return child instanceof Text ? squeeze(child.data) : '';
      // What is hidden can match by itself, but is no part of the text around it.
      const inner = search(child, depth + 1);
      return inner !== '' && isHiddenWithin(element, child) ? '' : inner;
    });
    const [before, after] = readsGenerated ? generatedTextOf(element).map(squeeze) : ['', ''];
    const own = isButton ? squeeze(element.value) : before + parts.map((part) => part ?? ' ').join('') + after;
    if (element instanceof HTMLSlotElement || !own.includes(wanted)) return own;
    (own === wanted ? exact : partial).push(element);
    return null;
  };
  if (native(document).documentElement) search(native(document).documentElement, 0);
  if (!exact.some(isPresent) && !readsGenerated) exact.push(...byName((item) => item.name !== '', text).exact);
  return { exact: [...new Set(exact)], partial };
}
