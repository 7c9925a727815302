// Previews the Julia set of the point under the pointer, and leads into it and back.

import * as pointer from '../input/pointer.js';
import * as travel from '../input/travel.js';
import { pointParam, sizeParams } from '../model/params.js';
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
  return hovered ? rounded(pointAt(view, hovered, screen.size()), view.span) : view;
}

export function toggle() {
  const { julia } = store.view.settings;
  if (julia) {
    const entrance = entrances.load().find((known) => known.julia === julia);
    if (entrance) travel.open(entrance.from);
    else travel.visit({});
    return;
  }
  const entrance = { julia: pointParam(chosenPoint()), from: tuning.snapshot() };
  travel.visit({ re: '0', im: '0', julia: entrance.julia });
  entrances.save([entrance, ...entrances.load()].slice(0, MAX_ENTRANCES));
}

function previewParams() {
  const { julia, palette = 'default' } = store.view.settings;
  const { re, im } = chosenPoint();
  return {
    ...PREVIEW,
    ...sizeParams(preview),
    palette,
    julia: julia ?? pointParam({ re: re.roundedAt(-6), im: im.roundedAt(-6) }),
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
    element('julia', HTMLElement).textContent =
      store.view.settings.julia ? 'Back to the Mandelbrot set' : 'Explore this Julia set';
    refresh();
  });
}
