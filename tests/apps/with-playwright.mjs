// Has Playwright open the notes with one storage-state file, print who is signed in, and write another.

import { chromium } from 'playwright-core';

const [executablePath, url, storageState, path] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: [process.env.TABYARD_CHROMIUM_ARGS] });
const httpCredentials = { username: 'ada', password: 'canary-password' };
const context = await browser.newContext({ storageState, httpCredentials, ignoreHTTPSErrors: true });
const page = await context.newPage();
await page.goto(url);
console.log(await page.getByText(/^Signed/).textContent());
await context.storageState({ path, indexedDB: true });
await browser.close();
