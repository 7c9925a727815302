// The ways to get from one view to another.

import { formulaIn, juliaOpeningOf, named, openingOf } from '../model/formulas.js';
import { clashOf, MAPPING, portable } from '../model/looks.js';
import { only, paramsOf, toQuery, viewFromParams, without } from '../model/params.js';
import * as store from '../model/store.js';
import { isSamePlace, placed, pointAt, rotationOf, zoomed } from '../model/view.js';
import * as screen from '../picture/screen.js';

/** @import { Params, Pixel, Point, View } from '../model/view.js' */

const WHOLE_SPAN = '2.5';

/** @type {{view: View, pixel: Pixel, point: Point} | undefined} */
let grip;

let opened = { params: /** @type {Params} */ ({}), view: store.view };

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
 * What the parameters leave out of the place is as in the whole set. As in the daemon, that is the
 * Mandelbrot set's unless they name a typed formula.
 * @param {Params} params
 */
function viewOf(params) {
  const formula = named.get(params.formula);
  const whole = formula?.settings && !params.julia ? formula.view : {};
  const hasExtent = ['span', 'zoom', 'bbox'].some((name) => name in params);
  const extent = !hasExtent && { span: fitted(whole.span) };
  return viewFromParams({ ...only(whole, ['re', 'im']), ...extent, ...params });
}

/** @param {Params} params */
export function open(params) {
  opened = { params, view: viewOf(params) };
  store.set(opened.view, 'jump');
}

/** The page's link is opened before the daemon has said what the names of formulas mean. */
export function followNames() {
  const view = viewOf(opened.params);
  const isMisplaced = isSamePlace(opened.view, store.view) &&
    !!named.get(opened.params.formula)?.settings &&
    toQuery(paramsOf(view)) !== toQuery(paramsOf(opened.view));
  store.set(isMisplaced ? view : store.view, isMisplaced ? 'repair' : 'amend');
}

/**
 * Goes to a place, and brings along only the settings that suit any place, and its formula.
 * @param {Params} place
 */
export function visit(place) {
  const look = portable(store.view.settings);
  open({ ...clashOf(look, place) ? without(look, MAPPING) : look, ...place });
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
