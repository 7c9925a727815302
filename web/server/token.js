// The bearer token, asked for when the daemon wants one and kept until the tab closes.

import { element } from '../page/dom.js';

const KEY = 'mandeld.token';
const dialog = element('token-dialog', HTMLDialogElement);
const field = element('token', HTMLInputElement);
const refusal = element('token-refused', HTMLElement);

export const isSet = () => sessionStorage.getItem(KEY) !== null;

/** @returns {Record<string, string>} */
export function headers() {
  return isSet() ? { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` } : {};
}

/**
 * Resolves once there is another token to try. All refused requests share one question.
 * @param {Record<string, string>} refused The headers that did not work.
 */
export async function replace(refused) {
  if (refused.Authorization !== headers().Authorization) return;
  if (!dialog.open) {
    refusal.hidden = !isSet();
    field.value = '';
    dialog.showModal();
  }
  await new Promise((resolve) => dialog.addEventListener('close', resolve, { once: true }));
}

dialog.addEventListener('submit', () => sessionStorage.setItem(KEY, field.value.trim()));
