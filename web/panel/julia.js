// Previews the Julia set of the point under the pointer, and leads into it and back.

import * as marker from '../input/marker.js';
import * as travel from '../input/travel.js';
import { followsCounts, withLookOf } from '../model/looks.js';
import { pointParam, sizeParams } from '../model/params.js';
import * as store from '../model/store.js';
import { display, element } from '../page/dom.js';
import { stored } from '../page/storage.js';
import * as tuning from '../picture/tuning.js';
import * as api from '../server/api.js';
import * as panel from './panel.js';

/** @import { Params } from '../model/view.js' */

const SECTION = 'julia-section';

/** Fixed, so that the preview is quick and its colours hold still. */
const PREVIEW = { span: '2.4', iterations: '500', samples: '2' };
const PREVIEW_CYCLE = '120';

const preview = element('julia-preview', HTMLCanvasElement);

/** Where the latest Julia sets were entered from, newest first. */
const entrances = stored('julia-entrances', /** @type {{julia: string, from: Params}[]} */ ([]));
const MAX_ENTRANCES = 10;

let previewed = '';
let isLoading = false;

export function toggle() {
  const { settings } = store.view;
  if (settings.julia) {
    const entrance = entrances.load().find(({ julia }) => julia === settings.julia);
    if (entrance) travel.open(withLookOf(entrance.from, settings));
    else travel.showWhole(settings);
    return;
  }
  const entrance = { julia: pointParam(marker.point()), from: tuning.snapshot() };
  travel.showWholeJulia(entrance.julia);
  entrances.save([entrance, ...entrances.load()].slice(0, MAX_ENTRANCES));
}

/** @returns {Params} */
function previewParams() {
  const { settings } = store.view;
  const { re, im } = marker.point();
  const julia = settings.julia ?? pointParam({ re: re.roundedAt(-6), im: im.roundedAt(-6) });
  const cycle = followsCounts(settings) && { cycle: PREVIEW_CYCLE };
  return { ...PREVIEW, ...travel.wholeJulia(julia), ...cycle, ...sizeParams(preview) };
}

/** Asks for one preview at a time, and then catches up. */
async function refresh() {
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
  panel.onToggle(SECTION, marker.update);
  marker.subscribe(() => panel.isShowing(SECTION) && !store.view.settings.julia, refresh);
  store.subscribe(() => {
    const { julia, formula } = store.view.settings;
    const back = formula ? 'Leave this Julia set' : 'Back to the Mandelbrot set';
    element('julia', HTMLElement).textContent = julia ? back : 'Explore this Julia set';
  });
}
