// Palettes as swatches: the daemon's, the user's own, and the last that a link or a file brought.

import { hasFileMapping, MAPPING } from '../model/looks.js';
import { only } from '../model/params.js';
import * as store from '../model/store.js';
import { create, element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as api from '../server/api.js';
import * as gradient from './gradient.js';

const swatches = element('swatches', HTMLElement);
const ownSwatch = element('custom-palette', HTMLButtonElement);
const openedSwatch = element('opened-palette', HTMLButtonElement);

/** @type {Map<string, string[]>} */
const named = new Map();

/** @type {import('../model/view.js').Params} */
let opened = {};

const chosen = () => store.view.settings.palette ?? 'default';

/** @param {string[]} stops */
const imageOf = (stops) => `linear-gradient(90deg, #${[...stops, stops[0]].join(', #')})`;

/** Returns to the user's gradient, or starts one from the present palette. */
function customise() {
  if (!gradient.own.load()) gradient.begin(named.get(chosen()));
  store.adoptPalette({ palette: String(gradient.own.load()) });
}

function refresh() {
  const { settings } = store.view;
  const [stops, own] = [gradient.shownStops(), gradient.own.load()];
  const isOpened = stops.length > 1 && !gradient.isOwnShown();
  if (isOpened) {
    opened = only(settings, ['palette', ...hasFileMapping(settings) ? MAPPING : []]);
    openedSwatch.style.backgroundImage = imageOf(stops);
    openedSwatch.hidden = false;
  }
  ownSwatch.style.backgroundImage = own ? imageOf(own) : '';
  const pressed = isOpened ? openedSwatch : stops.length > 1 && ownSwatch;
  for (const swatch of swatches.querySelectorAll('button')) {
    swatch.ariaPressed = String(swatch === pressed || swatch.title === chosen());
  }
  element('palette-name', HTMLElement).textContent = stops.length ? 'custom' : chosen();
}

async function load() {
  for (const { name, colors } of (await api.json('palettes')).palettes) {
    const swatch = create('button', { title: name, ariaLabel: `Palette ${name}` });
    swatch.style.backgroundImage = imageOf(colors);
    swatch.addEventListener('click', () => store.adoptPalette({ palette: name }));
    ownSwatch.before(swatch);
    named.set(name, colors);
  }
  refresh();
}

export function start() {
  store.subscribe(refresh);
  ownSwatch.addEventListener('click', customise);
  openedSwatch.addEventListener('click', () => store.adoptPalette(opened));
  api.persist(load).catch(notice.fail);
}
