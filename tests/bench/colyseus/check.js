// @ts-check
// Checks Colyseus's replicas against the state that the scene ends in.
import assert from "node:assert/strict";

import { Decoder } from "@colyseus/schema";

import { FAR, OWNER, levelAt } from "./scene.js";

/** In metres. Nearer than this to a boundary, rounding decides the side. */
const MARGIN = 0.001;
/** Beyond what a position's step and threshold allow. */
const PLACE_ERROR = 0.25;

/**
 * @typedef {import("./scene.js").Field} Field
 * @typedef {Map<number, import("./scene.js").Value>} Items by key; a plain value's is zero
 * @typedef {{id: string, x: number, z: number, values: Map<Field, Items>}} TrueEntity
 */

export class Truth {
  /** @param {import("./scene.js").Scene} scene at its start */
  constructor(scene) {
    this.def = scene.def;
    /** @type {TrueEntity[]} */
    this.entities = [];
    /** @type {number[]} */
    this.owned = [];
    for (const { ticks } of scene.rounds()) {
      for (let i = 0; i < ticks; i++) scene.playTick(this);
    }
  }

  /** @type {import("./scene.js").Stage["spawn"]} */
  spawn(slot, type, id) {
    const values = new Map(this.def.types[type].map((field) => [field, new Map()]));
    this.entities[slot] = { id: String(id), x: 0, z: 0, values };
  }

  /** @type {import("./scene.js").Stage["write"]} */
  write(slot, field, key, value) {
    const entity = this.entities[slot];
    if (value) entity.values.get(field)?.set(key, value);
    else entity.values.get(field)?.delete(key);
    if (field.isPosition && value) Object.assign(entity, { x: value[0], z: value[2] });
  }

  /** @param {number} slot */
  join(slot) {
    this.owned.push(slot);
  }

  /**
   * Throws unless the patches leave the observer with all that it should see, and no other entity.
   * @param {import("./state.js").Model} model
   * @param {number} observer
   * @param {Uint8Array[]} patches
   */
  check(model, observer, patches) {
    const replica = new model.State();
    const decoder = new Decoder(replica);
    for (const patch of patches) decoder.decode(patch);

    const { radii, hysteresis } = this.def;
    const eye = this.entities[this.owned[observer]];
    let found = 0;
    for (const entity of this.entities) {
      const seen = replica.entities.get(entity.id);
      const distance = Math.hypot(entity.x - eye.x, entity.z - eye.z);
      if (!seen && distance > radii[FAR] - MARGIN) continue;

      const place = `observer ${observer}, entity ${entity.id}`;
      assert(seen, `${place}: missing`);
      assert(distance <= radii[FAR] + hysteresis + MARGIN, `${place}: out of range`);
      const level = levelAt(this.def, FAR, (distance + MARGIN) ** 2);
      for (const [field, items] of entity.values) {
        if (entity === eye || (field.level !== OWNER && field.level >= level)) {
          assert(isRight(model.column(field), seen, items), `${place}: ${field.name}`);
        }
      }
      found++;
    }
    assert.equal(replica.entities.size, found, `observer ${observer}: an entity that has gone`);
  }

  /**
   * Throws unless entdef's client has each entity that is in range, about where it is.
   * @param {number} observer
   * @param {(id: string) => any} find
   */
  checkPlaces(observer, find) {
    const eye = this.entities[this.owned[observer]];
    for (const { id, x, z, values } of this.entities) {
      if (Math.hypot(x - eye.x, z - eye.z) > this.def.radii[FAR] - MARGIN) continue;
      const path = [...values.keys()].find((field) => field.isPosition)?.name.split(".") ?? [];
      const at = path.reduce((holder, name) => holder?.[name], find(id));
      assert(Math.hypot(at?.x - x, at?.z - z) < PLACE_ERROR, `observer ${observer}, entity ${id}: misplaced`);
    }
  }
}

/**
 * @param {ReturnType<import("./state.js").Model["column"]>} column
 * @param {import("./state.js").Entity} seen
 * @param {Items} items
 */
function isRight(column, seen, items) {
  const { shape, parts } = column.field;
  const container = seen[column.name];
  if (shape !== "value" && (container?.size ?? container?.length ?? 0) !== items.size) return false;
  return [...items].every(([key, value]) =>
    parts.every(({ step }, i) => {
      const held = column.holder(seen, key)?.[column.keys[i]];
      return step ? Math.abs(held - Number(value[i])) <= 0.51 * step : held === value[i];
    }),
  );
}
