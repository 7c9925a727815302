// Who gets the keys: the picture, unless the user is typing or going through controls by keyboard.

import { canvas } from '../picture/screen.js';

let isPointing = false;

/** @param {Element} target */
export const takesText = (target) => target.matches(
  'textarea, input:not([type=range], [type=radio], [type=checkbox], [type=color], [type=file])');

const focusPicture = () => canvas.focus({ preventScroll: true });

/**
 * Runs before the control's own listener, which may move the focus again.
 * @param {string} type The event that ends the use of these controls.
 * @param {string} selector
 */
function returnAfter(type, selector) {
  addEventListener(type, ({ target }) => {
    if (isPointing && target instanceof Element && target.closest(selector)) focusPicture();
  }, { capture: true });
}

export function start() {
  addEventListener('pointerdown', () => { isPointing = true; }, { capture: true });
  addEventListener('keydown', () => { isPointing = false; }, { capture: true });
  returnAfter('click', 'button, summary, [type=radio], [type=checkbox]');
  returnAfter('change', 'select');
  canvas.addEventListener('wheel', focusPicture, { passive: true });
}
