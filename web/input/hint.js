// Tells someone who arrives without a link how to move, until they do.

import * as store from '../model/store.js';
import { element } from '../page/dom.js';

export function start() {
  const hint = element('hint', HTMLElement);
  hint.hidden = location.hash !== '';
  store.subscribe((change) => {
    if (change === 'move' || change === 'glide') hint.hidden = true;
  });
}
