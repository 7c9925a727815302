// What users keep. released.json has links and bookmarks as the first release wrote them, each with
// the picture that it then asked for in a small window. It never changes.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { launchProfile, until } from './harness.js';
import { scenario } from './suite.js';
import { SMALL_WINDOW, Viewer } from './viewer.js';

const RELEASED = JSON.parse(readFileSync(new URL('released.json', import.meta.url)));
const PORTRAIT = { width: 120, height: 400 };

/** What the link left to `auto` is whatever that chooses today. */
async function assertShows(viewer, picture, link) {
  await viewer.rest();
  const open = ['iterations', 'cycle'].filter((name) => !new URLSearchParams(link).has(name));
  const png = await viewer.daemon.render(
    { ...picture, ...Object.fromEntries(open.map((name) => [name, 'auto'])) });
  await until(() => viewer.shows(png));
}

scenario("the release's links open whole", async (viewer) => {
  for (const { link, picture } of RELEASED.views) {
    const opened = await viewer.after(() => viewer.go(link));
    assert.deepEqual(opened, Object.fromEntries(new URLSearchParams(link)));
    await assertShows(viewer, picture, link);
  }
});

scenario("the release's bookmarks open whole, and stay as they are", async (viewer, page) => {
  await viewer.open();
  await page.evaluate((text) => localStorage.setItem('mandeld.bookmarks', text), RELEASED.storage);
  await viewer.after(() => page.reload());
  await viewer.unfold('Places');
  for (const { name, link, picture } of RELEASED.views) {
    await viewer.after(() => viewer.button(name).click());
    await assertShows(viewer, picture, link);
  }
  await page.keyboard.press('b');
  const now = JSON.parse(await page.evaluate(() => localStorage.getItem('mandeld.bookmarks')));
  assert.deepEqual(now.slice(1), JSON.parse(RELEASED.storage));
});

scenario('links and bookmarks keep their colours in another window', async (viewer, page) => {
  const colours = () => ['cycle', 'offset'].map((name) => viewer.frames.at(-1).params[name]);
  await viewer.open('re=0.26&im=0&span=0.02');
  const place = await viewer.after(() => page.keyboard.press('+'));
  const [seen, link] = [colours(), await viewer.link()];
  await viewer.unfold('Places');
  await viewer.type('Name of the bookmark', 'mine');

  await viewer.after(() => page.setViewportSize(PORTRAIT));
  assert.deepEqual(colours(), seen);
  await viewer.after(() => viewer.go(String(new URLSearchParams(place))));
  assert.notDeepEqual(colours(), seen, 'the automatic cycle depends on the shape here');
  await viewer.after(() => viewer.button('mine').dispatchEvent('click'));
  assert.deepEqual(colours(), seen);

  await page.goto('about:blank');
  assert.deepEqual(await viewer.after(() => page.goto(link.href)), place);
  assert.deepEqual(colours(), seen);
  await viewer.matchesLink();

  // The cycle is still automatic.
  await viewer.after(() => viewer.wheel({ x: 30, y: 200 }, 1200));
  assert.notEqual(colours()[0], seen[0]);
});

scenario('what the user made outlasts a restart of the browser', async ({ daemon }) => {
  const session = async (body) => {
    const browser = await launchProfile(join(daemon.folder, 'profile'), { viewport: SMALL_WINDOW });
    try {
      return await body(await Viewer.within(browser, daemon));
    } finally {
      await browser.close();
    }
  };
  const [made, julia] = await session(async (viewer) => {
    await viewer.open('re=0&im=1.000000000000000000003&span=1e-20&palette=000000,ff8800');
    await viewer.unfold('Places', 'Export');
    const view = await viewer.after(() => viewer.button('Add a colour').click());
    await viewer.type('Name of the bookmark', 'kept');
    await viewer.sizeExport('Picture', 40, 30);
    await viewer.button('Export picture').click();
    await viewer.button('Download').waitFor();
    await viewer.after(() => viewer.page.keyboard.press('j'));
    return [view, await viewer.link()];
  });
  await session(async (viewer) => {
    await viewer.after(() => viewer.page.goto(julia.href));
    assert.deepEqual(await viewer.after(() => viewer.page.keyboard.press('j')), made);
    await viewer.after(() => viewer.go('span=3'));
    await viewer.unfold('Places', 'Jobs');
    await viewer.button('Download').waitFor();
    const { palette } = await viewer.after(() => viewer.button('Custom gradient').click());
    assert.equal(palette, made.palette);
    assert.deepEqual(await viewer.after(() => viewer.button('kept').click()), made);
    await viewer.matchesLink();
  });
}, { daemon: {} });
