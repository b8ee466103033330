// A sign-in that needs both a cookie and local storage, and a Save that leaves out a field.

/** @param {string} selector */
const find = (selector) => document.querySelector(selector);

/**
 * @param {string} path
 * @param {object} body
 */
function post(path, body) {
  const headers = { 'content-type': 'application/json', 'x-csrf-token': localStorage.token };
  return fetch(`/api/${path}`, { method: 'POST', headers, body: JSON.stringify(body) });
}

async function greet() {
  const { name } = await (await post('me', {})).json();
  find('#who').textContent = name ? `Signed in as ${name}` : 'Signed out';
  find('#enter').hidden = Boolean(name);
}

find('#enter').onclick = async () => {
  localStorage.token = (await (await post('session', {})).json()).token;
  await greet();
};
find('form').onsubmit = async (event) => {
  event.preventDefault();
  const response = await post('notes', { title: find('input').value });
  find('[role=status]').textContent = response.ok
    ? `Saved as note ${(await response.json()).id}`
    : 'Something went wrong';
};
await greet();
