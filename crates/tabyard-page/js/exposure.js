// What a script of the caller's could learn in this document, and what one may have left behind.

import { isFrame, treeRoots } from './dom.js';
import { idOf } from './handles.js';
import { native } from './natives.js';
import { emptyFinishedFields, holdsSecret, ownOrigin } from './secrets.js';

/** @param {{ withAddresses: boolean }} options */
export function exposure({ withAddresses }) {
  emptyFinishedFields();
  const roots = treeRoots();
  const frames = roots.flatMap((root) => [...native(root).querySelectorAll('iframe, frame, object')]).filter(isFrame);
  const [loaded] = performance.getEntriesByType('navigation');
  const navigation = Reflect.get(window, 'navigation');
  const lasting = () => [location.href, native(document).referrer, loaded?.name, navigation?.activation?.from?.url];
  const history = () => [
    ...performance.getEntriesByType('resource').map((request) => request.name),
    ...(navigation?.entries() ?? []).map((/** @type {{ url: string }} */ entry) => entry.url),
  ];
  return {
    origin: ownOrigin(),
    holdsSecret: holdsSecret(roots),
    frames: frames.map(idOf),
    addresses: withAddresses ? lasting().join(' ') : '',
    earlierAddresses: withAddresses ? history().join(' ') : '',
  };
}

/**
 * A script can register a service worker or change what one serves, and so outlast its page. Says whether a
 * worker has served this document.
 * @param {boolean} removeThem
 */
export async function leaveWorkers(removeThem) {
  const workers = navigator.serviceWorker;
  if (!workers) return false;
  if (removeThem) {
    await Promise.all((await workers.getRegistrations()).map((worker) => worker.unregister()));
    await Promise.all((await caches.keys()).map((name) => caches.delete(name)));
  }
  return workers.controller !== null;
}
