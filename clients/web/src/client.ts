// A replica in WebAssembly, and the listeners that its events go to.
import type { Codec, MapCodec, SequenceCodec } from "./codecs.js";
import { Connection } from "./connection.js";
import type { Socket } from "./connection.js";
import type { Dictionary, EntryChange, ItemChange, List } from "./containers.js";
import type { Caller, Entity, Holder, Kind, Member, Schema } from "./entity.js";
import { EntdefError, statusOf } from "./errors.js";
import { Memory, instantiate } from "./memory.js";

// An ent_client_event, and its kinds.
const EVENT_BYTES = 48, TYPE = 4, SLOT = 8, INDEX = 12, ITEM = 16, STATUS = 20, ENTITY = 24, OLD = 32, NOW = 40;
const ITEM_CHANGES = [undefined, "inserted", "removed", "changed"] as const;
const OCCASIONS = { enter: 4, leave: 5, change: 6, level: 7, space: 8 } as const;
const WATCHED = 0, CALL = 9, REPLY = 10;
const SLOT_OFFSET = 24; // in an ent_entity

export type Occasion = keyof typeof OCCASIONS;

export type Watcher<H, T> =
  [T] extends [Dictionary<infer K, infer V>] ? (holder: H, change: EntryChange<K, V>) => void
  : [T] extends [List<infer Item>] ? (holder: H, change: ItemChange<Item>) => void
  : (holder: H, now: T, old: T) => void;

export type Handler<H, Arguments> = Arguments extends unknown[] ? (holder: H, ...args: Arguments) => void : never;

type FieldOf<H extends Holder> = keyof H["$fields"] & string;

export interface Time {
  /** The server's tick, whose bundle is due about now. */
  readonly tick: number;
  /** In ticks. At `tick - delay` there is nearly always a newer bundle. */
  readonly delay: number;
}

export interface ClientOptions {
  /** Where entdef.wasm is, if that is not beside the package's code. */
  readonly wasm?: URL;
  /** The largest packet of calls to send: 1200. */
  readonly maxPacketBytes?: number;
}

type Listener = (entity: Entity, event: number) => void;

interface Question {
  readonly codec: Codec<unknown>;
  resolve(value: unknown): void;
  reject(error: EntdefError): void;
}

function keyOf(kind: number, type: number, index: number): number {
  return (index * 16 + kind) * 65536 + type;
}

function memberOf(members: ReadonlyMap<string, Member>, name: string): Member {
  const member = members.get(name);
  if (!member) throw new EntdefError("argument", `there is no field or client method "${name}"`);
  return member;
}

function decodeChange(codec: Codec<unknown>, memory: Memory, event: number): unknown[] {
  const kind = ITEM_CHANGES[memory.word(event)], index = memory.word(event + ITEM);
  const { entries } = codec as Partial<MapCodec<unknown, unknown>>;
  const item = kind ? (entries ?? (codec as SequenceCodec<unknown>)).item : codec;
  const [now, old] = [NOW, OLD].map((at) =>
    memory.word(event + at) ? item.read(memory, memory.word(event + at)) : undefined);
  if (!kind) return [now, old];
  if (!entries) return [{ kind, index, old, now }];
  const [had, has] = [old, now] as ([unknown, unknown] | undefined)[];
  return [{ kind, index, key: (has ?? had)?.[0], old: had?.[1], now: has?.[1] }];
}

/** A client's copy of what the server shows it. Each function that adds a listener returns one that removes it. */
export class Client {
  readonly #memory: Memory;
  readonly #replica: number;
  readonly #types: Schema["types"];
  readonly #caller: Caller;
  readonly #bySlot: (Entity | undefined)[] = [];
  readonly #listeners = new Map<number, readonly Listener[]>();
  readonly #sleepers: (() => void)[] = []; // until the next packet, or the end
  readonly #closeListeners = new Set<(error?: EntdefError) => void>();
  readonly #questions = new Map<number, Question>();
  #connection: Connection | undefined;
  #lastTag = 0;
  #isReceiving = false;
  #isClosed = false;

  static async create(schema: Schema, options: ClientOptions = {}): Promise<Client> {
    const bytes = Uint8Array.from(atob(schema.bytes), (byte) => byte.charCodeAt(0));
    const exports = await instantiate(options.wasm);
    return new Client(new Memory(exports, bytes, options.maxPacketBytes ?? 0), schema);
  }

  private constructor(memory: Memory, schema: Schema) {
    this.#memory = memory;
    this.#replica = memory.c.ent_client_replica(memory.client);
    this.#types = schema.types;
    this.#caller = { memory, call: this.#call.bind(this), ask: this.#ask.bind(this) };
  }

  // ---- The connection ----

  /** Logs in, and carries packets from then on. The promise is kept once the server has let it in. */
  connect(socket: Socket, token: string | Uint8Array = ""): Promise<void> {
    if (this.#connection || this.#isClosed) throw new EntdefError("state", "a client connects only once");
    this.#connection = new Connection(socket, {
      apply: (packet) => (this.#isClosed ? undefined : this.#apply(packet)),
      nextPacket: () => this.nextPacket()?.bytes,
      end: (error) => this.#end(error),
    }, typeof token === "string" ? new TextEncoder().encode(token) : token);
    return this.#connection.joined;
  }

  /** Sends the calls that wait, and ends the connection. No entity can be read after this. */
  close(): void {
    this.#connection?.flush();
    this.#end();
  }

  /** `error` is undefined if either end closed it on purpose. */
  onClose(listener: (error?: EntdefError) => void): () => void {
    this.#closeListeners.add(listener);
    return () => void this.#closeListeners.delete(listener);
  }

  /** For a transport of your own. It applies one packet, and runs the listeners. */
  receive(packet: Uint8Array): void {
    if (this.#isClosed) throw new EntdefError("state", "the client has closed");
    const error = this.#apply(packet);
    if (error) throw error;
  }

  /** For a transport of your own. Send these after each batch of packets or calls. */
  nextPacket(): { bytes: Uint8Array<ArrayBuffer>; isReliable: boolean } | undefined {
    const memory = this.#memory, at = memory.c.ent_client_next_packet(memory.client);
    memory.refresh();
    if (!at) return undefined;
    const start = memory.word(at);
    return { bytes: memory.bytes.slice(start, start + memory.word(at + 8)), isReliable: !memory.word(at + 12) };
  }

  #end(error?: EntdefError): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    for (const entity of this.entities()) entity.$isAlive = false;
    for (const entity of this.#bySlot.splice(0)) if (entity) entity.$address = 0;
    const gone = new EntdefError("peer", "the connection has closed");
    for (const question of this.#questions.values()) question.reject(gone);
    this.#questions.clear();
    this.#wake();
    this.#connection?.close(error ?? gone);
    for (const listener of this.#closeListeners) listener(error);
  }

  #errorOf(status: number): EntdefError {
    const memory = this.#memory, { c } = memory, name = statusOf(status);
    const hasWords = name === "incompatible" || c.ent_replica_status(this.#replica) === status;
    return new EntdefError(name, memory.textToNul(hasWords ? c.ent_replica_error(this.#replica) : c.ent_status_text(status)));
  }

  // ---- Entities ----

  /** The owned entity that this client looks from. */
  get owned(): Entity | undefined {
    return this.#entityAt(this.#memory.c.ent_replica_owned(this.#replica));
  }

  /** The same, as soon as there is one. It is rejected if the client closes first. */
  async whenOwned(): Promise<Entity> {
    for (;;) {
      if (this.#isClosed) throw new EntdefError("peer", "the connection has closed");
      if (this.owned) return this.owned;
      await new Promise<void>((wake) => this.#sleepers.push(wake));
    }
  }

  /** The entity that a `ref` names, if it is in view. */
  find(id: bigint): Entity | undefined {
    const { c } = this.#memory;
    return this.#entityAt(c.ent_world_find(c.ent_replica_world(this.#replica), id));
  }

  /** Those in view: all, or those of a type and its children. */
  entities(): IterableIterator<Entity>;
  entities<E extends Entity>(kind: Kind<E>): IterableIterator<E>;
  *entities(kind?: Kind<Entity>): IterableIterator<Entity> {
    for (const entity of this.#bySlot) {
      if (entity?.$isAlive && (!kind || entity instanceof kind)) yield entity;
    }
  }

  owns(entity: Entity): boolean {
    return entity.$isAlive && !!this.#memory.c.ent_replica_owns(this.#replica, this.#addressOf(entity));
  }

  /** The index of its detail level, nearest first. */
  levelOf(entity: Entity): number {
    return this.#memory.c.ent_replica_level(this.#replica, this.#addressOf(entity));
  }

  spaceOf(entity: Entity): number {
    return this.#memory.c.ent_entity_space(this.#addressOf(entity)) >>> 0;
  }

  /** The number of the last call that this client has made to its cell, for prediction. */
  lastCall(entity: Entity): number {
    return this.#memory.c.ent_replica_last_call(this.#replica, this.#addressOf(entity)) >>> 0;
  }

  /** Whether the field's value has come from the server. If not, it is only the default. */
  holds<H extends Holder>(holder: H, field: FieldOf<H>): boolean {
    return !!this.#memory.c.ent_replica_holds(this.#replica, this.#addressOf(holder), aliasOf(holder, field));
  }

  /** Whether it holds the value, and still gets its changes. */
  isCurrent<H extends Holder>(holder: H, field: FieldOf<H>): boolean {
    return !!this.#memory.c.ent_replica_is_current(this.#replica, this.#addressOf(holder), aliasOf(holder, field));
  }

  /** For a "change" listener: whether the field's value has just come. */
  isDirty<H extends Holder>(holder: H, field: FieldOf<H>): boolean {
    return !!this.#memory.c.ent_client_is_dirty(this.#addressOf(holder), aliasOf(holder, field));
  }

  #entityAt(address: number): Entity | undefined {
    return address ? this.#bySlot[this.#memory.word(address + SLOT_OFFSET)] : undefined;
  }

  #addressOf(holder: Holder): number {
    if (holder.$memory !== this.#memory) throw new EntdefError("argument", "that entity is another client's");
    return holder.$entity.$at(0);
  }

  // ---- Time ----

  /** The server's tick that built the newest bundle. */
  get tick(): number {
    return Number(this.#memory.c.ent_replica_tick(this.#replica));
  }

  /** The same of the newest that had news of the entity. */
  tickOf(entity: Entity): number {
    return Number(this.#memory.c.ent_replica_entity_tick(this.#replica, this.#addressOf(entity)));
  }

  /** Call it in each frame, with any clock that runs evenly. */
  clock(seconds: number, ticksPerSecond: number): Time {
    const memory = this.#memory, at = memory.c.ent_client_clock(memory.client, seconds, ticksPerSecond);
    return { tick: memory.view.getFloat64(at, true), delay: memory.view.getFloat64(at + 8, true) };
  }

  /** A `@volatile` or `@position` field as it was at a moment between ticks. */
  sample<H extends Holder, K extends keyof H["$sampled"] & string>(holder: H, field: K, tick: number):
    H["$sampled"][K] {
    const memory = this.#memory, [index, codec] = memberOf(holder.$table.fields, field);
    const at = memory.c.ent_client_sample(memory.client, this.#addressOf(holder), holder.$firstField + index, tick);
    memory.refresh();
    if (!at) throw new EntdefError("not_found", `"${field}" cannot be sampled`);
    return codec.read(memory, at) as H["$sampled"][K];
  }

  // ---- Listeners ----

  /** For the entities of a type and its children, or for each such component of any entity. */
  on<H extends Holder>(occasion: Occasion, kind: Kind<H>, listener: (holder: H) => void): () => void {
    const number = OCCASIONS[occasion];
    this.#memory.c.ent_client_listen(this.#memory.client, number);
    return this.#listen(kind, (type) => keyOf(number, type, 0), (holder) => listener(holder));
  }

  /** For each change to a field's value, or to each item of a container. It does not run as an entity enters. */
  watch<H extends Holder, K extends FieldOf<H>>(kind: Kind<H>, field: K, watcher: Watcher<H, H["$fields"][K]>):
    () => void {
    const memory = this.#memory, [index, codec] = memberOf(kind.prototype.$table.fields, field);
    return this.#listen(kind, (type, firstField) => {
      const status = memory.c.ent_client_watch(memory.client, type, firstField + index);
      memory.refresh();
      if (status) throw this.#errorOf(status);
      return keyOf(WATCHED, type, firstField + index);
    }, (holder, event) => (watcher as (...args: unknown[]) => void)(holder, ...decodeChange(codec, memory, event)));
  }

  /** For the server's calls to a `@client` method. */
  handle<H extends Holder, K extends keyof H["$calls"] & string>(
    kind: Kind<H>, method: K, handler: Handler<H, H["$calls"][K]>,
  ): () => void {
    const memory = this.#memory, [index, codec] = memberOf(kind.prototype.$table.calls, method);
    return this.#listen(kind, (type, _, firstMethod) => keyOf(CALL, type, firstMethod + index), (holder, event) =>
      (handler as unknown as (...args: unknown[]) => void)(holder, ...(codec.read(memory, memory.word(event + NOW)) as unknown[])));
  }

  /** A list of listeners is replaced and never changed, so one may come or go while they run. */
  #listen<H extends Holder>(
    kind: Kind<H>, place: (type: number, firstField: number, firstMethod: number) => number,
    run: (holder: H, event: number) => void,
  ): () => void {
    const added: [number, Listener][] = [];
    const isKind = (other: Kind<Holder>): boolean => other === kind || other.prototype instanceof kind;
    this.#types.forEach((entityClass, type) => {
      if (isKind(entityClass)) added.push([place(type, 0, 0), (entity, event) => run(entity as Holder as H, event)]);
      (entityClass.prototype as Entity).$table.parts.forEach(([partClass, , firstField, firstMethod], index) => {
        if (!isKind(partClass)) return;
        added.push([place(type, firstField, firstMethod), (entity, event) => run(entity.$part(index) as Holder as H, event)]);
      });
    });
    const lists = this.#listeners;
    for (const [key, listener] of added) lists.set(key, [...(lists.get(key) ?? []), listener]);
    return () => {
      for (const [key, listener] of added) lists.set(key, lists.get(key)?.filter((other) => other !== listener) ?? []);
    };
  }

  // ---- Events ----

  #apply(packet: Uint8Array): EntdefError | undefined {
    if (this.#isReceiving) throw new EntdefError("state", "a listener cannot receive");
    const memory = this.#memory, { c, client } = memory, at = memory.scratch(packet.length);
    memory.bytes.set(packet, at);
    const status = c.ent_client_receive(client, at, packet.length), count = c.ent_client_event_count(client);
    memory.refresh();
    const error = status ? this.#errorOf(status) : undefined;
    if (count) this.#tell(c.ent_client_events(client), count * EVENT_BYTES);
    if (this.#sleepers.length) this.#wake();
    return error;
  }

  #wake(): void {
    for (const wake of this.#sleepers.splice(0)) wake();
  }

  /** Every listener sees the whole packet applied. One that throws stops no other. */
  #tell(first: number, size: number): void {
    const memory = this.#memory, bySlot = this.#bySlot, end = first + size, left: number[] = [];
    for (let event = first; event < end; event += EVENT_BYTES) {
      const kind = memory.word(event), slot = memory.word(event + SLOT);
      if (kind === OCCASIONS.enter) {
        const entityClass = this.#types[memory.word(event + TYPE)] as Schema["types"][number];
        bySlot[slot] = new entityClass(this.#caller, memory.word(event + ENTITY));
      } else if (kind === OCCASIONS.leave) {
        (bySlot[slot] as Entity).$isAlive = false;
        left.push(slot);
      }
    }
    this.#isReceiving = true;
    for (let event = first; event < end && !this.#isClosed; event += EVENT_BYTES) this.#tellOne(event);
    this.#isReceiving = false;
    for (const slot of this.#isClosed ? [] : left) {
      (bySlot[slot] as Entity).$address = 0;
      bySlot[slot] = undefined;
    }
  }

  #tellOne(event: number): void {
    const memory = this.#memory, kind = memory.word(event), index = memory.word(event + INDEX);
    if (kind === REPLY) {
      const question = this.#questions.get(index), status = memory.word(event + STATUS);
      this.#questions.delete(index);
      if (status) question?.reject(this.#errorOf(status));
      else question?.resolve(question.codec.read(memory, memory.word(event + NOW)));
      return;
    }
    const key = keyOf(kind < OCCASIONS.enter ? WATCHED : kind, memory.word(event + TYPE), index);
    const listeners = this.#listeners.get(key), entity = this.#bySlot[memory.word(event + SLOT)] as Entity;
    for (let i = 0; listeners && i < listeners.length && !this.#isClosed; i++) {
      try {
        listeners[i]?.(entity, event);
      } catch (error) {
        queueMicrotask(() => { throw error; }); // as the DOM reports a listener's
      }
    }
  }

  // ---- Calls ----

  #call(entity: number, method: number, codec: Codec<unknown>, args: unknown, tag: number): void {
    const memory = this.#memory, at = memory.scratch(codec.size);
    codec.write(memory, at, args);
    const status = memory.c.ent_client_call(memory.client, entity, method, at, tag);
    memory.refresh();
    if (status) throw this.#errorOf(status);
    this.#connection?.flushSoon();
  }

  #ask<T>(entity: Entity, method: number, codec: Codec<unknown>, args: unknown, reply: Codec<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const tag = (this.#lastTag = (this.#lastTag % 2 ** 30) + 1);
      this.#call(entity.$at(0), method, codec, args, tag);
      this.#questions.set(tag, { codec: reply, resolve, reject });
    });
  }
}

function aliasOf(holder: Holder, field: string): number {
  return holder.$firstField + memberOf(holder.$table.fields, field)[0];
}
