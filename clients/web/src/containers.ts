// Views of a field that is a list, an array or a map. They find its memory afresh for each use, so
// they stay right as it changes.
import { text } from "./codecs.js";
import type { Codec, MapCodec, SequenceCodec } from "./codecs.js";
import type { Holder } from "./entity.js";

export type ItemChange<T> =
  | { readonly kind: "inserted"; readonly index: number; readonly old?: undefined; readonly now: T }
  | { readonly kind: "removed"; readonly index: number; readonly old: T; readonly now?: undefined }
  | { readonly kind: "changed"; readonly index: number; readonly old: T; readonly now: T };

export type EntryChange<K, V> = ItemChange<V> & { readonly key: K };

export class List<T> implements Iterable<T> {
  readonly #holder: Holder;
  readonly #offset: number;
  readonly #codec: SequenceCodec<T>;

  constructor(holder: Holder, offset: number, codec: SequenceCodec<T>) {
    this.#holder = holder;
    this.#offset = offset;
    this.#codec = codec;
  }

  get length(): number {
    return this.#codec.count(this.#holder.$memory, this.#holder.$at(this.#offset));
  }

  /** A copy of that item. A negative index counts from the end. */
  at(index: number): T | undefined {
    const memory = this.#holder.$memory, { length } = this, { item } = this.#codec;
    const place = index < 0 ? index + length : index;
    if (!Number.isInteger(place) || place < 0 || place >= length) return undefined;
    return item.read(memory, this.#codec.start(memory, this.#holder.$at(this.#offset)) + place * item.size);
  }

  *[Symbol.iterator](): IterableIterator<T> {
    for (let i = 0; i < this.length; i++) yield this.at(i) as T;
  }
}

const anyText = text(0) as Codec<unknown>;

/** Its entries are in the order of their keys. */
export class Dictionary<K, V> implements Iterable<[K, V]> {
  readonly #holder: Holder;
  readonly #index: number;
  readonly #codec: MapCodec<K, V>;
  readonly #hasTextKeys: boolean;
  readonly #entries: List<[K, V]>;

  constructor(holder: Holder, offset: number, codec: MapCodec<K, V>, index: number, hasTextKeys: boolean) {
    this.#holder = holder;
    this.#index = index;
    this.#codec = codec;
    this.#hasTextKeys = hasTextKeys;
    this.#entries = new List(holder, offset, codec.entries);
  }

  get size(): number {
    return this.#entries.length;
  }

  has(key: K): boolean {
    return this.#find(key) !== 0;
  }

  /** A copy of that key's value. */
  get(key: K): V | undefined {
    const at = this.#find(key);
    return at ? this.#codec.value.read(this.#holder.$memory, at) : undefined;
  }

  [Symbol.iterator](): IterableIterator<[K, V]> {
    return this.#entries[Symbol.iterator]();
  }

  #find(key: K): number {
    const { $memory: memory, $entity: entity, $firstField: first } = this.#holder;
    const address = entity.$at(0), codec = this.#hasTextKeys ? anyText : this.#codec.key;
    const at = memory.scratch(codec.size);
    codec.write(memory, at, key);
    return memory.c.ent_client_find_value(memory.client, address, first + this.#index, at);
  }
}
