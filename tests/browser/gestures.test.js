import assert from 'node:assert/strict';
import { IS_FIREFOX, until } from './harness.js';
import { scenario } from './suite.js';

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
  await viewer.after(() => viewer.wheel({ x: 600, y: 150 }, -200));
  await assertDoubledAt600x150(viewer);
}, RETINA);

scenario('a pinch keeps the point between the fingers', async (viewer) => {
  await viewer.open(START);
  await viewer.after(() => viewer.pinch({ x: 600, y: 150 }, 40, 80));
  await assertDoubledAt600x150(viewer);
}, { ...RETINA, hasTouch: true, needsChromium: 'the driver has no pinch' });

scenario('drag, double-click and box zoom', async (viewer, page) => {
  await viewer.open(START);
  const dragged = await viewer.after(() => viewer.drag({ x: 100, y: 100 }, { x: 180, y: 140 }));
  assert.equal(place(dragged), '-1.5 0.5 3');

  // Firefox's driver makes single clicks only.
  const clicked = await viewer.after(() => (IS_FIREFOX
    ? page.$eval('#picture', (canvas) =>
      canvas.dispatchEvent(new MouseEvent('dblclick', { clientX: 240, clientY: 120 })))
    : viewer.withoutFlight(() => page.mouse.dblclick(240, 120))));
  assert.equal(place(clicked), '-1 0.5 1.5');
  const corners = [{ x: 220, y: 130 }, { x: 180, y: 190 }];
  const boxed = await viewer.after(() => viewer.dragBox(...corners));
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

scenario('the wheel keeps its point after the keys have zoomed', async (viewer, page) => {
  await viewer.open(START);
  await viewer.wheel({ x: 240, y: 120 }, -200);
  for (let i = 0; i < 4; i++) await page.keyboard.press('+');
  assert.equal(place(await viewer.rest()), '0 0 0.09375');
  await viewer.wheel({ x: 240, y: 120 }, -200);
  assert.equal(place(await viewer.rest()), '0.015625 0 0.046875');
});

scenario('a slip is no box, and Escape cancels one', async (viewer, page) => {
  const start = await viewer.open(START);
  await viewer.dragBox({ x: 100, y: 100 }, { x: 106, y: 106 });
  assert.deepEqual(await viewer.rest(), start);
  await viewer.dragBox({ x: 100, y: 100 }, { x: 200, y: 200 }, async () => {
    await page.locator('#zoom-box').waitFor();
    await page.keyboard.press('Escape');
    await page.locator('#zoom-box').waitFor({ state: 'hidden' });
  });
  assert.deepEqual(await viewer.rest(), start);
});

scenario('keys and paste go to the picture after a control was used', async (viewer, page) => {
  await viewer.open(START);
  await viewer.unfold('Style');
  for (const [control, re] of [['Relief', '0.1'], ['Offset', '0.2']]) {
    await viewer.field(control).click();
    assert.equal((await viewer.after(() => viewer.paste(`${re}, 0.5`))).re, re);
  }

  await viewer.type('Iterations', '60');
  await viewer.wheel({ x: 450, y: 150 }, -200);
  await page.keyboard.press('h');
  assert.equal((await viewer.rest()).span, '2.5');
  assert.equal(await viewer.field('Iterations').inputValue(), '');

  await viewer.button('Show the whole set').click();
  await page.keyboard.down('Space');
  await until(() => viewer.frames.at(-1).params.span < 2);
  await page.keyboard.up('Space');
  assert.ok((await viewer.rest()).span < 2);

  // A button that was reached by keyboard is still pressed by it.
  await viewer.button('Show the whole set').press('Space');
  assert.equal((await viewer.rest()).span, '2.5');
}, { viewport: { width: 640, height: 300 } });
