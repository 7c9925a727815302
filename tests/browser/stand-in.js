// Stands in for a daemon with a quick GPU: it answers each frame after a fixed time, with a picture
// that the real daemon drew beforehand. Everything else goes to the real one.

import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

/** A frame gets the largest of these 16:9 pictures that is no larger than it asked for. */
const HEIGHTS = [720, 684, 648, 612, 576, 540, 450, 360, 270, 180, 90];

export class StandIn {
  #replies = new Map();

  constructor(daemon, { view, answerMs }) {
    Object.assign(this, { daemon, view, answerMs });
  }

  async start() {
    for (const format of ['png', 'jpeg']) {
      for (const height of HEIGHTS) {
        const quality = format === 'jpeg' && { quality: 80 };
        const params = { ...this.view, width: height * 16 / 9, height, format, ...quality };
        const response = await this.daemon.get('render', params);
        const body = Buffer.from(await response.arrayBuffer());
        const headers = {
          'Content-Type': `image/${format}`,
          'Content-Length': body.length,
          'Cache-Control': 'no-store',
          'Mandeld-Render': response.headers.get('Mandeld-Render'),
          'Server-Timing': `total;dur=${this.answerMs}`,
        };
        this.#replies.set(`${format} ${height}`, { headers, body });
      }
    }
    this.server = createServer({ noDelay: true }, (...exchange) => this.#answer(...exchange));
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${this.server.address().port}/`;
    return this;
  }

  async #answer(request, response) {
    const { pathname, searchParams: query } = new URL(request.url, this.url);
    if (pathname !== '/v1/render' || query.get('samples') !== '1') {
      const { url: path, method, headers } = request;
      const onward = forward({ host: '127.0.0.1', port: this.daemon.port, path, method, headers },
        (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
      return request.pipe(onward).on('error', () => response.destroy());
    }
    const height = HEIGHTS.find((one) => one <= query.get('height')) ?? HEIGHTS.at(-1);
    const { headers, body } = this.#replies.get(`${query.get('format') ?? 'png'} ${height}`);
    await sleep(this.answerMs);
    response.writeHead(200, headers).end(body);
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
  }
}
