// The famous places, as pictures that the daemon renders when they are first looked for.

import * as travel from '../input/travel.js';
import { Decimal } from '../model/decimal.js';
import { sizeParams } from '../model/params.js';
import { PLACES } from '../model/places.js';
import { create, display, element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as api from '../server/api.js';
import * as panel from './panel.js';
import { zoomOf } from './place.js';

const SECTION = 'places-section';
const THUMBNAIL = { width: 256, height: 144 };

const cards = PLACES.map((place) => ({ place, canvas: create('canvas', THUMBNAIL) }));
const waiting = [...cards];

async function renderThumbnails() {
  if (!panel.isShowing(SECTION)) return;
  for (const { place, canvas } of waiting.splice(0)) {
    const params = { ...place.params, ...sizeParams(THUMBNAIL) };
    display(canvas, (await api.persist(() => api.render(params))).bitmap);
  }
}

export function start() {
  for (const { place: { name, credit = '', params }, canvas } of cards) {
    element('gallery', HTMLElement).append(create('button',
      { title: credit, onclick: () => travel.visit(params) },
      canvas, create('span', {}, name), create('small', {}, zoomOf(Decimal.from(params.span)))));
  }
  panel.onToggle(SECTION, () => renderThumbnails().catch(notice.fail));
}
