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
const THUMBNAIL = { width: 224, height: 126 };

const cards = PLACES.map((place) => ({ place, canvas: create('canvas', THUMBNAIL) }));
const waiting = [...cards];
let rendering = new AbortController();

/** One at a time, and only while they can be seen, since deep ones are real work. */
async function renderThumbnails() {
  rendering.abort();
  const { signal } = rendering = new AbortController();
  while (waiting.length && panel.isShowing(SECTION)) {
    const [{ place, canvas }] = waiting;
    const params = { ...place.params, ...sizeParams(THUMBNAIL), samples: '2' };
    display(canvas, (await api.persist(() => api.render(params, signal))).bitmap);
    waiting.shift();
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
