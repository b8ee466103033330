// A page's rendered text as Markdown.

import { checkedState } from './checked.js';
import { documentNote } from './document-kind.js';
import { collapse, drawnContentOf, isFolded, isFrame, isShown, MAX_DEPTH, UNRENDERED, withoutLogin } from './dom.js';
import { generatedTextOf, hasStyleSheets, isIconFont } from './generated.js';
import { rowsOfTable, TABLES } from './grid.js';
import { fileNameOf } from './guesses.js';
import { idOf } from './handles.js';
import { ADDRESS_MARK, MAIN_MARK, withMainFirst } from './main-content.js';
import { isSensitiveField, shownValueOf } from './names.js';
import { closestMatch, isMatch, native } from './natives.js';
import { notate, notationOf } from './notation.js';
import { isEditor } from './roles.js';
import { isUndescribed, KEPT_BLANK } from './outline.js';

// Markers that the text cannot contain, since `textOf` removes them.
const FRAME_MARK = '\ufdd0';
const KEPT_LINE = '\ufdd2';
const LONGEST_REPEATED_MARKDOWN = 120;
const EMPHASIS = new Map([
  ['b', '**'],
  ['strong', '**'],
  ['i', '*'],
  ['em', '*'],
  ['code', '`'],
]);

/**
 * @typedef {object} Manner
 * @property {boolean} isPlain Whether it is for a cell of data, which has words and no markup.
 * @property {Element | null} main The element that the page calls its main content.
 * @property {Set<Element>} [leftOut] The parts of a table that have been written already.
 */

/**
 * Pieces of text, with the id of a frame wherever that frame's text belongs.
 * @param {Element | null} scope
 * @param {{ hasWholeAddresses: boolean }} options
 * @returns {(string | number)[]}
 */
export function markdown(scope, { hasWholeAddresses }) {
  const root = scope ?? native(document).documentElement;
  const main = scope ? null : ([...native(document).querySelectorAll('main, [role=main]')].find(isShown) ?? null);
  const rendered = tidy(`${documentNote()}\n\n${root ? render(root, { isPlain: false, main }, 0) : ''}`);
  const ordered = tidy(withMainFirst(rendered, { isWholePage: !scope, hasWholeAddresses }));
  const text = ordered.replaceAll(KEPT_BLANK, ' ').replaceAll(KEPT_LINE, '\n');
  return text.split(FRAME_MARK).map((piece, at) => (at % 2 ? Number(piece) : piece));
}

/**
 * What an element says, on one line.
 * @param {Element} element
 */
export function plainTextOf(element) {
  return collapse(render(element, { isPlain: true, main: null }, 0));
}

/** @param {string} text */
function textOf(text) {
  return text.replace(/[\ufdd0-\ufdd4]/g, '');
}

/** @param {string} text */
function tidy(text) {
  return text
    .replace(/ +/g, ' ')
    .replace(/ ?\n ?/g, '\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}

/**
 * @param {Element} element
 * @param {Manner} manner
 * @param {number} depth
 * @returns {string}
 */
function render(element, manner, depth) {
  const tag = native(element).localName;
  const style = getComputedStyle(element);
  if (UNRENDERED.has(tag) || depth > MAX_DEPTH || style.display === 'none' || isFolded(element, style)) return '';
  if (manner.leftOut?.has(element)) return '';
  const visible = style.visibility === 'visible';
  const leaf = manner.isPlain ? plainLeaf(element, style) : renderLeaf(element);
  if (leaf !== null) return visible ? leaf : '';
  if (!manner.isPlain && !manner.leftOut && isDataTable(element))
    return `\n\n${renderTable(element, manner, depth)}\n\n`;

  const children = drawnContentOf(element, style).map((child) => {
    if (typeof child !== 'string') return render(child, manner, depth + 1);
    return visible ? textOf(child).replace(style.whiteSpace.startsWith('pre') ? /[^\S\n]+/g : /\s+/g, ' ') : '';
  });
  const [before, after] = hasStyleSheets(native(element).getRootNode()) ? generatedTextOf(element, tag) : ['', ''];
  const text = notate(textOf(before) + children.join('') + textOf(after), notationOf(element, style));
  const inline = style.display === 'inline' || style.display === 'contents';
  if (!text.trim()) return inline ? text : '\n';
  if (manner.isPlain) return inline ? text : ` ${text} `;
  if (element === manner.main) return `\n${MAIN_MARK}\n${text}\n${MAIN_MARK}\n`;

  const emphasis = EMPHASIS.get(tag);
  if (emphasis) return wrap(text, emphasis, emphasis);
  if (element instanceof HTMLAnchorElement && /^(https?|mailto|tel|file):/.test(element.href)) {
    const link = wrap(text, '[', `]${ADDRESS_MARK}${textOf(withoutLogin(element.href))}${ADDRESS_MARK}`);
    return inline ? link : `\n${link}\n`;
  }
  if (/^h[1-6]$/.test(tag)) return `\n\n${'#'.repeat(Number(tag[1]))} ${collapse(text)}\n\n`;
  if (tag === 'li') return renderItem(element, text);
  if (tag === 'blockquote') return `\n\n${tidy(text).replace(/^/gm, '> ')}\n\n`;
  if (inline) return text;
  if (style.display.startsWith('inline')) return ` ${text} `;
  return /^(p|ul|ol)$/.test(tag) && !isInListItem(element) ? `\n\n${text}\n\n` : `\n${text}\n`;
}

/**
 * The text of an element whose children are not walked; `null` for any other.
 * @param {Element} element
 */
function renderLeaf(element) {
  if (isFrame(element)) return `\n\n${FRAME_MARK}${idOf(element)}${FRAME_MARK}\n\n`;
  if (element instanceof HTMLImageElement)
    return element.alt || isUndescribed(element) ? `![${collapse(textOf(element.alt)) || fileNameOf(element)}]` : '';
  if (isABareBox(element)) return checkedState(element) ? '[x] ' : '[ ] ';
  if (isToldByItsValue(element)) return ` ${textOf(shownValueOf(element))} `;
  if (element instanceof HTMLPreElement) {
    const code = textOf(element.innerText).trimEnd();
    const fence = code.includes('```') ? '~~~~' : '```';
    return `\n\n${fence}\n${code.replaceAll(' ', KEPT_BLANK).replaceAll('\n', KEPT_LINE)}\n${fence}\n\n`;
  }
  if (native(element).localName === 'hr') return '\n\n---\n\n';
  if (native(element).localName === 'br') return '\n';
  return isMatch(element, 'svg title, svg desc, canvas') ? '' : null;
}

/**
 * The same for a cell of data.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function plainLeaf(element, style) {
  if (isABareBox(element)) return ` ${checkedState(element)} `;
  if (element instanceof HTMLImageElement) return ` ${element.alt} `;
  if (isToldByItsValue(element)) return ` ${shownValueOf(element)} `;
  const isIcon = !native(element).firstElementChild && isIconFont(style);
  return isIcon || isMatch(element, 'br, hr, iframe, svg title, svg desc, canvas') ? ' ' : null;
}

/** @param {Element} element */
function isABareBox(element) {
  return checkedState(element) !== null && !native(element).textContent.trim();
}

/** @param {Element} element */
function isToldByItsValue(element) {
  return isMatch(element, 'input, textarea, select') || (isEditor(element) && isSensitiveField(element));
}

/**
 * Puts marks around the words, and leaves the spaces outside them.
 * @param {string} text
 * @param {string} open
 * @param {string} close
 */
function wrap(text, open, close) {
  return (/^\s/.test(text) ? ' ' : '') + open + collapse(text) + close + (/\s/.test(text.slice(-1)) ? ' ' : '');
}

/** @type {WeakMap<Element, number>} */
const itemNumbers = new WeakMap();

/**
 * @param {Element} item
 * @param {string} text
 */
function renderItem(item, text) {
  const { parentElement: list, previousElementSibling } = native(item);
  const previous = previousElementSibling && itemNumbers.get(previousElementSibling);
  const number = typeof previous === 'number' ? previous + 1 : list instanceof HTMLOListElement ? list.start : 1;
  itemNumbers.set(item, number);
  const marker = list instanceof HTMLOListElement ? `${number}. ` : '- ';
  return `\n${marker}${tidy(text).replace(/\n+/g, `\n${KEPT_BLANK.repeat(marker.length)}`)}`;
}

/**
 * A table that holds another, or the main content, lays out a page.
 * @param {Element} element
 */
function isDataTable(element) {
  if (!isMatch(element, TABLES) || isMatch(element, '[role=none], [role=presentation]')) return false;
  const holdsMore = native(element).querySelector('main, :is(td, [role=cell], [role=gridcell]) table') !== null;
  return (
    !holdsMore && (element instanceof HTMLTableElement || native(element).querySelector('[role=row], tr') !== null)
  );
}

/**
 * A cell that spans is repeated under each of its headings, unless it is all that its row has.
 * @param {Element} table
 * @param {Manner} manner
 * @param {number} depth
 */
function renderTable(table, manner, depth) {
  const rows = rowsOfTable(table);
  const columns = [...new Set(rows.flatMap(({ cells }) => Object.keys(cells).map(Number)))].sort((a, b) => a - b);
  /** @type {Map<Element, string>} */
  const texts = new Map();
  const textIn = (/** @type {Element | undefined} */ cell) => {
    if (!cell) return '';
    const known = texts.get(cell);
    if (known !== undefined) return known.length <= LONGEST_REPEATED_MARKDOWN ? known : '(the same)';
    const text = collapse(render(cell, manner, depth + 1)).replaceAll('|', '\\|');
    texts.set(cell, text);
    return text;
  };
  const lines = rows.map(({ cells }) =>
    columns.map((column, at) => (at && cells.every((cell) => cell === cells[0]) ? '' : textIn(cells[column]))),
  );
  lines.splice(1, 0, Array(columns.length).fill('---'));
  const caption = table instanceof HTMLTableElement && table.caption && render(table.caption, manner, depth + 1);
  const leftOut = new Set([...texts.keys(), ...native(table).querySelectorAll(':scope > caption')]);
  const claimed = Number(native(table).getAttribute('aria-rowcount'));
  return [
    collapse(caption || ''),
    columns.length ? lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n') : '',
    claimed > rows.length ? `(${rows.length} of this table's ${claimed} rows are drawn.)` : '',
    render(table, { ...manner, leftOut }, depth),
  ].join('\n\n');
}

/** @param {Element} element */
function isInListItem(element) {
  const { parentElement } = native(element);
  return parentElement !== null && closestMatch(parentElement, 'li') !== null;
}
