import assert from 'node:assert/strict';
import { scenario } from './suite.js';

const SIZE = { width: 32, height: 18 };
const FRAME_BYTES = 32 * 18 * 1.5;

async function fillForm(viewer) {
  await viewer.unfold('Export');
  await viewer.sizeExport('Movie', SIZE.width, SIZE.height);
  await viewer.field('Seconds').fill('0.5');
  await viewer.field('Format').selectOption('y4m');
}

const movie = async (daemon, params) =>
  Buffer.from(await (await daemon.get('movie', { ...SIZE, ...params })).arrayBuffer());

scenario('a zoom is exported with ease and spin, and without shimmer', async (viewer) => {
  const place = await viewer.open('re=-0.1&im=0.9&span=0.3&iterations=100&cycle=20');
  await fillForm(viewer);
  await viewer.field('Ease, s').fill('0.1');
  await viewer.field('Spin, °/s').fill('-40');
  await viewer.button('Export movie').click();
  const { bytes } = await viewer.download();
  const params = { ...place, seconds: 0.5, ease: 0.1, spin: -40, resample: 'on' };
  assert.ok(bytes.equals(await movie(viewer.daemon, params)));
}, { daemon: {} });

scenario('a skewed ship is exported in the chosen codec, without resampling', async (viewer) => {
  await viewer.open('formula=burning-ship&re=-1.75&im=-0.03&span=0.1&stretch=2,30&iterations=50');
  await fillForm(viewer);
  await viewer.field('Format').selectOption({ label: 'MP4, HEVC in 10 bits' });
  await viewer.button('Export movie').click();
  const { bytes } = await viewer.download();
  for (const words of ['hvc1', 'bits=10', 'samples=2']) assert.ok(bytes.includes(words), words);
}, { daemon: {} });

scenario('a tour visits the ticked bookmarks in order', async (viewer, page) => {
  const places = {
    far: 're=0&im=1&span=1e-20',
    ship: 'formula=burning-ship&span=3',
    near: 're=-0.1&im=0.9&span=0.3&rotate=30',
  };
  await viewer.go();
  await viewer.unfold('Places');
  for (const [name, place] of Object.entries(places)) {
    await viewer.after(() => viewer.go(`${place}&cycle=20`));
    await viewer.type('Name of the bookmark', name);
  }
  await fillForm(viewer);
  await viewer.field('Path').selectOption('tour');
  for (const [name, words] of [['far', 'two or more'], ['ship', 'same formula']]) {
    await viewer.field(name).check();
    await viewer.button('Export movie').click();
    await viewer.notices.getByText(words).waitFor();
  }
  await viewer.field('ship').uncheck();
  await viewer.field('near').check();
  await viewer.button('Export movie').click();
  const { bytes } = await viewer.download();
  await page.getByText('Tour 32×18').waitFor();

  const keyframes = JSON.stringify([
    { at: 0, re: '0', im: '1', span: '1e-20', rotate: 0 },
    { at: 0.5, re: '-0.1', im: '0.9', span: '0.3', rotate: 30 },
  ]);
  assert.ok(bytes.length > 15 * FRAME_BYTES);
  assert.ok(bytes.equals(await movie(viewer.daemon, { keyframes, cycle: 20, samples: 2 })));
}, { daemon: {} });

scenario('a tour compares settings by their meaning, and turns the short way', async (viewer) => {
  await viewer.open('span=3&rotate=165&cycle=20');
  await viewer.unfold('Places');
  await viewer.type('Name of the bookmark', 'plain');
  const place = { span: 2, rotate: -165, stretch: '1,30', iterations: 50, ...SIZE };
  const png = await viewer.daemon.render(place);
  assert.equal((await viewer.after(() => viewer.drop('a.png', png))).flip, 'off');
  await viewer.type('Name of the bookmark', 'dropped');

  await fillForm(viewer);
  await viewer.field('Path').selectOption('tour');
  for (const name of ['plain', 'dropped']) await viewer.field(name).check();
  await viewer.button('Export movie').click();
  await viewer.button('Download').waitFor();
  const [{ id }] = await viewer.daemon.jobs();
  const { params } = await (await viewer.daemon.get(`jobs/${id}/params`)).json();
  assert.deepEqual(JSON.parse(params.keyframes).map(({ rotate }) => rotate), [165, 195]);
}, { daemon: {} });
