// What a frame can be and still arrive in time, learnt from the frames before it. The daemon limits
// its pixels and the link its bytes. Latency limits neither: it calls for more requests in flight.

import * as api from '../server/api.js';

/**
 * @import { Size } from '../model/view.js'
 * @typedef {{size: Size, quality?: number}} Shape With a quality it is a JPEG, and else a PNG.
 */

/** The daemon has this long for a draft, and so has the link. */
export const INTERVAL_MS = 50;

const MIN_PIXELS = 160 * 100;
const CAUTIOUS_PIXELS = 640 * 360;

/** Below this size, a JPEG gives up quality before it gives up pixels. */
const CRISP_PIXELS = 1120 * 630;
const MIN_QUALITY = 20;
const MAX_QUALITY = 80;

/** A browser opens six connections to a host, and the panel and the probe need some. */
const MAX_IN_FLIGHT = 4;
const NEARBY_MS = 15;

/** A shorter time on the link cannot be told from chance. */
const JITTER_MS = 10;

/** At rest, each frame has at most this many times the pixels of the one before. */
const GROWTH = 9;

let daemonPixels = CAUTIOUS_PIXELS;
let linkBytes = 500e3;
const bytesAPixel = { png: 1.5, jpeg: 0.3 };
let quality = 60;

/** Whether the latest frame took the daemon about as long as a draft should. */
export let isFluent = false;

/** @param {Size} size */
const pixelsOf = ({ width, height }) => width * height;

/**
 * @param {Size} full
 * @param {number} pixels
 * @returns {Size} Never of a narrower shape, so that it covers the screen.
 */
function scaled(full, pixels) {
  const height = Math.ceil(full.height * Math.sqrt(Math.max(MIN_PIXELS, pixels) / pixelsOf(full)));
  if (height >= full.height) return full;
  return { width: Math.ceil(height * full.width / full.height), height };
}

/** @param {Size} size */
const fitsLink = (size) => pixelsOf(size) * bytesAPixel.png <= linkBytes;

/**
 * @param {Size} full
 * @returns {Shape}
 */
export function draft(full) {
  const size = daemonPixels > 0.64 * pixelsOf(full) ? full : scaled(full, daemonPixels);
  if (fitsLink(size)) return { size };
  return { size: scaled(full, Math.min(pixelsOf(size), linkBytes / bytesAPixel.jpeg)), quality };
}

/**
 * The frames that lead from a draft to the full size, so that a slow picture sharpens as it goes.
 * @param {Size} full
 * @returns {Shape[]}
 */
export function refinements(full) {
  const sizes = [full];
  while (pixelsOf(sizes[0]) > daemonPixels * GROWTH) {
    sizes.unshift(scaled(full, pixelsOf(sizes[0]) / GROWTH));
  }
  return sizes.map((size) => (fitsLink(size) ? { size } : { size, quality: MAX_QUALITY }));
}

/** A draft spends an interval in the daemon and one on the link, besides its latency. */
export function draftsInFlight() {
  if (!isFluent || api.latencyMs < NEARBY_MS) return 1;
  return Math.min(MAX_IN_FLIGHT, 2 + Math.ceil(api.latencyMs / INTERVAL_MS));
}

/**
 * Each estimate moves only halfway, since one frame may have waited for an orbit or a lost packet.
 * @param {Shape} shape
 * @param {{bytes: number, daemonMs: number, linkMs: number}} cost
 */
export function learn(shape, { bytes, daemonMs, linkMs }) {
  const pixels = pixelsOf(shape.size);
  isFluent = daemonMs < 2 * INTERVAL_MS;
  daemonPixels = Math.max(MIN_PIXELS,
    Math.sqrt(daemonPixels * pixels * INTERVAL_MS / Math.max(1, daemonMs)));

  // A small file that came in time says nothing against larger ones.
  const carried = bytes * INTERVAL_MS / Math.max(JITTER_MS, linkMs);
  if (linkMs > INTERVAL_MS || carried > linkBytes) linkBytes = Math.sqrt(linkBytes * carried);

  bytesAPixel[shape.quality ? 'jpeg' : 'png'] = bytes / pixels;
  if (!shape.quality) return;
  const room = linkBytes / bytesAPixel.jpeg / Math.min(CRISP_PIXELS, daemonPixels);
  const step = Math.max(-15, Math.min(3, Math.round(30 * Math.log(room))));
  quality = Math.max(MIN_QUALITY, Math.min(MAX_QUALITY, quality + step));
}

/** For when the next frame may be far slower than those that were timed. */
export function beCautious() {
  isFluent = false;
  daemonPixels = Math.max(MIN_PIXELS, Math.min(daemonPixels / 2, CAUTIOUS_PIXELS));
}
