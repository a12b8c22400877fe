// A WebSocket on a network that the player can make worse.
import type { Socket } from "entdef";

const RESEND_MS = 200;

/** TCP sends a lost packet again, and holds back all that follow it meanwhile. */
class Lane {
  #last = Promise.resolve();

  carry(wire: Wire, deliver: () => void): void {
    const isLost = Math.random() * 100 < wire.lossPercent;
    const wait = wire.delayMs + (isLost ? RESEND_MS + 2 * wire.delayMs : 0);
    const due = wait ? new Promise((arrive) => setTimeout(arrive, wait)) : undefined;
    this.#last = this.#last.then(() => due).then(deliver).catch(reportError);
  }
}

export class Wire implements Socket {
  /** Each way. */
  delayMs = 0;
  lossPercent = 0;
  receivedBytes = 0;
  binaryType = "arraybuffer";
  readonly #socket: WebSocket;
  readonly #up = new Lane();
  readonly #down = new Lane();

  constructor(url: string) {
    this.#socket = new WebSocket(url);
    this.#socket.binaryType = "arraybuffer";
    this.#socket.addEventListener("message", ({ data }) => (this.receivedBytes += (data as ArrayBuffer).byteLength));
  }

  get readyState(): number { return this.#socket.readyState; }
  get bufferedAmount(): number { return this.#socket.bufferedAmount; }

  send(data: Uint8Array<ArrayBuffer>): void {
    this.#up.carry(this, () => this.#socket.send(data));
  }

  close(code?: number): void {
    this.#socket.close(code);
  }

  addEventListener(type: string, listener: (event: never) => void): void {
    this.#socket.addEventListener(type, (event) => this.#down.carry(this, () => listener(event as never)));
  }
}
