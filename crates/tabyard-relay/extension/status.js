// The state of the connection, for the badge and for the extension's pages.

/** @typedef {keyof typeof LOOKS} State */
/** @typedef {{ state: State, detail: string }} Status */

export const LOOKS = {
  connected: { badge: 'ON', colour: '#176b54', headline: 'Sharing this browser' },
  waiting: { badge: '…', colour: '#6b7280', headline: 'Waiting for the relay' },
  refused: { badge: '!', colour: '#b42318', headline: 'Not connected' },
  stopped: { badge: 'OFF', colour: '#6b7280', headline: 'Sharing is stopped' },
};

/**
 * @param {State} state
 * @param {string} detail
 */
export function show(state, detail) {
  const { badge, colour, headline } = LOOKS[state];
  chrome.action.setBadgeText({ text: badge });
  chrome.action.setBadgeBackgroundColor({ color: colour });
  chrome.action.setTitle({ title: `tabyard: ${headline}` });
  chrome.storage.session.set({ status: { state, detail } });
}
