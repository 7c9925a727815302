// Flies over a slow link, for tests/bench/viewer.py. Prints the drafts a second, how many of them
// had at least 960×540 pixels, their median height, and 1 if the picture at rest was exact.

import { Daemon, launchBrowser } from './harness.js';
import { SlowLink } from './slow-link.js';
import { Viewer } from './viewer.js';

const WARM_UP_MS = 1500;
const FLIGHT_MS = 4000;
const [megabits, roundTripMs, fragment] = process.argv.slice(2);

/** Runs in the page: notes each frame that is painted for the first time. */
function watchFrames() {
  const painted = new WeakSet();
  const { drawImage } = CanvasRenderingContext2D.prototype;
  window.sizes = [];
  CanvasRenderingContext2D.prototype.drawImage = function draw(bitmap, ...place) {
    if (!painted.has(bitmap)) window.sizes.push([bitmap.width, bitmap.height]);
    painted.add(bitmap);
    drawImage.call(this, bitmap, ...place);
  };
}

const [browser, daemon] = await Promise.all([launchBrowser(), new Daemon().start()]);
const link = await new SlowLink(daemon, { megabits, roundTripMs }).start();
try {
  const viewer = await Viewer.create(browser, daemon, { viewport: { width: 1280, height: 720 } });
  const { page } = viewer;
  viewer.url = link.url;
  await viewer.open(fragment);
  await page.evaluate(watchFrames);
  await page.keyboard.down('Space');
  await page.waitForTimeout(WARM_UP_MS);
  const { sizes, seconds } = await page.evaluate(async (ms) => {
    const [first, start] = [window.sizes.length, performance.now()];
    await new Promise((resolve) => { setTimeout(resolve, ms); });
    return { sizes: window.sizes.slice(first), seconds: (performance.now() - start) / 1000 };
  }, FLIGHT_MS);
  await page.keyboard.up('Space');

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
