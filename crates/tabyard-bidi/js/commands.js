// Scripts in place of commands that BiDi lacks. They run in our sandbox, where the page cannot see them and no named
// element hides a member.

/**
 * Makes one edit as an input method would. With `orKeys`, it says `false` and does nothing in an editor, which may ignore
 * a script's offer.
 * @param {Element} field
 * @param {string} data
 * @param {boolean} orKeys
 */
export function insertText(field, data, orKeys) {
  if (orKeys && field instanceof HTMLElement && field.isContentEditable) return false;
  const offer = new InputEvent('beforeinput', {
    inputType: 'insertText',
    data,
    bubbles: true,
    cancelable: true,
    composed: true,
  });
  // Firefox tells of a script's edit only afterwards, and an editor with a model of its own must hear beforehand.
  if (field.dispatchEvent(offer)) document.execCommand('insertText', false, data);
  return true;
}

/**
 * @param {string} base64
 * @param {number} scale
 * @param {string} type
 */
export async function scalePicture(base64, scale, type) {
  const bytes = /** @type {any} */ (Uint8Array).fromBase64(base64);
  const whole = await createImageBitmap(new Blob([bytes]));
  const [resizeWidth, resizeHeight] = [whole.width, whole.height].map((side) => Math.max(1, Math.round(side * scale)));
  const canvas = new OffscreenCanvas(resizeWidth, resizeHeight);
  canvas
    .getContext('2d')
    ?.drawImage(await createImageBitmap(whole, { resizeWidth, resizeHeight, resizeQuality: 'high' }), 0, 0);
  const scaled = await canvas.convertToBlob({ type, quality: 0.8 });
  return /** @type {any} */ (new Uint8Array(await scaled.arrayBuffer())).toBase64();
}

/** Clears all that this origin has stored. */
export async function clearStorage() {
  localStorage.clear();
  for (const { name = '' } of await indexedDB.databases()) {
    // A database that a tab has open cannot be deleted, but it can be emptied.
    const opening = indexedDB.open(name);
    await new Promise(
      (resolve, reject) => ([opening.onsuccess, opening.onerror] = [resolve, () => reject(opening.error)]),
    );
    const stores = [...opening.result.objectStoreNames];
    if (stores.length) {
      const emptying = opening.result.transaction(stores, 'readwrite');
      for (const store of stores) emptying.objectStore(store).clear();
      await new Promise(
        (resolve, reject) => ([emptying.oncomplete, emptying.onabort] = [resolve, () => reject(emptying.error)]),
      );
    }
    opening.result.close();
    const deletion = indexedDB.deleteDatabase(name);
    await new Promise((resolve) => (deletion.onsuccess = deletion.onerror = deletion.onblocked = resolve));
  }
  if (!isSecureContext) return;
  for (const worker of await navigator.serviceWorker.getRegistrations()) await worker.unregister();
  for (const name of await caches.keys()) await caches.delete(name);
  const files = await navigator.storage.getDirectory();
  // The sandbox does not see that this is iterable.
  const names = /** @type {any} */ (files).wrappedJSObject.keys();
  for (let next; !(next = await names.next()).done;) await files.removeEntry(next.value, { recursive: true });
}
