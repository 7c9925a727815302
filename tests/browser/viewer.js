// One tab with the viewer in it.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DOWNLOADS, IS_FIREFOX, TIMEOUT_MS, until } from './harness.js';

export const SMALL_WINDOW = { width: 320, height: 240 };

/** Runs in the page. Firefox does not tell its driver a request's body, so the page does. */
function reportPosts() {
  const { fetch } = window;
  window.fetch = (url, options) => {
    if (url === 'v1/render') console.debug(`POST ${options.body}`);
    return fetch(url, options);
  };
}

/** Runs in the page. Until `pressTimers` is aborted, a press starts no timer. */
function dropPressTimers() {
  const { setTimeout } = window;
  const { signal } = window.pressTimers = new AbortController();
  addEventListener('pointerdown', () => { window.setTimeout = () => 0; },
    { signal, capture: true });
  addEventListener('pointerdown', () => { window.setTimeout = setTimeout; }, { signal });
}

/** Runs in the page. Without a GPU, the blur and the moving bar are slow to paint. */
function dropDecoration() {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync('* { backdrop-filter: none !important; } ' +
    '#working::after { animation: none !important; }');
  document.adoptedStyleSheets = [sheet];
}

const paramsOf = (query) => Object.fromEntries(new URLSearchParams(query));

/** Firefox's driver does not report a blob's download, so this watches the folder. */
function takeSavedFile() {
  return until(() => {
    const [name, ...others] = readdirSync(DOWNLOADS);
    const isWhole = name?.startsWith('mandeld_') && !name.endsWith('.part') && others.length === 0;
    if (!isWhole) return undefined;
    const bytes = readFileSync(join(DOWNLOADS, name));
    if (bytes.length === 0) return undefined;
    rmSync(join(DOWNLOADS, name));
    return { name, bytes };
  });
}

export class Viewer {
  renders = [];
  errors = [];

  static async create(browser, daemon, options = {}) {
    const permissions = IS_FIREFOX ? [] : ['clipboard-read', 'clipboard-write'];
    const context = await browser.newContext({ viewport: SMALL_WINDOW, permissions, ...options });
    return Viewer.within(context, daemon);
  }

  static async within(context, daemon) {
    context.setDefaultTimeout(TIMEOUT_MS);
    const page = await context.newPage();
    await page.addInitScript(reportPosts);
    await page.addInitScript(dropDecoration);
    return new Viewer(page, daemon, IS_FIREFOX ? undefined : await context.newCDPSession(page));
  }

  constructor(page, daemon, devtools) {
    Object.assign(this, { page, daemon, devtools, url: daemon.url });
    page.on('pageerror', (error) => this.errors.push(error.stack));
    page.on('console', (message) => {
      const text = message.text();
      if (message.type() === 'error') this.errors.push(text);
      if (text.startsWith('POST ')) this.renders.push({ params: paramsOf(text.slice(5)) });
    });
    page.on('request', (request) => {
      const { pathname, search } = new URL(request.url());
      if (!pathname.endsWith('/v1/render') || request.method() !== 'GET') return;
      this.renders.push({ request, params: paramsOf(search) });
    });
  }

  /** Renders for the screen, as opposed to previews. */
  get frames() {
    return this.renders.filter(({ params }) => params.anchor);
  }

  get notices() {
    return this.page.getByRole('alert');
  }

  button(name) {
    return this.page.getByRole('button', { name, exact: true });
  }

  field(name) {
    return this.page.getByLabel(name, { exact: true });
  }

  async go(fragment = '') {
    if (!this.page.url().startsWith(this.url)) await this.page.goto(`${this.url}#${fragment}`);
    else await this.page.evaluate((hash) => { location.hash = hash; }, fragment);
  }

  back() {
    return this.page.evaluate(() => history.back());
  }

  async open(fragment) {
    await this.go(fragment);
    return this.rest();
  }

  /** Waits until picture and link have caught up, and returns the link. */
  async link() {
    return new URL(await until(() => this.page.evaluate(async () => {
      const address = await import('./input/address.js');
      const isIdle = document.getElementById('picture').ariaBusy === 'false';
      return isIdle && address.isRecorded() && location.href;
    })));
  }

  /** The same, but returns the link's parameters, less a cycle that is automatic. */
  async rest() {
    const { hash, searchParams } = await this.link();
    const params = paramsOf(hash.slice(1));
    if (searchParams.get('auto-cycle') === params.cycle) delete params.cycle;
    return params;
  }

  /** The same, after something that takes effect a little later. */
  async after(action) {
    const count = this.frames.length;
    await action();
    await until(() => this.frames.length > count);
    return this.rest();
  }

  async unfold(...sections) {
    if (!await this.page.locator('#panel-body').isVisible()) await this.page.click('#panel-toggle');
    for (const section of sections) await this.page.click(`summary:has-text("${section}")`);
  }

  /** The driver's stand-in for `performance` outlasts a reload, and is no EventTarget. */
  async stopClock() {
    await this.page.clock.install();
    await this.page.clock.pauseAt(Date.now() + 600_000);
    await this.page.addInitScript(() => { performance.addEventListener = () => {}; });
  }

  /** Keeps requests from the daemon until the function that it returns is called. */
  async holdUp(pattern) {
    let release;
    const gate = new Promise((resolve) => { release = resolve; });
    await this.page.route(pattern, (route) => gate.then(() => route.continue())
      .catch(() => { /* The viewer has lost interest. */ }));
    return release;
  }

  async type(name, text) {
    await this.field(name).fill(text);
    await this.field(name).press('Enter');
  }

  /** Keeps the action's presses from becoming flights, however slow the machine is. */
  async withoutFlight(action) {
    await this.page.evaluate(dropPressTimers);
    await action();
    await this.page.evaluate(() => window.pressTimers.abort());
  }

  /** `meanwhile` runs before the release. */
  drag(from, to, meanwhile = () => {}) {
    const { mouse } = this.page;
    return this.withoutFlight(async () => {
      await mouse.move(from.x, from.y);
      await mouse.down();
      await mouse.move(to.x, to.y);
      await meanwhile();
      await mouse.up();
    });
  }

  async dragBox(from, to, meanwhile) {
    await this.page.keyboard.down('Shift');
    await this.drag(from, to, meanwhile);
    await this.page.keyboard.up('Shift');
  }

  /** Resolves once the page has had the event. */
  async wheel({ x, y }, deltaY) {
    await this.page.mouse.move(x, y);
    const ratio = await this.page.evaluate(() => {
      window.hadWheel = new Promise((resolve) => { addEventListener('wheel', () => resolve()); });
      return devicePixelRatio;
    });

    // Chromium's protocol counts the wheel in device pixels.
    await this.page.mouse.wheel(0, IS_FIREFOX ? deltaY : deltaY * ratio);
    await this.page.evaluate(() => window.hadWheel);
  }

  /** Two fingers that part from `from` to `to` pixels either side of a point. Chromium only. */
  pinch({ x, y }, from, to) {
    const fingers = (reach) => [{ x: x - reach, y, id: 0 }, { x: x + reach, y, id: 1 }];
    const steps = [1, 2, 3, 4].map((step) => from + (to - from) * step / 4);
    return Promise.all([
      { type: 'touchStart', touchPoints: fingers(from) },
      ...steps.map((reach) => ({ type: 'touchMove', touchPoints: fingers(reach) })),
      { type: 'touchEnd', touchPoints: [] },
    ].map((event) => this.devtools.send('Input.dispatchTouchEvent', event)));
  }

  /** To whatever has the focus. */
  async paste(text) {
    await this.page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
    await this.page.keyboard.press('ControlOrMeta+v');
  }

  drop(name, bytes) {
    return this.page.evaluate(([fileName, contents]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(contents)], fileName));
      document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
    }, [name, [...Buffer.from(bytes)]]);
  }

  async sizeExport(kind, width, height) {
    const form = this.page.getByRole('form', { name: kind });
    await form.getByLabel('Width').fill(String(width));
    await form.getByLabel('Height').fill(String(height));
  }

  async download(button = this.button('Download')) {
    if (IS_FIREFOX) return button.click().then(takeSavedFile);
    const [file] = await Promise.all([this.page.waitForEvent('download'), button.click()]);
    return { name: file.suggestedFilename(), bytes: readFileSync(await file.path()) };
  }

  clipboard() {
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  /** Whether the canvas has exactly the pixels of this PNG, from `left` columns in. */
  shows(png, left = 0, canvas = '#picture') {
    return this.page.evaluate(async ([base64, x, selector]) => {
      const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
      const expected = await createImageBitmap(new Blob([bytes]));
      const pixelsOf = (source, shift) => {
        const context = new OffscreenCanvas(expected.width, expected.height).getContext('2d');
        context.drawImage(source, -shift, 0);
        return context.getImageData(0, 0, expected.width, expected.height).data;
      };
      const shown = pixelsOf(document.querySelector(selector), x);
      return pixelsOf(expected, 0).every((value, i) => value === shown[i]);
    }, [png.toString('base64'), left, canvas]);
  }

  /** Waits until the canvas is what the daemon makes of the link. */
  async matchesLink() {
    const link = paramsOf((await this.link()).hash.slice(1));
    const { width, height, samples, anchor, precision } = this.frames.at(-1).params;
    const png = await this.daemon.render({ ...link, width, height, samples, anchor, precision });
    await until(() => this.shows(png));
  }

  /** Browsers log each failed request, so a test of failures names those that it causes. */
  async close(expectedErrors) {
    await this.page.context().close();
    assert.deepEqual(this.errors.filter((error) => !expectedErrors?.test(error)), []);
  }
}
