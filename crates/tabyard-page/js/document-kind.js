// Documents that a browser shows but that hold no text to read.

import { native } from './natives.js';

const TEXTUAL = /^text\/|^multipart\/related$|[/+](xml|json|(x-)?(java|ecma)script)$/;
const KINDS = new Map([
  ['application/pdf', 'a PDF'],
  ['image', 'an image'],
  ['audio', 'a sound'],
  ['video', 'a video'],
]);

/** A sentence on what the document is, or '' for HTML and text. */
export function documentNote() {
  const type = native(document).contentType;
  if (TEXTUAL.test(type)) return '';
  const kind = KINDS.get(type) ?? KINDS.get(type.split('/')[0]) ?? 'a file';
  if (kind === 'a PDF')
    return `This document is a PDF (${type}), not a web page. For its text, get the content of its tab, or of its frame by a selector.`;
  return `This document is ${kind} (${type}), not a web page, and its content cannot be read as text here.`;
}

const PLACEHOLDER = /^(loading|please wait)\b.{0,40}$/i;

/**
 * Whether a page with scripts shows nothing yet but a sign that it is busy.
 * @param {import('./outline.js').Child[]} shown
 */
export function isDrawing(shown) {
  /** @type {(child: import('./outline.js').Child) => boolean} */
  const isPlaceholder = (child) => {
    if (typeof child === 'string') return PLACEHOLDER.test(child);
    const words = [child.name, child.value].filter(Boolean);
    const holdsNothing =
      child.role !== 'iframe' && !child.actionable && [...words, ...child.children].every(isPlaceholder);
    return child.role === 'progressbar' || holdsNothing;
  };
  return shown.every(isPlaceholder) && native(document).querySelector('script[src], script[type=module]') !== null;
}
