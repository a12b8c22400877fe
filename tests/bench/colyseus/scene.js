// @ts-check
// Reads the scene that `entdef-bench export` writes, so that Colyseus gets the same operations.
import { readFileSync } from "node:fs";

export const [NEAR, MEDIUM, FAR, OWNER] = [0, 1, 2, 3];

/**
 * @typedef {"i32" | "u16" | "u8" | "f32" | "u64" | "text"} Kind
 * @typedef {{name: string, kind: Kind, offset: number, level: number}} Field
 * @typedef {{x: number, y: number, z: number, yaw: number}} Pose
 * @typedef {Record<string, number | string>} Values
 * @typedef {{entity: number, pose: Pose}} Move
 * @typedef {{entity: number, name: string, value: number | string}} Write
 * @typedef {{moves: Move[], writes: Write[]}} Tick
 * @typedef {object} Description
 * @property {number} entities
 * @property {number} observers
 * @property {number} side
 * @property {number} ticks
 * @property {number} moves
 * @property {number} writes
 * @property {number} unitSize
 * @property {number} poseOffset
 * @property {number} moveSize
 * @property {number} writeSize
 * @property {number[]} radii of each level
 * @property {number} hysteresis
 * @property {Field[]} fields
 */

/** @type {Record<Kind, (bytes: Buffer, at: number) => number | string>} */
const readers = {
  i32: (bytes, at) => bytes.readInt32LE(at),
  u16: (bytes, at) => bytes.readUInt16LE(at),
  u8: (bytes, at) => bytes.readUInt8(at),
  f32: (bytes, at) => bytes.readFloatLE(at),
  u64: (bytes, at) => Number(bytes.readBigUInt64LE(at)),
  text: (bytes, at) => bytes.toString("latin1", at, bytes.indexOf(0, at)),
};

export class Scene {
  /** @param {string} path */
  constructor(path) {
    this.bytes = readFileSync(path);
    this.at = this.bytes.indexOf("\n") + 1;
    /** @type {Description} */
    this.def = JSON.parse(this.bytes.toString("utf8", 0, this.at));
    /** The true state, after the last tick read. */
    this.units = this.#read(this.def.entities, this.def.unitSize, (at) => this.#unit(at));
  }

  /** @param {number} observer */
  owned(observer) {
    return observer * (this.def.entities / this.def.observers);
  }

  /**
   * The level of an entity in view, which was at `level` before.
   * @param {number} level
   * @param {number} distance2
   */
  levelAt(level, distance2) {
    const { radii, hysteresis } = this.def;
    const near = radii[NEAR] + (level <= NEAR ? hysteresis : 0);
    const medium = radii[MEDIUM] + (level <= MEDIUM ? hysteresis : 0);
    return distance2 <= near * near ? NEAR : distance2 <= medium * medium ? MEDIUM : FAR;
  }

  /** @returns {Tick} */
  nextTick() {
    const moves = this.#read(this.def.moves, this.def.moveSize, (at) => ({
      entity: this.bytes.readUInt32LE(at),
      pose: this.#pose(at + 4),
    }));
    const writes = this.#read(this.def.writes, this.def.writeSize, (at) => {
      const { name, kind } = this.def.fields[this.bytes.readUInt32LE(at + 4)];
      return { entity: this.bytes.readUInt32LE(at), name, value: readers[kind](this.bytes, at + 8) };
    });
    for (const { entity, pose } of moves) this.units[entity].pose = pose;
    for (const { entity, name, value } of writes) this.units[entity].values[name] = value;
    return { moves, writes };
  }

  /**
   * @template T
   * @param {number} count
   * @param {number} size
   * @param {(at: number) => T} readOne
   */
  #read(count, size, readOne) {
    const items = Array.from({ length: count }, (_, i) => readOne(this.at + i * size));
    this.at += count * size;
    return items;
  }

  /** @param {number} at */
  #unit(at) {
    /** @type {Values} */
    const values = {};
    for (const { name, kind, offset } of this.def.fields) {
      values[name] = readers[kind](this.bytes, at + offset);
    }
    return { values, pose: this.#pose(at + this.def.poseOffset) };
  }

  /**
   * @param {number} at
   * @returns {Pose}
   */
  #pose(at) {
    const [x, y, z, yaw] = [0, 4, 8, 12].map((offset) => this.bytes.readFloatLE(at + offset));
    return { x, y, z, yaw };
  }
}
