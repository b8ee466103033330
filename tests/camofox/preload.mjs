// Lets the unmodified Camofox server drive the Chromium or Firefox that SHIM_BROWSER names, in place of Camoufox.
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
  load(url, context, next) {
    const loaded = next(url, context);
    if (!url.endsWith('playwright-core/lib/coreBundle.js')) return loaded;
    const source = `${loaded.source}`
      // Camoufox gives Playwright a sandbox in place of the page's own world.
      .replace('sandbox: realmInfo.sandbox', '$& || "camoufox"')
      // Firefox ESR lacks this command.
      .replaceAll(/[\w.]+\.send(?=\("emulation.setMediaFeaturesOverride")/g, 'void ');
    return { ...loaded, source };
  },
});

// Playwright adds a profile of its own, and the switches that turn background networking off.
const SWITCHES = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.*',
  '--window-size=1280,800',
];

// Whatever is not on loopback goes to a proxy that is not there.
const PREFERENCES = {
  'network.proxy.type': 1,
  'network.proxy.socks': '127.0.0.1',
  'network.proxy.socks_port': 9,
  'network.proxy.socks5_remote_dns': true,
  'network.proxy.failover_direct': false,
  'network.proxy.allow_bypass': false,
  'network.proxy.no_proxies_on': '127.0.0.0/8',
  'network.dns.native_https_query': false,
  'network.trr.mode': 5,
};

let listener;
const { listen } = Server.prototype;
Server.prototype.listen = function (...options) {
  return (listener = listen.apply(this, options));
};

const { firefox, chromium } = createRequire(process.argv[1])('playwright-core');
const launchFirefox = firefox.launch.bind(firefox);
firefox.launch = async ({ handleSIGTERM, handleSIGINT, handleSIGHUP }) => {
  const options = { executablePath: process.env.SHIM_BROWSER, handleSIGTERM, handleSIGINT, handleSIGHUP };
  const browser = options.executablePath.includes('firefox')
    ? await launchFirefox({ ...options, channel: 'moz-firefox', firefoxUserPrefs: PREFERENCES })
    : await chromium.launch({ ...options, args: SWITCHES });
  console.log(`port=${listener.address().port}`);
  return browser;
};

// Playwright kills its browser and removes the profile as the process exits.
process.stdin.on('end', () => process.exit()).resume();
