// The parts of the page that say which record an element is for.

import { collapse, isWholePage, MAX_DEPTH, parentOf, shadowOf } from './dom.js';
import { isBoxOrHidden, isTransient } from './facts.js';
import { closestMatch, isMatch, native } from './natives.js';
import { factsOf } from './readings.js';
import { isDeclaredRow, isRow, ROW_TYPES } from './rows.js';

/** @import { Fact } from './facts.js' */

/**
 * A row is one of a series. A pane stands alone, as a form or a detail view does. A title is the heading of a part
 * further out, whose other content is no matter.
 * @typedef {object} Scope
 * @property {'row' | 'pane' | 'title'} kind
 * @property {Element} element
 * @property {boolean} [namesRecord] Whether it is a row that says enough by itself.
 */

const HEADINGS = 'h1, h2, h3, h4, h5, h6, [role=heading]';
/** What is in these leads somewhere, and acts on nothing around them. */
const NAVIGATION = 'nav, search, [role=navigation], [role=tablist], [role=search], [type=search], [role=searchbox]';
const SELF_CONTAINED = `form, dialog, section, aside, [role=form], [role=dialog], [role=alertdialog], [role=region],
  [role=tabpanel]`;
const PAGER = /^[‹«<←\s]*((go to (the )?)?(next|prev|previous|first|last)( page)?|(load|show) more)?[›»>→\s]*$/i;
/** A pane grows outwards while it has no more elements than this. */
const LARGEST_GROWN_PANE = 150;
/** A series of more single captions than this is a list, and no strip of controls. */
const LONGEST_STRIP = 12;
/** A part's heading is among its first few children. */
const CHILDREN_BEFORE_HEADING = 3;
/** Numbers that count what is listed: `Inbox (3)`, `12 results`. */
const TALLY = /\(\d+\+?\)|^\d+(?= \p{L})/gu;

/** What has been worked out for each element during one call. */
const known = {
  /** @type {Map<Element, Fact[]>} */
  facts: new Map(),
  /** @type {Map<Element, Fact[]>} */
  headings: new Map(),
  /** @type {Map<Element, Scope[]>} */
  rows: new Map(),
  /** @type {Map<Element, Scope[]>} */
  panes: new Map(),
  /** @type {Map<Element, Scope[]>} */
  titles: new Map(),
};

/** The page may have changed since the last call. */
export function forgetScopes() {
  for (const map of Object.values(known)) map.clear();
}

/**
 * @template T
 * @param {Map<Element, T>} map
 * @param {Element} element
 * @param {(element: Element) => T} find
 */
function once(map, element, find) {
  let found = map.get(element);
  if (!found) map.set(element, (found = find(element)));
  return found;
}

/**
 * What a scope says now.
 * @param {Scope} scope
 * @returns {Fact[]}
 */
export function readScope({ kind, element }) {
  return kind === 'title' ? once(known.headings, element, titleOf) : once(known.facts, element, factsOf);
}

/**
 * The scopes of an element, innermost first.
 * @param {Element} element
 * @returns {Scope[]}
 */
export function scopesOf(element) {
  const rows = rowsFrom(element);
  if (rows.some(({ namesRecord }) => namesRecord)) return rows;
  const isPager = PAGER.test(captionOf(element) || '#');
  return isPager ? [{ kind: 'pane', element }] : [...rows, ...panesFrom(element)];
}

/** @param {Fact} fact */
export function isReadInARow({ kind, inButton, isHidden }) {
  return (kind === 'text' || kind === 'heading') && !inButton && !isHidden;
}

/**
 * What a person reads of a row, apart from its controls.
 * @param {Fact[]} facts
 */
export function wordsOfRow(facts) {
  return collapse(
    facts
      .filter(isReadInARow)
      .map(({ value }) => value)
      .join(' '),
  );
}

/**
 * Those words for the innermost row around an element.
 * @param {Element} element
 */
export function wordsAround(element) {
  const row = rowsFrom(element).find(({ kind }) => kind === 'row');
  return row ? wordsOfRow(readScope(row)) : '';
}

/** @param {Element} element */
export function captionOf(element) {
  const caption = element instanceof HTMLInputElement && /^(submit|button)$/.test(element.type) ? element.value : '';
  return collapse(native(element).getAttribute('aria-label') || caption || native(element).textContent.slice(0, 200));
}

/**
 * The rows and popups that an element is or lies in, out to the first row that is more than a strip of controls,
 * and the titles around that one.
 * @param {Element | null} element
 * @returns {Scope[]}
 */
function rowsFrom(element, depth = 0) {
  if (!element || depth > MAX_DEPTH) return [];
  let scopes = known.rows.get(element);
  if (scopes) return scopes;
  const type = native(element).getAttribute('role') || native(element).localName;
  const kind = isRow(element, type) ? 'row' : isTransient(element, type) ? 'pane' : null;
  const namesRecord = kind === 'row' && namesARecord(element) && !isPartOfARow(element, type);
  scopes = namesRecord ? titlesAround(element) : rowsFrom(parentOf(element), depth + 1);
  if (kind) scopes = [{ kind, element, namesRecord }, ...scopes];
  // The control itself is asked about only once.
  if (depth > 0) known.rows.set(element, scopes);
  return scopes;
}

/**
 * Whether a row says more than a form's labelled field does, or one of a strip of controls.
 * @param {Element} row
 */
function namesARecord(row) {
  const facts = readScope({ kind: 'row', element: row });
  const [hasButton, hasContent] = [facts.some(isInButton), facts.some(isContent)];
  if (hasButton && hasContent) return true;
  const fields = facts.filter(({ kind }) => kind === 'field');
  if (!hasContent) return hasButton && fields.length > 0;
  if (fields.length) return isDeclaredRow(row) || fields.some(({ holder }) => isBoxOrHidden(holder));
  const texts = facts.filter(({ kind }) => kind === 'text' || kind === 'heading');
  const holdsLink = facts.some(({ holder }) => holder !== row && holder instanceof HTMLAnchorElement);
  return texts.length > 1 || holdsLink || Boolean(native(parentOf(row))?.children[LONGEST_STRIP]);
}

/**
 * Whether a block that only looks like its neighbours lies in a row that is declared as one.
 * @param {Element} row
 * @param {string} type Its role or tag.
 */
function isPartOfARow(row, type) {
  return !ROW_TYPES.has(type) && closestMatch(row, 'li, tr, [role=row], [role=listitem]') !== null;
}

/** @param {Fact} fact */
function isInButton({ inButton }) {
  return inButton;
}

/** @param {Fact} fact */
function isContent({ kind, inButton }) {
  return !inButton && (kind === 'text' || kind === 'hint' || kind === 'heading' || kind === 'image');
}

/**
 * The pane around an element, and the titles around that.
 * @param {Element} element
 * @returns {Scope[]}
 */
function panesFrom(element, depth = 0) {
  return once(known.panes, element, () => {
    /** @type {Scope} */
    const pane = { kind: 'pane', element };
    if (isMatch(element, NAVIGATION)) return [pane];
    const parent = depth < MAX_DEPTH ? parentOf(element) : null;
    if (!parent || isWholePage(element)) return [pane];
    const isComplete = isMatch(element, SELF_CONTAINED) || hasTitle(element) || isTooWide(parent);
    // An element's own words are its caption, and say nothing of what it is for.
    const saysEnough =
      isComplete && depth > 0 && readScope(pane).some((fact) => isContent(fact) || isFormField(fact, element));
    return saysEnough ? [pane, ...titlesAround(element)] : panesFrom(parent, depth + 1);
  });
}

/**
 * @param {Fact} fact
 * @param {Element} part
 */
function isFormField({ kind }, part) {
  return (kind === 'field' || kind === 'label') && isMatch(part, SELF_CONTAINED);
}

/** @param {Element} element */
function isTooWide(element) {
  return isPage(element) || Boolean(native(element).getElementsByTagName('*')[LARGEST_GROWN_PANE]);
}

/** @param {Element} element */
export function isPage(element) {
  return isWholePage(element) || isMatch(element, 'main, [role=main]');
}

/**
 * @param {Element} element
 * @returns {Scope[]}
 */
function titlesAround(element, depth = 0) {
  const parent = parentOf(element);
  if (!parent || depth > MAX_DEPTH) return [];
  return once(known.titles, parent, () => {
    if (isMatch(parent, NAVIGATION)) return [];
    const outer = titlesAround(parent, depth + 1);
    return hasTitle(parent) ? [{ kind: 'title', element: parent }, ...outer] : outer;
  });
}

/** @param {Element} element */
function hasTitle(element) {
  return readScope({ kind: 'title', element }).length > 0;
}

/**
 * The words of a part's heading. A row without one is known by its first words.
 * @param {Element} part
 * @returns {Fact[]}
 */
function titleOf(part) {
  const first = [];
  for (let child = native(shadowOf(part) ?? part).firstElementChild; child; child = native(child).nextElementSibling) {
    if (first.push(child) === CHILDREN_BEFORE_HEADING) break;
  }
  const inHeader = (/** @type {Element} */ child) =>
    isMatch(child, 'header, hgroup, [class*=head], [class*=title]') ? native(child).querySelector(HEADINGS) : null;
  const heading = first.map((child) => (isMatch(child, HEADINGS) ? child : inHeader(child))).find(Boolean);
  if (!heading && !isDeclaredRow(part)) return [];
  const words = (heading ? factsOf(heading) : readScope({ kind: 'row', element: part })).filter(
    (fact) => isContent(fact) && fact.kind !== 'hint',
  );
  return words.slice(0, heading ? undefined : 1).map((fact) => ({ ...fact, value: fact.value.replace(TALLY, '') }));
}
