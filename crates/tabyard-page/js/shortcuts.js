// Whether a page takes one of the browser's own shortcuts for itself.

/** @type {Event | null} */
let latestKey = null;

/** @param {Event} event */
function noteKey(event) {
  if (event.isTrusted) latestKey = event;
}

export function watchShortcut() {
  latestKey = null;
  addEventListener('keydown', noteKey, true);
}

export function wasShortcutTaken() {
  removeEventListener('keydown', noteKey, true);
  return latestKey?.defaultPrevented ?? false;
}
