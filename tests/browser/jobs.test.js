import assert from 'node:assert/strict';
import { until } from './harness.js';
import { scenario } from './suite.js';

const OWN_DAEMON = { daemon: {} };
const TINY = { width: 8, height: 6, iterations: 20, cycle: 20 };

async function addJobs(daemon, count, params = TINY) {
  for (let i = 0; i < count; i++) {
    const body = new URLSearchParams({ re: i, ...params });
    const job = await (await fetch(`${daemon.url}v1/jobs/render`, { method: 'POST', body })).json();
    await daemon.get(`jobs/${job.id}`, { wait: 50 });
  }
}

async function exportEndless(viewer) {
  await viewer.open('re=-0.7463&im=0.1102&span=0.005&iterations=500');
  await viewer.unfold('Export');
  await viewer.sizeExport('Picture', 20000, 1000000);
  await viewer.button('Export picture').click();
  await viewer.button('Cancel').waitFor();
  await until(() => viewer.page.$eval('#jobs progress', (bar) => bar.value > 0));
}

scenario('a double-click on Export makes one job, which comes into sight', async (viewer, page) => {
  await viewer.open();
  await viewer.unfold('Export');
  await viewer.sizeExport('Picture', 40, 30);
  await viewer.stopClock();
  await viewer.button('Export picture').dblclick();
  await viewer.notices.getByText('The export has started').waitFor();
  const row = await page.locator('#jobs li').boundingBox();
  const panel = await page.locator('#panel-body').boundingBox();
  const middle = row.y + row.height / 2;
  assert.ok(middle > panel.y && middle < panel.y + panel.height);
  await page.clock.resume();
  await viewer.button('Download').waitFor();
  assert.equal((await viewer.daemon.jobs()).length, 1);

  await viewer.sizeExport('Picture', 2000000, 1);
  await viewer.button('Export picture').click();
  await viewer.notices.getByText('width').waitFor();
}, { ...OWN_DAEMON, errors: /status of 4\d\d/, viewport: { width: 640, height: 300 } });

scenario('a long export can be cancelled, and Delete is elsewhere', async (viewer, page) => {
  await exportEndless(viewer);
  const cancel = await viewer.button('Cancel').boundingBox();
  await viewer.button('Cancel').dblclick();
  await page.getByText('cancelled').waitFor();
  assert.ok((await viewer.button('Delete').boundingBox()).x > cancel.x + cancel.width);
  assert.equal(await viewer.button('Undo').count(), 0);
}, OWN_DAEMON);

scenario('a double-click deletes one job, and that can be undone', async (viewer, page) => {
  await addJobs(viewer.daemon, 3);
  const ids = async () => (await viewer.daemon.jobs()).map(({ id }) => id);
  const [first, , third] = await ids();
  await viewer.open();
  await viewer.unfold('Jobs');
  await viewer.button('Delete').first().waitFor();
  await viewer.stopClock();
  await viewer.button('Delete').first().dblclick();
  await viewer.button('Undo').click();
  await viewer.button('Delete').nth(1).dblclick();
  await page.clock.fastForward(60_000);
  await until(async () => await page.locator('#jobs li').count() === 2);
  assert.deepEqual(await ids(), [first, third]);

  await viewer.button('Delete').first().click();
  await page.reload();
  await until(async () => (await ids()).join() === third);
}, OWN_DAEMON);

scenario('jobs say so when the daemon is away', async (viewer, page) => {
  await addJobs(viewer.daemon, 1);
  await exportEndless(viewer);
  await viewer.daemon.kill();
  await page.getByText('waiting for the daemon').waitFor();
  assert.doesNotMatch(await page.innerText('#jobs'), /running/);
  await viewer.button('Download').click();
  await viewer.notices.getByText('The daemon does not answer.', { exact: true }).waitFor();
  await viewer.daemon.start();
  await page.locator('#jobs').getByText('running').waitFor();
  await viewer.button('Cancel').click();
  await page.getByText('cancelled').waitFor();
}, { ...OWN_DAEMON, errors: /net::ERR_|Cross-Origin/ });

scenario("any job's row has its place, size and preview, and its file a name", async (viewer) => {
  const place = { re: '-0.7462', im: '0.1318', span: '0.012', iterations: '200', cycle: '20' };
  await addJobs(viewer.daemon, 1, { ...place, width: 40, height: 30 });
  await viewer.open();
  await viewer.unfold('Jobs');
  const row = viewer.page.locator('#jobs li');
  await row.getByText('Seahorse valley at 330×').waitFor();
  assert.match(await row.innerText(), /Picture 40×30\s+[\d.]+ kB/);
  assert.equal((await viewer.download()).name, 'mandeld_Seahorse_valley_zoom_330_40x30.png');

  await row.locator('canvas').scrollIntoViewIfNeeded();
  const png = await viewer.daemon.render({ ...place, width: 128, height: 96, samples: 2 });
  await until(() => viewer.shows(png, 0, '#jobs canvas'));
  await viewer.button('Go to Seahorse valley at 330×').click();
  assert.deepEqual(await viewer.rest(), place);
}, OWN_DAEMON);

scenario("a tour's row has the place where its keys end", async (viewer) => {
  const im = '1.000000000000000000003';
  const keyframes = `[{"at": 0, "span": 1e-19, "re": "0"}, {"at": 1, "im": ${im}, "zoom": 4e20},` +
    '{"at": 2, "period": 7}]';
  const body = new URLSearchParams({ ...TINY, keyframes, im: 1, fps: 1, pace: 'smooth' });
  assert.ok((await fetch(`${viewer.url}v1/jobs/movie`, { method: 'POST', body })).ok);
  await viewer.open();
  await viewer.unfold('Jobs');
  await viewer.page.getByText('Tour 8×6').waitFor();
  const link = await viewer.after(() => viewer.page.click('#jobs .place'));
  assert.deepEqual([link.re, link.im, link.span], ['0', im, '1e-20']);
}, OWN_DAEMON);

scenario('older jobs can be reached', async (viewer, page) => {
  await addJobs(viewer.daemon, 21);
  const ids = (await viewer.daemon.jobs()).map(({ id }) => id);
  const shows = (from, to) => until(async () => ids.slice(from, to).join() ===
    await page.$$eval('#jobs li', (rows) => rows.map((row) => row.title).join()));
  await viewer.open();
  await viewer.unfold('Jobs');
  await shows(0, 10);
  for (const [button, from] of [['Older', 10], ['Older', 20], ['Newer', 10], ['Newer', 0]]) {
    await viewer.button(button).click();
    await shows(from, from + 10);
  }
}, OWN_DAEMON);

for (const look of ['coloring=smooth', 'coloring=histogram', 'coloring=histogram&quantiles=2']) {
  scenario(`a movie ends in the colours of the screen, with ${look}`, async (viewer) => {
    const link = Object.fromEntries(new URLSearchParams(`re=0.26&im=0&span=0.01&${look}`));
    await viewer.open(String(new URLSearchParams({ ...link, offset: 0.3 })));
    const { cycle, quantiles = 'auto' } = viewer.frames.at(-1).params;
    const still = { ...link, offset: 0.3, width: 36, height: 64, seconds: 1, fps: 1 };
    const alone = async (params) => Buffer.from(await (await viewer.daemon.get('movie',
      { ...still, ...params })).arrayBuffer()).subarray(-36 * 64 * 1.5);
    const expected = await alone({ cycle, quantiles });
    assert.ok(!expected.equals(await alone({})), 'automatic colours depend on the shape here');

    await viewer.unfold('Export');
    await viewer.sizeExport('Movie', still.width, still.height);
    await viewer.field('Seconds').fill('0.2');
    await viewer.field('Quality').selectOption({ label: 'Plain' });
    await viewer.field('Format').selectOption('y4m');
    await viewer.button('Export movie').click();
    const { name, bytes } = await viewer.download();
    assert.match(name, /_36x64\.y4m$/);
    assert.equal(bytes.toString('latin1').match(/FRAME\n/g).length, 6);
    assert.ok(bytes.subarray(-expected.length).equals(expected));
  }, OWN_DAEMON);
}

scenario('a deletion outlasts paging, and an emptied page is left', async (viewer, page) => {
  await addJobs(viewer.daemon, 11);
  const hasRows = (count) => until(async () => await page.locator('#jobs li').count() === count);
  const turn = (button, count) => viewer.button(button).click().then(() => hasRows(count));
  await viewer.open();
  await viewer.unfold('Jobs');
  await turn('Older', 1);
  await viewer.stopClock();
  await viewer.button('Delete').click();
  await turn('Newer', 10);
  await turn('Older', 1);
  await viewer.button('Undo').click();
  await page.clock.fastForward(60_000);
  assert.equal((await viewer.daemon.jobs()).length, 11);

  await viewer.button('Delete').click();
  await page.clock.fastForward(60_000);
  await hasRows(10);
  assert.equal(await viewer.button('Newer').count() + await viewer.button('Older').count(), 0);
}, OWN_DAEMON);
