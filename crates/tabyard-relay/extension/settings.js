// Where the relay is and its token: what the options page has saved, over what was installed.

/** @typedef {{ port?: number, token?: string, stopped?: boolean }} Settings */

/** @returns {Promise<Settings>} */
export function saved() {
  return chrome.storage.local.get(['port', 'token', 'stopped']);
}

/** @returns {Promise<Settings>} */
export function installed() {
  return fetch('pairing.json', { cache: 'no-store' })
    .then((response) => response.json())
    .catch(() => ({}));
}

/** @returns {Promise<Settings & { port: number }>} */
export async function inForce() {
  return { port: 9224, ...(await installed()), ...(await saved()) };
}
