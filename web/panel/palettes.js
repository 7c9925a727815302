// The daemon's palettes as swatches, and a gradient of the user's own.

import * as store from '../model/store.js';
import { create, element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import { stored } from '../page/storage.js';
import * as api from '../server/api.js';

const CUSTOM = /^#?[\da-f]{6}(,#?[\da-f]{6})*$/i;
const MIN_STOPS = 2;
const STARTING_STOPS = 6;

/** A .kfr may bring a thousand colours, which no one would edit by hand. */
const MAX_EDITABLE_STOPS = 32;

const swatches = element('swatches', HTMLElement);
const editor = element('gradient', HTMLElement);
const stopList = element('stops', HTMLElement);
const fewer = element('fewer-stops', HTMLButtonElement);
const more = element('more-stops', HTMLButtonElement);
const customSwatch = element('custom-palette', HTMLButtonElement);

/** @type {Map<string, string[]>} */
const named = new Map();

/** The gradient that the user last edited. Until there is one, the last that was seen will do. */
const edited = stored('gradient', /** @type {string[] | null} */ (null));

/** @type {string[] | undefined} */
let seen;

const kept = () => edited.load() ?? seen;
const chosen = () => store.view.settings.palette ?? 'default';
const customStops = () => (CUSTOM.test(chosen()) ? chosen().replaceAll('#', '').split(',') : []);

/** @param {string} palette A file's waves would hide it. */
const choosePalette = (palette) => store.adjust({ palette, waves: '' });

/** @param {string[]} stops */
const choose = (stops) => choosePalette(stops.join(','));

/** @param {string[]} stops */
function edit(stops) {
  choose(stops);
  if (stops.length >= MIN_STOPS) edited.save(stops);
}

function discard() {
  edited.save(null);
  seen = undefined;
  choosePalette('');
}

/** @param {string[]} stops */
const gradient = (stops) => `linear-gradient(90deg, #${[...stops, stops[0]].join(', #')})`;

/** Returns to the user's gradient, or starts one from the present palette. */
function customise() {
  const stops = kept();
  if (stops) return choose(stops);
  const colors = named.get(chosen()) ?? ['000000', 'ffffff'];
  const count = Math.min(STARTING_STOPS, colors.length);
  choose(Array.from({ length: count }, (_, i) => colors[Math.floor(i * colors.length / count)]));
}

/** @param {number} index */
function createStop(index) {
  const field = create('input', { type: 'color', ariaLabel: `Colour ${index + 1}` });
  field.addEventListener('input', () => edit(customStops().with(index, field.value.slice(1))));
  return field;
}

function refresh() {
  const stops = customStops();
  const isGradient = stops.length >= MIN_STOPS;
  for (const swatch of swatches.querySelectorAll('button')) {
    const isChosen = swatch === customSwatch ? isGradient : swatch.title === chosen();
    swatch.ariaPressed = String(isChosen);
  }
  if (isGradient) seen = stops;
  const own = kept();
  customSwatch.style.backgroundImage = own ? gradient(own) : '';
  element('palette-name', HTMLElement).textContent = stops.length ? 'custom' : chosen();

  editor.hidden = stops.length === 0 || stops.length > MAX_EDITABLE_STOPS;
  if (editor.hidden) return;
  if (stopList.children.length !== stops.length) {
    stopList.replaceChildren(...stops.map((_, index) => createStop(index)));
  }
  stopList.querySelectorAll('input').forEach((field, i) => { field.value = `#${stops[i]}`; });

  // One colour, such as the paper of Ink, can be changed without touching the user's gradient.
  for (const button of editor.querySelectorAll('button')) button.hidden = !isGradient;
  fewer.disabled = stops.length <= MIN_STOPS;
  more.disabled = stops.length >= MAX_EDITABLE_STOPS;
}

async function load() {
  for (const { name, colors } of (await api.json('palettes')).palettes) {
    const swatch = create('button', { title: name, ariaLabel: `Palette ${name}` });
    swatch.style.backgroundImage = gradient(colors);
    swatch.addEventListener('click', () => choosePalette(name));
    customSwatch.before(swatch);
    named.set(name, colors);
  }
  refresh();
}

export function start() {
  store.subscribe(refresh);
  customSwatch.addEventListener('click', customise);
  fewer.addEventListener('click', () => edit(customStops().slice(0, -1)));
  more.addEventListener('click', () => edit([...customStops(), 'ffffff']));
  element('discard-gradient', HTMLElement).addEventListener('click', discard);
  api.persist(load).catch(notice.fail);
}
