// What a snapshot puts in brackets after a name.

import { checkedState } from './checked.js';
import { branchStateOf } from './branches.js';
import { collapse, focusedElement, isShown, shorten } from './dom.js';
import { referencedBy, spokenTextOfAll } from './names.js';
import { isMatch, native } from './natives.js';
import { CONTROL_ROLES, FIELD_ROLES } from './roles.js';

/** @import { StartTag } from './dom.js' */

/** A list of choices that is made of links has only a class to say which are chosen. */
const CHECKED_BY_CLASS = ':is([role=listbox], [role=menu]) :is(a, [role=option], [role=menuitem]).checked';
/** Input types whose format the role does not tell. */
const TELLING_TYPES = /^(date|time|datetime-local|month|week|color|file)$/;
/** A longer description is left where the page shows it. */
const LONGEST_DESCRIPTION = 160;

/** The attributes that give a count, by the state that tells it. */
const COUNTS = Object.entries({ rows: 'aria-rowcount', columns: 'aria-colcount' });

/**
 * @param {Element} element
 * @param {string} role
 * @param {StartTag} start
 */
export function statesOf(element, role, start) {
  const { tag, attributes } = start;
  const valueOf = (/** @type {string} */ name) =>
    attributes.includes(name) ? native(element).getAttribute(name) : null;
  /** @type {string[]} */
  const states = [];
  if (role === 'heading') states.push(`level=${Number(valueOf('aria-level') ?? tag.slice(1)) || 2}`);
  const branch = role === 'treeitem' || role === 'listitem' ? branchStateOf(element, role) : null;
  if (!CONTROL_ROLES.has(role) && !attributes.length) return branch ? [branch] : states;

  const isSet = (/** @type {string} */ name) => valueOf(name) === 'true';
  /** @type {(state: string, holds: unknown) => unknown} */
  const add = (state, holds) => holds && states.push(state);
  const checked = tag === 'input' || attributes.includes('aria-checked') ? checkedState(element) : null;
  const details = tag === 'summary' ? native(element).parentElement : null;
  const expanded = branch === null ? (valueOf('aria-expanded') ?? String(native(details)?.hasAttribute('open'))) : '';

  if (tag === 'input' && element instanceof HTMLInputElement)
    add(`type=${element.type}`, TELLING_TYPES.test(element.type));
  add(checked === 'mixed' ? 'checked=mixed' : 'checked', checked);
  add('checked', checked === null && attributes.includes('class') && isMatch(element, CHECKED_BY_CLASS));
  add('playing', (tag === 'video' || tag === 'audio') && element instanceof HTMLMediaElement && !element.paused);
  add('busy', isSet('aria-busy'));
  add('selected', tag === 'option' && element instanceof HTMLOptionElement ? element.selected : isSet('aria-selected'));
  add(branch ?? (expanded === 'true' ? 'expanded' : 'collapsed'), branch ?? /^(true|false)$/.test(expanded));
  add('current', (valueOf('aria-current') ?? 'false') !== 'false');
  add('disabled', isSet('aria-disabled') || (tag !== 'a' && isMatch(element, ':disabled')));
  if (role === 'slider' || role === 'spinbutton') states.push(...limitsOf(element));
  if (attributes.some((name) => name.startsWith('aria-'))) states.push(...declaredStatesOf(role, valueOf));
  if (role === 'link' || role === 'button') return states;

  const isInvalid = /^(true|grammar|spelling)$/.test(valueOf('aria-invalid') ?? '') || isUserInvalid(element);
  add('multiselectable', isSet('aria-multiselectable') || (tag === 'select' && attributes.includes('multiple')));
  add('required', isSet('aria-required') || attributes.includes('required'));
  add('readonly', isSet('aria-readonly') || attributes.includes('readonly'));
  add('invalid', isInvalid);
  const span = Number(valueOf('colspan') ?? valueOf('aria-colspan'));
  add(`colspan=${span}`, span > 1);
  if (FIELD_ROLES.has(role)) states.push(...remarksOn(element, isInvalid, valueOf('aria-description')));
  return states;
}

/**
 * Only known words and numbers get through, since a state is no place for a page's text.
 * @param {string} role
 * @param {(attribute: string) => string | null} valueOf
 */
function declaredStatesOf(role, valueOf) {
  const [pressed, sort, popup] = ['aria-pressed', 'aria-sort', 'aria-haspopup'].map((name) => valueOf(name) ?? '');
  const level = role === 'heading' ? 0 : Number(valueOf('aria-level'));
  const counts = COUNTS.map(([state, name]) => Number(valueOf(name)) > 0 && `${state}=${Number(valueOf(name))}`);
  const hasPopup = role !== 'combobox' && /^(true|menu|listbox|tree|grid|dialog)$/.test(popup);
  return [
    pressed === 'true' ? 'pressed' : /^(false|mixed)$/.test(pressed) && `pressed=${pressed}`,
    hasPopup && `haspopup=${popup === 'true' ? 'menu' : popup}`,
    level > 0 && `level=${level}`,
    /^(ascending|descending|other)$/.test(sort) && `sort=${sort}`,
    ...counts,
  ].flatMap((state) => state || []);
}

/** @param {Element} range */
function limitsOf(range) {
  const usual = isMatch(range, 'input[type=range]') ? { min: '0', max: '100' } : { min: '', max: '' };
  return Object.entries(usual).flatMap(([limit, otherwise]) => {
    const given = native(range).getAttribute(`aria-value${limit}`) ?? native(range).getAttribute(limit) ?? otherwise;
    // Libraries write the largest safe integer for no limit.
    return Math.abs(parseFloat(given)) < Number.MAX_SAFE_INTEGER ? [`${limit}=${parseFloat(given)}`] : [];
  });
}

/**
 * @param {Element} field
 * @param {boolean} isInvalid
 * @param {string | null} ownDescription
 */
function remarksOn(field, isInvalid, ownDescription) {
  const wordsOf = (/** @type {string} */ attribute) => {
    const sources = referencedBy(field, attribute);
    const words = spokenTextOfAll(sources, field);
    return words.length > LONGEST_DESCRIPTION && sources.every(isShown) ? '' : words;
  };
  const error = isInvalid ? wordsOf('aria-errormessage') : '';
  const description = wordsOf('aria-describedby') || collapse(ownDescription);
  return [
    ...(error ? [quotedState('error', error)] : []),
    ...(description && description !== error ? [quotedState('description', description)] : []),
  ];
}

/**
 * A state that holds a page's words, which must not end its brackets.
 * @param {string} name
 * @param {string} words
 */
export function quotedState(name, words) {
  const plain = shorten(words, LONGEST_DESCRIPTION).replaceAll('[', '(').replaceAll(']', ')').replaceAll('"', "'");
  return `${name}="${plain}"`;
}

/** The option or cell that keys act on while the focus stays in the control around it. */
export function activeDescendant() {
  const focused = focusedElement();
  return (focused && referencedBy(focused, 'aria-activedescendant')[0]) ?? null;
}

/**
 * Not every engine knows this selector.
 * @param {Element} element
 */
function isUserInvalid(element) {
  try {
    return isMatch(element, ':user-invalid');
  } catch {
    return false;
  }
}
