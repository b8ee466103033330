// What comes before and after the keys of a person who has taken control.

import { takeClipping } from './clipboard.js';
import { expectKeys, SHORTEST_HIDDEN_EVERYWHERE, TEXT_FIELDS } from './entered.js';
import { forgetTyping } from './fields.js';
import { isSensitiveField } from './names.js';
import { isMatch } from './natives.js';
import { boxesOfItsCode } from './sensitive.js';
import { nextTask } from './timing.js';

/**
 * Also gives the secret that the text will complete, since the page may leave as soon as it has that.
 * @param {Element} focused
 * @param {string} text
 */
export function beginPersonsKeys(focused, text) {
  forgetTyping();
  expectKeys(false);
  takeClipping();
  const isSensitive = isMatch(focused, TEXT_FIELDS) && isSensitiveField(focused);
  if (!(isSensitive && text && focused instanceof HTMLInputElement)) return { isSensitive, secret: null };
  const boxes = text.length === 1 ? boxesOfItsCode(focused).map((box) => (box === focused ? text : box.value)) : [];
  if (boxes.length > 0) return { isSensitive, secret: boxes.includes('') ? null : boxes.join('') };
  const { value, selectionStart, selectionEnd } = focused;
  const secret = value.slice(0, selectionStart ?? value.length) + text + value.slice(selectionEnd ?? value.length);
  return { isSensitive, secret: secret.length >= SHORTEST_HIDDEN_EVERYWHERE ? secret : null };
}

/** What the keys have copied. It is the person's, and so stays out of the session's clipboard. */
export async function endPersonsKeys() {
  await nextTask();
  return takeClipping()?.text ?? null;
}
