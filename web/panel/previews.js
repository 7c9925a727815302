// Small pictures in the panel. Deep ones are real work, so they are rendered one at a time, and
// only while they can be seen.

import { sizeParams } from '../model/params.js';
import { display } from '../page/dom.js';
import * as api from '../server/api.js';

/** @import { Params } from '../model/view.js' */

/** @type {WeakMap<Element, Params>} */
const wanted = new WeakMap();

/** @type {Set<HTMLCanvasElement>} Those in sight that are not drawn yet. */
const waiting = new Set();

/** @type {{canvas: Element, controller: AbortController} | undefined} */
let rendering;

const observer = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    const canvas = /** @type {HTMLCanvasElement} */ (target);
    if (isIntersecting) waiting.add(canvas);
    else withdraw(canvas);
  }
  renderNext();
});

/** @param {HTMLCanvasElement} canvas */
function withdraw(canvas) {
  waiting.delete(canvas);
  if (rendering?.canvas === canvas) rendering.controller.abort();
}

async function renderNext() {
  const [canvas] = waiting;
  if (rendering || !canvas) return;
  rendering = { canvas, controller: new AbortController() };
  const { signal } = rendering.controller;
  const params = { ...wanted.get(canvas), ...sizeParams(canvas), samples: '2' };
  try {
    display(canvas, (await api.persist(() => api.render(params, signal))).bitmap);
  } catch {
    // It stays blank. Whoever goes there is told why.
  }
  if (!signal.aborted) {
    waiting.delete(canvas);
    observer.unobserve(canvas);
  }
  rendering = undefined;
  renderNext();
}

/**
 * @param {HTMLCanvasElement} canvas Its size is the picture's.
 * @param {Params} params
 */
export function preview(canvas, params) {
  if (JSON.stringify(params) === JSON.stringify(wanted.get(canvas))) return;
  wanted.set(canvas, params);
  withdraw(canvas);
  observer.unobserve(canvas);
  observer.observe(canvas);
}
