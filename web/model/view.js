// A view of the plane, and where its points lie on a picture. Views never change.

import { Decimal } from './decimal.js';
import { isOn } from './params.js';

/**
 * @typedef {{re: Decimal, im: Decimal}} Point
 * @typedef {{x: number, y: number}} Pixel From the top left corner.
 * @typedef {{width: number, height: number}} Size
 * @typedef {Record<string, string>} Params
 * @typedef {Point & {span: Decimal, settings: Params, seen: Params}} View
 *   The centre and the height. The settings are render's other parameters, as text. A view that
 *   was saved knows the automatic values that it was seen with.
 */

/** Rounding there is far below a pixel, and keeps links short. */
const FIGURES = 9;
const MAX_SPAN = Decimal.from(40);

/** The settings that move points on the picture. */
export const ORIENTATION = ['rotate', 'flip', 'stretch'];

/** @param {View} view */
export function rotationOf(view) {
  const degrees = Number(view.settings.rotate);
  return Number.isFinite(degrees) ? degrees : 0;
}

/**
 * Offsets grow by the factor along the angle, and shrink by it across.
 * @param {View} view
 */
export function stretchOf(view) {
  const [factor, angle] = (view.settings.stretch ?? '').split(',').map(Number);
  const isValid = factor > 0 && Number.isFinite(factor + angle);
  return isValid ? { factor, angle } : { factor: 1, angle: 0 };
}

/** @param {View} view */
export const isFlipped = (view) => isOn(view.settings.flip);

/**
 * Whether every point lies at the same pixel in both. Decimals that did not change are shared.
 * @param {View} one
 * @param {View} other
 */
export const isSamePlace = (one, other) =>
  one.re === other.re && one.im === other.im && one.span === other.span &&
  ORIENTATION.every((name) => one.settings[name] === other.settings[name]);

/**
 * Chromium's DOMMatrix.scale rounds to single precision.
 * @param {number} x
 * @param {number} y
 */
const scaling = (x, y = x) => new DOMMatrix([x, 0, 0, y, 0, 0]);

/**
 * Takes a pixel to its offset from the centre, in spans.
 * @param {View} view
 * @param {Size} size
 */
function pixelsToSpans(view, { width, height }) {
  const { factor, angle } = stretchOf(view);
  return new DOMMatrix()
    .rotate(rotationOf(view) + angle).multiply(scaling(factor, 1 / factor)).rotate(-angle)
    .multiply(scaling(1 / height, (isFlipped(view) ? 1 : -1) / height))
    .translate(-width / 2, -height / 2);
}

/**
 * @param {View} view
 * @param {Pixel} pixel
 * @param {Size} size
 * @returns {Point}
 */
export function pointAt(view, pixel, size) {
  const { x, y } = pixelsToSpans(view, size).transformPoint(pixel);
  return { re: view.re.plus(view.span.times(x)), im: view.im.plus(view.span.times(y)) };
}

/**
 * @param {View} view
 * @param {Point} point
 * @param {Size} size
 * @returns {Pixel}
 */
export const pixelAt = (view, point, size) =>
  pixelsToSpans(view, size).inverse().transformPoint(offsetOf(view, point));

/**
 * Where a point lies from the centre, in spans.
 * @param {View} view
 * @param {Point} point
 */
export function offsetOf(view, { re, im }) {
  return { x: re.minus(view.re).ratio(view.span), y: im.minus(view.im).ratio(view.span) };
}

/**
 * How far a point lies from the centre, in heights of the picture.
 * @param {View} view
 * @param {Point} point
 */
export function distanceTo(view, point) {
  const { x, y } = pixelAt(view, point, { width: 0, height: 1 });
  return Math.hypot(x, y - 0.5);
}

/**
 * Takes the pixels of a picture to where they belong on a picture of another view.
 * @param {View} from
 * @param {Size} fromSize
 * @param {View} to
 * @param {Size} toSize
 */
export function projection(from, fromSize, to, toSize) {
  const { x, y } = offsetOf(to, from);
  return pixelsToSpans(to, toSize).inverse()
    .translate(x, y)
    .multiply(scaling(from.span.ratio(to.span)))
    .multiply(pixelsToSpans(from, fromSize));
}

/**
 * The view magnified about its centre.
 * @param {View} view
 * @param {number} factor
 * @returns {View}
 */
export function zoomed(view, factor) {
  if (factor === 1) return view;
  const span = view.span.times(1 / factor).withFigures(FIGURES);
  return { ...view, span: factor < 1 && span.ratio(MAX_SPAN) > 1 ? MAX_SPAN : span };
}

/**
 * The view moved so that the point lies at the pixel.
 * @param {View} view
 * @param {Point} point
 * @param {Pixel} pixel
 * @param {Size} size
 * @returns {View}
 */
export function placed(view, point, pixel, size) {
  const opposite = { x: size.width - pixel.x, y: size.height - pixel.y };
  return { ...view, ...rounded(pointAt({ ...view, ...point }, opposite, size), view) };
}

/**
 * A point with only the digits that matter in this view.
 * @param {Point} point
 * @param {View} view
 * @returns {Point}
 */
export function rounded({ re, im }, view) {
  const squeeze = Math.round(Math.abs(Math.log10(stretchOf(view).factor)));
  const place = view.span.magnitude - FIGURES - squeeze;
  return { re: re.roundedAt(place), im: im.roundedAt(place) };
}

/**
 * The view part of the way from one to another. A point that both show at one pixel stays there.
 * @param {View} from
 * @param {View} to
 * @param {number} fraction
 * @returns {View}
 */
export function between(from, to, fraction) {
  const ratio = from.span.ratio(to.span);
  const scale = ratio ** (1 - fraction);
  const left = Math.abs(ratio - 1) < 1e-6 ? 1 - fraction : (scale - 1) / (ratio - 1);
  const centre = {
    re: to.re.plus(from.re.minus(to.re).times(left)),
    im: to.im.plus(from.im.minus(to.im).times(left)),
  };
  return { ...to, ...rounded(centre, to), span: to.span.times(scale) };
}
