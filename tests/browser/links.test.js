import assert from 'node:assert/strict';
import { until } from './harness.js';
import { scenario } from './suite.js';

const REFUSED = /status of 4\d\d/;

scenario('a link keeps every digit through a change of palette and a reload', async (viewer) => {
  const im = '1.000000000000000000003';
  await viewer.open(`re=0&im=${im}&span=1e-20`);
  await viewer.unfold();
  const link = await viewer.after(() => viewer.button('Palette hue').click());
  assert.deepEqual(link, { re: '0', im, span: '1e-20', palette: 'hue' });
  assert.deepEqual(await viewer.after(() => viewer.page.reload()), link);
  assert.equal(viewer.frames.at(-1).params.im, im);
  await viewer.matchesLink();
});

scenario('at 1e-5000 a drag is exact, goes by POST, and back undoes it', async (viewer, page) => {
  const start = await viewer.open('re=0&im=1&span=1e-5000&iterations=20000&cycle=50');
  const moved = await viewer.after(() => viewer.drag({ x: 120, y: 90 }, { x: 60, y: 150 }));
  assert.deepEqual(moved, { ...start, re: '2.5e-5001', im: `1.${'0'.repeat(5000)}25` });
  assert.equal(viewer.frames.at(-1).request, undefined, 'only a GET has one');
  await viewer.matchesLink();

  assert.deepEqual(await viewer.after(() => viewer.back()), start);
  assert.equal(viewer.frames.at(-1).params.im, '1');
  assert.deepEqual(await viewer.after(() => page.evaluate(() => history.forward())), moved);
  assert.deepEqual(await viewer.after(() => page.reload()), moved);
  assert.equal(viewer.frames.at(-1).params.im, moved.im);
});

scenario('a link may give zoom or bbox, but no size or format', async (viewer) => {
  await viewer.open('re=0&im=1&zoom=1e+3&width=99999&crop=0,0,1,1&format=npy');
  assert.equal(viewer.frames.at(-1).params.span, '0.004');
  assert.equal(viewer.frames.at(-1).params.width, '320');
  await viewer.after(() => viewer.go('bbox=-2,-1,1,2'));
  const { re, im, span } = viewer.frames.at(-1).params;
  assert.deepEqual([re, im, span], ['-0.5', '0.5', '3']);
});

scenario('a bad link is explained, as text', async (viewer) => {
  for (const [fragment, words] of [
    ['re=abc', /re must be a number/],
    ['span=0', /span must be greater than 0/],
    ['span=1e-999999999', /span must have an exponent within/],
    ['span=1&zoom=1', /only one of/],
    ['iteratons=5', /iterations/],
    ['palette=<b>x</b>', /palette/],
  ]) {
    await viewer.go(fragment);
    await until(async () => words.test(await viewer.notices.innerText()));
    assert.equal(await viewer.notices.locator('b').count(), 0);
  }
  await viewer.after(() => viewer.go('span=1.5'));
  assert.equal(await viewer.notices.innerText(), '');
}, { errors: REFUSED });

scenario('links and coordinates can be copied and pasted', async (viewer, page) => {
  const paste = (text, target = '#picture') => viewer.after(async () => {
    await page.focus(target);
    await viewer.paste(text);
  });
  const start = await viewer.open('re=-1.25&im=0.02&span=0.5&palette=hue');
  await viewer.unfold();
  await viewer.button('Copy coordinates').click();
  assert.equal(await viewer.clipboard(), '-1.25, 0.02');
  await viewer.button('Copy link').click();
  const link = await viewer.clipboard();

  assert.deepEqual(await paste('c = -0.1, -0.65'), { ...start, re: '-0.1', im: '-0.65' });
  assert.deepEqual(await paste(link), start);
  assert.equal((await paste('0.25, 0.5', '#re')).im, '0.5');
  assert.deepEqual(await paste(link.replace(viewer.url, 'https://example.com/fractals/')), start);
  assert.equal((await paste(`${viewer.url}#zoom=8`)).span, '0.5');
  assert.equal((await paste('https://example.com/v1/render?bbox=-1,-1,1,1')).span, '2');
});

scenario('points are read as people and programs write them', async (viewer, page) => {
  const read = (texts) => page.evaluate(async (all) => {
    const { parsePoint } = await import('./model/links.js');
    return all.map(parsePoint).map((point) => (point ? [+point.re, +point.im] : null));
  }, texts);
  await viewer.go();
  const points = [
    '-0.75, 0.1', '-0.75,0.1', '−0.75 + 0.1i', '(-7.5e-1 1e-1)', '(-0.75+0.1j)', '[-0.75, 0.1]',
    'Re: -0.75 Im: 0.1', 'Re = -.75\r\nIm = +.1', 'c = -0.75, 0.1', '-0,75; 0,1', '-0,75 0,1',
    'complex(-0.75, 0.1)', '-0.75 + 0.1*I', '-0.75 + i 0.1', '{-0.75, 0.1}', '-0.75\t0.1',
    '-0.75 +0.1', '-0.75+0.1im',
  ];
  assert.deepEqual(await read(points), points.map(() => [-0.75, 0.1]));
  assert.deepEqual(await read(['0, -1', '0 - 1i', '0 + -1i', '(0,-1)']), Array(4).fill([0, -1]));
  const others = [
    '-0,75', 'Re: -0,75', 'c = -0,75', '0,1i', '-0.75', '1e-5', '1, 2, 3', 'Im: 0.1 Re: -0.75',
    '1.2.3, 4', 'x, y', '555-1234', '2024-05', '1-2', '1 - 2', '1+2', '555 1234', '1 05', '3, 2024',
  ];
  assert.deepEqual(await read(others), others.map(() => null));
});

scenario('a paste that is no place is explained, and the view stays', async (viewer, page) => {
  const start = await viewer.open('re=-1.25&im=0.02&span=0.5&palette=hue');
  await viewer.withoutFlight(() => page.click('#picture'));
  for (const [text, words] of [
    ['https://example.com/watch?v=abc&zoom=3', 'That is no place'],
    ['-0,75', 'decimal comma'],
    ['2024-05', 'That is no place'],
    ['https://example.com/#section=2', 'That is no place'],
    ['re=1e200&im=0', 're must be within'],
    ['https://example.com/paper.pdf#page=2&zoom=100', 'That is no place'],
    ['Re: -0,75', 'decimal comma'],
    ['https://example.com/v1/map?zoom=3', 'That is no place'],
  ]) {
    await viewer.paste(text);
    await viewer.notices.getByText(words).waitFor();
    assert.deepEqual(await viewer.rest(), start);
  }
  await viewer.matchesLink();
}, { errors: REFUSED });

scenario('a value that the daemon refuses is taken back, and the rest shown', async (viewer) => {
  const place = { re: '-1.25', im: '0.02', span: '0.5', iterations: '90' };
  for (const [name, value] of [['palette', 'embr'], ['rotate', '1e400'], ['quantiles', '3,2']]) {
    await viewer.go(`${new URLSearchParams(place)}&${name}=${value}`);
    await viewer.notices.getByText(`not '${value}'`).waitFor();
    assert.deepEqual(await viewer.rest(), place);
    assert.equal(await viewer.notices.locator('p').count(), 1);
    await viewer.matchesLink();
  }

  await viewer.unfold();
  await viewer.type('Iterations', 'many');
  await viewer.notices.getByText("not 'many'").waitFor();
  assert.deepEqual(await viewer.rest(), place);
}, { errors: REFUSED });

scenario('Back undoes one move, however soon it comes', async (viewer, page) => {
  await viewer.open('span=4&iterations=50&cycle=20');
  const previous = await viewer.after(() => page.keyboard.press('+'));
  await page.evaluate(() => new Promise((resolve) => {
    addEventListener('popstate', () => resolve());
    document.querySelector('[data-command=zoomIn]').click();
    history.back();
  }));
  assert.deepEqual(await viewer.rest(), previous);
  assert.equal((await viewer.after(() => page.evaluate(() => history.forward()))).span, '1');
});

scenario('a dropped folder is called a folder', async (viewer) => {
  await viewer.open();
  const data = { items: [], files: [viewer.daemon.folder], dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop']) {
    await viewer.devtools.send('Input.dispatchDragEvent', { type, x: 100, y: 100, data });
  }
  await viewer.notices.getByText('That is a folder').waitFor();
}, { needsChromium: 'the driver cannot drag from the desktop' });

scenario('a dropped file leads to its place', async (viewer) => {
  await viewer.open();
  const im = '1.000000000000000000003';
  const files = {
    'a.kfr': `Re: 0\r\nIm: ${im}\r\nZoom: 4E20\r\nIterations: 700\r\n`,
    'a.f3.toml': `location.real = "0"\nlocation.imag = "${im}"\nlocation.zoom = "4e20"\n` +
      'bailout.iterations = 700\n',
    'a.png': await viewer.daemon.render(
      { re: 0, im, span: '1e-20', iterations: 700, width: 16, height: 16 }),
  };
  for (const [name, bytes] of Object.entries(files)) {
    const link = await viewer.after(() => viewer.drop(name, bytes));
    assert.deepEqual([link.re, link.im, link.span, link.iterations], ['0', im, '1e-20', '700']);
    assert.equal(link.precision, undefined);
    await viewer.matchesLink();
  }

  await viewer.drop('half.kfr', 'Re: 0\r\nIm: x\r\nZoom: 1\r\n');
  await viewer.notices.getByText(/\bIm\b/i).waitFor();
}, { errors: REFUSED });

scenario('decimals agree with ordinary arithmetic', async (viewer, page) => {
  await viewer.go();
  const failures = await page.evaluate(async () => {
    const { Decimal } = await import('./model/decimal.js');
    let seed = 1;
    const random = () => (seed = seed * 48271 % 2147483647) / 2147483647;
    const number = () => (random() - 0.5) * 10 ** Math.round(40 * random() - 20);
    return Array.from({ length: 2000 }, () => [number(), number()]).filter(([x, y]) => {
      const [a, b] = [Decimal.from(x), Decimal.from(y)];
      const near = (value, expected) => Math.abs(Number(value) / expected - 1) < 1e-9;
      return !(Number(a) === x && Number(a.plus(b).minus(b)) === x && near(a.plus(b), x + y) &&
        near(a.times(y), x * y) && near(a.ratio(b), x / y) &&
        Number(a.withFigures(3)) === Number(x.toPrecision(3)));
    });
  });
  assert.deepEqual(failures, []);
});

scenario('a pasted point changes the centre and nothing else', async (viewer, page) => {
  const start = await viewer.open('re=0&im=0&span=1&julia=-1,0&rotate=30&cycle=9&offset=0.5');
  await page.focus('#picture');
  const pasted = await viewer.after(() => viewer.paste('0.5, 0.25'));
  assert.deepEqual(pasted, { ...start, re: '0.5', im: '0.25' });
});

scenario('unhurried notches of the wheel are one step back', async (viewer, page) => {
  await viewer.open('span=4&iterations=50&cycle=20');
  await viewer.stopClock();
  for (const pauseMs of [600, 600, 5000, 600, 600, 600]) {
    await viewer.wheel({ x: 160, y: 120 }, -200);
    await page.clock.runFor(pauseMs);
  }
  await page.clock.resume();
  assert.equal((await viewer.rest()).span, '0.0625');
  assert.equal((await viewer.after(() => viewer.back())).span, '0.5');
  assert.equal((await viewer.after(() => viewer.back())).span, '4');
});
