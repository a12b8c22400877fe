// What generated classes are built on. No name in a schema can start with `$`.
import type { Codec } from "./codecs.js";
import { EntdefError } from "./errors.js";
import type { Memory } from "./memory.js";

/** An entity's class, or a component's. */
export type Kind<H> = (abstract new (...args: never[]) => H) & { readonly prototype: H };

type EntityClass = new (caller: Caller, address: number) => Entity;
type PartClass = new (entity: Entity, instance: Instance) => Part;

export interface Schema {
  /** What `entdef gen --client --binary` writes, in base 64. */
  readonly bytes: string;
  readonly types: readonly EntityClass[];
}

/** A component's class, its offset, and the indexes of its first field and its first method. */
export type Instance = readonly [PartClass, number, number, number];
/** An index, which counts from the holder's first, and a value's or the arguments' codec. */
export type Member = readonly [number, Codec<unknown>];

export interface Table {
  readonly fields: ReadonlyMap<string, Member>;
  /** Its client methods. */
  readonly calls: ReadonlyMap<string, Member>;
  /** An entity's, with those that it inherits. */
  readonly parts: readonly Instance[];
}

export interface Caller {
  readonly memory: Memory;
  call(entity: number, method: number, codec: Codec<unknown>, args: unknown, tag: number): void;
  ask<T>(entity: Entity, method: number, codec: Codec<unknown>, args: unknown, reply: Codec<T>): Promise<T>;
}

/** An entity, or one component of one. */
export abstract class Holder {
  // These three are only types.
  declare readonly $fields: object;
  declare readonly $sampled: object;
  declare readonly $calls: object;

  declare $table: Table;
  declare readonly $memory: Memory;
  abstract readonly $entity: Entity;
  abstract readonly $firstField: number;
  abstract readonly $firstMethod: number;

  /** The address of the value at that offset. It throws once the entity has been freed. */
  abstract $at(offset: number): number;

  protected $call(method: number, codec: Codec<unknown>, args: readonly unknown[]): void {
    const entity = this.$entity;
    entity.$caller.call(entity.$at(0), this.$firstMethod + method, codec, args, 0);
  }

  protected $ask<T>(method: number, codec: Codec<unknown>, args: readonly unknown[], reply: Codec<T>):
    Promise<T> {
    return this.$entity.$caller.ask(this.$entity, this.$firstMethod + method, codec, args, reply);
  }
}

const ID_OFFSET = 16; // in an ent_entity

export class Entity extends Holder {
  readonly id: bigint;
  override readonly $memory: Memory;
  readonly $caller: Caller;
  /** Zero once it has been freed. */
  $address: number;
  $isAlive = true;
  #parts: Part[] | undefined;

  constructor(caller: Caller, address: number) {
    super();
    this.$caller = caller;
    this.$memory = caller.memory;
    this.$address = address;
    this.id = caller.memory.view.getBigUint64(address + ID_OFFSET, true);
  }

  /** False once it has left. Its fields can be read until the listeners of that packet have run. */
  get isAlive(): boolean { return this.$isAlive; }

  get $entity(): Entity { return this; }
  get $firstField(): number { return 0; }
  get $firstMethod(): number { return 0; }

  $at(offset: number): number {
    if (this.$address === 0) throw new EntdefError("not_found", `entity ${this.id} has left`);
    return this.$address + offset;
  }

  $part(index: number): Part {
    const instance = this.$table.parts[index] as Instance;
    return ((this.#parts ??= [])[index] ??= new instance[0](this, instance));
  }
}

export class Part extends Holder {
  readonly entity: Entity;
  override readonly $memory: Memory;
  readonly $firstField: number;
  readonly $firstMethod: number;
  readonly #offset: number;

  constructor(entity: Entity, [, offset, firstField, firstMethod]: Instance) {
    super();
    this.entity = entity;
    this.$memory = entity.$memory;
    this.$firstField = firstField;
    this.$firstMethod = firstMethod;
    this.#offset = offset;
  }

  get $entity(): Entity { return this.entity; }

  $at(offset: number): number {
    return this.entity.$at(this.#offset + offset);
  }
}

Holder.prototype.$table = { fields: new Map(), calls: new Map(), parts: [] };

type Named = readonly [string, ...Member];

/** Gives a class what it adds to its parent. */
export function describe(
  kind: Kind<Holder>, added: { fields: readonly Named[]; calls: readonly Named[]; parts: readonly Instance[] },
): void {
  const { fields, calls, parts } = kind.prototype.$table;
  const extend = (had: Table["fields"], more: readonly Named[]): Table["fields"] =>
    new Map([...had, ...more.map(([name, ...member]) => [name, member] as const)]);
  kind.prototype.$table = {
    fields: extend(fields, added.fields),
    calls: extend(calls, added.calls),
    parts: [...parts, ...added.parts],
  };
}
