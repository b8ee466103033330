// Which changes an action may make to a record, without its scope coming to show another.

import { encloses, nearest, parentOf } from './dom.js';
import { isBoxOrHidden } from './facts.js';
import { isStep, withoutFigures } from './figures.js';
import { isMatch, native } from './natives.js';
import { isHarmless } from './records.js';
import { isPage } from './scopes.js';

/** @import { Change } from './changes.js' */
/** @import { Fact } from './facts.js' */
/** @import { ShownRecord } from './records.js' */

/**
 * What an action means for a record. `entry` gives a field a value, `step` raises or lowers a count, and
 * `disposal` is done with the record, so that whatever then shows is the next one.
 * @typedef {'hover' | 'focus' | 'entry' | 'step' | 'disposal' | 'press'} Intent
 */

/**
 * @typedef {object} Cause
 * @property {Intent} intent
 * @property {Element} target
 * @property {Set<Element>} ownParts What the target's drawn box held beforehand, such as a placeholder and an arrow.
 * @property {Set<string>} neighbours What the rows beside the record's said beforehand.
 */

/**
 * Whether the action explains the change.
 * @param {Change} change
 * @param {ShownRecord} record
 * @param {Cause} cause
 */
export function isOwnEffect(change, record, cause) {
  if (!change.lost.length) return isHarmless(change, record);
  const { intent } = cause;
  const changesFigures = intent === 'entry' || intent === 'step' || (intent === 'press' && isStep(change));
  const { lost, gained } = changesFigures ? withoutFigures(change) : change;
  const isCaption = captionTest(change, record, cause);
  const isExplained = intent === 'disposal' ? () => false : effectTest({ lost, gained }, record, cause);
  const isSwitch = (/** @type {Fact} */ { kind, value }) =>
    intent !== 'disposal' && kind === 'key' && /^(true|false)$/.test(value);
  const isInOwnBox = (/** @type {Fact} */ { holder }) => intent !== 'disposal' && cause.ownParts.has(holder);
  const unexplained = lost.filter((fact) => ![isCaption, isSwitch, isInOwnBox, isExplained].some((test) => test(fact)));
  return isHarmless({ lost: unexplained, gained }, record);
}

/**
 * A control may change its own look and words, as Play becomes Pause. `Delete Ada` may not become `Delete Bob`.
 * @param {Change} change
 * @param {ShownRecord} record
 * @param {Cause} cause
 * @returns {(fact: Fact) => boolean}
 */
function captionTest({ gained }, { scope, facts }, { intent, target }) {
  const control = nearest(target, (each) => isMatch(each, 'button, a, summary, [role=button], [role=tab]')) ?? target;
  const isOwn = (/** @type {Fact} */ { holder, kind }) =>
    kind !== 'key' && kind !== 'field' && encloses(control, holder);
  const isCard = () =>
    (scope.kind === 'row' && control === scope.element) ||
    facts.filter((fact) => isOwn(fact) && !fact.inButton).length > 2;
  const verbOf = (/** @type {Fact} */ { value }) => value.split(' ')[0];
  const verbs = new Set(intent === 'disposal' || intent === 'hover' ? gained.filter(isOwn).map(verbOf) : []);
  return (fact) =>
    isOwn(fact) && !isCard() && (fact.kind === 'image' ? intent !== 'disposal' : !verbs.has(verbOf(fact)));
}

/**
 * @param {Change} change
 * @param {ShownRecord} record
 * @param {Cause} cause
 * @returns {(fact: Fact) => boolean}
 */
function effectTest({ lost, gained }, { scope, facts }, { intent, target, neighbours }) {
  const isWords = (/** @type {Fact} */ { kind, inButton }) =>
    !inButton && (kind === 'text' || kind === 'heading' || kind === 'label');
  const replacesWords = gained.some(isWords);
  // What stands before the first field names the record. What follows it is often a message about a field.
  const firstField = facts.findIndex(({ kind, holder }) => kind === 'field' && !isBoxOrHidden(holder));
  const notes = new Set(firstField < 0 ? [] : facts.slice(firstField));
  const name = facts.find((fact) => isWords(fact) && /\p{L}/u.test(fact.value) && !notes.has(fact));
  const isDetail = (/** @type {Fact} */ fact) =>
    (fact.kind === 'text' || fact.kind === 'hint') && (fact !== name || fact.inList);

  // A tooltip takes the place of a title, and a field may drop its formatting for the caret.
  const replacesHint = gained.some(({ kind, inButton }) => kind === 'hint' && !inButton);
  const isWithdrawn = (/** @type {Fact} */ fact) =>
    isDetail(fact) && !(fact.kind === 'hint' ? replacesHint : replacesWords);
  if (intent === 'hover') return isWithdrawn;
  if (intent === 'focus') return (fact) => isWithdrawn(fact) || (fact.kind === 'field' && fact.holder === target);
  if (intent === 'entry') {
    const [oldValues, newValues] = [lost, gained].map(
      (some) => new Set(some.filter(({ kind }) => kind === 'field').map(({ value }) => value)),
    );
    const isPreview = gained.some((fact) => isWords(fact) && newValues.has(fact.value));
    const wrapper = parentOf(target);
    const isBeside = (/** @type {Fact} */ { holder }) =>
      wrapper !== null && wrapper !== scope.element && encloses(wrapper, holder);
    const isOwnIcon = (/** @type {Fact} */ fact) => fact.kind === 'image' && isBeside(fact);
    // Such as one that opens what has been chosen.
    const isOwnLink = (/** @type {Fact} */ fact) => fact.holder instanceof HTMLAnchorElement && isBeside(fact);
    // A drawn box may replace its icon's element, which then lies in no wrapper.
    const newImages = gained.filter(({ kind, inButton }) => kind === 'image' && !inButton);
    const swapsOwnIcon = newImages.length > 0 && newImages.every(isOwnIcon);
    return (fact) =>
      fact.kind === 'field' ||
      fact.inList ||
      isDetail(fact) ||
      oldValues.has(fact.value) ||
      (isPreview && fact === name) ||
      isOwnIcon(fact) ||
      isOwnLink(fact) ||
      (swapsOwnIcon && fact.kind === 'image' && !native(fact.holder).isConnected);
  }

  const keepsOwnName = neighbours.size > 0 && name !== undefined && !neighbours.has(name.value) && !lost.includes(name);
  const output = new Set(isPage(scope.element) ? facts.slice(facts.findLastIndex(({ inButton }) => inButton) + 1) : []);
  const refillsFields = gained.some(({ kind, value }) => kind === 'field' && value !== '');
  return (fact) =>
    (fact.kind === 'field' && (keepsOwnName || !refillsFields)) ||
    (isDetail(fact) && (keepsOwnName || isWithdrawn(fact) || (scope.kind === 'pane' && notes.has(fact)))) ||
    (fact.kind === 'text' && output.has(fact));
}
