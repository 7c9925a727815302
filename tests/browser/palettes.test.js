import assert from 'node:assert/strict';
import { scenario } from './suite.js';

const PLACE = { re: '-0.16', im: '1.035', span: '0.05', iterations: '200' };
const AT_PLACE = String(new URLSearchParams(PLACE));
const OWN = '102030,ff8800';

/** Colours by steepness on a logarithmic curve, as many of Kalles Fraktaler's palettes do. */
const KFP = 'Colors: 255,255,255,128,0,64,160,0,0,\r\nColorMethod: 7\r\nIterDiv: 0.01\r\n';
const MAP = Array.from({ length: 256 }, (_, i) => `${i} 0 ${255 - i}\n`).join('');

async function saveGradient(viewer) {
  await viewer.open(`${AT_PLACE}&palette=000000,ff8800`);
  await viewer.unfold();
  await viewer.after(() => viewer.field('Colour 1').fill('#102030'));
}

const choose = (viewer, name) => viewer.after(() => viewer.button(name).click());

scenario("no link's or file's palette takes the place of the saved gradient", async (viewer) => {
  await saveGradient(viewer);
  await viewer.after(() => viewer.drop('a.kfp', KFP));
  assert.equal(await viewer.button('Discard').count(), 0);
  assert.equal((await choose(viewer, 'Custom gradient')).palette, OWN);

  await viewer.after(() => viewer.go(`${AT_PLACE}&palette=ff0000,00ff00`));
  await viewer.after(() => viewer.field('Colour 2').fill('#0000ff'));
  await choose(viewer, 'Add a colour');
  assert.equal((await choose(viewer, 'Custom gradient')).palette, OWN);
  assert.equal((await choose(viewer, 'Opened palette')).palette, 'ff0000,0000ff,ffffff');
});

scenario('a long palette has a swatch of its own, and can be edited', async (viewer, page) => {
  await saveGradient(viewer);
  await viewer.after(() => viewer.drop('a.map', MAP));
  const pressed = page.locator('#swatches [aria-pressed=true]');
  assert.equal(await pressed.getAttribute('aria-label'), 'Opened palette');
  assert.match(await pressed.evaluate(({ style }) => style.backgroundImage), /\(0, 0, 255\)/);

  await choose(viewer, 'Reduce to 16 colours, to edit them');
  const { palette } = await viewer.after(() => viewer.field('Colour 1').fill('#ffffff'));
  assert.match(palette, /^ffffff,1000ef(,\w{6}){14}$/);
  assert.equal((await choose(viewer, 'Custom gradient')).palette, OWN);
});

scenario("a file's colouring is exact, and comes and goes with its palette", async (viewer) => {
  await viewer.open(AT_PLACE);
  await viewer.unfold();
  const opened = await viewer.after(() => viewer.drop('a.kfp', KFP));
  assert.deepEqual(await choose(viewer, 'Palette ember'), {
    ...PLACE, palette: 'ember', interior: '000000', shading: 'off', differences: 'traditional',
  });
  assert.deepEqual(await choose(viewer, 'Opened palette'), opened);

  await choose(viewer, 'Classic');
  const kfr = 'Colors: 255,0,0,0,255,0,\r\nColorMethod: 1\r\nColorOffset: 256\r\n';
  assert.equal((await viewer.after(() => viewer.drop('b.kfp', kfr))).offset, '0.25');
});

scenario('a look is the same after a typed cycle', async (viewer) => {
  await viewer.open(AT_PLACE);
  const classic = viewer.frames.at(-1).params;
  await viewer.unfold();
  await viewer.after(() => viewer.type('Cycle, in iterations', '20'));
  assert.deepEqual(await choose(viewer, 'Classic'), PLACE);
  assert.deepEqual(viewer.frames.at(-1).params, classic);
});

scenario('a look that is chosen in a Julia set comes out of it too', async (viewer, page) => {
  const toggle = () => viewer.after(() => page.keyboard.press('j'));
  const start = await viewer.open(`${AT_PLACE}&cycle=30`);
  await viewer.unfold();
  await toggle();
  await choose(viewer, 'Palette hue');
  assert.deepEqual(await toggle(), { ...start, palette: 'hue' });
  await toggle();
  await choose(viewer, 'Glow');
  assert.deepEqual(await toggle(), { ...PLACE, palette: 'ember', coloring: 'distance' });
});

scenario('a link that is copied before the colours settle ends as the tab does', async (viewer) => {
  const { page } = viewer;
  await viewer.open('re=-0.7463&im=0.1102&span=0.3');
  await viewer.unfold();
  const { cycle } = viewer.frames.at(-1).params;
  const release = await viewer.holdUp(/\/v1\/resolve/);
  await page.evaluate(async () => (await import('./input/travel.js')).zoom(1024));
  await viewer.button('Copy link').click();
  const link = await viewer.clipboard();
  release();
  await viewer.rest();
  const settled = viewer.frames.at(-1).params;
  assert.notEqual(settled.cycle, cycle);

  await page.goto('about:blank');
  await viewer.after(() => page.goto(link));
  assert.deepEqual(viewer.frames.at(-1).params, settled);
});
