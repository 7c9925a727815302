// Browsers offer the clipboard only over HTTPS and on localhost. Elsewhere the user copies by hand.

import { element } from './dom.js';
import * as notice from './notice.js';

/** @param {string} text */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    notice.flash('Copied');
  } catch {
    const field = element('copy-text', HTMLTextAreaElement);
    field.value = text;
    element('copy-dialog', HTMLDialogElement).showModal();
    field.select();
  }
}
