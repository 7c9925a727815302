// Folds the panel away, and tells its sections when they can be seen.

import { element } from '../page/dom.js';

const body = element('panel-body', HTMLElement);
const button = element('panel-toggle', HTMLElement);
const changes = new EventTarget();

export function toggle() {
  if (body.contains(document.activeElement)) button.focus();
  body.hidden = !body.hidden;
  button.ariaExpanded = String(!body.hidden);
  changes.dispatchEvent(new Event('toggle'));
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

export function start() {
  body.addEventListener('click', ignoreSecondClick, { capture: true });
  if (matchMedia('(width >= 1000px)').matches) toggle();
}
