import assert from 'node:assert/strict';
import { ONE_DEVICE, until } from './harness.js';
import { scenario } from './suite.js';

/** Shapes are sheared here. */
const SKEWED = 'formula=burning-ship&flip=on&re=-0.58496090165&im=-1.04683364864&span=1e-5' +
  '&iterations=400';

scenario('a formula is picked by its preview, and Home and J stay in it', async (viewer, page) => {
  const { formulas } = await (await viewer.daemon.get('formulas')).json();
  const { title, view } = formulas.find(({ name }) => name === 'burning-ship');
  await viewer.open('palette=hue');
  await viewer.unfold('Formula');
  const ship = await viewer.after(() => viewer.button(title).click());
  assert.deepEqual(ship, { ...view, formula: 'burning-ship', palette: 'hue' });
  await viewer.matchesLink();
  const png = await viewer.daemon.render(
    { ...view, formula: 'burning-ship', iterations: 200, width: 176, height: 132, samples: 2 });
  await until(() => viewer.shows(png, 0, '#formulas [value=burning-ship] canvas'));

  await page.keyboard.press('+');
  assert.equal((await viewer.after(() => page.keyboard.press('j'))).formula, 'burning-ship');
  await page.keyboard.press('j');
  await page.keyboard.press('h');
  assert.deepEqual(await viewer.rest(), ship);
});

scenario("the gallery's places bring their own formulas", async (viewer, page) => {
  const visit = (name) => viewer.after(() => page.getByRole('button', { name }).click());
  await viewer.open();
  await viewer.unfold('Places');
  const { formula, flip } = await visit('The armada');
  assert.deepEqual([formula, flip], ['burning-ship', 'on']);
  assert.deepEqual(await visit('Seahorse valley'), { re: '-0.7462', im: '0.1318', span: '0.012' });
});

scenario('a hybrid is built in steps, and bookmarked and exported', async (viewer) => {
  await viewer.open('formula=absy+sqr+add');
  await viewer.unfold('Formula', 'Places', 'Export');
  await viewer.button('Add a step, for a hybrid').click();
  await viewer.field('Formula of step 2').selectOption('celtic');
  await viewer.field('Power of step 2').selectOption('3');
  await viewer.button('Add a step, for a hybrid').click();
  assert.equal((await viewer.rest()).formula, 'absy sqr add,celtic:3,mandelbrot');
  await viewer.button('Remove step 1').click();
  const hybrid = await viewer.rest();
  assert.equal(hybrid.formula, 'celtic:3,mandelbrot');

  await viewer.type('Name of the bookmark', 'mine');
  await viewer.after(() => viewer.go('span=2'));
  assert.deepEqual(await viewer.after(() => viewer.button('mine').click()), hybrid);
  const { iterations, cycle } = viewer.frames.at(-1).params;
  await viewer.sizeExport('Picture', 40, 30);
  await viewer.button('Export picture').click();
  const { name, bytes } = await viewer.download();
  assert.match(name, /^mandeld_Hybrid_/);
  const picture = { ...hybrid, iterations, cycle, offset: 0, width: 40, height: 30, samples: 3 };
  assert.ok(bytes.equals(await viewer.daemon.render(picture)));
}, { daemon: { devices: ONE_DEVICE } });

scenario('Unskew names the stretch that the daemon chooses, as a link may ask', async (viewer) => {
  const start = await viewer.open(SKEWED);
  const { headers } = await viewer.daemon.get('render',
    { ...start, width: 320, height: 240, stretch: 'auto' });
  const [, chosen] = /stretch="(.*?)"/.exec(headers.get('Mandeld-Render'));
  assert.ok(parseFloat(chosen) > 1.1, chosen);

  await viewer.unfold('Formula');
  assert.equal((await viewer.after(() => viewer.button('Unskew').click())).stretch, chosen);
  await viewer.matchesLink();
  const removed = await viewer.after(() => viewer.page.click('#unstretch'));
  assert.equal(removed.stretch, undefined);
  await viewer.go(`${SKEWED}&stretch=auto`);
  await until(async () => (await viewer.rest()).stretch === chosen);
});

scenario('the pointer holds its point in a stretched view', async (viewer) => {
  const counts = async (params, crop) => {
    const array = { ...params, width: 320, height: 240, format: 'npy', crop };
    const bytes = await (await viewer.daemon.get('render', array)).arrayBuffer();
    return new BigUint64Array(bytes.slice(-8 * 400));
  };
  const start = await viewer.open(`${SKEWED}&stretch=30,56&rotate=20`);
  const before = await counts(start, '90,90,20,20');
  assert.ok(new Set(before).size > 3);
  const dragged = await viewer.after(() => viewer.drag({ x: 100, y: 100 }, { x: 170, y: 130 }));
  const after = await counts(dragged, '160,120,20,20');
  assert.ok(after.filter((count, i) => count === before[i]).length > 360);

  await viewer.wheel({ x: 60, y: 150 }, -1000);
  await viewer.drag({ x: 60, y: 150 }, { x: 160, y: 120 });
  const centred = await viewer.rest();
  await viewer.after(() => viewer.go(String(new URLSearchParams(dragged))));
  const expected = await viewer.after(() => viewer.drag({ x: 60, y: 150 }, { x: 160, y: 120 }));
  assert.ok(Math.hypot(centred.re - expected.re, centred.im - expected.im) < 1e-12);
});

scenario("a formula's minibrot comes with its stretch", async (viewer, page) => {
  const start = await viewer.open(SKEWED);
  const asked = { ...start, iterations: 'auto', width: 48, height: 36, deeper: 'on' };
  const { re, stretch } = await (await viewer.daemon.get('minibrot', asked)).json();
  assert.ok(stretch);
  const found = await viewer.after(() => page.keyboard.press('m'));
  assert.deepEqual([found.formula, found.flip, found.stretch], ['burning-ship', 'on', stretch]);
  assert.equal(Number(found.re), Number(re));
}, { viewport: { width: 48, height: 36 } });

scenario('a ship on the needle is shown with its masts', async (viewer, page) => {
  await viewer.open('formula=burning-ship&flip=on&re=-1.76&im=0&span=1');
  const { re, span } = await viewer.after(() => page.keyboard.press('m'));
  const mastHeight = 0.081;
  assert.ok(re.startsWith('-1.75487') && span / 2 > mastHeight && span < 0.25, `${re} ${span}`);
}, { viewport: { width: 48, height: 36 } });

scenario('a named formula is spelt out, and drawn as it is changed', async (viewer, page) => {
  const texts = () => Promise.all(['Formula', 'Start', 'Converge', 'Bailout']
    .map((name) => viewer.field(name).inputValue()));
  const retype = (name, text) => viewer.after(() => viewer.field(name).fill(text));
  const { formula: name, ...place } = await viewer.open('formula=lambda&re=1&im=2&span=2');
  await viewer.unfold('Formula', 'Places');
  assert.deepEqual(await texts(), ['c*z*(1 - z)', '0.5', '', '']);
  assert.ok(await viewer.button('Find the minibrot here').isDisabled());
  assert.equal(await viewer.button('Add a step, for a hybrid').count(), 0);
  await viewer.button('.kfr').click();
  await viewer.notices.getByText(/Kalles Fraktaler.*cannot draw this formula/).waitFor();

  await viewer.field('Formula').fill('c z');
  await page.locator('#formula + .mistake').getByText(/Column 3: expected/).waitFor();
  const own = await retype('Formula', 'c*z*(1 - z) + 0.1');
  assert.deepEqual(own, { ...place, formula: 'c*z*(1 - z) + 0.1', start: '0.5' });
  await viewer.matchesLink();
  assert.deepEqual(await retype('Formula', 'c*z*(1-z)'), { ...place, formula: name });

  assert.deepEqual(await retype('Formula', 'Newton'), { ...place, formula: 'newton' });
  assert.deepEqual(await texts(), ['Newton', 'c', '1e-6', 'off']);
  assert.deepEqual(await retype('Bailout', ''), { ...place, formula: 'newton', bailout: '256' });
  assert.deepEqual(await retype('Formula', 'tricorn:3'), { ...place, formula: 'tricorn:3' });
  assert.deepEqual(await retype('Formula', 'z^17 + c'), { ...place, formula: 'z^17 + c' });
}, { errors: /400/, viewport: { width: 320, height: 160 } });

scenario('a typed formula goes along to Julia sets, the inspector and Home', async (viewer) => {
  const press = (key) => viewer.after(() => viewer.page.keyboard.press(key));
  const formula = { formula: 'z^3+c', start: '0.5', bailout: '9' };
  await viewer.open('formula=z^3+c&start=0.5&bailout=9&re=0.5&im=0&span=1');
  await viewer.page.keyboard.press('i');

  // 0.625, 0.74, 0.91, 1.26, 2.5, 16. From 0 it would take one step more.
  await viewer.page.locator('#inspector').getByText('Count 6').waitFor();
  assert.deepEqual(await press('j'), { ...formula, re: '0', im: '0', span: '2.5', julia: '0.5,0' });
  await press('j');
  assert.deepEqual(await press('h'), { ...formula, re: '-0.3', im: '0', span: '3.2' });
}, { viewport: { width: 64, height: 48 } });

scenario('a typed power of folds becomes its name, and leaves a deep place', async (viewer) => {
  await viewer.open('re=-2&im=0&span=1e-9');
  await viewer.unfold('Formula');
  const { formula, span } = await viewer.after(() => viewer.type('Formula', 'c + abs(z)^3'));
  assert.deepEqual([formula, span], ['burning-ship:3', '3.2']);
  assert.equal(await viewer.field('Power of step 1').inputValue(), '3');
  assert.equal(await viewer.field('Formula').inputValue(), 'abs(z)^3 + c');
});

scenario("a link with only a typed formula's name shows its whole set", async (viewer) => {
  const { formulas } = await (await viewer.daemon.get('formulas')).json();
  const { re, im, span } = formulas.find(({ name }) => name === 'magnet').view;
  await viewer.open('formula=magnet');
  await until(async () => (await viewer.rest()).re === re);
  assert.deepEqual(await viewer.rest(), { re, im, span, formula: 'magnet' });
}, { viewport: { width: 64, height: 48 } });
