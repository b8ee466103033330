// The way to the host that shell commands use too. Each request is a connection: a greeting, the request and its reply,
// each a line of JSON.

import { execFile } from 'node:child_process';
import { connect } from 'node:net';
import { platform } from 'node:process';
import { promisify } from 'node:util';

import { findProgram } from './program.js';

const VERSION = 1;
// A host may be found just as it exits.
const TRIES = 3;

/** A failed call. Its message says what to do next. */
export class TabyardError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.name = 'TabyardError';
    /** The kind of failure, such as `STALE_REF`. */
    this.code = code;
  }
}

/** @type {(code: string, words: string) => TabyardError} */
const failure = (code, words) => new TabyardError(code, `[${code}] ${words}`);

/** @type {string | undefined} */
let socketPath;

/**
 * @param {object} request
 * @param {AbortSignal} [signal] Closing the connection cancels the call.
 * @returns {Promise<any>}
 */
export async function ask(request, signal) {
  const line = `${JSON.stringify(request)}\n`;
  for (let tries = 0; tries < TRIES; tries++) {
    signal?.throwIfAborted();
    const socket = connect({ path: (socketPath ??= await startHost()), signal }).setEncoding('utf8');
    const lines = linesOf(socket);
    try {
      const greeting = await lines.next();
      // Until the host has greeted us nothing is sent, so trying again repeats nothing.
      if (greeting.done) {
        socketPath = undefined;
        continue;
      }
      if (JSON.parse(greeting.value).version !== VERSION)
        throw failure('UNAVAILABLE', 'This package and the host are of different versions. Run `tabyard stop`.');
      socket.write(line);
      const reply = await lines.next();
      signal?.throwIfAborted();
      if (!reply.done) return JSON.parse(reply.value);
      throw failure('SESSION_LOST', 'The host ended during the call, which may have happened. Navigate to go on.');
    } finally {
      socket.destroy();
    }
  }
  throw failure('UNAVAILABLE', 'The host does not answer. Run `tabyard status` to see why.');
}

/**
 * The whole lines that arrive until the connection ends or fails.
 * @param {AsyncIterable<string>} socket
 */
async function* linesOf(socket) {
  let unfinished = '';
  try {
    for await (const chunk of socket) {
      const lines = chunk.split('\n');
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? '';
      yield* lines;
    }
  } catch {
    // The caller knows what a missing line means.
  }
}

async function startHost() {
  if (platform === 'win32')
    throw failure('UNSUPPORTED', 'This client needs Unix sockets. On Windows, use the shell commands or MCP.');
  try {
    return (await promisify(execFile)(findProgram(), ['host'])).stdout.replace(/\n$/, '');
  } catch (error) {
    const { stderr, message } = /** @type {Error & { stderr?: string }} */ (error);
    throw failure('UNAVAILABLE', `The host did not start: ${stderr?.trim() || message}`);
  }
}
