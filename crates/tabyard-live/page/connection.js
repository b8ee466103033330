// The socket, which is opened again for as long as that can help.

const RETRY_MS = 2000;

/** @typedef {'stopped' | 'replaced' | 'full'} Ending */

/** @type {WebSocket | undefined} */
let socket;

/** @param {object} wish */
export function send(wish) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(wish));
}

/**
 * @param {{ onNews: (news: any) => void, onPicture: (picture: Blob) => void, onEnd: (why: Ending) => void }} listeners
 */
export function connect(listeners) {
  /** A process that has ended could not say so. @type {Ending} */
  let why = 'stopped';
  socket = new WebSocket(new URL(`socket${location.search}`, location.href.replace(/^http/, 'ws')));
  socket.onmessage = ({ data }) => {
    if (data instanceof Blob) return listeners.onPicture(data);
    const news = JSON.parse(data);
    if (news.type === 'ended') why = news.why;
    else listeners.onNews(news);
  };
  socket.onclose = () => {
    listeners.onEnd(why);
    if (why !== 'replaced') setTimeout(connect, RETRY_MS, listeners);
  };
}
