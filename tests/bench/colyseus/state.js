// @ts-check
// The entity of units.def as a Colyseus schema, with a view tag for each detail level.
import { schema, t } from "@colyseus/schema";

import { FAR } from "./scene.js";

/** By level (near, medium, far, owner): the tag of its fields, and all that a view there holds. */
const FIELD_TAGS = [2, 1, 0, 4];
export const VIEW_TAGS = [3, 1, 0, 7];

const builders = {
  i32: t.int32,
  u16: t.uint16,
  u8: t.uint8,
  f32: t.float32,
  u64: t.uint64,
  text: t.string,
};

/**
 * @typedef {import("@colyseus/schema").Schema} Schema
 * @typedef {Schema & import("./scene.js").Values} Unit
 * @typedef {Schema & {units: import("@colyseus/schema").MapSchema<Unit>}} State
 */

/**
 * Tagged fields come first: past the 32nd they would take a slower path.
 * @param {import("./scene.js").Field[]} fields
 * @returns {{Unit: new () => Unit, State: new () => State}}
 */
export function defineState(fields) {
  const metres = () => t.quantized({ min: 0, max: 65535 / 16, bits: 16 });
  const tagged = fields.filter((field) => field.level !== FAR);
  const plain = fields.filter((field) => field.level === FAR);
  const Unit = schema(
    Object.fromEntries([
      ...tagged.map(({ name, kind, level }) => [name, builders[kind]().view(FIELD_TAGS[level])]),
      ...plain.map(({ name, kind }) => [name, builders[kind]()]),
      ...["x", "y", "z"].map((name) => [name, metres()]),
      ["yaw", t.quantized({ min: 0, max: 1, bits: 8, mode: "wrap" })],
    ]),
    "Unit",
  );
  const State = schema({ units: t.map(Unit).view() }, "State");
  // The fields come from data, so their types cannot be inferred.
  return /** @type {any} */ ({ Unit, State });
}
