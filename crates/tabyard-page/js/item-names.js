// The name of a snapshot's item that the page has not named outright.

import { collapse, squeeze } from './dom.js';
import { codeName, fileNameOf, guessedName } from './guesses.js';
import { hintedName, nameOfField } from './names.js';
import { canBeActedOn, isUndescribed, wordsOf } from './outline.js';
import { FIELD_ROLES, NAMED_BY_CONTENT, VALUE_ROLES } from './roles.js';

/** @import { Item } from './outline.js' */

/** Longer text stays a tree rather than becoming a name. */
const LONGEST_CAPTION = 200;
/** Their text is their line, whatever a tooltip adds. */
const TOLD_BY_TEXT = /^(generic|row|listitem|code|(grid)?cell|(column|row)header)$/;

/**
 * Turns the text inside a control into its name, and finds one for what still has none.
 * @param {Item} item
 * @param {string[]} unspoken The words that it shows, and hides from a screen reader.
 * @param {boolean} isInAName Whether the item around it is named by its content.
 */
export function finishName(item, unspoken, isInAName) {
  const { role, element } = item;
  if (role === 'generic' && !item.actionable) return;
  if (NAMED_BY_CONTENT.has(role) && item.children.length) nameByContent(item);
  const said = unspoken.length ? squeeze(`${item.name} ${wordsOf(item.children)}`) : '';
  const words = unspoken.filter((each) => !said.includes(squeeze(each))).join(' ');
  if (words && (item.name || item.children.length)) item.children.push(words);
  if (item.name || (item.children.length && (TOLD_BY_TEXT.test(role) || NAMED_BY_CONTENT.has(role)))) return;

  item.name = FIELD_ROLES.has(role) && !item.children.length ? nameOfField(element) : hintedName(element);
  if (item.name || item.children.length) return;
  if (item.actionable && !VALUE_ROLES.has(role))
    item.name = guessedName(element) || (role.endsWith('cell') ? '' : codeName(element));
  else if (!isInAName && isUndescribed(element)) item.name = fileNameOf(element);
}

/** @param {Item} item */
function nameByContent(item) {
  const firstControl = item.children.findIndex(canBeActedOn);
  // A branch of a tree is called by what comes before the items under it.
  if (firstControl >= 0 && (item.role !== 'treeitem' || item.name)) return;
  const own = firstControl < 0 ? item.children : item.children.slice(0, firstControl);
  // An icon font's glyph is no word.
  const words = collapse(wordsOf(own).replace(/\p{Co}/gu, ''));
  if (words.length > LONGEST_CAPTION || item.states.includes('scrollable')) return;
  item.children = [...(!item.name || item.name.includes(words) ? [] : [words]), ...item.children.slice(own.length)];
  item.namedByContent = !item.name;
  item.name ||= words;
}
