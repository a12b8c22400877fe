// @ts-check
// Reads the scene that `entdef-bench export` writes, so that Colyseus gets the same operations.

export const [NEAR, MEDIUM, FAR, OWNER] = [0, 1, 2, 3];

/**
 * A value is a row of parts. A list's or a map's field has those of one item.
 * @typedef {"bool" | "i16" | "i32" | "u8" | "u16" | "u32" | "u64" | "f32" | "ref" | "text"} Kind
 * @typedef {{kind: Kind, step: number, min?: number, max?: number}} Part
 * @typedef {(number | string | boolean)[]} Value
 *
 * @typedef {object} Field
 * @property {string} name
 * @property {"value" | "list" | "map"} shape
 * @property {number} level the farthest at which it is seen
 * @property {boolean} isPosition
 * @property {boolean} isConstant
 * @property {Part[]} parts
 *
 * @typedef {object} Description
 * @property {string} name
 * @property {number} slots
 * @property {number} side
 * @property {number} leadTicks
 * @property {number[]} radii of each level
 * @property {number} hysteresis
 * @property {Field[][]} types
 *
 * @typedef {{ticks: number, use: "opening" | "warming" | "timed"}} Heading of a round
 *
 * A step is "spawn", a slot, a type and an id; or "set" or "remove", a slot, a field and a key,
 * and then any value. A tick is the slots whose observers join, and then its steps.
 * @typedef {["spawn" | "set" | "remove", number, number, number, ...Value]} Step
 * @typedef {[number[], ...Step[]]} Tick
 *
 * What carries the steps out. Removing has no value.
 * @typedef {object} Stage
 * @property {(slot: number, type: number, id: number) => void} spawn in place of any entity there
 * @property {(slot: number, field: Field, key: number, value: Value | null) => void} write
 * @property {(slot: number) => void} join
 */

export class Scene {
  /** @param {Buffer} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
    /** @type {Description} */
    this.def = this.#readLine();
    this.types = new Uint16Array(this.def.slots);
  }

  /** Yields each round's heading, after which the caller plays that many ticks. */
  *rounds() {
    while (this.at < this.bytes.length) {
      yield /** @type {Heading} */ (this.#readLine());
    }
  }

  /** @param {Stage} stage */
  playTick(stage) {
    const [joins, ...steps] = /** @type {Tick} */ (this.#readLine());
    for (const [verb, slot, index, key, ...value] of steps) {
      if (verb === "spawn") {
        this.types[slot] = index;
        stage.spawn(slot, index, key);
      } else {
        const field = this.def.types[this.types[slot]][index];
        stage.write(slot, field, key, verb === "set" ? value : null);
      }
    }
    for (const slot of joins) stage.join(slot);
  }

  #readLine() {
    const start = this.at;
    this.at = this.bytes.indexOf("\n", start) + 1;
    return JSON.parse(this.bytes.toString("latin1", start, this.at));
  }
}

/**
 * The level of an entity in view, which was at `level` before.
 * @param {Description} def
 * @param {number} level
 * @param {number} distance2
 */
export function levelAt({ radii, hysteresis }, level, distance2) {
  const near = radii[NEAR] + (level <= NEAR ? hysteresis : 0);
  const medium = radii[MEDIUM] + (level <= MEDIUM ? hysteresis : 0);
  if (distance2 <= near * near) return NEAR;
  return distance2 <= medium * medium ? MEDIUM : FAR;
}
