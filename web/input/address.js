// Keeps the view in the URL's fragment. Each pause leaves an entry in the browser's history.

import { fromQuery, paramsOf, toQuery } from '../model/params.js';
import * as store from '../model/store.js';
import * as notice from '../page/notice.js';
import * as travel from './travel.js';

const PAUSE_MS = 250;

/** The view of the current entry, whose own text may spell it differently. */
let recorded = '';
let timer = 0;

export const fragment = () => `#${toQuery(paramsOf(store.view))}`;

export const isRecorded = () => fragment() === recorded;

/** @param {'pushState' | 'replaceState'} method */
function record(method) {
  timer = 0;
  if (isRecorded()) return;
  recorded = fragment();
  history[method](null, '', recorded);
}

function restore() {
  try {
    travel.open(fromQuery(location.hash.slice(1)));
    recorded = fragment();
    notice.clear('link');
  } catch (error) {
    notice.hold('link', `This link cannot be shown. ${notice.wordsFor(error)}`);
    if (!recorded) travel.open({});
    recorded = fragment();
  }
}

export function start() {
  restore();
  if (!location.hash) history.replaceState(null, '', recorded);
  addEventListener('hashchange', restore);
  store.subscribe((change) => {
    if (change === 'amend') {
      if (!timer) record('replaceState');
      return;
    }
    notice.clear('link');
    clearTimeout(timer);
    timer = setTimeout(record, PAUSE_MS, 'pushState');
  });
}
