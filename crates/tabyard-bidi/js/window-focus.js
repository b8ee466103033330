// Only one of Firefox's windows has the focus at a time. A page must not close its menus and check its fields because
// another session has taken its turn.

import { native } from '../../tabyard-page/js/natives.js';

/** Hides from a top document that its window loses the focus, and that it gets it back as it was. */
export function hideWindowFocus() {
  if (window !== window.top) return;
  /** The element that the page takes to be focused, while the window is not. @type {Element | null} */
  let keptFocus = null;
  const onLeaving = (/** @type {Event} */ event) => {
    const { activeElement, hasFocus } = native(document);
    const staysActive = !(event.target instanceof Element) || event.target === activeElement;
    if (!event.isTrusted || !staysActive || Reflect.apply(hasFocus, document, [])) return;
    keptFocus = activeElement;
    event.stopImmediatePropagation();
  };
  const onReturning = (/** @type {Event} */ event) => {
    if (!keptFocus || !event.isTrusted) return;
    const isElement = event.target instanceof Element;
    if (!isElement || event.target === keptFocus) event.stopImmediatePropagation();
    if (isElement && event.type === 'focusin') keptFocus = null;
  };
  for (const type of ['blur', 'focusout']) addEventListener(type, onLeaving, true);
  for (const type of ['focus', 'focusin']) addEventListener(type, onReturning, true);
}
