import assert from 'node:assert/strict';
import { until } from './harness.js';
import { scenario } from './suite.js';

const ROOMY = { viewport: { width: 640, height: 300 } };

scenario('the fields and sliders change the picture', async (viewer) => {
  await viewer.open();
  await viewer.unfold('Style');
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

scenario('a custom gradient can be edited, and outlasts another palette', async (viewer) => {
  await viewer.open('palette=000000,ff8800');
  await viewer.unfold();
  await viewer.button('Add a colour').click();
  await viewer.field('Colour 1').fill('#102030');
  assert.equal((await viewer.rest()).palette, '102030,ff8800,ffffff');
  await viewer.matchesLink();

  await viewer.button('Ink').click();
  await viewer.field('Colour 1').fill('#fff0e0');
  assert.equal((await viewer.rest()).palette, 'fff0e0');
  assert.equal(await viewer.page.locator('#gradient').getByRole('button').count(), 0);

  await viewer.button('Palette hue').click();
  await viewer.after(() => viewer.page.reload());
  await viewer.unfold();
  await viewer.button('Custom gradient').click();
  assert.equal((await viewer.rest()).palette, '102030,ff8800,ffffff');

  await viewer.button('Discard').click();
  await viewer.button('Palette hue').click();
  await viewer.button('Custom gradient').click();
  assert.match((await viewer.rest()).palette, /^ff0000(,[\da-f]{6})+$/);
});

scenario('the Julia preview follows the pointer; J leads in and out', async (viewer, page) => {
  const start = await viewer.open('re=-1&im=0&span=3');
  await viewer.unfold('Julia set');
  await page.mouse.move(420, 100);
  await page.getByText('c = 0, 0.5').waitFor();
  await page.keyboard.press('j');
  assert.equal((await viewer.rest()).julia, '0,0.5');
  await viewer.matchesLink();
  await viewer.after(() => page.reload());
  await viewer.unfold('Julia set');
  await viewer.button('Back to the Mandelbrot set').click();
  assert.deepEqual(await viewer.rest(), start);
}, ROOMY);

scenario('the cycle of a link shows as a number, and slides both ways', async (viewer) => {
  await viewer.open('cycle=90');
  await viewer.unfold();
  assert.equal(await viewer.field('Cycle, in iterations').inputValue(), '90');
  assert.equal(await viewer.field('Automatic cycle').isChecked(), false);
  for (const [position, cycle] of [['-0.5', '9'], ['1', '9000'], ['0.5', '90000']]) {
    await viewer.field('Cycle').fill(position);
    assert.equal((await viewer.rest()).cycle, cycle);
    assert.equal(await viewer.field('Cycle, in iterations').inputValue(), cycle);
  }
  await viewer.type('Cycle, in iterations', '12.5');
  assert.equal((await viewer.rest()).cycle, '12.5');
});

scenario('each minibrot is deeper than the last, and fits a portrait screen', async (viewer) => {
  let { span } = await viewer.open();
  const finds = [];
  for (let i = 0; i < 3; i++) {
    finds.push(await viewer.after(() => viewer.page.keyboard.press('m')));
    assert.ok(finds[i].span < span / 1.5, JSON.stringify(finds));
    ({ span } = finds[i]);
  }
  const [{ re, im, span: height }] = finds;
  const framed = await (await viewer.daemon.get('minibrot', { re, im, span: height / 100 })).json();
  assert.ok(framed.period > 1);
  assert.ok(Math.abs(height * 160 / 320 / framed.span - 1) < 0.01);
}, { viewport: { width: 160, height: 320 } });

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
});

scenario('a double-click removes one bookmark, and that can be undone', async (viewer, page) => {
  const names = () => page.evaluate(() =>
    JSON.parse(localStorage.getItem('mandeld.bookmarks')).map(({ name }) => name));
  await viewer.open();
  await viewer.unfold('Places');
  for (const name of ['c', 'b', 'a']) await viewer.type('Name of the bookmark', name);
  await viewer.stopClock();
  await viewer.button('Remove a').dblclick();
  await viewer.button('Undo').click();
  await viewer.button('Remove b').dblclick();
  await page.clock.fastForward(60_000);
  assert.deepEqual(await names(), ['a', 'c']);
  assert.equal(await page.locator('#bookmarks li').count(), 2);

  await viewer.button('Remove c').click();
  await page.reload();
  assert.deepEqual(await names(), ['a']);
});

scenario('Explore opens the Julia set of the preview, which has the look', async (viewer, page) => {
  await viewer.open('re=-1&im=0&span=3&palette=ffffff&shading=distance');
  await viewer.unfold('Julia set');
  const explore = () => viewer.after(() => viewer.button('Explore this Julia set').click());
  await page.mouse.move(420, 100);
  await viewer.button('Explore this Julia set').hover();
  const png = await viewer.daemon.render({
    julia: '0,0.5', re: 0, span: 2.4, iterations: 500, samples: 2, width: 480, height: 300,
    palette: 'ffffff', shading: 'distance',
  });
  await until(() => viewer.shows(png, 0, '#julia-preview'));
  assert.equal((await explore()).julia, '0,0.5');

  // A click keeps its point while the pointer crosses the picture to the button.
  await viewer.after(() => viewer.back());
  await viewer.withoutFlight(() => page.mouse.click(470, 150));
  await page.mouse.move(340, 200);
  assert.equal((await explore()).julia, '0.5,0');
}, ROOMY);

scenario('a move ends the search for a minibrot', async (viewer, page) => {
  await viewer.open('iterations=50&cycle=20');
  const release = await viewer.holdUp(/\/v1\/minibrot/);
  await viewer.unfold();
  await viewer.button('Find the minibrot here').click();
  await viewer.button('Stop searching').waitFor();
  const moved = await viewer.after(() => page.keyboard.press('ArrowLeft'));
  release();
  await viewer.button('Find the minibrot here').waitFor();
  assert.deepEqual(await viewer.rest(), moved);
});

scenario('a failure is shown until the next action', async (viewer, page) => {
  await viewer.open();
  await viewer.unfold();
  await viewer.stopClock();
  for (const [index, act] of [
    () => viewer.type('Span', '2'),
    () => viewer.button('Copy link').click(),
    () => viewer.button('Zoom in').click(),
    () => page.press('#picture', 'b'),
  ].entries()) {
    await viewer.type('Span', `wide ${index}`);
    await viewer.notices.getByText('span must be a number').waitFor();
    await act();
    assert.equal(await viewer.notices.getByText('span must be').count(), 0);
  }
});

scenario('a key that is held makes one bookmark, but goes on zooming', async (viewer, page) => {
  const hold = async (key) => {
    for (let i = 0; i < 3; i++) await page.keyboard.down(key);
    await page.keyboard.up(key);
  };
  await viewer.open('span=4&iterations=50&cycle=20');
  await hold('b');
  await hold('=');
  assert.equal((await viewer.rest()).span, '0.5');
  await viewer.unfold('Places');
  await viewer.field('Name of the bookmark').focus();
  await hold('Enter');
  assert.equal(await page.locator('#bookmarks li').count(), 2);
});
