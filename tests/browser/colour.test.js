import assert from 'node:assert/strict';
import { ONE_DEVICE, until } from './harness.js';
import { scenario } from './suite.js';

const PLACE = { re: '-0.16', im: '1.035', span: '0.05', iterations: '200' };
const AT_PLACE = String(new URLSearchParams(PLACE));

scenario('each look replaces the colours, and keeps the place', async (viewer, page) => {
  await viewer.open(`${AT_PLACE}&cycle=3&curve=log&interior=ff0000`);
  await viewer.unfold();
  const looks = await page.getByRole('group', { name: 'Looks' }).getByRole('button').all();
  const links = new Set();
  for (const look of looks.slice(0, 6).reverse()) {
    links.add(JSON.stringify(await viewer.after(() => look.click())));
    assert.equal(await look.getAttribute('aria-pressed'), 'true');
    await viewer.matchesLink();
  }
  assert.equal(links.size, 6);
  assert.deepEqual(await viewer.rest(), PLACE);
});

scenario('colouring, curve, shading, light and interior can be set', async (viewer, page) => {
  await viewer.open(`${AT_PLACE}&cycle=30`);
  await viewer.unfold('Style');
  await viewer.field('Colour by').selectOption('stripes');
  assert.equal((await viewer.rest()).cycle, '30');
  await viewer.field('Colour by').selectOption('distance');
  await viewer.field('Curve').selectOption('log');
  await viewer.field('Both').check();
  await viewer.field('Light').fill('40');
  await viewer.field('Strength').fill('2');
  await viewer.field('Interior').fill('#102030');
  const look = {
    coloring: 'distance', curve: 'log', shading: 'distance,relief', light: '40', strength: '2',
    interior: '102030',
  };
  assert.deepEqual(await viewer.rest(), { ...PLACE, ...look });
  await viewer.matchesLink();

  await page.focus('#picture');
  const home = await viewer.after(() => page.keyboard.press('h'));
  assert.deepEqual(home, { re: '-0.75', im: '0', span: '2.5', ...look });
});

scenario('a histogram holds in another window, and follows a zoom', async (viewer, page) => {
  const { quantiles } = await viewer.open(`${AT_PLACE}&coloring=histogram`);
  assert.deepEqual(new Set(viewer.frames.map(({ params }) => params.quantiles)),
    new Set([quantiles]));
  await page.setViewportSize({ width: 120, height: 300 });
  assert.equal((await viewer.after(() => page.reload())).quantiles, quantiles);
  await viewer.matchesLink();
  const { quantiles: deeper } = await viewer.after(() => page.keyboard.press('+'));
  assert.match(deeper, /,/);
  assert.notEqual(deeper, quantiles);
});

scenario('a palette file colours the present place', async (viewer) => {
  await viewer.open(`${AT_PLACE}&waves=h:100`);
  const mapped = await viewer.after(() => viewer.drop('fire.MAP', '0 0 0 black\r\n255 128 0\r\n'));
  assert.deepEqual([mapped.re, mapped.palette], [PLACE.re, '000000,ff8000']);
  assert.notEqual(mapped.waves, 'h:100');
  await viewer.matchesLink();

  const kfr = 'Re: 0\r\nIm: 1\r\nZoom: 9\r\nColors: 255,0,0,0,255,0,\r\nIterDiv: 0.1\r\n';
  const file = { name: 'a.kfr', mimeType: 'text/plain', buffer: Buffer.from(kfr) };
  const link = await viewer.after(() => viewer.field('Palette file').setInputFiles(file));
  assert.deepEqual([link.re, link.palette], [PLACE.re, '0000ff,00ff00']);
  await viewer.matchesLink();
});

scenario("a palette is told from a place in rust-fractal's TOML", async (viewer) => {
  const dropped = async (name, text) => {
    const { re, palette } = await viewer.after(() => viewer.drop(name, text));
    return [re, palette];
  };
  await viewer.open(`${AT_PLACE}&value=count`);
  assert.deepEqual(await dropped('a.gpl', 'GIMP Palette\n0 0 0\n255 0 0 Red\n'),
    [PLACE.re, '000000,ff0000']);
  const colours = 'palette = [0, 0, 0, 0, 255, 0]\npalette_iteration_span = 50\n';
  assert.deepEqual(await dropped('a.toml', colours), [PLACE.re, '000000,00ff00']);
  assert.equal((await viewer.rest()).value, undefined);
  const [re] = await dropped('b.toml', `real = "0.25"\nimag = "0"\nzoom = "1E1"\n${colours}`);
  assert.equal(re, '0.25');
});

scenario('a value is drawn as it is typed, and a mistake is marked', async (viewer, page) => {
  const field = viewer.field('Value');
  const start = await viewer.open(`${AT_PLACE}&coloring=distance&cycle=3`);
  await viewer.unfold('Style');
  const first = await viewer.after(() => field.fill('smooth/9'));
  assert.deepEqual(first, { ...PLACE, value: 'smooth/9' });
  assert.ok(await viewer.field('Automatic cycle').isDisabled());

  await field.pressSequentially(' + ?');
  await page.locator('#value + .mistake').getByText(/Column 12: expected/).waitFor();
  assert.equal(await page.innerText('.mistake mark'), '?');
  assert.deepEqual(await viewer.rest(), first);
  await field.press('Backspace');
  const second = await viewer.after(() => field.pressSequentially('arg(z)'));
  assert.equal(second.value, 'smooth/9 + arg(z)');
  assert.equal(await page.locator('.mistake').count(), 0);
  await viewer.matchesLink();

  assert.deepEqual(await viewer.after(() => viewer.back()), start);
  assert.equal(await field.inputValue(), '');
  await viewer.after(() => viewer.go(`${AT_PLACE}&value=count+1e+1+sin+(z)+-+2`));
  assert.equal(await field.inputValue(), 'count+1e+1+sin (z) - 2');
}, { errors: /400/ });

scenario('any formula has traps, and one that converges has roots', async (viewer, page) => {
  const click = (name) => viewer.after(() => viewer.button(name).click());
  await viewer.open('re=0&im=1&span=1&iterations=30');
  await viewer.unfold('Style', 'Formula');
  assert.ok(await viewer.button('Roots').isDisabled());
  assert.equal((await viewer.after(() => viewer.type('Trap', 'z - i'))).coloring, 'trap');
  assert.equal((await click('Rings')).trap, await viewer.field('Trap').inputValue());
  await viewer.matchesLink();
  assert.equal((await click('Add a step, for a hybrid')).coloring, 'trap');
  await viewer.matchesLink();

  await viewer.after(() => viewer.go('formula=newton'));
  assert.equal((await click('Roots')).coloring, 'root');
  assert.equal((await click('Tricorn')).coloring, undefined);
  const looks = await page.evaluate(async () => (await import('./model/looks.js')).LOOKS);
  for (const { params } of looks) {
    await viewer.daemon.render({ ...params, formula: 'newton', width: 4, height: 4 });
  }
}, { viewport: { width: 320, height: 160 } });

scenario('a saved place opens again, and says what it lacks', async (viewer) => {
  const im = '1.000000000000000000003';
  await viewer.open(`re=0&im=${im}&span=1e-20&iterations=300&coloring=stripes`);
  await viewer.unfold('Places');
  for (const extension of ['.kfr', '.f3.toml', '.json']) {
    const { name, bytes } = await viewer.download(viewer.button(extension));
    assert.equal(name, `mandeld_0_1_zoom_4e20${extension}`);
    if (extension === '.kfr') await viewer.notices.getByText(/Saved without.*coloring/).waitFor();
    const link = await viewer.after(() => viewer.drop(name, bytes));
    assert.deepEqual([link.re, link.im, link.span, link.iterations], ['0', im, '1e-20', '300']);
  }
});

scenario('a picture is exported in each kind of file', async (viewer, page) => {
  await viewer.open(`${AT_PLACE}&cycle=30&offset=0&interior=transparent`);
  await viewer.unfold('Style', 'Export');
  assert.equal((await viewer.after(() => viewer.field('Jitter').check())).interior, undefined);
  await viewer.field('Transparent interior').check();
  await viewer.sizeExport('Picture', 40, 30);
  await viewer.field('Samples').selectOption('1');
  await viewer.field('Dither').check();
  const picture =
    { ...PLACE, cycle: 30, offset: 0, width: 40, height: 30, dither: 'on', jitter: 'on' };
  for (const [index, [label, extension, params]] of [
    ['PNG, 16 bits', 'png', { bits: 16, interior: 'transparent' }],
    ['JPEG', 'jpeg', { format: 'jpeg' }],
    ['EXR, with raw data', 'exr', { format: 'exr', interior: 'transparent' }],
  ].entries()) {
    await viewer.field('File').selectOption({ label });
    await viewer.button('Export picture').click();
    await until(async () => await viewer.button('Download').count() > index);
    const { name, bytes } = await viewer.download(page.getByText('Download').first());
    assert.ok(name.endsWith(`_80${params.bits ? '_16bit' : ''}_40x30.${extension}`), name);
    const file = label.replace(', with raw data', '');
    await page.locator('#jobs li').first().getByText(file, { exact: true }).waitFor();
    assert.ok(bytes.equals(await viewer.daemon.render({ ...picture, ...params })), label);
  }
}, { daemon: { devices: ONE_DEVICE } });

scenario('a place that loses nothing is saved without a warning', async (viewer, page) => {
  await viewer.open('re=-0.7463&im=0.1102&span=0.3');
  await viewer.after(() => page.evaluate(async () => (await import('./input/travel.js')).zoom(99)));
  await viewer.unfold('Places');
  for (const extension of ['.kfr', '.f3.toml']) {
    await viewer.download(viewer.button(extension));
    assert.equal(await viewer.notices.innerText(), '');
  }
});
