// An element's record in a line or two, for the error of a stale ref.

import { checkedState } from './checked.js';
import { compareFacts } from './changes.js';
import { collapse, isShown, withoutLogin } from './dom.js';
import { describe, shownValueOf } from './names.js';
import { isMatch, native } from './natives.js';
import { readScope, scopesOf } from './scopes.js';

/** @import { Fact } from './facts.js' */
/** @import { ShownRecord } from './records.js' */

const LONGEST_PART = 120;
const LONGEST_LINE = 400;

/**
 * @param {Element} element
 * @param {ShownRecord | undefined} gone The record that it showed before.
 */
export function quoteRecord(element, gone) {
  const scopes = scopesOf(element);
  const whole = scopes.findLast(({ kind }) => kind !== 'title') ?? scopes[0];
  const parts = partsOf(readScope(whole));
  const news = gone ? partsOf(compareFacts(gone.facts, readScope(gone.scope)).gained) : [];
  const unquoted = news.filter((part) => !parts.includes(part));
  return [
    `${describe(element)} in: ${parts.join(' | ')}`,
    ...(unquoted.length ? [`Also new: ${unquoted.join(' | ')}`] : []),
  ].join('\n');
}

/**
 * As many of the facts as fit on a line, in words.
 * @param {Fact[]} facts
 */
function partsOf(facts) {
  /** @type {string[]} */
  const parts = [];
  let length = 0;
  for (const fact of facts) {
    const part = fact.isHidden ? '' : cutAtWord(wordsOfFact(fact));
    if (!part || part === parts.at(-1)) continue;
    if ((length += part.length + 3) > LONGEST_LINE) return [...parts, '…'];
    parts.push(part);
  }
  return parts;
}

/**
 * Hidden fields and the markup's own keys are left out, since they may hold tokens or a copy of a secret.
 * @param {Fact} fact
 */
function wordsOfFact({ kind, value, holder, inButton }) {
  if (kind === 'key')
    return holder instanceof HTMLAnchorElement && value === holder.getAttribute('href') ? withoutLogin(value) : '';
  if (kind === 'image')
    return inButton || isMatch(holder, 'svg :not(use, image)') || value.startsWith('data:')
      ? ''
      : `image ${withoutLogin(value)}`;
  if (kind !== 'field') return native(holder).checkVisibility({ visibilityProperty: true }) ? collapse(value) : '';
  if (checkedState(holder) !== null) return `[${value}]`;
  return isShown(holder) ? `"${collapse(shownValueOf(holder))}"` : '';
}

/**
 * Cuts between words, since part of a secret would get past redaction.
 * @param {string} text
 */
function cutAtWord(text) {
  return text.length > LONGEST_PART ? `${text.slice(0, text.lastIndexOf(' ', LONGEST_PART) + 1)}…` : text;
}
