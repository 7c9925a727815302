import assert from 'node:assert/strict';
import { IS_FIREFOX, until } from './harness.js';
import { scenario } from './suite.js';

const QUICK = 'iterations=20&cycle=20';
const phone = (width, height) =>
  ({ viewport: { width, height }, hasTouch: true, isMobile: !IS_FIREFOX });

const openAllSections = (page) =>
  page.$$eval('details', (all) => all.forEach((section) => { section.open = true; }));

scenario('the whole set fits a phone, and every control is labelled', async (viewer, page) => {
  await viewer.open('palette=000000,ff8800');
  assert.ok(viewer.frames[0].params.span * 320 / 568 > 2.9);
  await page.tap('#panel-toggle');

  // The picture has moved up, so that its centre is midway between the top and the panel.
  const { re, im } = await viewer.after(() => viewer.wheel({ x: 160, y: 142 }, -200));
  assert.deepEqual([re, im], ['-0.75', '0']);

  await openAllSections(page);
  await until(() => viewer.button('Palette hue').isVisible());
  const { nodes } = await viewer.devtools.send('Accessibility.getFullAXTree');
  const controls = nodes.filter(({ properties, role }) => role?.value !== 'RootWebArea' &&
    properties?.some(({ name, value }) => name === 'focusable' && value.value));
  assert.ok(controls.length > 40);
  assert.deepEqual(controls.filter(({ name }) => !name.value).map(({ role }) => role.value), []);
}, { ...phone(320, 568), needsChromium: 'the driver has no accessibility tree' });

scenario('a pinch on the panel leaves the page as it is', async (viewer, page) => {
  await viewer.open(QUICK);
  await page.tap('#panel-toggle');
  for (const y of [400, 450, 700]) {
    await viewer.pinch({ x: 195, y }, 20, 120);
    assert.equal(await page.evaluate(() => visualViewport.scale), 1);
  }

  // If the page is magnified all the same, a pinch on the picture undoes that.
  await viewer.devtools.send('Emulation.setPageScaleFactor', { pageScaleFactor: 3 });
  await page.locator('html.magnified').waitFor();
  await until(async () => {
    await viewer.pinch({ x: 195, y: 100 }, 150, 20);
    return await page.evaluate(() => visualViewport.scale) < 1.01;
  });
}, { ...phone(390, 760), needsChromium: 'the driver has no pinch' });

/** Runs in the page: what is off the screen, and what covers what. */
function collisions() {
  const boxes = [...document.querySelectorAll('#panel, #tools, #hint, #status, #notices p')]
    .map((one) => [one.id || 'notice', one.getBoundingClientRect()]);
  const meet = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  return boxes.flatMap(([name, box], i) => [
    ...box.width && box.right <= innerWidth && box.bottom <= innerHeight ? [] : [`${name} is lost`],
    ...boxes.slice(0, i).filter(([, other]) => meet(box, other)).map(([other]) => [name, other]),
  ]);
}

for (const [width, height] of [[390, 760], [667, 375]]) {
  scenario(`at ${width}×${height} all has room, and fits a finger`, async (viewer, page) => {
    await viewer.open();
    await page.evaluate(async () => (await import('./page/notice.js'))
      .hold('test', 'The daemon does not answer. Trying again…'));
    assert.deepEqual(await page.evaluate(collisions), []);
    await viewer.unfold();
    assert.deepEqual(await page.evaluate(collisions), []);

    await viewer.button('Custom gradient').click();
    await openAllSections(page);
    const misfits = await page.$$eval('button, summary, select, input', (all) => all
      .filter((control) => control.checkVisibility())
      .map((control) => [control.id || control.textContent,
        (control.closest('label') ?? control).getBoundingClientRect()])
      .filter(([, box]) => Math.min(box.width, box.height) < 43.9 || box.right > innerWidth));
    assert.deepEqual(misfits, []);

    await viewer.button('Help').click();
    assert.equal(await page.$eval('#help', (help) => help.open && help.scrollTop), 0);
    assert.match(await page.innerText('#help'), /^Getting around\s+Close\s+Drag/);
    const close = await viewer.button('Close').boundingBox();
    assert.ok(close.y > 0 && close.y + close.height < height);
  }, phone(width, height));
}

scenario('a finger that slips a little still flies', async (viewer, page) => {
  const touch = (type, ...touchPoints) =>
    viewer.devtools.send('Input.dispatchTouchEvent', { type, touchPoints });
  await viewer.open(`span=3&${QUICK}`);
  await viewer.stopClock();
  await touch('touchStart', { x: 100, y: 100 });
  await page.$eval('#picture', (canvas) => {
    const pointerId = [...Array(10).keys()].find((id) => canvas.hasPointerCapture(id));
    canvas.dispatchEvent(new PointerEvent('pointermove',
      { pointerId, pointerType: 'touch', clientX: 106, clientY: 106 }));
  });
  await page.clock.runFor(1000);
  await touch('touchEnd');
  await page.clock.resume();
  assert.ok((await viewer.rest()).span < 3);
}, { ...phone(240, 320), needsChromium: 'the driver cannot hold a finger down' });

for (const [width, height, folds] of [[390, 760, false], [667, 375, true]]) {
  scenario(`at ${width}×${height} a minibrot that is found is in sight`, async (viewer, page) => {
    await viewer.open(`re=-1.76&im=0&span=1&${QUICK}`);
    await viewer.unfold();
    await viewer.button('Find the minibrot here').click();
    await viewer.notices.getByText('A minibrot of period').waitFor();
    assert.equal(await page.locator('#panel-body').isHidden(), folds);
  }, phone(width, height));
}
