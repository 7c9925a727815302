// Gives the tests of one file a daemon and a browser to share, and each test a tab of its own.

import { after, before, test } from 'node:test';
import { Daemon, IS_FIREFOX, launchBrowser } from './harness.js';
import { Viewer } from './viewer.js';

let browser;
let sharedDaemon;

before(async () => {
  [browser, sharedDaemon] = await Promise.all([launchBrowser(), new Daemon().start()]);
});

after(async () => {
  await browser.close();
  await sharedDaemon.stop();
});

/**
 * A test fails on any console error but `errors`. With `daemon`, it has its own with those
 * settings. `needsChromium` says why Firefox cannot run it. Other options are for Playwright's
 * context.
 */
export function scenario(name, body, { daemon: settings, errors, needsChromium, ...options } = {}) {
  test(name, { skip: IS_FIREFOX && needsChromium }, async () => {
    const daemon = settings ? await new Daemon(settings).start() : sharedDaemon;
    try {
      const viewer = await Viewer.create(browser, daemon, options);
      await body(viewer, viewer.page).catch(async (error) => {
        await viewer.page.context().close();
        throw error;
      });
      await viewer.close(errors);
    } finally {
      if (settings) await daemon.stop();
    }
  });
}
