// Fields made of sections that each take a few keys, as drawn date and time pickers are.

import { collapse } from './dom.js';
import { focus } from './fields.js';
import { givenName } from './names.js';
import { closestMatch, isMatch, native } from './natives.js';
import { Refusal } from './refusal.js';
import { SECTION } from './roles.js';
import { HIDDEN_VALUE, isSensitive } from './sensitive.js';
import { painted } from './timing.js';

/** @type {{ section: Element, part: string }[]} */
let planned = [];

/**
 * Shares the text out among the element's sections. Gives how many there are.
 * @param {Element} element
 * @param {string} text
 */
export function planSections(element, text) {
  const group = isMatch(element, SECTION)
    ? closestMatch(element, '[role=group]')
    : isMatch(element, '[role=group]') && element;
  const all = group ? [...native(group).querySelectorAll(SECTION)] : [];
  if (all.length < 2) return 0;
  const sections = element === group ? all : [element];
  const parts = text.match(/[\p{L}\p{N}]+/gu) ?? [];
  const fits = (/** @type {Element} */ section, /** @type {number} */ at) =>
    !(Number(parts[at]) > Number(native(section).getAttribute('aria-valuemax') ?? Infinity));
  if (parts.length !== sections.length || !sections.every(fits))
    throw new Refusal('wrongFormat', 'a part for each of its sections, in their order, as in 03/14/2027');
  if (sections.some((section) => native(section).getAttribute('aria-readonly') === 'true'))
    throw new Refusal('readOnly');
  focus(sections[0]);
  planned = sections.map((section, at) => ({ section, part: parts[at] }));
  return planned.length;
}

/**
 * Focuses a section, and gives the keys for it.
 * @param {number} at
 */
export async function enterSection(at) {
  await painted();
  focus(planned[at].section);
  await painted();
  return planned[at].part;
}

/** What the sections hold if that is not what was typed, else `null`. */
export async function endSections() {
  await painted();
  const plain = (/** @type {string | null} */ text) =>
    collapse(text)
      .replace(/^0+|[^\p{L}\p{N}]/gu, '')
      .toLowerCase();
  const typed = planned.splice(0);
  if (typed.every(({ section, part }) => plain(native(section).textContent) === plain(part))) return null;
  if (typed.some(({ section }) => isSensitive(section, givenName(section)))) return HIDDEN_VALUE;
  return typed.map(({ section }) => collapse(native(section).textContent)).join(' ');
}
