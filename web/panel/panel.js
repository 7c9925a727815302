// Folds the panel away, and tells its sections when they can be seen.

import { element } from '../page/dom.js';
import * as screen from '../picture/screen.js';

const body = element('panel-body', HTMLElement);
const button = element('panel-toggle', HTMLElement);
const changes = new EventTarget();

export function toggle() {
  if (body.contains(document.activeElement)) button.focus();
  body.hidden = !body.hidden;
  button.ariaExpanded = String(!body.hidden);
  changes.dispatchEvent(new Event('toggle'));
}

/** Folds the panel if it hides the middle half of the picture, as on a phone that lies flat. */
export function uncoverMiddle() {
  const [picture, panel] = [screen.bounds(), body.getBoundingClientRect()];
  const reach = Math.min(picture.width, picture.height) / 4;
  const [x, y] = [picture.left + picture.width / 2, picture.top + picture.height / 2];
  if (!body.hidden && panel.right > x - reach && panel.top < y + reach) toggle();
}

/** @param {string} id */
export const isShowing = (id) => !body.hidden && element(id, HTMLDetailsElement).open;

/**
 * Calls back whenever the section comes into sight or leaves it. Hidden ones ask for nothing.
 * @param {string} id
 * @param {() => void} callback
 */
export function onToggle(id, callback) {
  for (const target of [changes, element(id, HTMLDetailsElement)]) {
    target.addEventListener('toggle', callback);
  }
}

/**
 * A double-click presses a button once, even if another has come under the pointer meanwhile.
 * @param {MouseEvent} event
 */
function ignoreSecondClick(event) {
  const pressed = /** @type {Element} */ (event.target).closest('button');
  if (event.detail < 2 || !pressed || 'repeats' in pressed.dataset) return;
  event.preventDefault();
  event.stopPropagation();
}

/**
 * Holding Enter presses a button, or submits a form, once.
 * @param {KeyboardEvent} event
 */
function ignoreRepeatedEnter(event) {
  const { dataset } = /** @type {HTMLElement} */ (event.target);
  if (event.repeat && event.key === 'Enter' && !('repeats' in dataset)) event.preventDefault();
}

export function start() {
  body.addEventListener('keydown', ignoreRepeatedEnter);
  body.addEventListener('click', ignoreSecondClick, { capture: true });
  if (matchMedia('(width >= 1000px)').matches) toggle();
}
