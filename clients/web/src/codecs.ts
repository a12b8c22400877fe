// Values in the runtime's memory, laid out as <entdef/schema.h> says. Reading makes a copy.
import { EntdefError } from "./errors.js";
import type { Memory } from "./memory.js";

export interface Codec<T> {
  readonly size: number;
  read(memory: Memory, at: number): T;
  /** Into cleared memory. It refuses only what the memory cannot hold, and the runtime checks the rest. */
  write(memory: Memory, at: number, value: T): void;
}

// A schema may declare types with the plain names.
export type Bytes = Uint8Array;
export type Entries<K, V> = ReadonlyMap<K, V>;
export type Reply<T> = Promise<T>;

export interface Vec2 { readonly x: number; readonly y: number }
export interface Vec3 extends Vec2 { readonly z: number }
export interface Vec4 extends Vec3 { readonly w: number }

// ---- Numbers ----

function whole(value: number, least: number, most: number): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new EntdefError("range", `${value} is not a whole number from ${least} to ${most}`);
}

function wide(value: bigint, held: bigint): bigint {
  if (value === held) return value;
  throw new EntdefError("range", `${value} does not fit in 64 bits of that sign`);
}

export const bool: Codec<boolean> = {
  size: 1,
  read: (m, at) => m.view.getUint8(at) !== 0,
  write: (m, at, value) => m.view.setUint8(at, value ? 1 : 0),
};
export const i8: Codec<number> = {
  size: 1,
  read: (m, at) => m.view.getInt8(at),
  write: (m, at, value) => m.view.setInt8(at, whole(value, -128, 127)),
};
export const i16: Codec<number> = {
  size: 2,
  read: (m, at) => m.view.getInt16(at, true),
  write: (m, at, value) => m.view.setInt16(at, whole(value, -32768, 32767), true),
};
export const i32: Codec<number> = {
  size: 4,
  read: (m, at) => m.view.getInt32(at, true),
  write: (m, at, value) => m.view.setInt32(at, whole(value, -(2 ** 31), 2 ** 31 - 1), true),
};
export const i64: Codec<bigint> = {
  size: 8,
  read: (m, at) => m.view.getBigInt64(at, true),
  write: (m, at, value) => m.view.setBigInt64(at, wide(value, BigInt.asIntN(64, value)), true),
};
export const u8: Codec<number> = {
  size: 1,
  read: (m, at) => m.view.getUint8(at),
  write: (m, at, value) => m.view.setUint8(at, whole(value, 0, 255)),
};
export const u16: Codec<number> = {
  size: 2,
  read: (m, at) => m.view.getUint16(at, true),
  write: (m, at, value) => m.view.setUint16(at, whole(value, 0, 65535), true),
};
export const u32: Codec<number> = {
  size: 4,
  read: (m, at) => m.view.getUint32(at, true),
  write: (m, at, value) => m.view.setUint32(at, whole(value, 0, 2 ** 32 - 1), true),
};
export const u64: Codec<bigint> = {
  size: 8,
  read: (m, at) => m.view.getBigUint64(at, true),
  write: (m, at, value) => m.view.setBigUint64(at, wide(value, BigInt.asUintN(64, value)), true),
};
export const f32: Codec<number> = {
  size: 4,
  read: (m, at) => m.view.getFloat32(at, true),
  write: (m, at, value) => m.view.setFloat32(at, value, true),
};
export const f64: Codec<number> = {
  size: 8,
  read: (m, at) => m.view.getFloat64(at, true),
  write: (m, at, value) => m.view.setFloat64(at, value, true),
};

function writeLanes(m: Memory, at: number, lanes: readonly number[]): void {
  lanes.forEach((lane, i) => f32.write(m, at + 4 * i, lane));
}

export const vec2: Codec<Vec2> = {
  size: 8,
  read: (m, at) => ({ x: f32.read(m, at), y: f32.read(m, at + 4) }),
  write: (m, at, { x, y }) => writeLanes(m, at, [x, y]),
};
export const vec3: Codec<Vec3> = {
  size: 12,
  read: (m, at) => ({ x: f32.read(m, at), y: f32.read(m, at + 4), z: f32.read(m, at + 8) }),
  write: (m, at, { x, y, z }) => writeLanes(m, at, [x, y, z]),
};
export const vec4: Codec<Vec4> = {
  size: 16,
  read: (m, at) => ({
    x: f32.read(m, at), y: f32.read(m, at + 4), z: f32.read(m, at + 8), w: f32.read(m, at + 12),
  }),
  write: (m, at, { x, y, z, w }) => writeLanes(m, at, [x, y, z, w]),
};

function unknownName(name: string): never {
  throw new EntdefError("range", `there is no member or arm "${name}"`);
}

export function enumeration<const Name extends string, N>(
  integer: Codec<N>, members: readonly (readonly [Name, N])[],
): Codec<Name> {
  const numbers = new Map(members);
  const names = new Map(members.map(([name, number]) => [number, name]));
  return {
    size: integer.size,
    read: (m, at) => names.get(integer.read(m, at)) as Name,
    write: (m, at, name) => integer.write(m, at, numbers.get(name) ?? unknownName(name)),
  };
}

// ---- Text and bytes ----

const SLOT_BYTES = 16; // a pointer, and at 8 a count
const encoder = new TextEncoder();

/** Returns where the items go. */
function openSlot(m: Memory, at: number, count: number, size: number): number {
  const items = m.scratch(size);
  m.view.setUint32(at, items, true);
  m.view.setUint32(at + 8, count, true);
  return items;
}

/** `bound` is zero for none. */
function writeContent(m: Memory, at: number, bound: number, content: Uint8Array): void {
  if (bound && content.length > bound) {
    throw new EntdefError("too_long", `${content.length} bytes do not fit in ${bound}`);
  }
  const to = bound ? at : openSlot(m, at, content.length, content.length + 1);
  m.bytes.set(content, to);
}

export function text(bound: number): Codec<string> {
  return {
    size: bound ? bound + 1 : SLOT_BYTES,
    read: bound ? (m, at) => m.textToNul(at) : (m, at) => m.text(m.word(at), m.word(at + 8)),
    write(m, at, value) {
      // Either would be changed silently: cut short, or replaced.
      if (/[\0\p{Surrogate}]/u.test(value)) {
        throw new EntdefError("text", "text may hold no NUL and no lone surrogate");
      }
      writeContent(m, at, bound, encoder.encode(value));
    },
  };
}

export function bytes(bound: number): Codec<Bytes> {
  return {
    size: bound ? 4 + Math.ceil(bound / 4) * 4 : SLOT_BYTES,
    read(m, at) {
      const start = bound ? at + 4 : m.word(at);
      return m.bytes.slice(start, start + m.word(bound ? at : at + 8));
    },
    write(m, at, value) {
      if (bound) m.view.setUint32(at, value.length, true);
      writeContent(m, bound ? at + 4 : at, bound, value);
    },
  };
}

// ---- Values that hold others ----

export interface SequenceCodec<T> extends Codec<readonly T[]> {
  readonly item: Codec<T>;
  count(memory: Memory, at: number): number;
  start(memory: Memory, at: number): number;
}

/** An array of that length; or with zero, a list. */
export function sequence<T>(item: Codec<T>, length: number): SequenceCodec<T> {
  const count = (m: Memory, at: number): number => length || m.word(at + 8);
  const start = (m: Memory, at: number): number => (length ? at : m.word(at));
  return {
    size: length ? length * item.size : SLOT_BYTES,
    item,
    count,
    start,
    read: (m, at) =>
      Array.from({ length: count(m, at) }, (_, i) => item.read(m, start(m, at) + i * item.size)),
    write(m, at, items) {
      if (length && items.length !== length) {
        throw new EntdefError("argument", `it takes ${length} items, and not ${items.length}`);
      }
      const to = length ? at : openSlot(m, at, items.length, items.length * item.size);
      for (let i = 0; i < items.length; i++) item.write(m, to + i * item.size, items[i] as T);
    },
  };
}

export const mat3: Codec<readonly number[]> = sequence(f32, 9);
export const mat4: Codec<readonly number[]> = sequence(f32, 16);

export interface MapCodec<K, V> extends Codec<Entries<K, V>> {
  readonly entries: SequenceCodec<[K, V]>;
  readonly key: Codec<K>;
  readonly value: Codec<V>;
}

export function map<K, V>(key: Codec<K>, value: Codec<V>, offset: number, size: number): MapCodec<K, V> {
  const entries = sequence<[K, V]>({
    size,
    read: (m, at) => [key.read(m, at), value.read(m, at + offset)],
    write(m, at, entry) {
      key.write(m, at, entry[0]);
      value.write(m, at + offset, entry[1]);
    },
  }, 0);
  return {
    size: SLOT_BYTES,
    entries,
    key,
    value,
    read: (m, at) => new Map(entries.read(m, at)),
    write: (m, at, given) => entries.write(m, at, [...given]),
  };
}

export function optional<T>(item: Codec<T>, offset: number, size: number): Codec<T | null> {
  return {
    size,
    read: (m, at) => (bool.read(m, at) ? item.read(m, at + offset) : null),
    write(m, at, value) {
      if (value === null) return;
      bool.write(m, at, true);
      item.write(m, at + offset, value);
    },
  };
}

export function variant<T extends { readonly arm: string; readonly value?: unknown }>(
  arms: readonly (readonly [T["arm"], Codec<unknown>?])[], offset: number, size: number,
): Codec<T> {
  return {
    size,
    read(m, at) {
      const [arm, held] = arms[u16.read(m, at)] ?? [];
      return (held ? { arm, value: held.read(m, at + offset) } : { arm }) as T;
    },
    write(m, at, given) {
      const index = arms.findIndex(([arm]) => arm === given.arm);
      const [, held] = arms[index] ?? unknownName(given.arm);
      u16.write(m, at, index);
      held?.write(m, at + offset, given.value);
    },
  };
}

/** A method's arguments, each with its offset. */
export function tuple(size: number, ...members: readonly (readonly [Codec<unknown>, number])[]):
  Codec<readonly unknown[]> {
  return {
    size,
    read: (m, at) => members.map(([codec, offset]) => codec.read(m, at + offset)),
    write: (m, at, values) =>
      members.forEach(([codec, offset], i) => codec.write(m, at + offset, values[i])),
  };
}
