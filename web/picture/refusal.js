// Takes back a value that the daemon refuses, wherever it came from, so that drawing goes on.

import { only, paramsOf, viewFromParams, without } from '../model/params.js';
import * as store from '../model/store.js';
import * as notice from '../page/notice.js';

/** @import { View } from '../model/view.js' */

let accepted = viewFromParams({});

/** @param {View} view One that the daemon has drawn. */
export function accept(view) {
  accepted = view;
}

/**
 * Blames the first parameter that the message names, of those that have changed.
 * @param {string} message
 * @returns {boolean} Whether there was one.
 */
export function repair(message) {
  const { view } = store;
  const [asked, good] = [{ ...view.seen, ...paramsOf(view) }, paramsOf(accepted)];
  const names = Object.keys(asked).filter((name) => asked[name] !== good[name]);
  const culprit = message.match(/'[^']*'|[\w-]+/g)?.map((word) => word.replaceAll("'", ''))
    .find((word) => names.includes(word));
  if (culprit === undefined) return false;

  const settings = { ...without(view.settings, [culprit]), ...only(good, [culprit]) };
  if (culprit in view.settings) store.set({ ...view, settings }, 'repair');
  else if (culprit in view.seen) store.set({ ...view, seen: {} }, 'jump');
  else store.set(accepted, 'repair');
  notice.fail(message);
  return true;
}
