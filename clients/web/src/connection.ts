// Carries a client's packets over a WebSocket.
import { EntdefError, statusOf } from "./errors.js";

/** What is used of a WebSocket: a browser's, Node's, or one from the package `ws`. */
export interface Socket {
  binaryType: string;
  readonly readyState: number;
  readonly bufferedAmount: number;
  send(data: Uint8Array<ArrayBuffer>): void;
  close(code?: number): void;
  addEventListener(type: "open" | "error", listener: () => void): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "close", listener: (event: { code: number; reason: string }) => void): void;
}

/** @internal */
export interface Endpoint {
  /** Returns why the packet was refused, if it was. */
  apply(packet: Uint8Array): EntdefError | undefined;
  nextPacket(): Uint8Array<ArrayBuffer> | undefined;
  end(error?: EntdefError): void;
}

const CONNECTING = 0, OPEN = 1;
const NORMAL_CLOSURE = 1000, FIRST_STATUS_CODE = 4000;
const LOGIN = 23; // the first byte of the message that has the token
const MOST_BUFFERED_BYTES = 1 << 16;

function errorOf(code: number, reason: string): EntdefError | undefined {
  if (code === NORMAL_CLOSURE) return undefined;
  return code > FIRST_STATUS_CODE
    ? new EntdefError(statusOf(code - FIRST_STATUS_CODE), `the server ended the connection: ${reason}`)
    : new EntdefError("io", `the connection failed, with code ${code}`);
}

/** @internal */
export class Connection {
  /** It is kept when the server's first packet comes. */
  readonly joined: Promise<void>;
  readonly #socket: Socket;
  readonly #client: Endpoint;
  #refuse?: (error: EntdefError) => void;
  #hasLoggedIn = false;
  #isFlushDue = false;

  constructor(socket: Socket, client: Endpoint, token: Uint8Array) {
    this.#socket = socket;
    this.#client = client;
    socket.binaryType = "arraybuffer";
    const logIn = (): void => {
      socket.send(Uint8Array.from([LOGIN, ...token]));
      this.#hasLoggedIn = true;
      this.flush();
    };
    this.joined = new Promise((resolve, reject) => {
      this.#refuse = reject;
      socket.addEventListener("message", ({ data }) => {
        const error = client.apply(new Uint8Array(data as ArrayBuffer));
        this.flush();
        if (error) client.end(error);
        else resolve();
      });
    });
    socket.addEventListener("error", () => undefined); // "close" follows; unheard, `ws` would throw it
    socket.addEventListener("close", ({ code, reason }) => client.end(errorOf(code, reason)));
    if (socket.readyState === CONNECTING) socket.addEventListener("open", logIn);
    else if (socket.readyState === OPEN) logIn();
    else queueMicrotask(() => client.end(new EntdefError("io", "the socket has closed")));
  }

  /** While the socket is backed up, calls wait in the client, which has a limit for them. */
  flush(): void {
    const socket = this.#socket;
    this.#isFlushDue = false;
    if (!this.#hasLoggedIn || socket.readyState !== OPEN) return;
    if (socket.bufferedAmount >= MOST_BUFFERED_BYTES) {
      this.#isFlushDue = true;
      setTimeout(() => this.flush(), 20);
      return;
    }
    for (let packet; (packet = this.#client.nextPacket());) socket.send(packet);
  }

  /** So that the calls of one task share a packet. */
  flushSoon(): void {
    if (!this.#isFlushDue) queueMicrotask(() => this.flush());
    this.#isFlushDue = true;
  }

  close(error: EntdefError): void {
    this.#refuse?.(error);
    this.#socket.close(NORMAL_CLOSURE);
  }
}
