// The server dismisses every dialog and tells nobody, so the page's calls are noted here.

const MOST_DIALOGS = 10;
const LONGEST_MESSAGE = 2000;

/** The latest ones, oldest first. @type {{ id: number, kind: string, message: string, defaultText: string }[]} */
export const dismissedDialogs = [];

/** @param {typeof globalThis} view */
export function watchDialogs(view) {
  for (const kind of /** @type {const} */ (['alert', 'confirm', 'prompt'])) {
    /** @type {ProxyHandler<Function>['apply']} */
    const apply = (open, owner, args) => {
      const [message, defaultText] = [0, 1].map((at) => `${args[at] ?? ''}`.slice(0, LONGEST_MESSAGE).toWellFormed());
      dismissedDialogs.push({ id: (dismissedDialogs.at(-1)?.id ?? 0) + 1, kind, message, defaultText });
      dismissedDialogs.splice(0, dismissedDialogs.length - MOST_DIALOGS);
      return Reflect.apply(open, owner, args);
    };
    Reflect.set(view, kind, new Proxy(view[kind], { apply }));
  }
}
