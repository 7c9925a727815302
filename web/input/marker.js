// The point that the Julia preview and the inspector are about: the one under the pointer. When the
// pointer leaves, it is the one that was clicked, or else the last that it was over.

import * as store from '../model/store.js';
import { isSamePlace, pointAt, rounded } from '../model/view.js';
import { element } from '../page/dom.js';
import * as screen from '../picture/screen.js';
import * as pointer from './pointer.js';
import * as travel from './travel.js';

/** @import { Pixel } from '../model/view.js' */

const crosshair = element('crosshair', HTMLElement);

/** @type {{isWanted: () => boolean, refresh: () => void}[]} */
const users = [];

/** @type {{pixel: Pixel, isClicked: boolean} | undefined} It lasts until the view moves. */
let mark;
let markedView = store.view;

export function point() {
  const { view } = store;
  const pixel = pointer.hovered ?? mark?.pixel;
  return pixel ? rounded(pointAt(view, pixel, screen.size()), view) : view;
}

/**
 * @param {() => boolean} isWanted Whether anything about the point is being shown.
 * @param {() => void} refresh Called when the point, or the view, may have changed.
 */
export function subscribe(isWanted, refresh) {
  users.push({ isWanted, refresh });
}

export function update() {
  const isWanted = users.some((user) => user.isWanted());
  if (!isWanted || !isSamePlace(markedView, store.view)) mark = undefined;
  markedView = store.view;
  crosshair.hidden = !isWanted || !!pointer.hovered;
  if (!crosshair.hidden) {
    const { x, y } = mark?.pixel ?? travel.middle();
    Object.assign(crosshair.style, { left: `${x}px`, top: `${y}px` });
  }
  for (const { refresh } of users) refresh();
}

export function start() {
  store.subscribe(update);
  pointer.onClick((pixel) => { mark = { pixel, isClicked: true }; });
  screen.canvas.addEventListener('pointermove', ({ pointerType }) => {
    const pixel = pointer.hovered;
    if (pixel && pointerType !== 'touch' && !mark?.isClicked) mark = { pixel, isClicked: false };
    update();
  });
  screen.canvas.addEventListener('pointerleave', update);
  addEventListener('resize', () => { mark = undefined; }, { capture: true });
}
