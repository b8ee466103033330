// A session's own clipboard. The browser has one for all sessions, and it may be its user's too.

import { focusedElement } from './dom.js';
import { isProtected, keysAreCallers } from './entered.js';
import { native } from './natives.js';

/** @typedef {{ text: string, html: string }} Clipping */

/** @type {Clipping | null} */
let clipping = null;

for (const type of ['copy', 'cut'])
  addEventListener(type, (event) => noteCopy(/** @type {ClipboardEvent} */ (event)), true);

/** @param {ClipboardEvent} event */
function noteCopy(event) {
  if (!event.isTrusted) return;
  const field = focusedElement();
  if (field && isProtected(field)) {
    if (keysAreCallers()) event.preventDefault();
    return;
  }
  clipping = selectedIn(field) ?? clipping;
  // A handler that supplies its own data may stop the event anywhere on its way.
  const takeSupplied = (/** @type {Event} */ seen) => {
    const data = seen === event && event.defaultPrevented ? event.clipboardData : null;
    if (data?.types.length) clipping = { text: data.getData('text/plain'), html: data.getData('text/html') };
  };
  for (const node of event.composedPath()) native(node).addEventListener(event.type, takeSupplied, { once: true });
}

/**
 * @param {Element | null} field
 * @returns {Clipping | null}
 */
function selectedIn(field) {
  if (field instanceof HTMLInputElement && field.type === 'password') return null;
  const selection = getSelection();
  const isField = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  const inField = isField && field.value.slice(field.selectionStart ?? 0, field.selectionEnd ?? 0);
  const text = inField || selection?.toString();
  if (!text) return null;
  const holder = native(document).createElement('div');
  if (!isField && selection?.rangeCount) holder.append(selection.getRangeAt(0).cloneContents());
  return { text, html: holder.innerHTML };
}

/** What has been copied since this was last asked. */
export function takeClipping() {
  const taken = clipping;
  clipping = null;
  return taken;
}

/**
 * Offers the page a paste, and makes the edit if the page does not.
 * @param {Clipping} clipping
 */
export function paste({ text, html }) {
  const target = focusedElement() ?? native(document).documentElement;
  const event = clipboardEvent('paste', { 'text/plain': text, 'text/html': html });
  if (native(target).dispatchEvent(event)) native(document).execCommand('insertText', false, text);
}

/**
 * @param {string} type
 * @param {Record<string, string>} contents by format. What is empty is left out.
 */
export function clipboardEvent(type, contents) {
  const options = { clipboardData: new DataTransfer(), bubbles: true, cancelable: true, composed: true };
  const event = new ClipboardEvent(type, options);
  // Firefox gives the event data of its own in place of that.
  for (const [format, text] of Object.entries(contents)) if (text) event.clipboardData?.setData(format, text);
  return event;
}
