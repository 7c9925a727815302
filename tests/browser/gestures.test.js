import assert from 'node:assert/strict';
import { until } from './harness.js';
import { scenario } from './suite.js';

const SHIFT = 8;
const START = 're=-0.5&im=0&span=3&iterations=50&cycle=20';
const RETINA = { viewport: { width: 800, height: 600 }, deviceScaleFactor: 2 };

const place = ({ re, im, span }) => [re, im, span].join(' ');

async function assertDoubledAt600x150(viewer) {
  assert.equal(place(await viewer.rest()), '0 0.375 1.5');
  const { width, height } = viewer.frames.at(-1).params;
  assert.deepEqual([width, height], ['1600', '1200']);
  const size = await viewer.page.$eval('#picture', (canvas) => [canvas.width, canvas.height]);
  assert.deepEqual(size, [1600, 1200]);
}

scenario('the wheel keeps the point under the pointer', async (viewer) => {
  await viewer.open(START);

  // The browser's protocol counts the wheel in device pixels.
  await viewer.after(() => viewer.wheel({ x: 600, y: 150 }, -200 * 2));
  await assertDoubledAt600x150(viewer);
}, RETINA);

scenario('a pinch keeps the point between the fingers', async (viewer) => {
  await viewer.open(START);
  const fingers = (reach) => [{ x: 600 - reach, y: 150, id: 0 }, { x: 600 + reach, y: 150, id: 1 }];
  await viewer.after(() => viewer.input('dispatchTouchEvent', [
    { type: 'touchStart', touchPoints: fingers(40) },
    { type: 'touchMove', touchPoints: fingers(60) },
    { type: 'touchMove', touchPoints: fingers(80) },
    { type: 'touchEnd', touchPoints: [] },
  ]));
  await assertDoubledAt600x150(viewer);
}, { ...RETINA, hasTouch: true });

scenario('drag, double-click and box zoom', async (viewer, page) => {
  await viewer.open(START);
  const dragged = await viewer.after(() => viewer.drag({ x: 100, y: 100 }, { x: 180, y: 140 }));
  assert.equal(place(dragged), '-1.5 0.5 3');
  const clicked = await viewer.after(() => page.mouse.dblclick(240, 120));
  assert.equal(place(clicked), '-1 0.5 1.5');
  const corners = [{ x: 220, y: 190 }, { x: 180, y: 130 }];
  const boxed = await viewer.after(() => viewer.drag(...corners, SHIFT));
  assert.equal(place(boxed), '-0.75 0.25 0.375');
  await viewer.matchesLink();
});

scenario('holding flies towards the pointer', async (viewer, page) => {
  await viewer.open(START);
  await page.mouse.move(200, 80);
  await page.mouse.down();
  await until(() => viewer.frames.at(-1).params.span < 1);
  await page.mouse.up();
  const { re, im, span } = await viewer.rest();
  assert.ok(Math.hypot(Number(re) + span / 6, Number(im) + span / 6 - 0.5) < span * 1e-6);
});

scenario('a long zoom at one pixel does not drift', async (viewer) => {
  await viewer.open('re=-0.75&im=1&span=3&iterations=50&cycle=20');
  for (let i = 0; i < 7; i++) await viewer.wheel({ x: 220, y: 120 }, -2000);
  const { re, im, span } = await viewer.rest();
  assert.ok(Math.abs(span * 2 ** 70 / 3 - 1) < 1e-6);
  assert.equal(im, '1');
  assert.ok(Math.abs(re / span + 0.25) < 1e-6, re);
});

scenario('the keyboard alone gets around', async (viewer, page) => {
  await viewer.open(START);
  for (const key of ['+', '+', '-', 'ArrowRight', 'ArrowUp', 'ArrowUp']) {
    await page.keyboard.press(key);
  }
  assert.equal(place(await viewer.rest()), '-0.3125 0.375 1.5');
  await page.keyboard.press(']');
  assert.equal((await viewer.rest()).rotate, '15');

  await page.keyboard.down('Space');
  await until(() => viewer.frames.at(-1).params.span < 1);
  await page.keyboard.up('Space');
  await page.keyboard.press('h');
  assert.deepEqual(await viewer.rest(), { re: '-0.75', im: '0', span: '2.5' });

  const help = page.getByRole('dialog', { name: 'Getting around' });
  await page.keyboard.press('?');
  await help.waitFor();
  await page.keyboard.press('Escape');
  await help.waitFor({ state: 'hidden' });
});

scenario('the last frame follows a drag at once, rotated and flipped too', async (viewer, page) => {
  await viewer.open(`${START}&rotate=30&flip=on`);
  const { params: last } = viewer.frames.at(-1);
  const before = await viewer.daemon.render({ ...last, crop: '0,0,280,240' });
  await page.route('**/v1/render*', () => {});
  await viewer.drag({ x: 100, y: 100 }, { x: 140, y: 100 });
  await until(() => viewer.shows(before, 40));

  // Forty pixels are half a unit, turned by 30°.
  const moved = await until(() => viewer.frames.find(({ params }) => params.im !== '0'));
  assert.deepEqual([moved.params.re, moved.params.im], ['-0.933012702', '-0.25']);
});
