import assert from 'node:assert/strict';
import { until } from './harness.js';
import { SlowLink } from './slow-link.js';
import { scenario } from './suite.js';

const BUSY = 're=-0.7463&im=0.1102&span=0.01&iterations=200&cycle=3';

function over(link, name, body) {
  scenario(name, async (viewer, page) => {
    const proxy = await new SlowLink(viewer.daemon, link).start();
    viewer.url = proxy.url;
    try {
      await body(viewer, page);
    } finally {
      await page.goto('about:blank');
      proxy.stop();
    }
  });
}

over({ megabits: 2, roundTripMs: 0 }, 'a narrow link gets JPEG drafts', async (viewer, page) => {
  await viewer.open(BUSY);

  // A turn keeps the picture busy while the viewer learns the link's rate. A zoom would not.
  await until(async () => {
    const draft = viewer.frames.length;
    await viewer.after(() => page.keyboard.press(']'));
    return viewer.frames[draft].params.format === 'jpeg';
  });
  await viewer.matchesLink();
});

over({ megabits: 1000, roundTripMs: 200 }, 'a long link has several drafts in flight, and one ' +
  'that is overtaken is dropped', async (viewer, page) => {
  await viewer.open('span=4&iterations=20&cycle=20');

  // The daemon is never the limit, however busy this machine is, and one draft neither arrives
  // nor runs out of time.
  await page.evaluate(() => {
    const { fetch, setTimeout } = window;
    window.setTimeout = (action, ms, ...rest) => (ms < 400 ? setTimeout(action, ms, ...rest) : 0);
    window.fetch = async (url, options) => {
      if (url.includes('span=1&')) {
        window.held = options.signal;
        await new Promise((resolve) => { options.signal.addEventListener('abort', resolve); });
      }
      const response = await fetch(url, options);
      const headers = new Headers(response.headers);
      headers.set('Server-Timing', 'total;dur=1');
      headers.set('Content-Length', '1');
      return new Response(response.body, { headers });
    };
  });
  await viewer.after(() => page.keyboard.press('+'));
  await page.keyboard.press('+');
  await until(() => page.evaluate(() => 'held' in window));
  await page.keyboard.press('+');
  assert.equal((await viewer.rest()).span, '0.5');
  assert.ok(await page.evaluate(() => window.held.aborted));
  await viewer.matchesLink();
});

/** Moves the page's stopped clock on, a second at a time, until the notice comes. */
const waitOutSilence = (viewer) => until(async () => {
  await viewer.page.clock.runFor(1000);
  return (await viewer.notices.innerText()).includes('does not answer. Trying again');
});

/** Runs in the page, and stands in for the daemon's report so that no real time passes. */
function reportQueue(requests) {
  const { fetch } = window;
  window.checks = 0;
  window.fetch = async (url, options) => {
    if (url !== 'metrics') return fetch(url, options);
    window.checks++;
    return { text: async () => `mandeld_queue_requests ${requests}\n` };
  };
}

scenario('a link that goes silent gets a notice, and a retry', async (viewer, page) => {
  await viewer.open(BUSY);
  await viewer.stopClock();
  await page.route(/\/v1\/|\/metrics/, () => {});
  await page.keyboard.press('+');
  await waitOutSilence(viewer);
  await page.unrouteAll();
  await page.clock.resume();
  await viewer.matchesLink();
  assert.equal(await viewer.notices.innerText(), '');
});

scenario('a frame is waited for as long as the daemon has work in hand', async (viewer, page) => {
  await viewer.open(BUSY);
  const metrics = await (await fetch(`${viewer.url}metrics`)).text();
  assert.match(metrics, /^mandeld_queue_requests \d+$/m);
  await viewer.stopClock();
  await page.evaluate(reportQueue, 1);
  const release = await viewer.holdUp(/\/v1\/render/);
  await page.keyboard.press('+');
  await until(() => page.clock.runFor(3000).then(() => page.evaluate(() => window.checks > 20)));
  assert.equal(viewer.frames.filter(({ params }) => params.span === '0.005').length, 1);
  assert.equal(await viewer.notices.innerText(), '');

  await page.evaluate(reportQueue, 0);
  await waitOutSilence(viewer);
  release();
  await page.clock.resume();
  await viewer.matchesLink();
});

scenario('drafts come as often as the slowest of their limits allows', async (viewer, page) => {
  await viewer.open();
  const paces = await page.evaluate(async () => {
    const [pace, screen] = await Promise.all(['pace', 'screen']
      .map((name) => import(`./picture/${name}.js`)));
    const full = screen.deviceSize();

    // Each is the time that a PNG of the whole screen takes. A JPEG costs a quarter as much.
    return [[1, 1, 1], [200, 1, 1], [1, 400, 1], [1, 1, 400]].map(([daemon, link, decoder]) => {
      for (let i = 0; i < 200; i++) {
        const shape = i % 10 ? pace.draft(full) : { size: full }; // Each rest ends in a PNG.
        const share = shape.size.height ** 2 / full.height ** 2;
        const bulk = shape.quality ? share / 4 : share;
        pace.learn(shape, {
          bytes: 1e5 * bulk, linkMs: link * bulk, daemonMs: daemon * share,
          decodeMs: decoder * bulk,
        });
      }
      const isAtDisplayRate = pace.intervalMs() === Math.min(50, screen.refreshMs);
      const { size, quality } = pace.draft(full);
      return [size.height === full.height ? isAtDisplayRate : pace.intervalMs(), !!quality];
    });
  });
  assert.deepEqual(paces, [[true, false], [50, false], [50, true], [true, true]]);
});
