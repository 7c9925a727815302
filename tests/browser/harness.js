// The real daemon and a real browser. TEST_BUILD, TEST_DEVICES and TEST_BROWSER say which.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { chromium, firefox } from 'playwright-core';

const BUILD = process.env.TEST_BUILD ?? fileURLToPath(new URL('../../build', import.meta.url));
export const DEVICES = process.env.TEST_DEVICES ?? 'cpu';
export const IS_FIREFOX = process.env.TEST_BROWSER === 'firefox';

/** For comparing PNGs by their bytes, which depend on the device that compressed each strip. */
export const ONE_DEVICE = DEVICES.split(',')[0];

/** Only a failing test waits this long. Sanitizers make everything slow. */
export const TIMEOUT_MS = Number(process.env.TEST_TIMEOUT_MS ?? 120_000);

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

const CHROMIUM = {
  executablePath: (process.env.CHROMIUM ?? '/usr/bin/chromium-headless-shell') || undefined,
  args: ['--disable-gpu'], // Or else it emulates one, slowly.
};

export const DOWNLOADS = mkdtempSync(join(tmpdir(), 'mandeld-downloads-'));
process.on('exit', () => rmSync(DOWNLOADS, { recursive: true, force: true }));

/** The channel drives an ordinary Firefox by WebDriver BiDi, and not Playwright's patched one. */
const FIREFOX = {
  channel: 'moz-firefox',
  executablePath: process.env.FIREFOX ?? '/usr/bin/firefox-esr',
  downloadsPath: DOWNLOADS,

  // Keeps it from fetching Mozilla's settings.
  env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: '1' },
  firefoxUserPrefs: { 'services.settings.server': 'data:,#remote-settings-dummy/v1' },
};
const [ENGINE, LAUNCH] = IS_FIREFOX ? [firefox, FIREFOX] : [chromium, CHROMIUM];

export const launchBrowser = () => ENGINE.launch({ ...LAUNCH, timeout: TIMEOUT_MS });

/** A browser that keeps its profile in this folder, as a user's does. */
export const launchProfile = (folder, options) =>
  ENGINE.launchPersistentContext(folder, { ...LAUNCH, timeout: TIMEOUT_MS, ...options });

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
    this.process = spawn(join(BUILD, 'mandeld'), ['serve', '--cache-dir=off', ...flags]);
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

  async jobs() {
    return (await (await this.get('jobs')).json()).jobs;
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
