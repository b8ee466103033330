// What elements are called, and what they hold.

import { childrenOf, collapse, shorten, startTagOf, UNRENDERED } from './dom.js';
import { isMatch, native } from './natives.js';
import { notate, notationOf } from './notation.js';
import { CODE_EDITOR, roleOf } from './roles.js';
import { HIDDEN_VALUE, isSensitive } from './sensitive.js';

const LONGEST_NAME = 300;
const NAMING_CHILD = new Map([
  ['fieldset', 'legend'],
  ['table', 'caption'],
  ['figure', 'figcaption'],
  ['svg', 'title'],
]);
const LABELABLE = /-|^(button|input|meter|output|progress|select|textarea)$/;
const NAMED_NATIVELY = new Set(['input', 'img', 'area', 'option', 'optgroup', ...NAMING_CHILD.keys()]);

/**
 * Each tree's labels by control. An element's own `labels` searches the whole tree every time.
 * @type {Map<Node, Map<Element, HTMLLabelElement[]>>}
 */
const labelIndex = new Map();

/** The page may have changed since the last call. */
export function forgetLabels() {
  labelIndex.clear();
}

/** @param {Element} element */
export function labelsOf(element) {
  const root = /** @type {Document | ShadowRoot} */ (native(element).getRootNode());
  let index = labelIndex.get(root);
  if (!index) {
    labelIndex.set(root, (index = new Map()));
    for (const label of native(root).querySelectorAll('label')) {
      if (label.control) index.set(label.control, [...(index.get(label.control) ?? []), label]);
    }
  }
  return index.get(element) ?? [];
}

/**
 * The control that the element labels, or else the element.
 * @param {Element} element
 */
export function controlOf(element) {
  return element instanceof HTMLLabelElement ? (element.control ?? element) : element;
}

/**
 * The elements that an attribute such as `aria-controls` lists by id.
 * @param {Element} element
 * @param {string} attribute
 */
export function referencedBy(element, attribute) {
  const ids = native(element).getAttribute(attribute)?.split(/\s+/);
  const root = /** @type {Document | ShadowRoot} */ (native(element).getRootNode());
  return ids?.flatMap((id) => native(root).getElementById(id) ?? []) ?? [];
}

/**
 * The name that the page gives an element, apart from the text inside it.
 * @param {Element} element
 */
export function givenName(element, { tag, attributes } = startTagOf(element)) {
  const name =
    (attributes.includes('aria-labelledby') && spokenTextOfAll(referencedBy(element, 'aria-labelledby'))) ||
    (attributes.includes('aria-label') && collapse(native(element).getAttribute('aria-label'))) ||
    (LABELABLE.test(tag) && 'labels' in native(element) && spokenTextOfAll(labelsOf(element))) ||
    (NAMED_NATIVELY.has(tag) ? collapse(nativeName(element)) : '');
  return shorten(name, LONGEST_NAME);
}

/** @param {Element[]} sources */
function spokenTextOfAll(sources) {
  return collapse(sources.map((source) => spokenText(source)).join(' '));
}

/** @param {Element} element */
function nativeName(element) {
  if (element instanceof HTMLInputElement && /^(submit|reset|button|image)$/.test(element.type)) {
    return (
      element.alt || element.value || (element.type === 'button' ? '' : element.type === 'reset' ? 'Reset' : 'Submit')
    );
  }
  if (element instanceof HTMLImageElement || element instanceof HTMLAreaElement) return element.alt;
  if (element instanceof HTMLOptionElement || element instanceof HTMLOptGroupElement) return element.label;
  const tag = NAMING_CHILD.get(native(element).localName);
  const child = tag && native(element).querySelector(`:scope > ${tag}`);
  if (!child) return '';
  return tag === 'title' ? native(child).textContent : spokenText(child);
}

/**
 * The name of an element that has no given name and no text.
 * @param {Element} element
 */
export function hintedName(element) {
  const hints = ['title', 'placeholder', 'aria-placeholder'].map((name) =>
    collapse(native(element).getAttribute(name)),
  );
  return shorten(hints.find(Boolean) ?? '', LONGEST_NAME);
}

/**
 * Something to tell a nameless icon from its neighbours by: its glyph, image file or class.
 * @param {Element} element
 */
export function guessedName(element) {
  const glyph = element instanceof HTMLElement ? collapse(native(element).innerText) : '';
  const drawn = ['::before', '::after'].map(
    (side) => /^"([\p{L}\p{N}\p{P}\p{S} ]+)"$/u.exec(getComputedStyle(element, side).content)?.[1],
  );
  const parts = [element, ...[...native(element).querySelectorAll('[title], img, use, [class]')].slice(0, 3)];
  const clues = parts.map((part) => {
    const source =
      native(part).getAttribute('src') ??
      (native(part).localName === 'use' ? native(part).getAttribute('href') : null) ??
      '';
    const file = source.startsWith('data:') ? null : /([\w-]+)(\.\w+)?(\?.*)?$/.exec(source.slice(-200));
    const icon = /\b(?:icon|fa|bi|mdi|octicon|glyphicon)[-_]+(?!solid|regular|fw\b)([a-z][\w-]*)/i.exec(
      native(part).getAttribute('class') ?? '',
    );
    return collapse(native(part).getAttribute('title')) || file?.[1] || icon?.[1];
  });
  const picture = /^url\("(?!data:).*?([\w-]+)\.\w+[?#"]/.exec(
    getComputedStyle(element).backgroundImage.slice(0, 2000),
  );
  const marks = parts.map((part) => native(part).getAttribute('data-icon'));
  return shorten([glyph, ...drawn, ...clues, picture?.[1], ...marks].find(Boolean) ?? '', LONGEST_NAME);
}

/**
 * What the page's own code calls an element: a last resort, where nothing is drawn that has a name.
 * @param {Element} element
 */
export function codeName(element) {
  // Generated class names hold digits, and say nothing.
  const classes = [...native(element).classList]
    .filter((name) => !/\d/.test(name))
    .sort((one, other) => other.length - one.length);
  return shorten(
    native(element).getAttribute('data-action') ?? native(element).getAttribute('data-testid') ?? classes[0] ?? '',
    40,
  );
}

/**
 * The text that a screen reader would say for an element, without any field's value.
 * @param {Element} element
 * @returns {string}
 */
function spokenText(element, depth = 0) {
  const label =
    native(element).getAttribute('aria-label') ?? (element instanceof HTMLImageElement ? element.alt : null);
  if (label) return ` ${label} `;
  if (depth > 50) return '';
  const parts = childrenOf(element).map((child) => {
    if (child instanceof Text) return child.data;
    if (!(child instanceof Element) || UNRENDERED.has(native(child).localName)) return '';
    const style = getComputedStyle(child);
    if (
      style.display === 'none' ||
      style.visibility !== 'visible' ||
      isMatch(child, 'input, select, textarea, [aria-hidden=true]')
    )
      return '';
    const text = notate(spokenText(child, depth + 1).replace(/\s+/g, ' '), notationOf(child, style));
    return style.display === 'inline' && native(child).localName !== 'br' ? text : ` ${text} `;
  });
  return parts.join('');
}

/**
 * What a field holds, unmasked.
 * @param {Element} field
 */
export function rawValueOf(field) {
  if (field instanceof HTMLInputElement && field.type === 'file')
    return [...(field.files ?? [])].map((file) => file.name).join(', ');
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) return field.value;
  if (field instanceof HTMLSelectElement) return [...field.selectedOptions].map((option) => option.label).join(', ');
  if (field instanceof HTMLProgressElement || field instanceof HTMLMeterElement)
    return `${field.value} of ${field.max}`;
  const declared = native(field).getAttribute('aria-valuetext') ?? native(field).getAttribute('aria-valuenow');
  // `innerText` gives an empty line twice.
  const lines = isMatch(field, CODE_EDITOR) ? [...native(field).childNodes] : [];
  const isLine = (/** @type {Node} */ node) =>
    node instanceof HTMLDivElement && !(node.textContent && node.querySelector('br'));
  if (lines.length && lines.every(isLine)) return lines.map((line) => native(line).textContent).join('\n');
  return declared ?? (field instanceof HTMLElement ? native(field).innerText : '');
}

/**
 * What a field holds, as it may be shown.
 * @param {Element} field
 */
export function shownValueOf(field, name = givenName(field) || hintedName(field)) {
  const sensitive = !(field instanceof HTMLSelectElement) && isSensitive(field, name);
  const value = rawValueOf(field);
  return sensitive && value ? HIDDEN_VALUE : value;
}

/** @param {Element} field */
export function isSensitiveField(field) {
  return isSensitive(field, givenName(field) || hintedName(field));
}

/**
 * A few words on an element, for an error.
 * @param {Element} element
 */
export function describe(element) {
  const id = native(element).getAttribute('id');
  const kind = roleOf(element) || native(element).localName + (id ? `#${shorten(id, 40)}` : '');
  const text = isMatch(element, 'textarea, select, html, body') ? '' : collapse(spokenText(element));
  const name = shorten(givenName(element) || text || hintedName(element), 80);
  return name ? `${kind} ${JSON.stringify(name)}` : kind;
}
