// Choosing among options, native or ARIA.

import { chipsOf } from './chips.js';
import { CELLS } from './grid.js';
import {
  collapse,
  elementAt,
  encloses,
  focusedElement,
  isShown,
  isWholePage,
  parentOf,
  shadowOf,
  shorten,
  squeeze,
  textWithin,
  treeRoots,
} from './dom.js';
import { announceChange } from './fields.js';
import { idOf } from './handles.js';
import { controlOf, describe, givenName, labelsOf, rawValueOf, referencedBy } from './names.js';
import { closestMatch, isMatch, native } from './natives.js';
import { Refusal } from './refusal.js';
import { isDisabled } from './roles.js';
import { virtualPaneOf } from './scroll.js';
import { nextTask, painted } from './timing.js';

const MOST_OPTIONS_LISTED = 50;
const DRAWN_LISTS = '[role=combobox], [role=listbox], [aria-haspopup=listbox], [aria-autocomplete=list]';
/** What a popup without options offers instead, the likeliest first. */
const OTHER_OPTIONS = [
  ':is([role=row], tr):has(td, [role=gridcell])',
  '[role=treeitem], [role^=menuitem]',
  'a, button',
  'li',
];
const CHOSEN = '[aria-selected=true], [aria-checked=true], a.checked';
const SEVERAL = '[aria-multiselectable=true]';

/**
 * Chooses in a `<select>` and gives the labels now selected, or else gives the drawn control that must be clicked.
 * @param {Element} element
 * @param {string[]} wanted
 */
export async function selectOptions(element, wanted) {
  const inside = native(shadowOf(element) ?? element).querySelectorAll('select');
  const select = inside.length === 1 ? inside[0] : controlOf(element);
  if (!(select instanceof HTMLSelectElement)) {
    const drawn = closestMatch(select, '[role=combobox]') ?? closestMatch(select, DRAWN_LISTS) ?? soleListIn(select);
    if (!drawn) throw new Refusal('notSelectable', describe(element));
    return { drawn: idOf(drawn) };
  }
  // A select that only holds the value for a drawn control may have no options but the chosen ones.
  const isUnseen = select.getAttribute('aria-hidden') === 'true' || !isShown(select);
  const drawn = isUnseen && select.nextElementSibling && soleListIn(select.nextElementSibling);
  if (drawn && !wanted.every((text) => matchesAmong([...select.options], text))) return { drawn: idOf(drawn) };
  if (![select, ...labelsOf(select)].some(isShown) && !drawn) throw new Refusal('hidden');
  if (isDisabled(select)) throw new Refusal('disabled');
  if (wanted.length > 1 && !select.multiple) throw new Refusal('oneChoiceOnly');
  const offered = [...select.options].filter((option) => !option.hidden);
  const chosen = wanted.map((text) => pick(offered, text));
  const labels = chosen.map(labelOfOption);

  select.focus();
  if (isShown(select) && focusedElement() !== select) throw new Refusal('unfocused');
  for (const option of select.options) option.selected = chosen.includes(option);
  announceChange(select);
  await nextTask();
  const held = [...select.selectedOptions].map(labelOfOption);
  if (select.isConnected && !labels.every((label) => held.includes(label)))
    throw new Refusal('rejected', held.join(', '));
  return { made: labels };
}

/** @param {Element} wrapper */
function soleListIn(wrapper) {
  const inner = isMatch(wrapper, DRAWN_LISTS) ? [wrapper] : [...native(wrapper).querySelectorAll(DRAWN_LISTS)];
  const controls = inner.filter((each) => isShown(each) && !isMatch(each, '[role=listbox]'));
  // A control's own search box is no second one.
  return controls.length && controls.every((each) => encloses(controls[0], each)) ? controls[0] : null;
}

/**
 * The control and the popups that it or its search box names.
 * @param {Element} control
 */
function listsOf(control) {
  const owners = [control, ...native(control).querySelectorAll('input')];
  return [
    control,
    ...owners.flatMap((owner) => ['aria-controls', 'aria-owns'].flatMap((by) => referencedBy(owner, by))),
  ];
}

/**
 * The options that a drawn control shows.
 * @param {Element} control
 */
function optionsOf(control) {
  const within = (/** @type {ParentNode[]} */ lists, /** @type {string} */ kind) =>
    [...new Set(lists.flatMap((list) => [...native(list).querySelectorAll(kind)]))].filter(isShown);
  const lists = listsOf(control);
  const popups = lists.filter((list) => list !== control || isMatch(control, '[role=listbox]'));
  // A virtual list may keep a few undrawn options for screen readers, beside drawn ones that have no role.
  const wrappers = popups
    .filter((list) => !isShown(list) && isExpanded(control))
    .flatMap((list) => parentOf(list) ?? [])
    .filter((wrapper) => !encloses(wrapper, control));
  const own = [
    within(lists, '[role=option]'),
    within(wrappers, '[aria-selected]'),
    ...OTHER_OPTIONS.map((kind) => within(popups, kind)),
  ];
  return own.find(({ length }) => length) ?? (isExpanded(control) ? within(treeRoots(), '[role=option]') : []);
}

/**
 * A drawn control's option, if it is chosen already or its list is open.
 * @param {Element} control
 * @param {string} wanted
 */
export function findOption(control, wanted) {
  const chip = ownChipsOf(control).find(({ label }) => squeeze(label) === squeeze(wanted));
  if (chip) return { id: null, label: chip.label, isMarked: true };
  const offered = optionsOf(control);
  if (!offered.length) throw new Refusal('listClosed');
  const option = pick(offered, wanted);
  const [label, isMarked] = [labelOfOption(option), takesSeveral(control) && isMatch(option, CHOSEN)];
  // In a popup, the mark may only say which option the keys are on.
  const isChosen = isMarked && (isMatch(control, '[role=listbox]') || displays(control, label));
  return { id: isChosen ? null : idOf(option), label, isMarked };
}

/**
 * Scrolls a list that draws only some of its options to its top, or else a screen down. Says whether there was more to see.
 * @param {Element} control
 * @param {boolean} isFirst
 */
export async function scrollOptions(control, isFirst) {
  const options = optionsOf(control);
  const pane = options.length ? virtualPaneOf(options[0], options) : null;
  if (!pane || encloses(pane, control)) return false;
  const before = native(pane).scrollTop;
  native(pane).scrollTo({ top: isFirst ? 0 : before + native(pane).clientHeight, behavior: 'instant' });
  await painted();
  return isFirst || native(pane).scrollTop > before;
}

/** @param {Element} control */
function declaresSeveral(control) {
  const [option] = optionsOf(control);
  const isDeclared = (/** @type {Element} */ list) => isMatch(list, SEVERAL) || native(list).querySelector(SEVERAL);
  return listsOf(control).some(isDeclared) || (option !== undefined && closestMatch(option, SEVERAL) !== null);
}

/** @param {Element} control */
function takesSeveral(control) {
  return declaresSeveral(control) || ownChipsOf(control).length > 0;
}

/**
 * A bar beside a control may hold the chips of other filters too.
 * @param {Element} control
 */
function ownChipsOf(control) {
  const chips = chipsOf(control);
  if (!chips.length || declaresSeveral(control)) return chips;
  const options = listsOf(control).flatMap((list) => [...native(list).querySelectorAll('[role=option]')]);
  const labels = new Set(options.map(labelOfOption));
  return chips.filter(({ label, sharesItsBox }) => sharesItsBox || labels.has(label));
}

/**
 * What to click to take a choice back from a list of several.
 * @param {Element} control
 * @param {string} label
 */
export function removerOfChoice(control, label) {
  const isIt = (/** @type {Element} */ option) => isMatch(option, CHOSEN) && labelOfOption(option) === label;
  const chip = ownChipsOf(control).find((each) => each.label === label);
  return removalBy(chip ?? { remover: takesSeveral(control) ? optionsOf(control).find(isIt) : undefined });
}

/** @param {{ remover?: Element, needsDelete?: boolean }} way */
function removalBy({ remover, needsDelete = false }) {
  return remover ? { id: idOf(remover), needsDelete } : null;
}

/**
 * What to click so that a list of several loses a choice that is not wanted.
 * @param {Element} control
 * @param {string[]} labels
 */
export function surplusChoice(control, labels) {
  const chips = ownChipsOf(control);
  // Chips are the control's own only if what has just been chosen is among them.
  if (chips.some(({ label }) => labels.includes(label))) {
    const surplus = chips.find(({ label }) => !labels.includes(label));
    if (surplus) return removalBy(surplus);
  }
  const isChip = (/** @type {Element} */ option) => chips.some(({ remover }) => encloses(option, remover));
  const chosen = takesSeveral(control)
    ? optionsOf(control).filter((each) => isMatch(each, CHOSEN) && !isChip(each))
    : [];
  const isMarkedRight = chosen.some((option) => labels.includes(labelOfOption(option)));
  const surplus = isMarkedRight && chosen.find((option) => !labels.includes(labelOfOption(option)));
  return removalBy({ remover: surplus || undefined });
}

/**
 * Refuses until an ARIA control shows the label as its choice.
 * @param {Element} control
 * @param {string} label
 */
export function confirmChoice(control, label) {
  const marked = listsOf(control).flatMap((list) => [...native(list).querySelectorAll(CHOSEN)]);
  const chosen = [...marked.map(labelOfOption), ...chipsOf(control).map((chip) => chip.label)];
  if (!chosen.includes(label) && !displays(control, label)) throw new Refusal('uncommitted');
}

/**
 * Whether the control shows the label outside its list.
 * @param {Element} control
 * @param {string} label
 */
function displays(control, label) {
  // An input that only filters has the choice drawn beside it, within a wrapper or two.
  const parent = control instanceof HTMLInputElement ? parentOf(control) : null;
  // While its list is open, an input holds what was typed to search by.
  const inputs = parent ? [control] : [...native(control).querySelectorAll('input')];
  const around = parent ? [parent, parentOf(parent) ?? parent] : [control];
  const boxes = [...(isExpanded(control) ? [] : inputs), ...around];
  // A line break in an option is no space in its text.
  const unspaced = (/** @type {string} */ text) => text.replace(/\s/g, '');
  const listsOptions = (/** @type {Element} */ display) =>
    [...native(display).querySelectorAll('[role=option]')].some(isShown);
  return boxes.some((box) => !listsOptions(box) && unspaced(rawValueOf(box)).includes(unspaced(label)));
}

/** @param {Element} control */
export function listState(control) {
  const isTyped = (/** @type {Element | null} */ field) =>
    field instanceof HTMLInputElement && /^(text|search)$/.test(field.type) && !field.readOnly && isShown(field);
  const own = [control, ...native(control).querySelectorAll('input')].find(isTyped);
  // A popup with a search box gives it the focus, or else has it beside its list.
  const focused = focusedElement();
  const lists = listsOf(control).slice(1);
  const around = (/** @type {Element} */ list) => [list, parentOf(list), parentOf(parentOf(list) ?? list)];
  const popups = lists.flatMap(around).filter((part) => part && !encloses(part, control));
  const beside = popups.flatMap((popup) => [...(native(popup)?.querySelectorAll('input') ?? [])]);
  const searchesIt = focused !== null && referencedBy(focused, 'aria-controls').some((list) => lists.includes(list));
  const dialog = closestMatch(control, 'dialog, [role=dialog], [role=alertdialog], [aria-modal=true]');
  const search = own ?? [searchesIt ? focused : null, ...beside].find(isTyped);
  return {
    isOpen: isExpanded(control),
    takesSeveral: takesSeveral(control),
    isInADialog:
      dialog !== null && (isMatch(dialog, 'dialog') || encloses(dialog, focused) || isWholePage(focused ?? control)),
    // The middle of a control may be the button that removes one of its choices.
    opener: idOf(own && chipsOf(control).length ? own : control),
    isUnderItsChoices: isUnderSibling(control),
    search: search instanceof HTMLInputElement ? [idOf(search), search.value] : null,
  };
}

/**
 * Whether something of its own size and from its own box lies over it.
 * @param {Element} control
 */
function isUnderSibling(control) {
  const { x, y, width, height } = native(control).getBoundingClientRect();
  const hit = elementAt(x + width / 2, y + height / 2);
  const box = parentOf(parentOf(control) ?? control);
  if (!hit || !box || isWholePage(box) || !encloses(box, hit) || encloses(control, hit)) return false;
  return native(hit).getBoundingClientRect().height <= 2 * height;
}

/** @param {Element} control */
function isExpanded(control) {
  return native(control).getAttribute('aria-expanded') === 'true';
}

/** @param {Element} option */
export function labelOfOption(option) {
  const cells = isMatch(option, '[role=row], tr') ? [...native(option).querySelectorAll(CELLS)] : [];
  return givenName(option) || [...cells, option].map((part) => collapse(textWithin(part))).find(Boolean) || '';
}

/** @param {Element} option */
function valueOfOption(option) {
  return option instanceof HTMLOptionElement ? option.value : native(option).getAttribute('data-value');
}

/**
 * A label wins over a value, since a label is what a person sees.
 * @template {Element} T
 * @param {T[]} options
 * @param {string} wanted
 */
function matchesAmong(options, wanted) {
  const text = collapse(wanted);
  return [
    options.filter((option) => labelOfOption(option) === text),
    options.filter((option) => valueOfOption(option) === wanted),
    options.filter((option) => squeeze(labelOfOption(option)) === squeeze(text)),
  ].find((found) => found.length);
}

/**
 * @template {Element} T
 * @param {T[]} options
 * @param {string} wanted
 */
function pick(options, wanted) {
  const matches = matchesAmong(options, wanted);
  const list = (/** @type {Element[]} */ some) => {
    const lines = some.slice(0, MOST_OPTIONS_LISTED).map((option) => {
      const [label, value] = [labelOfOption(option), valueOfOption(option)];
      return (
        JSON.stringify(shorten(label, 100)) +
        (value && value !== label ? ` (value ${JSON.stringify(shorten(value, 100))})` : '')
      );
    });
    return lines.join(', ') + (some.length > lines.length ? ` and ${some.length - lines.length} more` : '');
  };
  if (!matches) throw new Refusal('noSuchOption', list(options));
  // Lists of countries often repeat a few at the top, value and all.
  if (
    matches.some(
      (option, at) => at && (valueOfOption(option) === null || valueOfOption(option) !== valueOfOption(matches[0])),
    )
  )
    throw new Refusal('severalOptions', list(matches));
  if (isMatch(matches[0], ':disabled, [aria-disabled=true]')) throw new Refusal('optionDisabled', list(matches));
  return matches[0];
}
