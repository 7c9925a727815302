// The view that the user wants. Everything on the page follows it.

import { defaults, hasFileMapping, MAPPING } from './looks.js';
import { adjusted, viewFromParams } from './params.js';

/** @import { Params, Point, View } from './view.js' */

/**
 * @typedef {'move' | 'glide' | 'jump' | 'recolour' | 'amend' | 'repair'} Change
 *   A move shows at once and a glide eases there. A jump leaves for somewhere unrelated. A
 *   recolouring brings colours that owe nothing to the ones before. An amendment only writes down
 *   what the screen already shows. A repair takes the place of a view that cannot be drawn.
 * @typedef {(change: Change, focus?: Point) => void} Listener
 *   The focus is the point that a gesture holds.
 */

export let view = viewFromParams({});

/** @type {Listener[]} */
const listeners = [];

/** @param {Listener} listener */
export function subscribe(listener) {
  listeners.push(listener);
}

/**
 * @param {View} next
 * @param {Change} change
 * @param {Point} [focus]
 */
export function set(next, change, focus) {
  view = next;
  for (const listener of listeners) listener(change, focus);
}

/**
 * Changes some settings. An empty one returns to its default.
 * @param {Params} changes
 * @param {Change} change
 */
export function adjust(changes, change = 'move') {
  set({ ...view, settings: adjusted(view.settings, changes) }, change);
}

/**
 * Takes up another palette, and drops whatever a file had fitted to the last one. One that brings
 * a cycle replaces the whole mapping, which might otherwise hide it.
 * @param {Params} colours
 */
export function adoptPalette(colours) {
  const outdated = hasFileMapping(view.settings) || 'cycle' in colours ? MAPPING : [];
  const isExact = outdated.length > 0 || 'offset' in colours;
  adjust({ ...defaults(outdated), ...colours }, isExact ? 'recolour' : 'move');
}
