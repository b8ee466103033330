// What a selector that matches nothing may have been meant for.

import { collapse, treeRoots } from './dom.js';
import { isBehind, openModal } from './modal.js';
import { labelsOf } from './names.js';
import { isMatch, native } from './natives.js';
import { asMatch, isPresent } from './query.js';

const CANDIDATES =
  'a[href], button, input, select, textarea, summary, dialog, form, table, h1, h2, h3, [role], [onclick]';
const MOST_COMPARED = 5000;
const MOST_SIMILAR = 5;
const LEAST_LIKENESS = 0.4;
const LONGEST_COMPARED = 80;

/** @param {{ css?: string, text?: string }} selector */
export function similarTo({ css, text }) {
  // Of CSS, only the names in its last step say what is meant.
  const names = css?.match(/(?<=[#.=]["']?)[\p{L}\d _-]+/gu)?.slice(-2) ?? [css ?? text ?? ''];
  const wanted = names.map(letterPairsOf);
  const candidates = treeRoots().flatMap((root) => [...native(root).querySelectorAll(CANDIDATES)]);
  const rated = candidates.slice(0, MOST_COMPARED).map((element) => {
    const own = namesOf(element, css !== undefined).map(letterPairsOf);
    return { element, likeness: Math.max(0, ...own.flatMap((name) => wanted.map((each) => likeness(name, each)))) };
  });
  const modal = openModal();
  return rated
    .filter(({ element, likeness }) => likeness >= LEAST_LIKENESS && isPresent(element) && !isBehind(modal, element))
    .sort((one, other) => other.likeness - one.likeness)
    .slice(0, MOST_SIMILAR)
    .map(({ element }) => asMatch(element));
}

/**
 * A field's value is left out, since it may be a secret.
 * @param {Element} element
 * @param {boolean} withMarkup
 */
function namesOf(element, withMarkup) {
  const isButton = isMatch(element, 'input:is([type=submit], [type=button])');
  const attributes = [
    'aria-label',
    'title',
    'placeholder',
    isButton && 'value',
    withMarkup && 'id',
    withMarkup && 'name',
  ];
  const holders = isMatch(element, 'input, select, textarea') ? labelsOf(element) : [element];
  return [
    ...attributes.map((name) => (name && native(element).getAttribute(name)) || ''),
    ...(withMarkup ? native(element).classList : []),
    ...holders.map((holder) => collapse(native(holder).textContent.slice(0, 4 * LONGEST_COMPARED))),
  ].filter((name) => name && name.length <= LONGEST_COMPARED);
}

/** @param {string} text */
function letterPairsOf(text) {
  const letters = ` ${collapse(text.toLowerCase().replace(/[^\p{L}\d]+/gu, ' '))} `;
  return new Set(Array.from({ length: letters.length - 1 }, (_, at) => letters.slice(at, at + 2)));
}

/**
 * @param {Set<string>} one
 * @param {Set<string>} other
 */
function likeness(one, other) {
  return (2 * [...one].filter((pair) => other.has(pair)).length) / (one.size + other.size);
}
