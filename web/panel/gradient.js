// Edits the colours of the palette on the screen, and keeps the user's own gradient.

import * as store from '../model/store.js';
import { create, element } from '../page/dom.js';
import { stored } from '../page/storage.js';

const CUSTOM = /^#?[\da-f]{6}(,#?[\da-f]{6})*$/i;
const MIN_STOPS = 2;
const STARTING_STOPS = 6;

/** A .kfr may bring a thousand colours, which no one would edit by hand. */
const MAX_STOPS = 32;
const REDUCED_STOPS = 16;

const editor = element('gradient', HTMLElement);
const stopList = element('stops', HTMLElement);
const fewer = element('fewer-stops', HTMLButtonElement);
const more = element('more-stops', HTMLButtonElement);
const reduce = element('reduce-stops', HTMLButtonElement);
const discard = element('discard-gradient', HTMLButtonElement);

export const own = stored('gradient', /** @type {string[] | null} */ (null));

/** None for a named palette. */
export function shownStops() {
  const { palette = '' } = store.view.settings;
  return CUSTOM.test(palette) ? palette.replaceAll('#', '').split(',') : [];
}

export const isOwnShown = () => own.load()?.join() === shownStops().join();

/**
 * @param {string[]} stops
 * @param {number} most
 */
function thinned(stops, most) {
  const count = Math.min(most, stops.length);
  return Array.from({ length: count }, (_, i) => stops[Math.floor(i * stops.length / count)]);
}

/**
 * Makes the present palette the user's own.
 * @param {string[]} [namedStops] Its colours, if it has a name.
 */
export function begin(namedStops) {
  const stops = namedStops ? thinned(namedStops, STARTING_STOPS) : shownStops();
  if (stops.length < MIN_STOPS) own.save(['000000', 'ffffff']);
  else own.save(stops.length > MAX_STOPS ? thinned(stops, REDUCED_STOPS) : stops);
}

/** @param {string[]} stops A change to another palette never replaces the user's own. */
function edit(stops) {
  if (stops.length >= MIN_STOPS && (isOwnShown() || !own.load())) own.save(stops);

  // A file's waves would hide the change.
  store.adjust({ palette: stops.join(), waves: '' });
}

/** @param {number} index */
function createStop(index) {
  const field = create('input', { type: 'color', ariaLabel: `Colour ${index + 1}` });
  field.addEventListener('input', () => edit(shownStops().with(index, field.value.slice(1))));
  return field;
}

function refresh() {
  const all = shownStops();
  editor.hidden = all.length === 0;
  reduce.hidden = all.length <= MAX_STOPS;
  discard.hidden = !isOwnShown();

  const stops = reduce.hidden ? all : [];
  if (stopList.children.length !== stops.length) {
    stopList.replaceChildren(...stops.map((_, index) => createStop(index)));
  }
  stopList.querySelectorAll('input').forEach((field, i) => { field.value = `#${stops[i]}`; });
  fewer.hidden = more.hidden = stops.length < MIN_STOPS;
  fewer.disabled = stops.length === MIN_STOPS;
  more.disabled = stops.length === MAX_STOPS;
}

export function start() {
  store.subscribe(refresh);
  fewer.addEventListener('click', () => edit(shownStops().slice(0, -1)));
  more.addEventListener('click', () => edit([...shownStops(), 'ffffff']));
  reduce.addEventListener('click', () => edit(thinned(shownStops(), REDUCED_STOPS)));
  discard.addEventListener('click', () => {
    // Another tab may have saved a different one since the button appeared.
    if (isOwnShown()) own.save(null);
    store.adoptPalette({ palette: '' });
  });
}
