#!/usr/bin/env node
// Runs the `tabyard` program in this process's place, as far as Node.js can.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import process from 'node:process';

import { findProgram } from './program.js';

/** @type {NodeJS.Signals[]} */
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/**
 * Has a shell end the program if this process is killed, which closes the shell's input. Windows needs none, since
 * Node.js puts its children in a job.
 * @param {import('node:child_process').ChildProcess} program
 */
function endWithUs(program) {
  const script = 'read has_ended || kill "$0"';
  const watcher = spawn('/bin/sh', ['-c', script, `${program.pid}`], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  // The program runs just as well without it.
  for (const source of [watcher, watcher.stdin]) source.on('error', () => {});
  program.on('exit', () => watcher.stdin.end('\n'));
}

try {
  const program = spawn(findProgram(), process.argv.slice(2), { stdio: 'inherit' });
  // Windows gives Ctrl-C to the program too, and has no gentle way to pass it on.
  const isWindows = process.platform === 'win32';
  for (const signal of SIGNALS) process.on(signal, () => isWindows || program.kill(signal));
  if (program.pid && !isWindows) endWithUs(program);
  const [code, signal] = /** @type {[number | null, NodeJS.Signals]} */ (await once(program, 'exit'));
  process.exitCode = code ?? 128 + constants.signals[signal];
} catch (error) {
  console.error(/** @type {Error} */ (error).message);
  process.exitCode = 1;
}
