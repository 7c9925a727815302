// A request as a command to paste into a shell.

import { toQuery } from '../model/params.js';
import * as token from './token.js';

/** @import { Params } from '../model/view.js' */

/** @param {string} word */
const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * Commands get shared, so the token appears as a variable.
 * @param {Params} params
 */
export function renderCommand(params) {
  return [
    `curl --fail -o mandeld.${params.format ?? 'png'}`,
    ...token.isSet() ? ['-H "Authorization: Bearer $TOKEN"'] : [],
    '-d', quoted(toQuery(params)),
    quoted(new URL('v1/render', location.href).href),
  ].join(' ');
}
