// The frames at hand, in the order in which they are painted. Older ones stay while they add
// something: around the newest, or over it where they are sharper.

import { projection } from '../model/view.js';

/** @import { Size, View } from '../model/view.js' */

/**
 * @typedef {object} Frame
 * @property {ImageBitmap} bitmap
 * @property {View} view
 * @property {string} look Frames that share it can meet without a seam.
 * @typedef {Frame & {shownAt: number, fadeMs: number}} Layer
 * @typedef {{layer: Layer, matrix: DOMMatrix, enlargement: number, alpha: number}} Placement
 */

const MAX_LAYERS = 8;

/** A frame that is reduced more than this sparkles, and one enlarged more is a flat colour. */
const MIN_ENLARGEMENT = 0.5;
const MAX_ENLARGEMENT = 1e5;

/** Points on the screen and around it, where it spans -1 to 1. */
const STEPS = [-1, -0.7, -0.35, 0, 0.35, 0.7, 1];
const LOOKOUTS = [1, 2.5, 8].flatMap((reach) =>
  STEPS.flatMap((x) => STEPS.map((y) => ({ x: x * reach, y: y * reach }))));
const CORNERS = [-1, 1].flatMap((x) => [-1, 1].map((y) => ({ x, y })));

/** @type {Layer[]} Lowest first. */
let layers = [];

/**
 * @param {Layer} layer
 * @param {View} view
 * @param {Size} size
 * @returns {Placement}
 */
function place(layer, view, size) {
  const matrix = projection(layer.view, layer.bitmap, view, size);
  const age = performance.now() - layer.shownAt;
  const alpha = age >= layer.fadeMs ? 1 : age / layer.fadeMs;
  return { layer, matrix, enlargement: Math.hypot(matrix.a, matrix.b), alpha };
}

/** @param {Placement} placement */
const isDrawable = ({ matrix, enlargement }) =>
  enlargement < MAX_ENLARGEMENT && Number.isFinite(matrix.e + matrix.f);

/**
 * Tells which lookouts a frame covers.
 * @param {Placement} placement
 * @param {Size} size
 * @returns {(lookout: {x: number, y: number}) => boolean}
 */
function coverOf({ layer: { bitmap }, matrix }, { width, height }) {
  const { a, b, c, d, e, f } = matrix.inverse().scale(width / 2, height / 2).translate(1, 1);
  const slack = 0.01;
  return ({ x, y }) =>
    Math.abs(a * x + c * y + e - bitmap.width / 2) < bitmap.width / 2 + slack &&
    Math.abs(b * x + d * y + f - bitmap.height / 2) < bitmap.height / 2 + slack;
}

/**
 * What to paint for a view, lowest first.
 * @param {View} view
 * @param {Size} size
 */
export function visible(view, size) {
  const all = layers.map((layer) => place(layer, view, size)).filter(isDrawable);
  const lowest = all.findLastIndex((one) => one.alpha === 1 && CORNERS.every(coverOf(one, size)));
  return all.slice(Math.max(0, lowest));
}

/**
 * Takes over the layer's bitmap.
 * @param {Layer} layer
 * @param {View} view The one that is wanted now.
 * @param {Size} size
 */
export function add(layer, view, size) {
  const added = place(layer, view, size);
  const older = layers.map((one) => place(one, view, size)).filter(isDrawable);
  const sharper = older.filter(({ layer: { look }, enlargement }) => look === layer.look &&
    enlargement > MIN_ENLARGEMENT && Math.max(1, enlargement) * 1.1 < added.enlargement);
  const stack = [...older.filter((one) => !sharper.includes(one)), added, ...sharper];

  const worth = worthOf(stack, size).set(layer, Infinity);
  const best = [...worth].filter(([, points]) => points > 0).sort(([, a], [, b]) => b - a)
    .slice(0, MAX_LAYERS).map(([one]) => one);
  keepOnly(stack.map((one) => one.layer).filter((one) => best.includes(one)));
}

/**
 * At how many lookouts each layer can be seen.
 * @param {Placement[]} stack
 * @param {Size} size
 */
function worthOf(stack, size) {
  let open = LOOKOUTS;
  return new Map(stack.toReversed().map((placement) => {
    const covers = coverOf(placement, size);
    const worth = open.filter(covers).length;
    if (placement.alpha === 1) open = open.filter((lookout) => !covers(lookout));
    return [placement.layer, worth];
  }));
}

/**
 * Lets the top frame stand in for an unrelated view.
 * @param {View} view
 */
export function leaveFor(view) {
  keepOnly(layers.slice(-1));
  for (const layer of layers) Object.assign(layer, { view, look: '' });
}

/** @param {Layer[]} kept */
function keepOnly(kept) {
  for (const layer of layers) {
    if (!kept.includes(layer)) layer.bitmap.close();
  }
  layers = kept;
}
