import assert from 'node:assert/strict';
import { DEVICES, IS_FIREFOX, until } from './harness.js';
import { scenario } from './suite.js';

const ENDLESS = 're=0&im=0&span=0.01&iterations=1000000000000&cycle=1&shortcuts=off';

scenario('at rest the canvas is the supersampled picture of the link', async (viewer, page) => {
  assert.deepEqual(await viewer.open(), { re: '-0.75', im: '0', span: '2.5' });
  assert.equal(viewer.frames.at(-1).params.samples, '2');
  await viewer.matchesLink();

  await viewer.after(() => page.setViewportSize({ width: 333, height: 201 }));
  assert.equal(viewer.frames.at(-1).params.width, '333');
  await viewer.matchesLink();
});

scenario('leaving a long render stops it', async (viewer, page) => {
  await viewer.go(ENDLESS);
  await page.getByRole('progressbar', { name: 'Working' }).waitFor();
  const { request } = await until(() => viewer.frames[0]);

  await viewer.after(() => viewer.go('re=-1&im=0&span=1'));
  await until(() => request.failure());
  await viewer.matchesLink();
  await page.getByRole('progressbar', { name: 'Working' }).waitFor({ state: 'hidden' });

  const busySeconds = async () => (await (await viewer.daemon.get('devices')).json()).devices
    .map((device) => device.busy_seconds).join();
  await until(async () => {
    const before = await busySeconds();
    await page.waitForTimeout(200);
    return before === await busySeconds();
  });
});

scenario('a late frame never replaces a newer one', async (viewer, page) => {
  await viewer.open('iterations=50&cycle=20');

  // Holds up one frame after it has arrived, when it is too late to abort its request.
  await page.evaluate(() => {
    const decode = window.createImageBitmap;
    window.createImageBitmap = async (blob) => {
      window.createImageBitmap = decode;
      const bitmap = await decode(blob);
      await new Promise((resolve) => { window.releaseFrame = resolve; });
      window.lateBitmap = bitmap;
      return bitmap;
    };
  });
  await page.keyboard.press('+');
  await until(() => page.evaluate(() => 'releaseFrame' in window));
  await viewer.go('re=-1&im=0.3&span=0.2');
  await until(() => page.$('#picture.left-behind'));
  const wasDiscarded = await page.evaluate(async () => {
    window.releaseFrame();
    await new Promise((resolve) => { setTimeout(resolve); });
    return window.lateBitmap.width === 0;
  });
  assert.ok(wasDiscarded);
  await viewer.matchesLink();
});

scenario('a draft that hangs gives way to the next view', async (viewer, page) => {
  await viewer.open('iterations=50&cycle=20');
  await page.route(/span=1\.25&/, () => {});
  await page.keyboard.press('+');
  const { request } = await until(() => viewer.frames.find(({ params }) => params.span === '1.25'));
  await page.keyboard.press('+');
  await viewer.matchesLink();

  // Firefox says nothing more of a request that its driver holds.
  if (!IS_FIREFOX) await until(() => request.failure());
});

scenario('a pan keeps the sharp frame over its drafts, and shows no edge', async (viewer, page) => {
  await viewer.open('re=1&im=1&span=0.2&iterations=50&cycle=0.01&palette=ffffff,ff0000');
  const { params: last } = viewer.frames.at(-1);
  const sharp = await viewer.daemon.render({ ...last, crop: '0,0,280,240' });

  // Lets drafts of the new view through, which are wider, but nothing after them.
  await page.route(/\/v1\/render\?.*span=0\.2&/, () => {});
  await viewer.drag({ x: 100, y: 100 }, { x: 140, y: 100 });
  await until(() => viewer.frames.find(({ params }) => params.re < 1 && params.span === '0.2'));
  await page.waitForTimeout(300);
  await until(() => viewer.shows(sharp, 40));
  await viewer.drag({ x: 10, y: 10 }, { x: 200, y: 150 });
  await until(async () => !await viewer.shows(sharp, 40));
  const reds = await page.$eval('#picture', (canvas) => [...new Set(canvas.getContext('2d')
    .getImageData(0, 0, 320, 240).data.filter((_, i) => i % 4 === 0))]);
  assert.ok(Math.min(...reds) > 128);
});

scenario('the median count keeps its colour while the auto cycle changes', async (viewer) => {
  await viewer.open('re=-0.7463&im=0.1102&span=0.3');
  const first = viewer.frames.length - 1;
  const link = await viewer.after(() => viewer.wheel({ x: 160, y: 120 }, -2000));
  const { headers } = await viewer.daemon.get('render', { ...link, width: 320, height: 240 });
  const median = /median=([\d.]+)/.exec(headers.get('Mandeld-Probe'))[1];

  const frames = viewer.frames.slice(first).map(({ params }) => params);
  assert.notEqual(frames[0].cycle, frames.at(-1).cycle);
  const positions = frames.map(({ cycle, offset = 0 }) => Math.sqrt(median / cycle) + +offset);
  for (const position of positions) {
    const turns = position - positions[0];
    assert.ok(Math.abs(turns - Math.round(turns)) < 0.002, positions.join());
  }
  assert.equal(link.cycle, undefined);
  await viewer.matchesLink();
});

scenario('a deep pan keeps its anchor until that is far away', async (viewer, page) => {
  await viewer.open('re=0&im=1&span=1e-40');
  await page.keyboard.press('ArrowLeft');
  await page.keyboard.press('+');
  await viewer.rest();
  assert.deepEqual(new Set(viewer.renders.map(({ params }) => params.anchor)), new Set(['0,1']));

  await viewer.after(() => viewer.wheel({ x: 220, y: 120 }, -2000));
  assert.equal(viewer.frames.at(-1).params.anchor, '0,1');
  await viewer.after(() => viewer.wheel({ x: 100, y: 120 }, -2000));
  assert.notEqual(viewer.frames.at(-1).params.anchor, '0,1');
});

scenario("a zoom draws with the old anchor until the next one's orbit is there", async (viewer) => {
  const anchors = () => new Set(viewer.frames.map(({ params }) => params.anchor));
  await viewer.open('re=0&im=1&span=1e-40&iterations=500&cycle=20');
  let letThrough;
  const gate = new Promise((resolve) => { letThrough = resolve; });
  const asked = [];
  await viewer.page.route('**/v1/orbit*', async (route) => {
    const anchor = new URL(route.request().url()).searchParams.get('anchor');
    if (anchor !== '0,1') {
      asked.push(anchor);
      await gate;
    }
    await route.continue().catch(() => { /* The viewer has lost interest. */ });
  });
  await viewer.after(() => viewer.wheel({ x: 40, y: 120 }, -1000));
  await until(() => asked.length > 0);
  assert.deepEqual(anchors(), new Set(['0,1']));

  letThrough();
  await until(async () => {
    await viewer.after(() => viewer.page.keyboard.press(']'));
    return anchors().size > 1;
  });
  assert.deepEqual(anchors(), new Set(['0,1', asked[0]]));
});

scenario('a long orbit shows its progress', async (viewer, page) => {
  await viewer.go('re=-0.75&im=1e-7&span=1e-30000&iterations=40000000&cycle=1');
  const bar = page.getByRole('progressbar', { name: 'Working' });
  await page.getByText(/^Reference orbit \d+%$/).waitFor();
  assert.match(await bar.getAttribute('aria-valuenow'), /^\d+$/);
  await viewer.after(() => viewer.go('span=2'));
  await page.getByText('Reference orbit').waitFor({ state: 'hidden' });
});

const precisions = (viewer) => [viewer.frames[0], viewer.frames.at(-1)]
  .map(({ params }) => params.precision);

async function pretendCard(page, ratio) {
  const device = { id: 'cuda:0', kind: 'cuda', name: 'A card', tiles: 0, f64_ratio: ratio };
  await page.route('**/v1/devices', (route) => route.fulfill({ json: { devices: [device] } }));
}

scenario('drafts are fast, and the finished frame exact unless switched', async (viewer, page) => {
  await pretendCard(page, 2);
  await viewer.open('re=0&im=1&span=1e-20');
  assert.deepEqual(precisions(viewer), ['fast', 'auto']);
  assert.equal(await page.innerText('#frame-precision'), 'Exact');

  await viewer.unfold();
  await viewer.after(() => viewer.field('Fast arithmetic').check());
  await viewer.after(() => page.reload());
  assert.equal(await page.innerText('#frame-precision'), 'Fast arithmetic');
});

scenario('on a card that is slow at f64, the finished frame is fast too', async (viewer, page) => {
  await pretendCard(page, 64);
  await viewer.open('re=0&im=1&span=1e-20');
  assert.deepEqual(precisions(viewer), ['fast', 'fast']);
  await viewer.unfold();
  await viewer.after(() => viewer.field('Fast arithmetic').uncheck());
  assert.deepEqual(precisions(viewer), ['fast', 'auto']);
  await viewer.matchesLink();
});

scenario('the status line tells time, precision and shares', async (viewer, page) => {
  await viewer.open('re=0&im=1&span=1e-9');
  assert.match(await page.innerText('#frame-time'), /^[\d.]+ m?s$/);
  assert.equal(await page.getAttribute('#frame-precision', 'title'), 'precision=f64');
  await until(async () => await page.locator('#shares span').count() === DEVICES.split(',').length);
  const shares = (await page.innerText('#status')).match(/\d+(?=%)/g);
  assert.ok(Math.abs(shares.reduce((sum, share) => sum + Number(share), 0) - 100) < shares.length);
  assert.equal(await page.getByText('No GPU').isVisible(), !DEVICES.includes('cuda'));
});

scenario('slow drafts are not repeated to ease the colours', async (viewer, page) => {
  await viewer.open('re=-0.7463&im=0.1102&span=0.3');
  const { cycle } = viewer.frames.at(-1).params;
  await page.route('**/v1/render*', async (route) => {
    const response = await fetch(route.request().url());
    const headers = { ...Object.fromEntries(response.headers), 'server-timing': 'total;dur=900' };
    await route.fulfill({ headers, body: Buffer.from(await response.arrayBuffer()) });
  });
  const first = viewer.frames.length;
  await viewer.after(() => viewer.wheel({ x: 160, y: 120 }, -2000));
  const cycles = viewer.frames.slice(first).map(({ params }) => params.cycle);
  assert.ok(Math.abs(Math.log(cycles.at(-1) / cycle)) > 0.5, cycles.join());
  assert.deepEqual(new Set(cycles.slice(1)), new Set([cycles.at(-1)]));
});
