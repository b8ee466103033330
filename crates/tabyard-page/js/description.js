// An element in words that outlast its page.

import { collapse, focusedElement, isWholePage, parentOf, shorten, startTagOf, withoutLogin } from './dom.js';
import { wordsBeside } from './beside.js';
import { guessedName } from './guesses.js';
import { plainTextOf } from './markdown.js';
import { givenName, hintedName, isSensitiveField, rawValueOf, wordsInside } from './names.js';
import { isMatch, native } from './natives.js';
import { isDisabled, roleOf } from './roles.js';
import { isDeclaredRow } from './rows.js';
import { isReadInARow, readScope, scopesOf } from './scopes.js';
import { statesOf } from './states.js';

/**
 * @typedef {object} Description
 * @property {string} role
 * @property {string} name
 * @property {string} label
 * @property {string[]} row
 * @property {string} section
 * @property {string} testId
 * @property {string} field
 * @property {string} href
 * @property {string} id
 */

export const PUSHABLE = `a[href], button, summary, input:is([type=submit], [type=button], [type=reset], [type=image]),
  [role=button], [role=link], [role^=menuitem], [role=tab], [role=option], [role=treeitem]`;
export const FILLABLE = `input:not([type=hidden], [type=submit], [type=button], [type=reset], [type=image]), select,
  textarea, [contenteditable]:not([contenteditable=false]), [role=textbox], [role=searchbox], [role=combobox],
  [role=listbox], [role=checkbox], [role=radio], [role=switch], [role=slider], [role=spinbutton]`;
const TEST_IDS = ['data-testid', 'data-test-id', 'data-test', 'data-cy', 'data-qa'];
/** The text in these is their content, and not what they are called. */
const NOT_NAMED_BY_TEXT = /^(table|grid|tree|list|form|region|dialog|group|main|navigation|application|radiogroup)$/;
const SECTION_HEADINGS = 'h1, h2, h3, h4, h5, h6, [role=heading]';
const NAMED_PARTS = 'dialog, fieldset, form, section, nav, aside, [role]';
const OUTSIDE_THE_CONTENT = /^(navigation|banner|contentinfo|complementary|dialog|alertdialog|menu)$/;
/** These read differently tomorrow. */
const TIME_OF_A_ROW = /\b(ago|now|today|yesterday)\b|\d:\d\d/i;
const LONGEST_DESCRIBING_TEXT = 120;
const MOST_SIBLINGS_TO_HEADING = 40;
const MOST_TEXTS_OF_A_ROW = 30;
const MOST_TELLING_TEXTS = 3;
const MOST_COMPARED_ROWS = 200;
const LONGEST_READ_TEXT = 200_000;

/** @param {string} text */
function describingText(text) {
  return shorten(collapse(text), LONGEST_DESCRIBING_TEXT);
}

/** @param {Element} element */
export function testIdOf(element) {
  return TEST_IDS.map((name) => native(element).getAttribute(name)).find(Boolean) ?? '';
}

/** @param {Element} element */
export function sentNameOf(element) {
  const name = (isMatch(element, 'input, select, textarea, button') && native(element).getAttribute('name')) || '';
  const value =
    name && isMatch(element, 'button, [type=checkbox], [type=radio]') && native(element).getAttribute('value');
  return value ? `${name}=${value}` : name;
}

/** @param {Element} element */
export function destinationOf(element) {
  if (
    !(element instanceof HTMLAnchorElement) ||
    /^(#!?$|javascript:|data:|blob:|$)/i.test(element.getAttribute('href') ?? '')
  )
    return '';
  const address = element.origin === location.origin ? element.pathname + element.search + element.hash : element.href;
  return address.length > 2 * LONGEST_DESCRIBING_TEXT ? '' : withoutLogin(address);
}

/**
 * @param {Element} element
 * @param {string[]} row
 * @returns {Description}
 */
export function descriptionOf(element, row) {
  const [role, isField] = [roleOf(element) || 'generic', isMatch(element, FILLABLE)];
  const holdsItsName = isField
    ? isMatch(element, '[role=checkbox], [role=radio], [role=switch]')
    : !NOT_NAMED_BY_TEXT.test(role) &&
      !isDeclaredRow(element) &&
      (isMatch(element, 'label') || !native(element).querySelector(FILLABLE));
  const isShort = () => isMatch(element, PUSHABLE) || native(element).textContent.length < 4 * LONGEST_DESCRIBING_TEXT;
  const name = givenName(element) || (holdsItsName && isShort() ? wordsInside(element) : '') || hintedName(element);
  const isIcon = () => holdsItsName && !collapse(native(element).textContent);
  const id = native(element).getAttribute('id') ?? '';
  return {
    role,
    name: describingText(name),
    label: name ? '' : describingText(wordsBeside(element)[0] ?? (isIcon() ? guessedName(element) : '')),
    row,
    section: describingText(sectionOf(element)),
    testId: describingText(testIdOf(element)),
    field: describingText(sentNameOf(element)),
    href: destinationOf(element),
    id: /[\d:«]/.test(id) ? '' : describingText(id),
  };
}

/** @param {Element} element */
function sectionOf(element) {
  // A block is a card only while it has one like it beside it, so its own heading counts either way.
  const row = recordRowOf(element);
  let part = row && isDeclaredRow(row) ? row : element;
  for (let parent; (parent = parentOf(part)) && !isWholePage(part); part = parent) {
    const heading = headingBefore(part);
    const isNamed = isMatch(parent, NAMED_PARTS) && !isMatch(parent, PUSHABLE) && !isDeclaredRow(parent);
    const words = (heading && wordsInside(heading)) || (isNamed ? givenName(parent) : '');
    if (words) return words;
    if (OUTSIDE_THE_CONTENT.test(roleOf(parent))) return roleOf(parent);
  }
  return '';
}

/** @param {Element} part */
function headingBefore(part) {
  let other = native(part).previousElementSibling;
  for (
    let steps = 0;
    other && steps < MOST_SIBLINGS_TO_HEADING;
    steps++, other = native(other).previousElementSibling
  ) {
    const isHeader = isMatch(other, 'header, hgroup, [class*=head], [class*=title]');
    const heading = isMatch(other, SECTION_HEADINGS)
      ? other
      : isHeader && native(other).querySelector(SECTION_HEADINGS);
    if (heading && native(heading).checkVisibility()) return heading;
  }
  return null;
}

/**
 * The row or card that shows the record which the element is for.
 * @param {Element} element
 */
export function recordRowOf(element) {
  return scopesOf(element).find(({ kind, namesRecord }) => kind === 'row' && namesRecord)?.element ?? null;
}

/** @param {Element | null} row */
export function textsOfRecord(row) {
  const facts = row ? readScope({ kind: 'row', element: row }).filter(isReadInARow) : [];
  const texts = facts.map(({ value }) => describingText(value)).filter((text) => /[\p{L}\p{N}]/u.test(text));
  return [...new Set(texts)].slice(0, MOST_TEXTS_OF_A_ROW);
}

/**
 * The row's first texts that its neighbours do not have, or else just its first.
 * @param {Element} row
 */
export function tellingTextsOf(row) {
  const lasting = textsOfRecord(row).filter((text) => !TIME_OF_A_ROW.test(text));
  const siblings = [...(native(native(row).parentElement)?.children ?? [])];
  const start = Math.max(0, siblings.indexOf(row) - MOST_COMPARED_ROWS / 2);
  const others = siblings.slice(start, start + MOST_COMPARED_ROWS).filter((other) => other !== row);
  const words = others.map((other) => native(other).textContent);
  const isTheirs = (/** @type {string} */ text) =>
    others.some((other, at) => words[at].includes(text) && textsOfRecord(other).includes(text));
  const own = lasting.slice(0, 4 * MOST_TELLING_TEXTS).filter((text) => !isTheirs(text));
  return own.length ? own.slice(0, MOST_TELLING_TEXTS) : lasting.slice(0, 2 * MOST_TELLING_TEXTS);
}

/** @param {Element} element */
export function isSensitiveTarget(element) {
  const field = element instanceof HTMLLabelElement ? element.control : element;
  return field !== null && !(field instanceof HTMLSelectElement) && isMatch(field, FILLABLE) && isSensitiveField(field);
}

/** @param {Element} element */
export function readElement(element) {
  const isField = isMatch(element, FILLABLE);
  const value = isField && !isSensitiveTarget(element) ? shorten(rawValueOf(element), LONGEST_READ_TEXT) : null;
  const states = statesOf(element, roleOf(element), startTagOf(element));
  if (isDisabled(element)) states.push('disabled');
  if (element === focusedElement()) states.push('focused');
  const text = isField ? (value ?? '') : plainTextOf(element) || givenName(element);
  return { text: shorten(collapse(text), LONGEST_READ_TEXT), value, states };
}
