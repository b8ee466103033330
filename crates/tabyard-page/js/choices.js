// Choosing among options, native or ARIA.

import { collapse, focusedElement, isShown, parentOf, shadowOf, shorten, treeRoots } from './dom.js';
import { announceChange } from './fields.js';
import { idOf } from './handles.js';
import { controlOf, describe, givenName, labelsOf, rawValueOf, referencedBy } from './names.js';
import { closestMatch, isMatch, native } from './natives.js';
import { Refusal } from './refusal.js';
import { isDisabled } from './roles.js';
import { nextTask } from './timing.js';

const MOST_OPTIONS_LISTED = 50;

/**
 * Chooses in a `<select>` and gives the labels now selected. `null` for an ARIA control, which
 * must be clicked.
 * @param {Element} element
 * @param {string[]} wanted
 */
export async function selectOptions(element, wanted) {
  const inside = native(shadowOf(element) ?? element).querySelectorAll('select');
  const select = inside.length === 1 ? inside[0] : controlOf(element);
  if (!(select instanceof HTMLSelectElement)) {
    if (isMatch(select, '[role=combobox], [role=listbox], [aria-haspopup=listbox]')) return null;
    throw new Refusal('notSelectable', describe(element));
  }
  if (![select, ...labelsOf(select)].some(isShown)) throw new Refusal('hidden');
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
  return labels;
}

/**
 * An ARIA control's option, if its list is open.
 * @param {Element} control
 * @param {string} wanted
 */
export function findOption(control, wanted) {
  const options = (/** @type {ParentNode[]} */ lists) =>
    lists.flatMap((list) => [...native(list).querySelectorAll('[role=option]')]).filter(isShown);
  const own = options([control, ...referencedBy(control, 'aria-controls'), ...referencedBy(control, 'aria-owns')]);
  const offered = own.length || native(control).getAttribute('aria-expanded') !== 'true' ? own : options(treeRoots());
  if (!offered.length) throw new Refusal('listClosed');
  const option = pick(offered, wanted);
  return {
    id: idOf(option),
    label: labelOfOption(option),
    selected: native(option).getAttribute('aria-selected') === 'true',
    toggles: closestMatch(option, '[aria-multiselectable=true]') !== null,
  };
}

/**
 * Refuses until an ARIA control shows the label as its choice.
 * @param {Element} control
 * @param {string} label
 */
export function confirmChoice(control, label) {
  const lists = [control, ...referencedBy(control, 'aria-controls')];
  const marked = lists.flatMap((list) => [
    ...native(list).querySelectorAll('[aria-selected=true], [aria-checked=true]'),
  ]);
  if (marked.some((option) => labelOfOption(option) === label)) return;
  // An input that only filters has the choice drawn beside it, within a wrapper or two.
  const parent = control instanceof HTMLInputElement ? parentOf(control) : null;
  // While its list is open, an input holds what was typed to search by.
  const own = parent && isExpanded(control) ? null : control;
  const displays = [own, parent, parent && parentOf(parent)].flatMap((each) => each ?? []);
  // A line break in an option is no space in its text.
  const unspaced = (/** @type {string} */ text) => text.replace(/\s/g, '');
  const listsOptions = (/** @type {Element} */ display) =>
    [...native(display).querySelectorAll('[role=option]')].some(isShown);
  if (!displays.some((display) => !listsOptions(display) && unspaced(rawValueOf(display)).includes(unspaced(label))))
    throw new Refusal('uncommitted');
}

/** @param {Element} control */
export function listState(control) {
  const takesSeveral = referencedBy(control, 'aria-controls').some((list) =>
    isMatch(list, '[aria-multiselectable=true]'),
  );
  return {
    isOpen: isExpanded(control),
    // Elsewhere Escape may undo the choice, or close the dialog.
    needsEscape: isExpanded(control) && takesSeveral && !closestMatch(control, 'dialog'),
    searchText: control instanceof HTMLInputElement && !control.readOnly ? control.value : null,
  };
}

/** @param {Element} control */
function isExpanded(control) {
  return native(control).getAttribute('aria-expanded') === 'true';
}

/** @param {Element} option */
export function labelOfOption(option) {
  return givenName(option) || collapse(native(option).textContent);
}

/**
 * A label wins over a value, since a label is what a person sees.
 * @template {Element} T
 * @param {T[]} options
 * @param {string} wanted
 */
function pick(options, wanted) {
  const valueOf = (/** @type {Element} */ option) =>
    option instanceof HTMLOptionElement ? option.value : native(option).getAttribute('data-value');
  const text = collapse(wanted);
  const matches = [
    options.filter((option) => labelOfOption(option) === text),
    options.filter((option) => valueOf(option) === wanted),
    options.filter((option) => labelOfOption(option).toLowerCase() === text.toLowerCase()),
  ].find((found) => found.length);

  const list = (/** @type {Element[]} */ some) => {
    const lines = some.slice(0, MOST_OPTIONS_LISTED).map((option) => {
      const [label, value] = [labelOfOption(option), valueOf(option)];
      return (
        JSON.stringify(shorten(label, 100)) +
        (value && value !== label ? ` (value ${JSON.stringify(shorten(value, 100))})` : '')
      );
    });
    return lines.join(', ') + (some.length > lines.length ? ` and ${some.length - lines.length} more` : '');
  };
  if (!matches) throw new Refusal('noSuchOption', list(options));
  // Lists of countries often repeat a few at the top, value and all.
  if (matches.some((option, at) => at && (valueOf(option) === null || valueOf(option) !== valueOf(matches[0]))))
    throw new Refusal('severalOptions', list(matches));
  if (isMatch(matches[0], ':disabled, [aria-disabled=true]')) throw new Refusal('optionDisabled', list(matches));
  return matches[0];
}
