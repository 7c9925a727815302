// Views as render's parameters, which is how links, bookmarks and requests hold them.

import { Decimal } from './decimal.js';

/** @import { Params, Point, Size, View } from './view.js' */

/** These describe one picture, not a place: the viewer chooses them itself. */
const OF_THE_PICTURE = [
  'width', 'height', 'crop', 'samples', 'anchor', 'format', 'field', 'dpi', 'compression',
  'quality', 'bits', 'dither', 'projection',
];

const EXPRESSIONS = ['formula', 'start', 'trap', 'value'];

/** A + that is typed in a URL arrives as a space, between the end of a term and the next. */
const LOST_PLUS = /(?<=[.)]|\de?|\b(?:[a-z]|pi|prev|count|smooth|distance|trap)) +(?=[\w.(])/gi;

/** In a saved view this repeats `cycle`, to say that the user did not choose it. */
export const AUTO_CYCLE = 'auto-cycle';

/** It has this before it if the cycle was still on its way to the place's own. */
export const PASSING = 'from-';

/**
 * Settings are passed on unread, so that the daemon alone judges them.
 * @param {Params} params
 * @returns {View}
 */
export function viewFromParams({ re = '-0.75', im = '0', span, zoom, bbox, ...settings }) {
  if ([span, zoom, bbox].filter((extent) => extent !== undefined).length > 1) {
    throw new Error('Give only one of span, zoom and bbox.');
  }
  for (const name of OF_THE_PICTURE) delete settings[name];
  for (const name of ['iterations', 'cycle']) {
    if (settings[name] === 'auto') delete settings[name];
  }
  if (/^transparent$/i.test(settings.interior)) delete settings.interior;
  for (const [name, text] of Object.entries(only(settings, EXPRESSIONS))) {
    if (/^off$/i.test(text) && ['trap', 'value'].includes(name)) delete settings[name];
    else settings[name] = text.replace(LOST_PLUS, '+');
  }
  const seen = takeSeen(settings);
  if (bbox !== undefined) return { ...placeOfBox(bbox), settings, seen };
  return {
    re: Decimal.from(re, 're'),
    im: Decimal.from(im, 'im'),
    span: zoom === undefined
      ? positive(span ?? '2.5', 'span')
      : Decimal.from(4).over(positive(zoom, 'zoom')),
    settings,
    seen,
  };
}

/**
 * Takes out the values that were automatic when the view was saved.
 * @param {Params} settings
 */
function takeSeen(settings) {
  const { cycle, [AUTO_CYCLE]: mark } = settings;
  const wasAuto = Number(cycle) > 0 && [cycle, PASSING + cycle].includes(mark);
  const seen = only(settings, [
    ...wasAuto ? ['cycle', AUTO_CYCLE] : [],
    ...settings.quantiles?.includes(',') ? ['quantiles'] : [],
  ]);
  for (const name of [AUTO_CYCLE, ...Object.keys(seen)]) delete settings[name];
  return seen;
}

/**
 * @param {string} text
 * @param {string} name
 */
function positive(text, name) {
  const value = Decimal.from(text, name);
  if (value.digits <= 0n) throw new Error(`${name} must be greater than 0.`);
  return value;
}

/** @param {string} bbox */
function placeOfBox(bbox) {
  const edges = bbox.split(',').map((edge) => Decimal.from(edge, 'Each edge of bbox'));
  if (edges.length !== 4) throw new Error('bbox must be left,bottom,right,top.');
  const [left, bottom, right, top] = edges;
  return {
    re: left.plus(right).times(0.5),
    im: bottom.plus(top).times(0.5),
    span: positive(String(top.minus(bottom)), 'The height of bbox'),
  };
}

/**
 * @param {View} view
 * @returns {Params}
 */
export function paramsOf({ re, im, span, settings }) {
  return { re: String(re), im: String(im), span: String(span), ...settings };
}

/**
 * @param {Params} params
 * @param {string[]} names
 */
export function only(params, names) {
  return Object.fromEntries(Object.entries(params).filter(([name]) => names.includes(name)));
}

/**
 * @param {Params} params
 * @param {string[]} names
 */
export function without(params, names) {
  return Object.fromEntries(Object.entries(params).filter(([name]) => !names.includes(name)));
}

/**
 * Settings with some changes. An empty one returns to its default.
 * @param {Params} settings
 * @param {Params} changes
 */
export const adjusted = (settings, changes) =>
  Object.fromEntries(Object.entries({ ...settings, ...changes }).filter(([, value]) => value));

/** @param {string} [text] */
export const isOn = (text = '') => /^(on|true|1)$/i.test(text);

/** @param {Size} size */
export const sizeParams = ({ width, height }) => ({ width: String(width), height: String(height) });

/** @param {Point} point */
export const pointParam = ({ re, im }) => `${re},${im}`;

/** @param {Params} params */
export const toQuery = (params) =>
  String(new URLSearchParams(params)).replaceAll('%2C', ',').replaceAll('%3A', ':');

/** @param {string} query */
export const fromQuery = (query) => Object.fromEntries(new URLSearchParams(query));
