// Follows the caller's own action, so that what it does to a record leaves that record's refs good.

import { liesInCalendarOf } from './calendars.js';
import { checkedState } from './checked.js';
import { partsOfDrawnList } from './chips.js';
import { compareFacts } from './changes.js';
import { encloses, focusedElement, parentOf } from './dom.js';
import { isStale, tickersToWatch } from './handles.js';
import { controlOf } from './names.js';
import { closestMatch, isMatch, native } from './natives.js';
import { isOwnEffect } from './own-effects.js';
import { changeOf, isCurrent, isHarmless, recordsOf, updateRecord } from './records.js';
import { noteIntent } from './redraws.js';
import { lookAlikesOf } from './rows.js';
import { captionOf, forgetScopes, readScope } from './scopes.js';
import { withoutPossibleTickers } from './tickers.js';

/** @import { Change } from './changes.js' */
/** @import { Fact } from './facts.js' */
/** @import { Intent } from './own-effects.js' */
/** @import { ShownRecord } from './records.js' */

/** @typedef {{ length: number, neighbours: Map<Element, Fact[]> }} ListBefore */
/**
 * @typedef {object} Action
 * @property {Element} element
 * @property {number | null} id The number by which the caller named the element.
 * @property {Element} target The control that the element is, labels or is an option of.
 * @property {Set<Element>} ownParts
 * @property {Intent} intent
 * @property {ReturnType<typeof checkedState>} wasChecked
 * @property {Element | null} hadFocus
 * @property {Map<ShownRecord, ListBefore>} records Those around the target, innermost first.
 */

const DISPOSAL =
  /\b(delete|remove|discard|dismiss|archive|trash|approve|accept|reject|decline|deny|skip|next|prev|previous|done|complete|resolve|pay|cancel|revoke|close)\b|^[×✕✖x]$|🗑/iu;
const STEP = /^[-+−–＋] ?\d*$|\b(increase|decrease|increment|decrement|plus|minus|one (more|less|fewer))\b/i;
const TAKES_A_VALUE = `input:not([type=submit], [type=button], [type=reset], [type=image]), select, textarea,
  [contenteditable], [role=checkbox], [role=radio], [role=switch], [role=slider], [role=spinbutton], [role=textbox],
  [role=combobox]`;

/** @type {Action | null} */
let action = null;
/** @type {Action | null} */
let endedAction = null;
/** The drawn drop-down that was last acted on, whose options may lie anywhere. @type {Element | null} */
let dropDown = null;
/** The input that was last acted on, which may have opened a calendar. @type {Element | null} */
let lastInput = null;
/** @type {ShownRecord[]} */
const awaitingSteps = [];

// Keys go to whatever has the focus, with no call that names it.
addEventListener(
  'keydown',
  ({ isTrusted, key }) => {
    const focused = isTrusted && (!action || key === 'Enter') && focusedElement();
    if (!focused) return;
    endAction();
    beginAction(focused, null, key === 'Enter' ? meaningOfCaption(focused) : meaningOfPress(focused));
  },
  true,
);

// Nor does a call name what a press at a point lands on.
addEventListener(
  'pointerdown',
  (event) => {
    const [pressed] = event.composedPath();
    if (!event.isTrusted || !(pressed instanceof Element) || (action && action.id !== null)) return;
    forgetScopes();
    beginAction(pressed, null, meaningOfPress(pressed));
  },
  true,
);

/**
 * Notes how the records around the element stand, just before it is acted on.
 * @param {Element} element
 * @param {number | null} id
 * @param {Intent} intent
 */
export function beginAction(element, id, intent) {
  for (const record of awaitingSteps.splice(0).filter(isCurrent)) record.awaitsStep = false;
  const owner = closestMatch(element, '[role=option], [aria-selected]:not([role], tr)') && dropDown;
  if (!owner) dropDown = closestMatch(element, '[role=combobox], [aria-haspopup=listbox], [aria-autocomplete]');
  const picked = !owner && lastInput && liesInCalendarOf(lastInput, element) ? lastInput : null;
  if (!picked) lastInput = isMatch(controlOf(element), 'input') ? controlOf(element) : null;
  const target = owner ?? picked ?? controlOf(element);
  endedAction = null;
  noteIntent(element, intent);
  action = {
    element,
    id,
    target,
    ownParts: partsOfDrawnList(target),
    // Nothing but its own field may change with a calendar's day, since no role says that it is that field's.
    intent: intent === 'hover' ? intent : owner ? 'entry' : picked ? 'focus' : intent,
    wasChecked: checkedState(target),
    hadFocus: focusedElement(),
    records: new Map(),
  };
  for (let /** @type {Element | null} */ each = target; each; each = parentOf(each)) {
    for (const record of recordsOf(each).filter(isCurrent)) action.records.set(record, listAround(record));
  }
}

/** Whether the press that is landing may go on to the page: the pointer's arrival has brought up no other record. */
export function mayPress() {
  if (!action) return true;
  const { element, id } = action;
  reviewAction();
  // The next try watches a number that may be a ticker.
  if (id !== null && (tickersToWatch(element, id).length > 0 || isStale(element, id))) return false;
  beginAction(element, id, meaningOfPress(element));
  return true;
}

/** Whether the release may. Tabs and menus act on the press itself, so only a disposal is held to its record. */
export function mayRelease() {
  if (action?.intent !== 'disposal' || action.id === null) return true;
  forgetScopes();
  // A form's fields may well change as they lose the focus.
  const rows = [...action.records.keys()].filter(({ scope }) => scope.kind === 'row');
  return rows.every((record) => isHarmless(changeOf(record), record)) || !isStale(action.element, action.id);
}

/**
 * What pressing an element is likely to mean.
 * @param {Element} element
 * @returns {Intent}
 */
export function meaningOfPress(element) {
  return closestMatch(controlOf(element), TAKES_A_VALUE) ? 'entry' : meaningOfCaption(element);
}

/**
 * @param {Element} element
 * @returns {Intent}
 */
function meaningOfCaption(element) {
  if (isMatch(element, TAKES_A_VALUE)) return 'press';
  const caption = captionOf(element) || (native(element).getAttribute('title') ?? '');
  return STEP.test(caption) ? 'step' : DISPOSAL.test(caption) ? 'disposal' : 'press';
}

/**
 * Lets each record keep what the action has done to it so far, or ends the record.
 * @param {boolean} hasOnlyFocused Whether the action has done no more than take the focus.
 */
export function reviewAction(hasOnlyFocused = false) {
  forgetScopes();
  if (!action) return;
  const { target, ownParts, wasChecked, hadFocus, records } = action;
  // A box that is as it was has made way for the next record's.
  const isUndone = action.intent === 'entry' && wasChecked !== null && checkedState(target) === wasChecked;
  for (const [record, list] of records) {
    if (record.isGone) continue;
    const isOwnRecord = record === records.keys().next().value || record.scope.kind === 'row';
    // The field that loses the focus completes its entry.
    const onFocus = encloses(record.scope.element, hadFocus) ? 'entry' : 'focus';
    const meant = hasOnlyFocused ? onFocus : isUndone ? 'hover' : action.intent;
    const intent = meant === 'disposal' && !isOwnRecord ? 'press' : meant;
    const neighbours = new Set([...list.neighbours.values()].flat().map(({ value }) => value));
    const change = changeOf(record);
    record.wasActedOn = intent !== 'disposal';
    const isShifted = hasShifted(record, list);
    const isExplained = (/** @type {Change} */ part) =>
      isShifted
        ? intent !== 'disposal' && isHarmless(part, record)
        : isOwnEffect(part, record, { intent, target, ownParts, neighbours });
    const explained = [change, withoutPossibleTickers(change)].find(isExplained);
    record.isGone = !explained;
    if (explained && change.lost.length + change.gained.length > 0) keepEffects(record, change, explained);
    // In a list, a late step may instead be the next record moving up.
    const mayStepLater = intent === 'step' || (intent === 'press' && record.scope.kind === 'pane');
    record.awaitsStep = mayStepLater && !change.lost.length;
    if (record.awaitsStep) awaitingSteps.push(record);
  }
}

function endAction() {
  reviewAction();
  [endedAction, action] = [action ?? endedAction, null];
}

/** For what the last action has done only after a request or a timer, which the same rules explain. */
export function reviewLateEffects() {
  action ??= endedAction;
  endAction();
  endedAction = null;
}

/** Gives a function that ends the present action, unless another has begun by then. */
export function actionEnder() {
  const ending = action;
  return () => void (action === ending && endAction());
}

/** For an action that was refused, which explains no change. */
export function dropAction() {
  action = endedAction = null;
}

/**
 * Takes in what has been replaced or entered. What has merely been added may go again, as a message does. What
 * the action does not explain stays as it was, for the next check to judge.
 * @param {ShownRecord} record
 * @param {Change} change
 * @param {Change} explained
 */
function keepEffects(record, change, { lost, gained }) {
  const [isLost, isGained] = [new Set(lost), new Set(gained)];
  const open = new Map(change.lost.filter((fact) => !isLost.has(fact)).map((fact) => [fact.holder, fact]));
  const unexplained = new Set(change.gained.filter((fact) => !isGained.has(fact)));
  const replaced = new Set(lost.map(({ kind }) => kind));
  const added = new Set(gained.filter(({ kind }) => kind !== 'field' && !replaced.has(kind)));
  const facts = readScope(record.scope).filter((fact) => !added.has(fact));
  updateRecord(
    record,
    facts.map((fact) => (unexplained.has(fact) && open.get(fact.holder)) || fact),
  );
}

/**
 * @param {ShownRecord} record
 * @returns {ListBefore}
 */
function listAround({ scope: { kind, element } }) {
  const controlsIn = (/** @type {Element} */ row) =>
    readScope({ kind, element: row }).filter((fact) => fact.kind === 'field' || (fact.inButton && fact.kind === 'text'))
      .length;
  // A row of totals has none of the others' controls, and changes with each of them.
  const rows =
    kind === 'row' ? lookAlikesOf(element).filter((row) => controlsIn(row) > 0 || controlsIn(element) === 0) : [];
  return {
    length: kind === 'row' ? lengthOfList(element) : 0,
    neighbours: new Map(rows.map((row) => [row, readScope({ kind, element: row })])),
  };
}

/** @param {Element} row */
function lengthOfList(row) {
  return native(native(row).parentNode)?.childElementCount ?? 0;
}

/**
 * Whether the list around a row has moved its records up or down.
 * @param {ShownRecord} record
 * @param {ListBefore} before
 */
function hasShifted({ scope: { kind, element } }, { length, neighbours }) {
  if (kind !== 'row') return false;
  // Choosing one radio button clears another.
  const counts = (/** @type {Fact} */ { holder, inButton }) =>
    !inButton && !isMatch(holder, '[type=radio], [role=radio]');
  const hasChanged = (/** @type {[Element, Fact[]]} */ [row, facts]) => {
    const { lost, gained } = compareFacts(facts, readScope({ kind, element: row }));
    return lost.some(counts) && gained.some(counts);
  };
  return lengthOfList(element) < length || [...neighbours].some(hasChanged);
}
