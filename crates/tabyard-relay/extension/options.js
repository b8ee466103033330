// The options page's form.

import { element } from './panel.js';
import { installed, saved } from './settings.js';

const port = /** @type {HTMLInputElement} */ (element('port'));
const token = /** @type {HTMLInputElement} */ (element('token'));

const [defaults, chosen] = await Promise.all([installed(), saved()]);
port.placeholder = String(defaults.port ?? 9224);
port.value = String(chosen.port ?? '');
token.placeholder = defaults.token ? 'The installed one' : '';
token.value = chosen.token ?? '';

element('form').onsubmit = async (event) => {
  event.preventDefault();
  for (const [key, value] of Object.entries({ port: Number(port.value), token: token.value.trim() })) {
    await (value ? chrome.storage.local.set({ [key]: value }) : chrome.storage.local.remove(key));
  }
  element('saved').textContent = 'Saved.';
};
element('form').oninput = () => (element('saved').textContent = '');
element('save').removeAttribute('disabled');
