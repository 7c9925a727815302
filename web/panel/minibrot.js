// Finds a minibrot deeper in the view and goes there.

import * as travel from '../input/travel.js';
import { Decimal } from '../model/decimal.js';
import { only, paramsOf, sizeParams, viewFromParams } from '../model/params.js';
import * as store from '../model/store.js';
import { ORIENTATION, pixelAt, pointAt, rounded, zoomed } from '../model/view.js';
import { element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as screen from '../picture/screen.js';
import * as status from '../picture/status.js';
import * as api from '../server/api.js';

/** @import { View } from '../model/view.js' */

/** A find must magnify this much. Anything less is what the view already shows. */
const MIN_GAIN = 1.5;

/** The ninths of the screen, in the order of the search: right and down from the middle. */
const NINTHS = [[-1, 0], [1, 0], [0, -1], [0, 1], [-1, -1], [1, -1], [-1, 1], [1, 1], [0, 0]];

const button = element('minibrot', HTMLButtonElement);
const label = button.textContent;

/** @type {AbortController | undefined} */
let search;

/**
 * The minibrot of lowest period in a view, if there is one, framed for this window.
 * @param {View} view
 * @param {AbortSignal} signal
 */
async function lowestIn(view, signal) {
  const size = screen.deviceSize();
  const params = only(paramsOf(view), ['re', 'im', 'span', ...ORIENTATION]);
  try {
    const reply = await api.operate('minibrot', { ...params, ...sizeParams(size) }, signal);
    const { re, im, span, period } = await reply.json();
    const fitted = Decimal.from(span).times(Math.max(1, size.height / size.width)).withFigures(4);
    return { view: viewFromParams({ ...params, re, im, span: String(fitted) }), period };
  } catch (error) {
    if (error instanceof api.NotFound) return undefined;
    throw error;
  }
}

/**
 * The parts of a view that do not hold another's centre.
 * @param {View} view
 * @param {View} avoided
 * @returns {View[]}
 */
function partsBeside(view, avoided) {
  const size = screen.deviceSize();
  const [across, down] = [size.width / 3, size.height / 3];
  const taken = pixelAt(view, avoided, size);
  return NINTHS.map(([column, row]) => ({ x: (column + 1.5) * across, y: (row + 1.5) * down }))
    .filter(({ x, y }) => Math.abs(x - taken.x) > across / 2 || Math.abs(y - taken.y) > down / 2)
    .map((pixel) => ({ ...zoomed(view, 3), ...rounded(pointAt(view, pixel, size), view.span) }));
}

/**
 * @param {View} view
 * @param {AbortSignal} signal
 */
async function deeperIn(view, signal) {
  /** @param {View} other */
  const isDeeper = (other) => view.span.ratio(other.span) > MIN_GAIN;
  const lowest = await lowestIn(view, signal);
  if (!lowest || isDeeper(lowest.view)) return lowest;
  for (const part of partsBeside(view, lowest.view)) {
    const found = await lowestIn(part, signal);
    if (found && isDeeper(found.view)) return found;
  }
  return undefined;
}

/** @param {AbortSignal} signal */
async function find(signal) {
  const found = await deeperIn(store.view, signal);
  if (!found) throw new Error('No minibrot was found here. Try a view with more of the edge.');
  travel.visit(paramsOf(found.view));
  notice.flash(`A minibrot of period ${Number(found.period).toLocaleString('en')}`);
}

export async function toggleSearch() {
  if (button.disabled) return;
  if (search) return search.abort();
  search = new AbortController();
  button.textContent = 'Stop searching';
  await status.whileWorking(find(search.signal)).catch(notice.fail);
  button.textContent = label;
  search = undefined;
}

export function start() {
  store.subscribe((change) => {
    button.disabled = 'julia' in store.view.settings;
    if (change === 'jump') search?.abort();
  });
}
