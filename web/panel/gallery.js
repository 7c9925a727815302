// The famous places, as pictures.

import * as travel from '../input/travel.js';
import { Decimal } from '../model/decimal.js';
import { depthOf } from '../model/names.js';
import { PLACES } from '../model/places.js';
import { create, element } from '../page/dom.js';
import { preview } from './previews.js';

export function start() {
  for (const { name, credit = '', params } of PLACES) {
    const canvas = create('canvas', { width: 224, height: 126 });
    element('gallery', HTMLElement).append(create('button',
      { title: credit, onclick: () => travel.visit(params) },
      canvas, create('span', {}, name), create('small', {}, depthOf(Decimal.from(params.span)))));
    preview(canvas, params);
  }
}
