// The real daemon and a real browser. TEST_BUILD, TEST_DEVICES and CHROMIUM say which.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';

const BUILD = process.env.TEST_BUILD ?? fileURLToPath(new URL('../../build', import.meta.url));
export const DEVICES = process.env.TEST_DEVICES ?? 'cpu';

/** Only a failing test waits this long. Sanitizers make everything slow. */
const TIMEOUT_MS = 120_000;

/** The condition's first true value. */
export async function until(condition) {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    const value = await condition();
    if (value) return value;
    assert.ok(Date.now() < deadline, `timed out waiting for ${condition}`);
    await sleep(20);
  }
}

export function launchBrowser() {
  const executablePath = (process.env.CHROMIUM ?? '/usr/bin/chromium') || undefined;
  return chromium.launch({ executablePath, timeout: TIMEOUT_MS });
}

/** `mandeld serve` on a free loopback port, which it keeps across restarts. */
export class Daemon {
  folder = mkdtempSync(join(tmpdir(), 'mandeld-browser-'));
  port = 0;

  constructor({ token, ...settings } = {}) {
    this.settings = { 'devices': DEVICES, 'state-dir': join(this.folder, 'state'), ...settings };
    if (token) {
      this.settings['token-file'] = join(this.folder, 'token');
      writeFileSync(this.settings['token-file'], token, { mode: 0o600 });
    }
  }

  async start() {
    const flags = Object.entries({ listen: `127.0.0.1:${this.port}`, ...this.settings })
      .map(([key, value]) => `--${key}=${value}`);
    this.log = '';
    this.process = spawn(join(BUILD, 'mandeld'), ['serve', ...flags]);
    this.ended = once(this.process, 'close');
    for (const stream of [this.process.stdout, this.process.stderr]) {
      stream.on('data', (text) => { this.log += text; });
    }
    [this.url, this.port] = await until(() => {
      assert.equal(this.process.exitCode, null, this.log);
      return /http:\/\/\S+:(\d+)\/\S*(?=\s)/.exec(this.log);
    });
    return this;
  }

  async get(path, params = {}) {
    const response = await fetch(`${this.url}v1/${path}?${new URLSearchParams(params)}`);
    assert.equal(response.status, 200, await response.clone().text());
    return response;
  }

  async render(params) {
    return Buffer.from(await (await this.get('render', params)).arrayBuffer());
  }

  async kill() {
    this.process.kill('SIGKILL');
    await this.ended;
  }

  /** Sanitizers report through the exit status. */
  async stop() {
    this.process.kill('SIGTERM');
    const [status] = await this.ended;
    rmSync(this.folder, { recursive: true });
    assert.equal(status, 0, this.log.slice(-4000));
  }
}

const paramsOf = (query) => Object.fromEntries(new URLSearchParams(query));

/** One tab, and what it has asked of the daemon. */
export class Viewer {
  renders = [];
  errors = [];

  static async create(browser, daemon, options = {}) {
    const context = await browser.newContext({
      viewport: { width: 320, height: 240 },
      permissions: ['clipboard-read', 'clipboard-write'],
      ...options,
    });
    context.setDefaultTimeout(TIMEOUT_MS);
    const page = await context.newPage();
    return new Viewer(page, daemon, await context.newCDPSession(page));
  }

  constructor(page, daemon, devtools) {
    Object.assign(this, { page, daemon, devtools });
    page.on('pageerror', (error) => this.errors.push(error.stack));
    page.on('console', (message) => message.type() === 'error' && this.errors.push(message.text()));
    page.on('request', (request) => {
      const { pathname, search } = new URL(request.url());
      if (!pathname.endsWith('/v1/render')) return;
      this.renders.push({ request, params: paramsOf(request.postData() ?? search) });
    });
  }

  /** Renders for the screen, as opposed to probes and previews. */
  get frames() {
    return this.renders.filter(({ params }) => params.anchor && !params.crop);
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

  go(fragment = '') {
    return this.page.goto(`${this.daemon.url}#${fragment}`);
  }

  async open(fragment) {
    await this.go(fragment);
    return this.rest();
  }

  /** Waits until picture and link have caught up, and returns the link's parameters. */
  async rest() {
    const fragment = await until(() => this.page.evaluate(async () => {
      const address = await import('./input/address.js');
      const isIdle = document.getElementById('picture').ariaBusy === 'false';
      return isIdle && address.isRecorded() && location.hash;
    }));
    return paramsOf(fragment.slice(1));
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

  async type(name, text) {
    await this.field(name).fill(text);
    await this.field(name).press('Enter');
  }

  /** Sends the events without waiting between them, since a slow press would start a flight. */
  async input(method, events) {
    await Promise.all(events.map((event) => this.devtools.send(`Input.${method}`, event)));
  }

  drag(from, to, modifiers = 0) {
    const button = { button: 'left', clickCount: 1, modifiers };
    return this.input('dispatchMouseEvent', [
      { type: 'mousePressed', ...from, ...button },
      { type: 'mouseMoved', ...to, ...button, buttons: 1 },
      { type: 'mouseReleased', ...to, ...button },
    ]);
  }

  wheel({ x, y }, deltaY) {
    return this.input('dispatchMouseEvent', [{ type: 'mouseWheel', x, y, deltaX: 0, deltaY }]);
  }

  clipboard() {
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  /** Whether the canvas has exactly the pixels of this PNG, from `left` columns in. */
  shows(png, left = 0) {
    return this.page.evaluate(async ([base64, x]) => {
      const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
      const expected = await createImageBitmap(new Blob([bytes]));
      const pixelsOf = (source, shift) => {
        const context = new OffscreenCanvas(expected.width, expected.height).getContext('2d');
        context.drawImage(source, -shift, 0);
        return context.getImageData(0, 0, expected.width, expected.height).data;
      };
      const shown = pixelsOf(document.getElementById('picture'), x);
      return pixelsOf(expected, 0).every((value, i) => value === shown[i]);
    }, [png.toString('base64'), left]);
  }

  /** Waits until the canvas is what the daemon makes of the link. */
  async matchesLink() {
    const link = await this.rest();
    const { width, height, samples, anchor } = this.frames.at(-1).params;
    const png = await this.daemon.render({ ...link, width, height, samples, anchor });
    await until(() => this.shows(png));
  }

  /** Browsers log each failed request, so a test of failures names those that it causes. */
  async close(expectedErrors) {
    await this.page.context().close();
    assert.deepEqual(this.errors.filter((error) => !expectedErrors?.test(error)), []);
  }
}
