// Drives the page at the address that it is given, through the installed package.

import { Browser, TabyardError } from 'tabyard';

declare const process: { argv: string[] };

const browser = new Browser({ session: 'typescript' });
await browser.call('browser_navigate', { url: process.argv[2] });
await browser.call('browser_click', { selector: 'button' });
console.log((await browser.call('browser_evaluate', { expression: 'document.title' })).value);
// @ts-expect-error The button is one of three.
const error = await browser.call('browser_click', { selector: 'button', button: 'fourth' }).catch((error) => error);
console.log(error instanceof TabyardError && error.code);
await browser.close();
