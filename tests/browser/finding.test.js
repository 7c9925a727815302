import assert from 'node:assert/strict';
import { until } from './harness.js';
import { scenario } from './suite.js';

const TINY = { viewport: { width: 96, height: 72 } };
const DENDRITE = 're=0&im=1&span=1e-5';

scenario('a morph flies to the feature that is picked, and Back returns', async (viewer, page) => {
  const start = await viewer.open(`${DENDRITE}&iterations=60&palette=hue&rotate=20`);
  const morph = async (depth, action) => {
    const { re, im, span } = await (await viewer.daemon.get('minibrot',
      { ...start, iterations: 'auto', width: 320, height: 240, crop: '150,110,20,20', depth,
        deeper: 'on' })).json();
    await action();
    await until(async () => Number((await viewer.rest()).span) === Number(span));
    const link = await viewer.rest();
    assert.deepEqual([+link.re, link.im, link.palette, link.rotate], [+re, im, 'hue', '20']);
    assert.equal(link.iterations, undefined);
    assert.deepEqual(await viewer.after(() => viewer.back()), start);
  };
  await morph(0.5, async () => {
    await viewer.unfold();
    await viewer.button('Twofold').click();
    await viewer.notices.getByText('Pick a feature').waitFor();
    await page.keyboard.press('p');
    await viewer.withoutFlight(() => page.mouse.click(160, 120));
  });
  await page.emulateMedia({ reducedMotion: 'reduce' });
  await morph(0.75, () => page.keyboard.press('4'));
});

scenario('a morph of empty ground is explained, and the view stays', async (viewer, page) => {
  const start = await viewer.open('re=1&im=1&span=0.1');
  await page.mouse.move(1, 1);
  await page.keyboard.press('2');
  await until(async () => /no minibrot/.test(await viewer.notices.textContent()));
  assert.deepEqual(await viewer.rest(), start);
}, { ...TINY, errors: /status of 404/ });

const placeOf = ({ re, im, span }) => [re, im, span];
const spanOf = (page) =>
  page.evaluate(async () => Number((await import('./model/store.js')).view.span));
const isFlying = async (viewer) =>
  await viewer.page.getAttribute('#autopilot', 'aria-pressed') === 'true';

// Without folds it first seeks a valley, which may be half interior, so it is judged beyond that.
for (const [name, place, span] of [
  ['inside the set', 're=-0.2&im=0&span=0.4&iterations=20', 0.002],
  ['flat ground of the ship', 'formula=burning-ship&re=1.5&im=1&span=0.5', 0.05],
]) {
  scenario(`the autopilot finds detail from ${name}`, async (viewer, page) => {
    const start = await viewer.open(place);
    await page.keyboard.press('a');
    await until(async () => await spanOf(page) < span);
    await page.keyboard.press('a');
    assert.equal(await isFlying(viewer), false);

    const array = { ...await viewer.rest(), width: 40, height: 30, format: 'npy' };
    const bytes = await (await viewer.daemon.get('render', array)).arrayBuffer();
    const counts = [...new BigUint64Array(bytes.slice(-8 * 1200))];
    assert.ok(new Set(counts).size > 10 && counts.filter((count) => !count).length < 600,
      `no detail at ${placeOf(array)}`);
    assert.deepEqual(await viewer.after(() => viewer.back()), start);
  }, TINY);
}

scenario('any input takes over from the autopilot', async (viewer, page) => {
  await viewer.open(DENDRITE);
  for (const input of [
    () => page.keyboard.press('x'),
    () => viewer.withoutFlight(() => page.mouse.click(100, 150)),
    () => viewer.wheel({ x: 100, y: 150 }, 10),
    () => viewer.button('Autopilot').click(),
    () => viewer.go('span=2'),
  ]) {
    await viewer.button('Autopilot').click();
    assert.ok(await isFlying(viewer));
    await input();
    await until(async () => !await isFlying(viewer));
  }
  assert.equal((await viewer.rest()).span, '2');
});

scenario("the autopilot's way is exported as a movie", async (viewer, page) => {
  const start = await viewer.open('re=0&im=1&span=0.1');
  for (const factor of [2, 5]) {
    const span = await spanOf(page) / factor;
    await page.keyboard.press('a');
    await until(async () => await spanOf(page) < span);
    await page.keyboard.press('Escape');
  }
  const end = await viewer.rest();
  await viewer.after(() => page.keyboard.press('h'));

  await viewer.unfold('Export');
  await viewer.sizeExport('Movie', 32, 18);
  await viewer.field('Path').selectOption('autopilot');
  await viewer.field('Seconds').fill('0.2');
  await viewer.field('Format').selectOption('y4m');
  await viewer.button('Export movie').click();
  await viewer.button('Download').waitFor();
  const [{ id }] = await viewer.daemon.jobs();
  const { params } = await (await viewer.daemon.get(`jobs/${id}/params`)).json();
  const places = JSON.parse(params.keyframes).map(placeOf);
  assert.ok(places.length > 2);
  assert.deepEqual([places[0], places.at(-1)], [start, end].map(placeOf));
}, { daemon: {} });

scenario('the inspector tells of the point under the pointer', async (viewer, page) => {
  const reads = (words) => until(async () => words.test(await page.textContent('#inspector')));
  const orbit = () => page.getAttribute('#orbit-path', 'd');
  await viewer.open('re=0&im=0&span=4');
  await page.mouse.move(100, 120);
  await page.keyboard.press('i');
  await reads(/^Inside.*period 2$/);
  assert.match(await orbit(), /^M100.0,120.0L160.0,120.0L100.0,120.0L/);

  // 1, 2, 5, 26, 677, with the derivative 6,813.
  await page.mouse.move(220, 120);
  await reads(/^Count 5.*smooth 2.77.*distance 0.648$/);
  assert.match(await orbit(), /^M220.0,120.0L280.0,120.0L460.0,120.0L/);

  await page.mouse.move(160, 120);
  await viewer.go('re=-1.7548776662466927&im=0&span=1e-20');
  await reads(/period 3$/);
  assert.equal(await orbit(), '');
  await page.keyboard.press('i');
  await page.locator('#inspector').waitFor({ state: 'hidden' });
});
