// The ways to get from one view to another.

import { formulaIn, juliaOpeningOf, openingOf } from '../model/formulas.js';
import { portable } from '../model/looks.js';
import { only, viewFromParams } from '../model/params.js';
import * as store from '../model/store.js';
import { isSamePlace, placed, pointAt, rotationOf, zoomed } from '../model/view.js';
import * as screen from '../picture/screen.js';

/** @import { Params, Pixel, Point, View } from '../model/view.js' */

const WHOLE_SPAN = '2.5';

/** @type {{view: View, pixel: Pixel, point: Point} | undefined} */
let grip;

/** @returns {Pixel} */
export function middle() {
  const { width, height } = screen.size();
  return { x: width / 2, y: height / 2 };
}

/**
 * A gesture keeps hold of one point, since rounding would grow with every step of a zoom.
 * @param {Pixel} pixel
 */
function pointUnder(pixel) {
  const { view } = store;
  if (grip?.pixel.x === pixel.x && grip.pixel.y === pixel.y && isSamePlace(grip.view, view)) {
    return grip.point;
  }
  return pointAt(view, pixel, screen.size());
}

/**
 * Takes the point under one pixel to another, and magnifies about it.
 * @param {Pixel} from
 * @param {Pixel} to
 * @param {number} factor
 * @param {store.Change} change
 */
export function carry(from, to, factor, change) {
  const point = pointUnder(from);
  const view = placed(zoomed(store.view, factor), point, to, screen.size());
  grip = { view, pixel: to, point };
  store.set(view, change, point);
}

/**
 * @param {number} factor
 * @param {Pixel} [pixel] By default the centre, which then keeps all its digits.
 * @param {store.Change} change
 */
export function zoom(factor, pixel, change = 'glide') {
  if (pixel) carry(pixel, pixel, factor, change);
  else store.set(zoomed(store.view, factor), change);
}

/** @param {number} degrees */
export function turn(degrees) {
  const rotate = (rotationOf(store.view) + degrees + 540) % 360 - 180;
  store.adjust({ rotate: rotate ? String(rotate) : '' });
}

/**
 * A whole set is a little wider than its span, which a narrow window must allow for.
 * @param {string} span
 */
function fitted(span = WHOLE_SPAN) {
  const { width, height } = screen.size();
  const narrow = Math.round(12.8 * Number(span) * height / Math.max(1, width)) / 10;
  return String(Math.max(Number(span), narrow));
}

/**
 * Goes to exactly these parameters. Without an extent, it shows the whole set.
 * @param {Params} params
 */
export function open(params) {
  const hasExtent = ['span', 'zoom', 'bbox'].some((name) => name in params);
  store.set(viewFromParams(hasExtent ? params : { ...params, span: fitted() }), 'jump');
}

/**
 * Goes to a place, and brings along only the settings that suit any place.
 * @param {Params} place
 */
export function visit(place) {
  open({ ...portable(store.view.settings), ...place });
}

/**
 * The whole of a Julia set in the present look and formula, which stays the same way up.
 * @param {string} julia
 * @returns {Params}
 */
export function wholeJulia(julia) {
  const { settings } = store.view;
  const formula = { ...formulaIn(settings), ...settings.formula && only(settings, ['flip']) };
  return { ...portable(settings), ...formula, ...juliaOpeningOf(settings.formula), julia };
}

/** @param {string} julia */
export function showWholeJulia(julia) {
  const { span, ...place } = wholeJulia(julia);
  open({ ...place, span: fitted(span) });
}

/** @param {Params} settings Only those of the formula count. */
export function showWhole(settings) {
  const { formula, ...others } = formulaIn(settings);
  const { span, ...place } = openingOf(formula);
  visit({ ...place, ...others, span: fitted(span) });
}

export function goHome() {
  const { settings } = store.view;
  if (settings.julia) showWholeJulia(settings.julia);
  else showWhole(settings);
}

addEventListener('resize', () => { grip = undefined; });
