// What a frame can be and still arrive in time, learnt from the frames before it. The daemon and
// the browser's decoder limit its pixels, and the link its bytes. Latency limits neither: it calls
// for more requests in flight.

import * as api from '../server/api.js';
import * as screen from './screen.js';

/**
 * @import { Size } from '../model/view.js'
 * @typedef {{size: Size, quality?: number}} Shape With a quality it is a JPEG, and else a PNG.
 */

/** Drafts give up quality and pixels rather than come further apart than this. */
const LONGEST_INTERVAL_MS = 50;

const MIN_PIXELS = 160 * 100;
const CAUTIOUS_PIXELS = 640 * 360;

/** Drafts come less often, and then give up quality, before they fall below this size. */
const CRISP_PIXELS = 1120 * 630;
const MIN_QUALITY = 20;
const MAX_QUALITY = 80;

/** A browser opens six connections to a host, and the panel and the probe need some. */
const MAX_IN_FLIGHT = 4;
const NEARBY_MS = 15;

/** A shorter share of the interval cannot be told from chance. */
const JITTER = 0.2;

/** At rest, each frame has at most this many times the pixels of the one before. */
const GROWTH = 9;

// What each can do in the longest interval.
let daemonPixels = CAUTIOUS_PIXELS;
let linkBytes = 500e3;
const decoderPixels = { png: 4e6, jpeg: 8e6 };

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

/**
 * @param {Size} size
 * @param {number} share Of the longest interval.
 */
const fitsLink = (size, share = 1) => pixelsOf(size) * bytesAPixel.png <= share * linkBytes;

const linkPixels = () => linkBytes / bytesAPixel.jpeg;

/** As short as the display's, if crisp drafts can be had at that rate. */
export function intervalMs() {
  const crisp = Math.min(CRISP_PIXELS, pixelsOf(screen.deviceSize()));
  const neededMs = LONGEST_INTERVAL_MS * crisp / Math.min(daemonPixels, linkPixels());
  return Math.min(LONGEST_INTERVAL_MS, Math.max(screen.refreshMs, neededMs));
}

/**
 * @param {Size} full
 * @returns {Shape}
 */
export function draft(full) {
  const share = intervalMs() / LONGEST_INTERVAL_MS;
  const pixels = share * daemonPixels;
  const size = pixels > 0.64 * pixelsOf(full) ? full : scaled(full, pixels);
  if (fitsLink(size, share) && pixelsOf(size) <= share * decoderPixels.png) return { size };

  // The decoder's time includes any wait for a busy page, which fewer pixels would not shorten.
  const decodable = Math.max(CRISP_PIXELS, share * decoderPixels.jpeg);
  return { size: scaled(full, Math.min(pixelsOf(size), share * linkPixels(), decodable)), quality };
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

/** A draft spends up to an interval in the daemon, on the link and in the decoder. */
export function draftsInFlight() {
  const ms = intervalMs();
  if (!isFluent) return 1;
  if (api.latencyMs < NEARBY_MS) return ms < LONGEST_INTERVAL_MS ? 3 : 1;
  return Math.min(MAX_IN_FLIGHT, 2 + Math.ceil(api.latencyMs / ms));
}

/**
 * A small amount that was done in time says nothing against larger ones.
 * @param {number} estimate
 * @param {number} amount
 * @param {number} ms
 * @param {number} allowedMs
 */
function revised(estimate, amount, ms, allowedMs) {
  const measured = amount * LONGEST_INTERVAL_MS / Math.max(JITTER * intervalMs(), ms);
  return ms > allowedMs || measured > estimate ? Math.sqrt(estimate * measured) : estimate;
}

/**
 * Each estimate moves only halfway, since one frame may have waited for an orbit or a lost packet.
 * @param {Shape} shape
 * @param {{bytes: number, daemonMs: number, linkMs: number, decodeMs: number}} cost
 */
export function learn(shape, { bytes, daemonMs, linkMs, decodeMs }) {
  const pixels = pixelsOf(shape.size);
  const format = shape.quality ? 'jpeg' : 'png';
  isFluent = daemonMs < 2 * LONGEST_INTERVAL_MS;

  // A short delay may be chance. A link that is really full queues its drafts, and so gets later.
  linkBytes = revised(linkBytes, bytes, linkMs, LONGEST_INTERVAL_MS);
  decoderPixels[format] = revised(decoderPixels[format], pixels, decodeMs, intervalMs());
  daemonPixels = Math.max(MIN_PIXELS,
    Math.sqrt(daemonPixels * pixels * LONGEST_INTERVAL_MS / Math.max(1, daemonMs)));

  bytesAPixel[format] = bytes / pixels;
  if (!shape.quality) return;
  const room = linkPixels() / Math.min(CRISP_PIXELS, daemonPixels);
  const step = Math.max(-15, Math.min(3, Math.round(30 * Math.log(room))));
  quality = Math.max(MIN_QUALITY, Math.min(MAX_QUALITY, quality + step));
}

/** For when the next frame may be far slower than those that were timed. */
export function beCautious() {
  isFluent = false;
  daemonPixels = Math.max(MIN_PIXELS, Math.min(daemonPixels / 2, CAUTIOUS_PIXELS));
}
