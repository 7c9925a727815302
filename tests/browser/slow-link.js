// A loopback proxy with the latency of a long link, whose rate all its connections share.

import { once } from 'node:events';
import { connect, createServer } from 'node:net';

const PACKET_BYTES = 8 * 1024;

export class SlowLink {
  #sockets = new Set();

  constructor(daemon, { megabits, roundTripMs }) {
    Object.assign(this, { daemon, bytesPerMs: megabits * 125, delayMs: roundTripMs / 2 });
  }

  async start() {
    const [up, down] = [this.#direction(), this.#direction()];
    this.server = createServer({ noDelay: true }, (near) => {
      const far = connect({ host: '127.0.0.1', port: this.daemon.port, noDelay: true });
      this.#carry(near, far, up);
      this.#carry(far, near, down);
    }).listen(0, '127.0.0.1');
    await once(this.server, 'listening');
    this.url = `http://127.0.0.1:${this.server.address().port}/`;
    return this;
  }

  /** Returns a function that runs an action when so many more bytes have crossed, in order. */
  #direction() {
    let freeAt = 0;
    let previous = Promise.resolve();
    return (bytes, action) => {
      freeAt = Math.max(freeAt, performance.now()) + bytes / this.bytesPerMs;
      const ms = freeAt + this.delayMs - performance.now();
      const arrival = new Promise((resolve) => { setTimeout(resolve, Math.ceil(ms)); });
      previous = previous.then(() => arrival).then(action);
    };
  }

  /** Like TCP, it keeps little more under way than the link holds, so an abort frees the link. */
  #carry(from, to, send) {
    const window = 2 * this.delayMs * this.bytesPerMs + 4 * PACKET_BYTES;
    let underWay = 0;
    const pump = () => {
      while (underWay < window) {
        const packet = from.read(Math.min(PACKET_BYTES, from.readableLength) || undefined);
        if (!packet) return;
        underWay += packet.length;
        send(packet.length, () => {
          underWay -= packet.length;
          to.write(packet);
          pump();
        });
      }
    };
    this.#sockets.add(from);
    from.on('readable', pump).on('error', () => {}).on('close', () => send(0, () => to.destroy()));
  }

  stop() {
    this.server.close();
    for (const socket of this.#sockets) socket.destroy();
  }
}
