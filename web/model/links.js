// Saved views as URLs, and the places that people paste.

import { AUTO_CYCLE, fromQuery, only, toQuery, without } from './params.js';

/** @import { Params } from './view.js' */

/** A link of the viewer, a request to the daemon, or their parameters alone. */
const LINK = new RegExp(String.raw`^(?:([^\s#?]*)(?:\?([^\s#]*))?#|` +
  String.raw`\S*/v1/(?:jobs/)?(?:render|movie|minibrot|location|orbit)\?|\?)?([\w-]+=[^\n]+)$`);
const OF_A_POINT = ['re', 'im', 'julia'];

/** The links of maps and PDFs have these too, so in another site's they name no place. */
const OF_AN_EXTENT = ['span', 'zoom', 'bbox'];

/** Only dates and the like have a 0 before another digit. */
const NUMBER = String.raw`(?:(?!0\d)\d+(?:[.,]\d+|\.)?|\.\d+)(?:e[+-]?\d+)?`;

/** A sign alone parts two numbers only in a sum with an i. Without one it is a range or a date. */
const SEPARATOR = String.raw`(?:\s*[,;]\s*|\s+(?!\s|[+-]\s)|\s*(?=[+-].*[ij]))`;
const PAIR = new RegExp(String.raw`^(?:(?:re|real|x)\s*[:=]?\s*)?([+-]?${NUMBER})${SEPARATOR}` +
  String.raw`(?:(?:im|imag|imaginary|y)\s*[:=]?\s*)?` +
  String.raw`(?:\+\s*)?(-?)\s*(?:[ij]\s*\*?\s*)?(${NUMBER})(?:\s*\*?\s*(?:[ij]|im))?$`, 'i');

/** Every set lies well within this, so larger numbers are something else. */
const FARTHEST = 10;

/**
 * The fragment is exactly render's parameters, so what is only for the viewer goes before it.
 * @param {Params} saved
 */
export function linkTo(saved) {
  const link = new URL(location.href);
  link.search = toQuery(only(saved, [AUTO_CYCLE]));
  link.hash = toQuery(without(saved, [AUTO_CYCLE]));
  return link.href;
}

/**
 * @param {string} search
 * @param {string} fragment
 * @returns {Params}
 */
export const fromLink = (search, fragment) =>
  ({ ...only(fromQuery(search), [AUTO_CYCLE]), ...fromQuery(fragment) });

/**
 * The parameters in a link or a query, if it names a place.
 * @param {string} text
 */
export function parseLink(text) {
  const [, page, search = '', query = ''] = LINK.exec(text) ?? [];
  const params = fromLink(search, query.replace(/ +(?=[\w-]+=)/g, '&'));
  const isOurs = !page || page.startsWith(location.origin);
  const names = [...OF_A_POINT, ...isOurs ? OF_AN_EXTENT : []];
  return names.some((name) => name in params) ? params : undefined;
}

/**
 * Reads a point as people and programs write it: `c = -0.75 + 0.1i`, `[-0.75, 0.1]`, `-0,75; 0,1`.
 * @param {string} text
 */
export function parsePoint(text) {
  if (isAmbiguous(text)) return undefined;
  const bare = text.replaceAll('−', '-').replace(/^[cz]\s*=\s*/i, '')
    .replace(/^(?:complex)?[([{]\s*(.*\S)\s*[)\]}]$/is, '$1');
  const [, re, sign, im] = PAIR.exec(bare) ?? [];
  if (!re) return undefined;
  const point = { re: re.replace(',', '.'), im: sign + im.replace(',', '.') };
  return Math.hypot(Number(point.re), Number(point.im)) < FARTHEST ? point : undefined;
}

/**
 * `-0,75` is one number in much of the world, and so is `Re: -0,75` or `0,1i`.
 * @param {string} text
 */
export const isAmbiguous = (text) =>
  /^([a-z]+\s*[:=]?\s*)?[+\-−]?\d+,\d+(e[+-]?\d+)?[\s*a-z]*$/i.test(text);
