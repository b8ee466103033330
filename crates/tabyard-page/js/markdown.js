// A page's rendered text as Markdown.

import { documentNote } from './document-kind.js';
import { collapse, drawnContentOf, isFolded, isFrame, MAX_DEPTH, UNRENDERED, withoutLogin } from './dom.js';
import { idOf } from './handles.js';
import { shownValueOf } from './names.js';
import { closestMatch, isMatch, native } from './natives.js';
import { notate, notationOf } from './notation.js';

// Markers that the text cannot contain, since `textOf` removes them.
const FRAME_MARK = '\ufdd0';
const KEPT_SPACE = '\ufdd1';
const KEPT_LINE = '\ufdd2';
const EMPHASIS = new Map([
  ['b', '**'],
  ['strong', '**'],
  ['i', '*'],
  ['em', '*'],
  ['code', '`'],
]);

/**
 * Pieces of text, with the id of a frame wherever that frame's text belongs.
 * @param {Element | null} scope
 * @returns {(string | number)[]}
 */
export function markdown(scope) {
  const root = scope ?? native(document).documentElement;
  const rendered = `${documentNote()}\n\n${root ? render(root, 0) : ''}`;
  const text = tidy(rendered).replaceAll(KEPT_SPACE, ' ').replaceAll(KEPT_LINE, '\n');
  return text.split(FRAME_MARK).map((piece, at) => (at % 2 ? Number(piece) : piece));
}

/** @param {string} text */
function textOf(text) {
  return text.replace(/[\ufdd0-\ufdd2]/g, '');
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
 * @param {number} depth
 * @returns {string}
 */
function render(element, depth) {
  const tag = native(element).localName;
  const style = getComputedStyle(element);
  if (UNRENDERED.has(tag) || depth > MAX_DEPTH || style.display === 'none' || isFolded(element, style)) return '';
  const visible = style.visibility === 'visible';
  const leaf = renderLeaf(element);
  if (leaf !== null) return visible ? leaf : '';
  if (element instanceof HTMLTableElement && !element.querySelector('table'))
    return `\n\n${renderTable(element, depth)}\n\n`;

  const children = drawnContentOf(element, style).map((child) => {
    if (typeof child !== 'string') return render(child, depth + 1);
    return visible ? textOf(child).replace(style.whiteSpace.startsWith('pre') ? /[^\S\n]+/g : /\s+/g, ' ') : '';
  });
  const text = notate(children.join(''), notationOf(element, style));
  const inline = style.display === 'inline' || style.display === 'contents';
  if (!text.trim()) return inline ? text : '\n';

  const emphasis = EMPHASIS.get(tag);
  if (emphasis) return wrap(text, emphasis, emphasis);
  if (element instanceof HTMLAnchorElement && /^(https?|mailto|tel|file):/.test(element.href)) {
    const link = wrap(text, '[', `](${textOf(withoutLogin(element.href)).replaceAll(')', '%29')})`);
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
  if (element instanceof HTMLImageElement) return element.alt ? `![${collapse(textOf(element.alt))}]` : '';
  if (element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type))
    return element.checked ? '[x] ' : '[ ] ';
  if (isMatch(element, 'input, textarea, select')) return ` ${textOf(shownValueOf(element))} `;
  if (element instanceof HTMLPreElement) {
    const code = textOf(element.innerText).trimEnd();
    const fence = code.includes('```') ? '~~~~' : '```';
    return `\n\n${fence}\n${code.replaceAll(' ', KEPT_SPACE).replaceAll('\n', KEPT_LINE)}\n${fence}\n\n`;
  }
  if (native(element).localName === 'hr') return '\n\n---\n\n';
  if (native(element).localName === 'br') return '\n';
  return isMatch(element, 'svg title, svg desc, canvas') ? '' : null;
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
  return `\n${marker}${tidy(text).replace(/\n+/g, `\n${KEPT_SPACE.repeat(marker.length)}`)}`;
}

/**
 * @param {HTMLTableElement} table
 * @param {number} depth
 */
function renderTable(table, depth) {
  const drawn = (/** @type {Element} */ part) => native(part).checkVisibility();
  const rows = [...table.rows]
    .filter(drawn)
    .map((row) =>
      [...row.cells]
        .filter(drawn)
        .flatMap((cell) => [
          collapse(render(cell, depth + 1)).replaceAll('|', '\\|'),
          ...Array(cell.colSpan - 1).fill(''),
        ]),
    );
  const width = rows.reduce((widest, row) => Math.max(widest, row.length), 0);
  const [head = [], ...body] = rows;
  const lines = [[...head, ...Array(width - head.length).fill('')], Array(width).fill('---'), ...body];
  const caption = table.caption ? `${collapse(render(table.caption, depth + 1))}\n\n` : '';
  return width ? caption + lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n') : caption;
}

/** @param {Element} element */
function isInListItem(element) {
  const { parentElement } = native(element);
  return parentElement !== null && closestMatch(parentElement, 'li') !== null;
}
