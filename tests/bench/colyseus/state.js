// @ts-check
// A scene's types as a Colyseus schema, with a view tag for each detail level.
//
// Colyseus visits every changed object for every client, so an entity is as few objects as it can
// be. One class has the fields of all the types, which also keeps its code monomorphic, and a field
// that a type lacks is never set or sent. A vector or a struct is a field for each part. A class
// holds only 63 fields, so the owner's fields that never change are in a child. A list or a map
// is made when it gets its first item.
import { ArraySchema, MapSchema, schema, t } from "@colyseus/schema";

import { FAR, OWNER } from "./scene.js";

/** By level (near, medium, far, owner): the tag of its fields, and all that a view there holds. */
const FIELD_TAGS = [2, 1, 0, 4];
export const VIEW_TAGS = [3, 1, 0, 7];

const builders = {
  bool: t.boolean,
  i16: t.int16,
  i32: t.int32,
  u8: t.uint8,
  u16: t.uint16,
  u32: t.uint32,
  u64: t.uint64,
  f32: t.float32,
  ref: t.uint32,
  text: t.string,
};

/**
 * The fields come from data, so their types cannot be inferred.
 * @typedef {import("./scene.js").Field} Field
 * @typedef {import("./scene.js").Value} Value
 * @typedef {import("@colyseus/schema").Schema & Record<string, any>} Entity
 * @typedef {Entity & {entities: MapSchema<Entity>}} State
 * @typedef {[name: string, builder: any, level: number]} Member
 */

/** @param {import("./scene.js").Part} part */
function builderOf({ kind, step, min = 0, max = 65535 * step }) {
  if (!step) return builders[kind]();
  return t.quantized({ min, max, bits: (max - min) / step < 256 ? 8 : 16 });
}

/**
 * Tagged fields come first: past the 32nd they take a slower path.
 * @param {string} name
 * @param {Member[]} members
 * @returns {new () => any}
 */
function defineClass(name, members) {
  const rank = (/** @type {Member} */ [, , level]) => (level === FAR ? OWNER + 1 : level);
  const fields = members
    .sort((a, b) => rank(a) - rank(b))
    .map(([key, type, level]) => [key, level === FAR ? type : type.view(FIELD_TAGS[level])]);
  return /** @type {any} */ (schema(Object.fromEntries(fields), name));
}

/** Where one field of the scene lies in an entity. */
class Column {
  /** @param {Field} field */
  constructor(field) {
    this.field = field;
    this.name = field.name.replace(".", "_");
    this.keys = field.parts.map((_, i) => `${this.name}_${i}`);
    this.isInChild = field.isConstant && field.level === OWNER;
    /** @type {Member[]} */
    this.members = field.parts.map((part, i) => [this.keys[i], builderOf(part), FAR]);
    if (field.shape !== "value") {
      this.Item = defineClass(this.name, this.members);
      const builder = field.shape === "map" ? t.map(this.Item) : t.array(this.Item);
      this.members = [[this.name, builder.optional(), field.level]];
    } else if (!this.isInChild) {
      for (const member of this.members) member[2] = field.level;
    }
  }

  /**
   * The object that has the value's parts, if there is one.
   * @param {Entity} entity
   * @param {number} key
   * @returns {Entity | undefined}
   */
  holder(entity, key) {
    if (this.field.shape === "map") return entity[this.name]?.get(String(key));
    if (this.field.shape === "list") return entity[this.name]?.[key];
    return this.isInChild ? entity.constants : entity;
  }

  /**
   * @param {Entity} entity
   * @param {number} key
   * @param {Value | null} value
   */
  write(entity, key, value) {
    if (!value) {
      entity[this.name].delete(String(key));
      return;
    }
    const existing = this.holder(entity, key);
    const holder = existing ?? new /** @type {new () => Entity} */ (this.Item)();
    this.keys.forEach((name, i) => (holder[name] = value[i]));
    if (existing) return;
    const isMap = this.field.shape === "map";
    entity[this.name] ??= isMap ? new MapSchema() : new ArraySchema();
    if (isMap) entity[this.name].set(String(key), holder);
    else entity[this.name].push(holder);
  }
}

export class Model {
  /** @param {Field[][]} types */
  constructor(types) {
    const fields = new Map(types.flat().map((field) => [field.name, field]));
    this.columns = new Map([...fields].map(([name, field]) => [name, new Column(field)]));
    const membersIn = (/** @type {boolean} */ child) =>
      [...this.columns.values()].flatMap((each) => (each.isInChild === child ? each.members : []));
    const members = membersIn(false);
    if (membersIn(true).length) {
      this.Constants = defineClass("Constants", membersIn(true));
      members.push(["constants", t.ref(this.Constants), OWNER]);
    }
    if (types.length > 1) members.push(["type", t.uint8(), FAR]);
    this.hasTypes = types.length > 1;
    this.Entity = defineClass("Entity", members);
    /** @type {new () => State} */
    this.State = defineClass("State", [["entities", t.map(this.Entity).view(), FAR]]);
  }

  /** @param {Field} field */
  column(field) {
    return /** @type {Column} */ (this.columns.get(field.name));
  }

  /**
   * @param {number} type
   * @returns {Entity}
   */
  create(type) {
    const entity = new this.Entity();
    if (this.Constants) entity.constants ??= new this.Constants();
    if (this.hasTypes) entity.type = type;
    return entity;
  }
}
