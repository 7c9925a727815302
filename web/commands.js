// What keys and buttons do. A button names its command in `data-command`.

import * as autopilot from './input/autopilot.js';
import * as flight from './input/flight.js';
import { takesText } from './input/focus.js';
import * as pointer from './input/pointer.js';
import * as travel from './input/travel.js';
import { element } from './page/dom.js';
import * as notice from './page/notice.js';
import * as bookmarks from './panel/bookmarks.js';
import * as inspector from './panel/inspector.js';
import * as julia from './panel/julia.js';
import * as minibrot from './panel/minibrot.js';
import * as panel from './panel/panel.js';
import * as screen from './picture/screen.js';

const TURN_DEGREES = 15;

/** @type {Record<string, {keys: string[], run: () => void, repeats?: boolean}>} */
const COMMANDS = {
  left: { keys: ['arrowleft'], run: () => pan(-1, 0), repeats: true },
  right: { keys: ['arrowright'], run: () => pan(1, 0), repeats: true },
  up: { keys: ['arrowup'], run: () => pan(0, -1), repeats: true },
  down: { keys: ['arrowdown'], run: () => pan(0, 1), repeats: true },
  zoomIn: { keys: ['+', '='], run: () => travel.zoom(2), repeats: true },
  zoomOut: { keys: ['-', '_'], run: () => travel.zoom(0.5), repeats: true },
  turnLeft: { keys: ['['], run: () => travel.turn(-TURN_DEGREES), repeats: true },
  turnRight: { keys: [']'], run: () => travel.turn(TURN_DEGREES), repeats: true },
  cancel: { keys: ['escape'], run: cancel },
  home: { keys: ['h', 'home'], run: travel.goHome },
  julia: { keys: ['j'], run: julia.toggle },
  minibrot: { keys: ['m'], run: minibrot.toggleSearch },
  twofold: { keys: ['2'], run: () => minibrot.morph('twofold') },
  fourfold: { keys: ['4'], run: () => minibrot.morph('fourfold') },
  autopilot: { keys: ['a'], run: autopilot.toggle },
  inspect: { keys: ['i'], run: inspector.toggle },
  bookmark: { keys: ['b'], run: bookmarks.add },
  panel: { keys: ['p'], run: panel.toggle },
  fullScreen: { keys: ['f'], run: toggleFullScreen },
  help: { keys: ['?'], run: () => element('help', HTMLDialogElement).showModal() },
};

/**
 * @param {number} right
 * @param {number} down
 */
function pan(right, down) {
  const middle = travel.middle();
  const step = screen.size().height / 8;
  travel.carry({ x: middle.x + right * step, y: middle.y + down * step }, middle, 1, 'glide');
}

function cancel() {
  pointer.endGesture();
  minibrot.disarm();
}

function toggleFullScreen() {
  if (document.fullscreenElement) document.exitFullscreen();
  else if (document.fullscreenEnabled) document.documentElement.requestFullscreen();
}

/** @param {KeyboardEvent} event */
function keyDown(event) {
  const target = /** @type {Element} */ (event.target);
  const isBrowsers = (event.ctrlKey || event.metaKey || event.altKey) &&
    !event.getModifierState('AltGraph');
  const key = event.key.toLowerCase();
  const isControls = takesText(target) || target.matches('select') ||
    (target.matches('input') && key.length > 1 && key !== 'escape');
  if (isBrowsers || isControls || target.closest('dialog')) return;

  const command = Object.values(COMMANDS).find(({ keys }) => keys.includes(key));
  if (command) {
    event.preventDefault();
    if (event.repeat && !command.repeats) return;
    notice.clearFailure();
    command.run();
  } else if (key === ' ' && !target.closest('button, summary, input:not([type=range])')) {
    event.preventDefault();
    if (!event.repeat) flight.start(event.shiftKey ? -1 : 1, () => pointer.hovered);
  }
}

export function start() {
  element('full-screen', HTMLElement).hidden = !document.fullscreenEnabled;
  addEventListener('keydown', keyDown);
  addEventListener('keyup', (event) => event.key === ' ' && flight.stop());
  for (const [name, { run }] of Object.entries(COMMANDS)) {
    for (const button of document.querySelectorAll(`[data-command=${name}]`)) {
      button.addEventListener('click', () => run());
    }
  }
}
