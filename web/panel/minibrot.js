// Finds a minibrot deeper in the view and goes there, or stops on the way for a Julia morph.

import * as dive from '../input/dive.js';
import * as pointer from '../input/pointer.js';
import * as travel from '../input/travel.js';
import { Decimal } from '../model/decimal.js';
import { hasFolds, isTyped } from '../model/formulas.js';
import { only, paramsOf, sizeParams, viewFromParams, without } from '../model/params.js';
import * as store from '../model/store.js';
import { isSamePlace, ORIENTATION } from '../model/view.js';
import { element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as screen from '../picture/screen.js';
import * as status from '../picture/status.js';
import * as api from '../server/api.js';
import * as panel from './panel.js';

/** @import { Params, Pixel } from '../model/view.js' */

/** The daemon's span holds a ship's hull. On the needle, its masts reach twice as far. */
const ROOM_FOR_MASTS = 2.4;

/** A morph's feature is within this share of the screen's shorter side from the click. */
const FEATURE_REACH = 0.04;

const MORPHS = {
  twofold: { depth: '0.5', button: element('twofold', HTMLButtonElement) },
  fourfold: { depth: '0.75', button: element('fourfold', HTMLButtonElement) },
};

/** @typedef {keyof MORPHS} Morph */

const button = element('minibrot', HTMLButtonElement);
const label = button.textContent;

/** @type {AbortController | undefined} */
let search;
let searchedView = store.view;

/** @type {Morph | undefined} The one that the next click is for. */
let armed;

const presentPlace = () =>
  only(paramsOf(store.view), ['re', 'im', 'span', 'formula', ...ORIENTATION]);

/** Why there can be no search in this view. */
function hindrance() {
  const { settings } = store.view;
  if ('julia' in settings) return 'A Julia set has no minibrots.';
  return isTyped(settings) ? 'Minibrots cannot be found in a typed formula.' : '';
}

/**
 * @param {Params} params
 * @param {(found: Params, period: string) => void} arrive
 */
async function find(params, arrive) {
  search?.abort();
  const mine = search = new AbortController();
  searchedView = store.view;
  button.textContent = 'Stop searching';
  try {
    const size = sizeParams(screen.deviceSize());
    const asked = { ...presentPlace(), ...size, ...params, deeper: 'on' };
    const found = await status.whileWorking(api.ask('minibrot', asked, mine.signal));
    arrive(only(found, ['re', 'im', 'span', 'stretch']), found.period.toLocaleString('en'));
    panel.uncoverMiddle();
  } catch (error) {
    notice.fail(error);
  }
  if (search !== mine) return;
  button.textContent = label;
  search = undefined;
}

export function toggleSearch() {
  if (button.disabled) return notice.flash(button.title);
  if (search) return search.abort();
  find({}, (found, period) => {
    // The span is for the shorter side.
    const { width, height } = screen.size();
    const hasMasts = found.im === '0' && hasFolds(store.view.settings.formula);
    const room = Math.max(1, height / width) * (hasMasts ? ROOM_FOR_MASTS : 1);
    const span = String(Decimal.from(found.span).times(room).withFigures(4));
    travel.visit({ ...without(presentPlace(), ['stretch']), ...found, span });
    notice.flash(`A minibrot of period ${period}`);
  });
}

/** @param {Pixel} pixel */
function cropAround({ x, y }) {
  const { width, height } = screen.deviceSize();
  const reach = Math.ceil(FEATURE_REACH * Math.min(width, height));
  const [column, row] = [x, y].map((css) => Math.floor(css * devicePixelRatio));
  const [left, top] = [column, row].map((middle) => Math.max(0, middle - reach));
  return [left, top, Math.min(width, column + reach) - left, Math.min(height, row + reach) - top];
}

/**
 * @param {Morph} kind
 * @param {Pixel} pixel
 */
function morphAt(kind, pixel) {
  disarm();
  find({ depth: MORPHS[kind].depth, crop: cropAround(pixel).join() }, (found, period) => {
    dive.to(viewFromParams(found));
    notice.flash(`A ${kind} morph, around a minibrot of period ${period}`);
  });
}

export function disarm() {
  if (!armed) return;
  MORPHS[armed].button.ariaPressed = 'false';
  armed = undefined;
  notice.clear('morph');
}

/**
 * Morphs the feature under the pointer, or else the next one that is clicked.
 * @param {Morph} kind
 */
export function morph(kind) {
  if (button.disabled) return notice.flash(button.title);
  if (pointer.hovered) return morphAt(kind, pointer.hovered);
  if (armed === kind) return disarm();
  disarm();
  armed = kind;
  MORPHS[kind].button.ariaPressed = 'true';
  notice.hold('morph', `Pick a feature, to see it ${kind}`, '');
  panel.uncoverMiddle();
}

export function start() {
  pointer.onClick((pixel) => armed && morphAt(armed, pixel));
  store.subscribe((change) => {
    for (const each of [button, MORPHS.twofold.button, MORPHS.fourfold.button]) {
      each.disabled = !!hindrance();
    }
    button.title = hindrance();
    if (change === 'jump') disarm();
    if (!isSamePlace(searchedView, store.view)) search?.abort();
  });
}
