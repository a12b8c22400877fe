// @ts-check
// Who sees whom. Colyseus leaves that to the game, so it is worked out here, and is never timed.
import { FAR, OWNER, levelAt } from "./scene.js";

export const UNSEEN = 4;

/**
 * A pair whose level has changed. An entity that was destroyed has none.
 * @typedef {{observer: number, slot: number, was: number, level: number}} Change
 */

export class Interest {
  /** @param {import("./scene.js").Description} def */
  constructor(def) {
    this.def = def;
    this.x = new Float32Array(def.slots);
    this.z = new Float32Array(def.slots);
    /** @type {{owned: number, levels: Uint8Array}[]} */
    this.observers = [];
  }

  /** @param {number} owned */
  addObserver(owned) {
    this.observers.push({ owned, levels: new Uint8Array(this.def.slots).fill(UNSEEN) });
  }

  /** @param {number} slot */
  forget(slot) {
    for (const { levels } of this.observers) levels[slot] = UNSEEN;
  }

  /** @param {number} slotCount those that have an entity */
  findChanges(slotCount) {
    const { def, x, z } = this;
    /** @type {Change[]} */
    const changes = [];
    this.observers.forEach(({ owned, levels }, observer) => {
      for (let slot = 0; slot < slotCount; slot++) {
        const was = levels[slot];
        const distance2 = (x[slot] - x[owned]) ** 2 + (z[slot] - z[owned]) ** 2;
        const reach = def.radii[FAR] + (was === UNSEEN ? 0 : def.hysteresis);
        let level = UNSEEN;
        if (slot === owned) level = OWNER;
        else if (distance2 <= reach * reach) level = levelAt(def, was, distance2);
        if (level !== was) changes.push({ observer, slot, was, level });
        levels[slot] = level;
      }
    });
    return changes;
  }
}
