// Usage: flight.bench.js VIEW slow-link MEGABITS ROUND_TRIP_MS, or VIEW stand-in ANSWER_MS
//
// Flies, for tests/bench/viewer.py. Prints the drafts a second, how many of them had at least
// 960×540 pixels, their median height, and 1 if the picture at rest was exact.

import { Daemon, launchBrowser } from './harness.js';
import { SlowLink } from './slow-link.js';
import { StandIn } from './stand-in.js';
import { Viewer } from './viewer.js';

const WARM_UP_MS = 1500;
const FLIGHT_MS = 4000;
const [fragment, kind, ...words] = process.argv.slice(2);
const numbers = words.map(Number);

/**
 * Runs in the page: notes each frame when it is first due to be painted. This browser has no GPU,
 * and painting the page in software would be all that is measured, so that waits for `resume`.
 */
function watchFrames() {
  const seen = new WeakSet();
  const context = document.getElementById('picture').getContext('2d');
  window.sizes = [];
  document.body.style.opacity = '0';
  context.clearRect = () => {};
  context.drawImage = (bitmap) => {
    if (!seen.has(bitmap)) window.sizes.push([bitmap.width, bitmap.height]);
    seen.add(bitmap);
  };
  window.resume = () => {
    document.body.style.opacity = '';
    delete context.clearRect;
    delete context.drawImage;
  };
}

const [browser, daemon] = await Promise.all([launchBrowser(), new Daemon().start()]);
const view = Object.fromEntries(new URLSearchParams(fragment));
const link = await (kind === 'stand-in'
  ? new StandIn(daemon, { view, answerMs: numbers[0] })
  : new SlowLink(daemon, { megabits: numbers[0], roundTripMs: numbers[1] })).start();
try {
  const viewer = await Viewer.create(browser, daemon, { viewport: { width: 1280, height: 720 } });
  const { page } = viewer;
  viewer.url = link.url;
  await viewer.open(fragment);
  await page.keyboard.press('p');
  await page.evaluate(watchFrames);
  await page.keyboard.down('Space');
  await page.waitForTimeout(WARM_UP_MS);
  const { sizes, seconds } = await page.evaluate(async (ms) => {
    const [first, start] = [window.sizes.length, performance.now()];
    await new Promise((resolve) => { setTimeout(resolve, ms); });
    return { sizes: window.sizes.slice(first), seconds: (performance.now() - start) / 1000 };
  }, FLIGHT_MS);
  await page.keyboard.up('Space');
  await page.evaluate(() => window.resume());
  await page.keyboard.press('-');

  const large = sizes.filter(([width, height]) => width >= 960 && height >= 540);
  const heights = sizes.map(([, height]) => height).sort((a, b) => a - b);
  const isExact = await viewer.matchesLink().then(() => 1, () => 0);
  const median = heights[heights.length >> 1];
  console.log(sizes.length / seconds, large.length / seconds, median, isExact);
} finally {
  await browser.close();
  link.stop();
  await daemon.stop();
}
