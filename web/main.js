import * as commands from './commands.js';
import * as address from './input/address.js';
import * as focus from './input/focus.js';
import * as hint from './input/hint.js';
import * as imports from './input/imports.js';
import * as magnification from './input/magnification.js';
import * as marker from './input/marker.js';
import * as pilot from './input/pilot.js';
import * as pointer from './input/pointer.js';
import * as way from './input/way.js';
import * as bookmarks from './panel/bookmarks.js';
import * as colour from './panel/colour.js';
import * as exports from './panel/export.js';
import * as formula from './panel/formula.js';
import * as gallery from './panel/gallery.js';
import * as gradient from './panel/gradient.js';
import * as inspector from './panel/inspector.js';
import * as jobs from './panel/jobs.js';
import * as julia from './panel/julia.js';
import * as looks from './panel/looks.js';
import * as minibrot from './panel/minibrot.js';
import * as palettes from './panel/palettes.js';
import * as panel from './panel/panel.js';
import * as place from './panel/place.js';
import * as save from './panel/save.js';
import * as skew from './panel/skew.js';
import * as tour from './panel/tour.js';
import * as anchor from './picture/anchor.js';
import * as frames from './picture/frames.js';
import * as screen from './picture/screen.js';
import * as tuning from './picture/tuning.js';

// Whatever follows the view starts before the address sets it, and frames are asked for after.
const parts = [
  screen, anchor, tuning, pointer, marker, pilot, way, focus, magnification, commands, imports,
  place, minibrot, inspector, looks, palettes, gradient, colour, formula, skew, julia,
  gallery, tour, bookmarks, save, exports, jobs, panel,
  hint, address, frames,
];
for (const part of parts) part.start();
