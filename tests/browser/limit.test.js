import assert from 'node:assert/strict';
import { until } from './harness.js';
import { scenario } from './suite.js';

/** In its middle is a minibrot that is too small for the probe, and far slower than the rest. */
const HALO = {
  re: '-1.768573623863807880073435300396571650606939',
  im: '0.000964283337643890871017403662643354500784',
  span: '8e-23',
};

const blackPixels = (page) => page.$eval('#picture', (canvas) => new Uint32Array(canvas
  .getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.buffer)
  .filter((pixel) => pixel === 0xff000000).length);

scenario('no frame or export has false black, unless its limit is hard', async (viewer, page) => {
  await viewer.open(String(new URLSearchParams(HALO)));
  const [first, ...others] = new Set(viewer.frames.map(({ params }) => params.iterations));
  assert.match(first, /^auto:\d+$/);
  assert.deepEqual(others, []);
  await viewer.matchesLink();
  const black = await blackPixels(page);

  await viewer.unfold('Export');
  await viewer.button('Copy as curl').click();
  assert.ok((await viewer.clipboard()).includes(`iterations=${first}`));

  await viewer.after(() => viewer.type('Iterations', first.replace('auto:', '')));
  await viewer.matchesLink();
  assert.ok(await blackPixels(page) > 4 * black + 4);
});

scenario('auto:N holds where it is given, and rises with a zoom', async (viewer, page) => {
  const png = await viewer.daemon.render({ iterations: 'auto:50', width: 16, height: 16 });
  await viewer.open();
  assert.equal((await viewer.after(() => viewer.drop('a.png', png))).iterations, 'auto:50');
  assert.equal((await viewer.after(() => page.reload())).iterations, 'auto:50');
  await viewer.matchesLink();
  const { iterations } = await viewer.after(() => page.keyboard.press('+'));
  assert.ok(iterations.replace(/^auto:/, '') >= 4096, iterations);
  await viewer.matchesLink();

  await viewer.unfold();
  await viewer.after(() => viewer.type('Iterations', 'Auto: 200,000'));
  await page.press('#picture', '+');
  await until(() => viewer.frames.at(-1).params.span === '0.625');
  assert.equal((await viewer.rest()).iterations, 'auto:200000');
  assert.equal(viewer.frames.at(-1).params.iterations, 'auto:200000');
});
