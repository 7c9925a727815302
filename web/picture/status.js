// The status line: what the last frame took, and whether a slow one is on its way.

import { element } from '../page/dom.js';
import * as api from '../server/api.js';
import * as devices from './devices.js';

/** Quicker work needs no sign. */
export const PATIENCE_MS = 300;

/** Figures that changed with every draft could not be read, and would cost a layout each. */
const READING_MS = 250;

const indicator = element('working', HTMLElement);
let slowCount = 0;
let describedAt = -Infinity;

export const isRead = () => performance.now() - describedAt > READING_MS;

/**
 * @template T
 * @param {Promise<T>} work
 */
export async function whileWorking(work) {
  let isSlow = false;
  const timer = setTimeout(() => {
    isSlow = true;
    slowCount++;
    indicator.hidden = false;
  }, PATIENCE_MS);
  try {
    return await work;
  } finally {
    clearTimeout(timer);
    if (isSlow) indicator.hidden = --slowCount === 0;
  }
}

/** @param {number | undefined} progress From 0 to 1, while a frame waits for its orbit. */
export function showOrbit(progress) {
  const label = element('orbit', HTMLElement);
  label.hidden = progress === undefined;
  label.textContent = `Reference orbit ${Math.round(100 * (progress ?? 0))}%`;
  indicator.ariaValueNow = progress === undefined ? null : String(Math.round(100 * progress));
  indicator.style.setProperty('--progress', String(progress ?? 0));
  if (!label.hidden) element('status', HTMLElement).hidden = false;
}

/** @param {number} ms */
const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

/**
 * @param {object} frame
 * @param {import('../model/view.js').Size} frame.size
 * @param {number} frame.samples
 * @param {string} frame.precision The one that was asked for.
 * @param {number} frame.elapsedMs
 * @param {Headers} frame.headers
 */
export function describeFrame({ size, samples, precision, elapsedMs, headers }) {
  describedAt = performance.now();
  const used = api.member(headers, 'Mandeld-Render', 'precision') ?? '';
  const isFast = used.endsWith('32') && precision !== 'auto';
  element('frame-precision', HTMLElement).title = `precision=${used}`;
  const limit = Number(api.member(headers, 'Mandeld-Render', 'iterations')).toLocaleString('en');
  const texts = {
    'frame-time': duration(elapsedMs),
    'frame-size': `${size.width}×${size.height}${samples > 1 ? `, ${samples ** 2} samples` : ''}`,
    'frame-precision': isFast ? 'Fast arithmetic' : 'Exact',
  };
  for (const [id, text] of Object.entries(texts)) element(id, HTMLElement).textContent = text;
  const iterations = element('iterations', HTMLInputElement);
  iterations.placeholder = iterations.value ? 'auto' : `auto: ${limit}`;
  element('status', HTMLElement).hidden = false;
  devices.refreshSoon();
}
