import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ONE_DEVICE } from './harness.js';
import { scenario } from './suite.js';

const TOKEN = 'a-token-for-the-browser-test';

async function runCopiedCommand(viewer) {
  await viewer.button('Copy as curl').click();
  const command = await viewer.clipboard();
  assert.ok(!command.includes(TOKEN));
  const cwd = viewer.daemon.folder;
  await promisify(execFile)('sh', ['-c', command], { cwd, env: { ...process.env, TOKEN } });
  return readFileSync(join(cwd, 'mandeld.png'));
}

scenario('an export and its curl command give the picture on the screen', async (viewer) => {
  const link = await viewer.open('re=-0.1&im=0.9&span=0.3&palette=%23000000,%23ff8800');
  const { iterations, cycle } = viewer.frames.at(-1).params;
  const expected = await viewer.daemon.render(
    { ...link, iterations, cycle, width: 301, height: 77, samples: 3 });
  await viewer.unfold('Export');
  await viewer.sizeExport('Picture', 301, 77);
  await viewer.button('Export picture').click();
  const { name, bytes } = await viewer.download();
  assert.match(name, /\.png$/);
  assert.ok(bytes.equals(expected));
  assert.ok((await runCopiedCommand(viewer)).equals(expected));
}, { daemon: { devices: ONE_DEVICE } });

scenario('it asks for the token once, and works under a base path', async (viewer, page) => {
  assert.match(viewer.daemon.url, /\/fractals\/$/);
  await viewer.go('span=2');
  await viewer.type('Token', 'wrong');
  await page.getByText('That token was refused').waitFor();
  await viewer.after(() => viewer.type('Token', TOKEN));
  await viewer.after(() => page.reload());
  assert.equal(await page.getByRole('dialog').count(), 0);

  await viewer.unfold('Export');
  await viewer.sizeExport('Picture', 40, 30);
  await viewer.button('Export picture').click();
  const { name, bytes } = await viewer.download();
  assert.match(name, /\.png$/);
  assert.ok(bytes.equals(await runCopiedCommand(viewer)));
  assert.ok(viewer.renders.every(({ request }) => !request?.url().includes(TOKEN)));
}, {
  daemon: { 'devices': ONE_DEVICE, 'token': TOKEN, 'base-path': '/fractals/' },
  errors: /status of 401/,
});

scenario('it says when the daemon is away, and recovers when it is back', async (viewer, page) => {
  await viewer.open();
  await viewer.daemon.kill();
  await page.keyboard.press('+');
  await viewer.notices.getByText('The daemon does not answer').waitFor();
  await viewer.daemon.start();
  assert.equal((await viewer.rest()).span, '1.25');
  await viewer.matchesLink();
  assert.equal(await viewer.notices.innerText(), '');
}, { daemon: {}, errors: /net::ERR_(CONNECTION|EMPTY_RESPONSE)/ });

scenario('the page keeps to its origin, and bars inline code', async (viewer, page) => {
  const origins = new Set();
  page.on('request', (request) => origins.add(new URL(request.url()).origin));
  await viewer.open();
  assert.deepEqual([...origins], [new URL(viewer.daemon.url).origin]);
  assert.deepEqual(viewer.errors, []);
  const violated = await page.evaluate(() => new Promise((resolve) => {
    addEventListener('securitypolicyviolation', (event) => resolve(event.effectiveDirective));
    const script = document.createElement('script');
    document.head.append(Object.assign(script, { text: 'document.title = "ran"' }));
    if (document.title === 'ran') resolve('none');
  }));
  assert.equal(violated, 'script-src-elem');
  assert.notEqual(await page.title(), 'ran');
}, { errors: /Content.Security.Policy/ });
