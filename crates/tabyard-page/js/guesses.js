// Names for what a page has left nameless.

import { collapse, shorten } from './dom.js';
import { LONGEST_NAME } from './names.js';
import { native } from './natives.js';

/** The last word of a class that says how large a thing is, how it looks or what state it is in. */
const SIZE_OR_STATE = new RegExp(
  `(^|[-_:])(${`\\d*x[sl]?|sm|md|lg|small|medium|large|mini|tiny|big|huge|size\\w*|fw|only|solid|regular|light|dark|thin
  outlined?|round(ed)?|circle|plain|primary|secondary|default|spin|disabled|enabled|(in)?active|selected|checked|current
  focus(ed)?|hover(ed)?|open(ed)?|closed|expanded|collapsed|hidden|visible|shown?|loading|empty|odd|even|first|last`.replace(
    /\s+/g,
    '|',
  )})$`,
  'i',
);
/** A class of that kind, or one that only sets a style. */
const STATE_OR_STYLE =
  /^(is|has|w|h|[mp][xytblr]?|text|bg|border|flex|grid|inline|block|items|justify|cursor|absolute|relative|transition|ring|shadow)(-|$)|:/;
const ICON_CLASS = /\b(?:icon|fa|bi|mdi|octicon|glyphicon)[-_]+([a-z][\w-]*)/gi;

/**
 * Something to tell a nameless icon from its neighbours by: its glyph, image file or class.
 * @param {Element} element
 */
export function guessedName(element) {
  const glyph = element instanceof HTMLElement ? collapse(native(element).innerText.replace(/\p{Co}/gu, '')) : '';
  const drawn = ['::before', '::after'].map((side) =>
    /^"([^"\\\p{Co}]+)"$/u.exec(getComputedStyle(element, side).content)?.[1].trim(),
  );
  const parts = [element, ...[...native(element).querySelectorAll('[title], img, use, [class]')].slice(0, 3)];
  const clues = parts.map((part) => collapse(native(part).getAttribute('title')) || fileNameOf(part) || iconOf(part));
  const picture = /^url\("(?!data:).*?([\w-]+)\.\w+[?#"]/.exec(
    getComputedStyle(element).backgroundImage.slice(0, 2000),
  );
  const marks = parts.map((part) => native(part).getAttribute('data-icon'));
  return shorten([glyph, ...drawn, ...clues, picture?.[1], ...marks].find(Boolean) ?? '', LONGEST_NAME);
}

/**
 * What a picture's file is called, unless that is a number or a hash.
 * @param {Element} picture
 */
export function fileNameOf(picture) {
  const source = native(picture).getAttribute(native(picture).localName === 'use' ? 'href' : 'src') ?? '';
  const name = /^(data|blob):/.test(source) ? '' : /([\w-]+)(\.\w+)?(\?.*)?$/.exec(source.slice(-200))?.[1];
  return name && /[a-z]{2}/i.test(name) && !/^[\da-f-]{12,}$/i.test(name) ? shorten(name, 80) : '';
}

/** @param {Element} element */
function iconOf(element) {
  const names = [...(native(element).getAttribute('class') ?? '').matchAll(ICON_CLASS)].map(([, name]) => name);
  // `plus-circle` and `folder-open` are pictures, though they end as a look or a state does.
  return names.find((name) => SIZE_OR_STATE.exec(name)?.index !== 0 && !/^(button|btn|size)\b/i.test(name));
}

/**
 * What the page's own code calls an element: a last resort, where nothing is drawn that has a name.
 * @param {Element} element
 */
export function codeName(element) {
  // Generated class names hold digits, and say nothing.
  const classes = [...native(element).classList]
    .filter((name) => !/\d/.test(name) && !SIZE_OR_STATE.test(name) && !STATE_OR_STYLE.test(name))
    .sort((one, other) => other.length - one.length);
  return shorten(
    native(element).getAttribute('data-action') ?? native(element).getAttribute('data-testid') ?? classes[0] ?? '',
    40,
  );
}
