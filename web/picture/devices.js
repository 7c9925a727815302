// Each device's share of the recent work, and a warning when none is a GPU.

import { create, element } from '../page/dom.js';
import * as api from '../server/api.js';
import * as precision from './precision.js';

/**
 * @typedef {object} Device
 * @property {string} id
 * @property {string} kind
 * @property {string} name
 * @property {string} state
 * @property {number} tiles
 * @property {number} f64_ratio
 */

const PAUSE_MS = 1000;

/** @type {number[]} */
let previousTiles = [];
let refreshedAt = -Infinity;
let isDue = false;

/** @param {Device[]} devices */
function showShares(devices) {
  // A count that went down belongs to a daemon that has restarted.
  const recent = devices.map(({ tiles }, i) =>
    (tiles >= previousTiles[i] ? tiles - previousTiles[i] : tiles));
  const total = recent.reduce((sum, tiles) => sum + tiles, 0);
  previousTiles = devices.map(({ tiles }) => tiles);
  if (total === 0) return;

  element('shares', HTMLElement).replaceChildren(...devices.map(({ id, name, state }, i) => {
    const isDown = ['failed', 'hung'].includes(state);
    const share = isDown ? state : `${Math.round(100 * recent[i] / total)}%`;
    return create('span', { title: name, className: isDown ? 'warning' : '' }, `${id} ${share}`);
  }));
}

async function refresh() {
  /** @type {{devices: Device[], fallback: string | null}} */
  const { devices, fallback } = await api.json('devices');
  showShares(devices);
  precision.suit(devices);
  const warning = element('no-gpu', HTMLElement);
  warning.hidden = devices.some(({ kind }) => kind === 'cuda');
  warning.title = fallback ?? 'The daemon was told to use the CPU.';
}

/** Resolves once they have been listed, or could not be. */
export const known = api.persist(refresh).catch(() => { /* Frames report it. */ });

/** An idle viewer sends nothing. */
export function refreshSoon() {
  if (isDue) return;
  isDue = true;
  setTimeout(() => {
    isDue = false;
    refreshedAt = performance.now();
    refresh().catch(() => { /* Frames fail in the same way, and report it. */ });
  }, Math.max(0, refreshedAt + PAUSE_MS - performance.now()));
}
