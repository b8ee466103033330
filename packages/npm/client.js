// A typed client for tabyard's tools.

import process from 'node:process';

import { TabyardError, ask } from './host.js';

export { TabyardError };

/** @typedef {import('./tools.js').Tools} Tools */

/**
 * @typedef {object} Reply
 * @property {string} text The words that a model would get.
 * @property {unknown} value The result as data. It is never cut, and what came from a page is not marked.
 * @property {string | null} targetId The tab that was acted on.
 * @property {{ mediaType: string, bytes: string }[]} images Pictures, in Base64.
 * @property {{ path: string, sendToChannel: boolean }[]} files The files that the call saved.
 */

/** One session. It is the shell's too, and stays open after this program ends unless it is closed. */
export class Browser {
  #session;
  #settings;

  /**
   * @param {object} [options]
   * @param {string} [options.session] Default: `TABYARD_SESSION`, or `default`.
   * @param {Record<string, unknown>} [options.settings] By key, such as `local.headed`.
   */
  constructor({ session = process.env.TABYARD_SESSION?.trim() || 'default', settings = {} } = {}) {
    this.#session = session;
    this.#settings = settings;
  }

  /**
   * Calls a tool, and throws a {@link TabyardError} if it fails.
   * @template {keyof Tools} Name
   * @param {Name} tool
   * @param {Tools[Name]} args
   * @param {{ signal?: AbortSignal }} [options] Aborting cancels the call.
   * @returns {Promise<Reply>}
   */
  async call(tool, args, { signal } = {}) {
    const caller = { folder: process.cwd(), variables: process.env, settings: this.#settings };
    const { session = this.#session } = /** @type {{ session?: string }} */ (args);
    const call = { tool, arguments: { ...args, session }, caller, byProgram: true };
    return checked(await ask({ request: 'call', ...call }, signal));
  }

  /** Ends the session and releases its browser. */
  async close() {
    checked(await ask({ request: 'close', session: this.#session }));
  }
}

/**
 * @param {Reply & { error: string | null }} answer
 * @returns {Reply}
 */
function checked({ error, ...reply }) {
  if (error) throw new TabyardError(error, reply.text);
  return reply;
}
