// Finds the `tabyard` program, which npm installs in a package for this platform.

import { createRequire } from 'node:module';
import { arch, platform } from 'node:process';

/** @returns {string} */
export function findProgram() {
  const name = `tabyard-${platform}-${arch}`;
  try {
    return createRequire(import.meta.url).resolve(`${name}/tabyard${platform === 'win32' ? '.exe' : ''}`);
  } catch {
    throw new Error(
      `[UNAVAILABLE] The package ${name}, which holds the program, is not installed. Install it beside tabyard, or build the program with cargo.`,
    );
  }
}
