// Lets the unmodified Camofox server drive the Chromium that SHIM_CHROMIUM names, in place of Camoufox.
// Use: node --import ./preload.mjs <package>/server.js. It prints its port once it can be used, and
// ends when its input does.
import { Server } from 'node:http';
import { createRequire, registerHooks } from 'node:module';

// The server's own defaults report crashes to its vendor and listen on every interface.
process.env.CAMOFOX_CRASH_REPORT_ENABLED = 'false';
process.env.CAMOFOX_BIND_HOST ??= '127.0.0.1';
delete process.env.SENTRY_DSN;

// camoufox-js would download a browser.
const STUBS = {
  'camoufox-js': `
    export const launchOptions = async () => ({});
    export const Camoufox = () => { throw new Error('not available under the shim'); };`,
  'camoufox-js/dist/virtdisplay.js': `
    export class VirtualDisplay { get() { throw new Error('the shim runs headless'); } kill() {} }`,
};
registerHooks({
  resolve: (name, context, next) =>
    Object.hasOwn(STUBS, name)
      ? { url: `data:text/javascript,${encodeURIComponent(STUBS[name])}`, shortCircuit: true }
      : next(name, context),
});

// Playwright adds a profile of its own, and the switches that turn background networking off.
const SWITCHES = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.*',
  '--window-size=1280,800',
];

let listener;
const { listen } = Server.prototype;
Server.prototype.listen = function (...options) {
  return (listener = listen.apply(this, options));
};

const { firefox, chromium } = createRequire(process.argv[1])('playwright-core');
firefox.launch = async ({ handleSIGTERM, handleSIGINT, handleSIGHUP }) => {
  const executablePath = process.env.SHIM_CHROMIUM;
  const browser = await chromium.launch({ executablePath, args: SWITCHES, handleSIGTERM, handleSIGINT, handleSIGHUP });
  console.log(`port=${listener.address().port}`);
  return browser;
};

// Playwright kills its browser and removes the profile as the process exits.
process.stdin.on('end', () => process.exit()).resume();
