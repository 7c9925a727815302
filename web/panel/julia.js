// Previews the Julia set of the point under the pointer, and leads into it and back.

import * as pointer from '../input/pointer.js';
import * as travel from '../input/travel.js';
import { only, pointParam, sizeParams } from '../model/params.js';
import * as store from '../model/store.js';
import { pointAt, rounded } from '../model/view.js';
import { display, element } from '../page/dom.js';
import { stored } from '../page/storage.js';
import * as screen from '../picture/screen.js';
import * as tuning from '../picture/tuning.js';
import * as api from '../server/api.js';
import * as panel from './panel.js';

/** @import { Params } from '../model/view.js' */

const SECTION = 'julia-section';

/** Fixed, so that the preview is quick and its colours hold still. */
const PREVIEW = { re: '0', im: '0', span: '2.4', iterations: '500', cycle: '120', samples: '2' };

const preview = element('julia-preview', HTMLCanvasElement);
const crosshair = element('crosshair', HTMLElement);

/** Where the latest Julia sets were entered from, newest first. */
const entrances = stored('julia-entrances', /** @type {{julia: string, from: Params}[]} */ ([]));
const MAX_ENTRANCES = 10;

let previewed = '';
let isLoading = false;

function chosenPoint() {
  const { view } = store;
  const { hovered } = pointer;
  return hovered ? rounded(pointAt(view, hovered, screen.size()), view) : view;
}

export function toggle() {
  const { julia, formula } = store.view.settings;
  if (julia) {
    const entrance = entrances.load().find((known) => known.julia === julia);
    if (entrance) travel.open(entrance.from);
    else travel.showWhole(formula);
    return;
  }
  const entrance = { julia: pointParam(chosenPoint()), from: tuning.snapshot() };
  travel.roam({ re: '0', im: '0', julia: entrance.julia });
  entrances.save([entrance, ...entrances.load()].slice(0, MAX_ENTRANCES));
}

function previewParams() {
  const { settings } = store.view;
  const { re, im } = chosenPoint();
  return {
    ...PREVIEW,
    ...sizeParams(preview),
    ...only(settings, ['palette', 'formula', 'flip']),
    julia: settings.julia ?? pointParam({ re: re.roundedAt(-6), im: im.roundedAt(-6) }),
  };
}

/** Asks for one preview at a time, and then catches up. */
async function refresh() {
  crosshair.hidden = !panel.isShowing(SECTION) || !!pointer.hovered || !!store.view.settings.julia;
  if (isLoading || !panel.isShowing(SECTION)) return;
  const params = previewParams();
  if (JSON.stringify(params) === previewed) return;
  previewed = JSON.stringify(params);
  isLoading = true;
  try {
    display(preview, (await api.persist(() => api.render(params))).bitmap);
    element('julia-point', HTMLElement).textContent = `c = ${params.julia.replace(',', ', ')}`;
  } catch {
    // The picture itself fails in the same way, and reports it.
  }
  isLoading = false;
  refresh();
}

export function start() {
  panel.onToggle(SECTION, refresh);
  screen.canvas.addEventListener('pointermove', refresh);
  screen.canvas.addEventListener('pointerleave', refresh);
  store.subscribe(() => {
    const { julia, formula } = store.view.settings;
    const back = formula ? 'Leave this Julia set' : 'Back to the Mandelbrot set';
    element('julia', HTMLElement).textContent = julia ? back : 'Explore this Julia set';
    refresh();
  });
}
