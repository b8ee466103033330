// Runs in the page's own world, before its scripts.

/** Replaces `alert`, `confirm` and `prompt` with a synchronous request that the driver holds until it has an answer. */
export function bridgeDialogs() {
  const PATH = '/__tabyard_dialog__';
  const LONGEST_TEXT = 2000;
  // Pages wrap these to watch their own traffic.
  const [Request, Query, { parse }] = [XMLHttpRequest, URLSearchParams, JSON];
  const { open, send } = Request.prototype;

  /**
   * @param {string} kind
   * @param {unknown} message
   * @param {unknown} offered
   * @returns {{ accept: boolean, text: string } | null} Null if the page's own policy stops the request.
   */
  function ask(kind, message = '', offered = '') {
    const cut = (/** @type {unknown} */ text) => String(text).slice(0, LONGEST_TEXT);
    const query = new Query({ kind, message: cut(message), offered: cut(offered) });
    // A content security policy is likeliest to allow the page's own origin, but not every page has one.
    for (const base of [...(origin.startsWith('http') ? [origin] : []), 'https://tabyard.invalid']) {
      try {
        const request = new Request();
        open.call(request, 'GET', `${base}${PATH}?${query}`, false);
        send.call(request);
        const answer = parse(request.responseText);
        if (typeof answer.accept === 'boolean') return answer;
      } catch {
        continue;
      }
    }
    return null;
  }

  const { alert, confirm, prompt } = window;
  window.alert = (message) => void (ask('alert', message) ?? alert(message));
  window.confirm = (message) => ask('confirm', message)?.accept ?? confirm(message);
  window.prompt = (message, offered) => {
    const answer = ask('prompt', message, offered);
    if (!answer) return prompt(message, offered);
    return answer.accept ? answer.text : null;
  };
}
