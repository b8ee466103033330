// Vite's own server, over self-signed HTTPS and behind Basic auth, with the API of the notes.

import { json } from 'node:stream/consumers';

import basicSsl from '@vitejs/plugin-basic-ssl';

const LOGIN = `Basic ${btoa('ada:canary-password')}`;
const [COOKIE, TOKEN] = ['sid=canary-cookie', 'canary-token'];

/** @type {import('vite').Connect.NextHandleFunction} */
async function guardAndAnswer(request, response, next) {
  const { authorization, cookie, 'x-csrf-token': token } = request.headers;
  /** @type {(status: number, body: object, headers?: Record<string, string>) => void} */
  const answer = (status, body, headers) => void response.writeHead(status, headers).end(JSON.stringify(body));
  if (authorization !== LOGIN) return answer(401, {}, { 'www-authenticate': 'Basic realm="notes"' });
  switch (request.url) {
    case '/api/session':
      return answer(200, { token: TOKEN }, { 'set-cookie': `${COOKIE}; Secure; HttpOnly` });
    case '/api/me':
      return answer(200, cookie === COOKIE && token === TOKEN ? { name: 'Ada' } : {});
    case '/api/notes':
      return (await json(request)).folder ? answer(201, { id: 1 }) : answer(422, { error: 'folder is required' });
    default:
      return next();
  }
}

/** @type {import('vite').UserConfig} */
export default {
  plugins: [basicSsl(), { name: 'api', configureServer: (server) => void server.middlewares.use(guardAndAnswer) }],
};
