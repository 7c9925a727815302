import assert from 'node:assert/strict';
import { until } from './harness.js';
import { scenario } from './suite.js';

const ROOMY = { viewport: { width: 640, height: 300 } };

scenario('the fields and sliders change the picture', async (viewer) => {
  await viewer.open();
  await viewer.unfold();
  await viewer.type('Real', '-0.1000000000000000000000001');
  await viewer.type('Imaginary', '0.8');
  await viewer.type('Span', '0.5');
  await viewer.type('Iterations', '1,200');
  await viewer.field('Rotation').fill('45');
  await viewer.field('Relief').check();
  await viewer.rest();
  await viewer.field('Offset').fill('0.25');
  assert.deepEqual(await viewer.rest(), {
    re: '-0.1000000000000000000000001', im: '0.8', span: '0.5', iterations: '1200', rotate: '45',
    shading: 'relief', offset: '0.25',
  });

  const automatic = viewer.frames.at(-1).params.cycle;
  await viewer.field('Cycle').fill('0.5');
  assert.ok(Math.abs((await viewer.rest()).cycle / automatic - 10) < 0.01);
  await viewer.matchesLink();
  await viewer.field('Automatic cycle').check();
  assert.equal((await viewer.rest()).cycle, undefined);

  await viewer.type('Span', 'wide');
  await viewer.notices.getByText('span must be a number').waitFor();
});

scenario('a custom gradient can be edited', async (viewer) => {
  await viewer.open('palette=000000,ff8800');
  await viewer.unfold();
  await viewer.button('Add a colour').click();
  await viewer.field('Colour 1').fill('#102030');
  assert.equal((await viewer.rest()).palette, '102030,ff8800,ffffff');
  await viewer.matchesLink();

  await viewer.button('Palette hue').click();
  await viewer.button('Custom gradient').click();
  assert.match((await viewer.rest()).palette, /^ff0000(,[\da-f]{6})+$/);
});

scenario('the Julia preview follows the pointer, and J goes there', async (viewer, page) => {
  const start = await viewer.open('re=-1&im=0&span=3');
  await viewer.unfold('Julia set');
  await page.mouse.move(420, 100);
  await page.getByText('c = 0, 0.5').waitFor();
  await page.keyboard.press('j');
  assert.equal((await viewer.rest()).julia, '0,0.5');
  await viewer.matchesLink();
  await viewer.button('Back to the Mandelbrot set').click();
  assert.deepEqual(await viewer.rest(), start);
}, ROOMY);

scenario('it finds the minibrot', async (viewer) => {
  await viewer.open('re=-1.75&im=0.001&span=0.05');
  await viewer.unfold();
  const { re, im } = await viewer.after(() => viewer.button('Find the minibrot here').click());
  assert.ok(Math.hypot(Number(re) + 1.7548776662, im) < 1e-6);
});

scenario('famous places and bookmarks lead there', async (viewer, page) => {
  await viewer.open('palette=hue');
  await viewer.unfold('Places');
  await page.getByRole('button', { name: 'Seahorse valley' }).click();
  const valley = await viewer.rest();
  assert.deepEqual(valley, { re: '-0.7462', im: '0.1318', span: '0.012', palette: 'hue' });
  await viewer.type('Name of the bookmark', '<i>mine</i>');

  await viewer.go('span=1');
  await viewer.after(() => page.reload());
  await viewer.unfold('Places');
  await viewer.button('<i>mine</i>').click();
  assert.deepEqual(await viewer.rest(), valley);
  await viewer.button('Remove <i>mine</i>').click();
  assert.equal(await page.locator('#bookmarks li').count(), 0);
});

scenario('on a phone the whole set fits, and every control is labelled', async (viewer, page) => {
  await viewer.open('palette=000000,ff8800');
  assert.ok(viewer.frames[0].params.span * 320 / 568 > 2.9);
  await page.tap('#panel-toggle');

  // The picture has moved up, so that its centre is midway between the top and the panel.
  const { re, im } = await viewer.after(() => viewer.wheel({ x: 160, y: 142 }, -200));
  assert.deepEqual([re, im], ['-0.75', '0']);

  await page.$$eval('details', (all) => all.forEach((section) => { section.open = true; }));
  await until(() => viewer.button('Palette hue').isVisible());

  const { nodes } = await viewer.devtools.send('Accessibility.getFullAXTree');
  const controls = nodes.filter(({ properties, role }) => role?.value !== 'RootWebArea' &&
    properties?.some(({ name, value }) => name === 'focusable' && value.value));
  assert.ok(controls.length > 40);
  assert.deepEqual(controls.filter(({ name }) => !name.value).map(({ role }) => role.value), []);

  const outside = await page.$$eval('button, input, select', (all) => all
    .filter((control) => control.getBoundingClientRect().right > innerWidth)
    .map((control) => control.id || control.textContent));
  assert.deepEqual(outside, []);
}, { viewport: { width: 320, height: 568 }, isMobile: true, hasTouch: true });
