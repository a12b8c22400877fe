// @ts-check
// Colyseus in the tick workload: a StateView for each observer. Colyseus leaves the area of interest
// to the game, so this has the baseline's grid, and touches a view only when something changes.
import { $changes, Encoder, StateView } from "@colyseus/schema";

import { FAR, OWNER } from "./scene.js";
import { VIEW_TAGS } from "./state.js";

// Large enough for the first tick, in which every view is filled, so that it never grows.
Encoder.BUFFER_SIZE = 1 << 20;
const BUFFER_SIZE = 64 << 20;

/**
 * @typedef {{view: StateView, owned: number, seen: number[], levels: number[]}} Observer
 * @typedef {import("./state.js").Unit} Unit
 * @typedef {Parameters<StateView["removeTag"]>[0]} ChangeTree
 */

class Grid {
  /**
   * @param {number} count
   * @param {number} side
   * @param {number} cellSize
   */
  constructor(count, side, cellSize) {
    this.cellSize = cellSize;
    this.columns = Math.floor(side / cellSize) + 1;
    this.x = new Float32Array(count);
    this.z = new Float32Array(count);
    this.starts = new Int32Array(this.columns * this.columns + 1);
    /** By cell, row after row. */
    this.residents = new Int32Array(count);
  }

  /** @param {number} coordinate */
  column(coordinate) {
    return Math.max(0, Math.min(this.columns - 1, (coordinate / this.cellSize) | 0));
  }

  /** @param {number} entity */
  cell(entity) {
    return this.column(this.z[entity]) * this.columns + this.column(this.x[entity]);
  }

  /**
   * @param {number} a
   * @param {number} b
   */
  distance2(a, b) {
    const dx = this.x[a] - this.x[b];
    const dz = this.z[a] - this.z[b];
    return dx * dx + dz * dz;
  }

  fill() {
    const { starts, residents } = this;
    starts.fill(0);
    for (let i = 0; i < residents.length; i++) starts[this.cell(i)]++;
    for (let i = 1; i < starts.length; i++) starts[i] += starts[i - 1];
    for (let i = 0; i < residents.length; i++) residents[--starts[this.cell(i)]] = i;
  }
}

export class Server {
  /**
   * @param {import("./scene.js").Scene} scene
   * @param {ReturnType<typeof import("./state.js").defineState>} types
   */
  constructor(scene, types) {
    const { entities, observers, side, radii } = scene.def;
    const state = new types.State();
    this.scene = scene;
    this.grid = new Grid(entities, side, radii[FAR] / 3);
    this.seenBy = new Int32Array(entities);
    this.visit = 0;
    this.encoder = new Encoder(state);
    this.encoder.sharedBuffer = new Uint8Array(BUFFER_SIZE);
    this.units = scene.units.map(({ values }) => Object.assign(new types.Unit(), values));
    this.units.forEach((unit, entity) => {
      this.#move(entity, scene.units[entity].pose);
      state.units.set(String(entity), unit);
    });
    // The world is there before any client is.
    this.encoder.discardChanges();
    /** @type {Observer[]} */
    this.observers = Array.from({ length: observers }, (_, observer) => ({
      view: new StateView(),
      owned: scene.owned(observer),
      seen: [],
      levels: [],
    }));
  }

  /** What a client gets when it joins, while its view is empty. */
  welcome() {
    const it = { offset: 0 };
    this.encoder.encodeAll(it);
    return this.encoder.encodeAllView(this.observers[0].view, it.offset, it);
  }

  /** @param {import("./scene.js").Tick} tick */
  apply({ moves, writes }) {
    for (const { entity, pose } of moves) this.#move(entity, pose);
    for (const { entity, name, value } of writes) this.units[entity][name] = value;
  }

  /** The timed part. Returns a patch for each observer. */
  tick() {
    this.grid.fill();
    for (const observer of this.observers) {
      this.visit++;
      this.#updateSeen(observer);
      this.#findNewcomers(observer);
    }
    const it = { offset: 0 };
    this.encoder.encode(it);
    const shared = it.offset;
    const patches = this.observers.map(({ view }) => this.encoder.encodeView(view, shared, it));
    this.encoder.discardChanges();
    return patches;
  }

  /**
   * @param {number} entity
   * @param {import("./scene.js").Pose} pose
   */
  #move(entity, pose) {
    Object.assign(this.units[entity], pose);
    this.grid.x[entity] = pose.x;
    this.grid.z[entity] = pose.z;
  }

  /** @param {Observer} observer */
  #updateSeen({ view, owned, seen, levels }) {
    const reach = this.scene.def.radii[FAR] + this.scene.def.hysteresis;
    let kept = 0;
    for (let i = 0; i < seen.length; i++) {
      const entity = seen[i];
      const distance2 = this.grid.distance2(owned, entity);
      if (distance2 > reach * reach) {
        view.remove(this.units[entity]);
        continue;
      }
      const was = levels[i];
      const level = was === OWNER ? was : this.scene.levelAt(was, distance2);
      if (level !== was) changeLevel(view, this.units[entity], was, level);
      this.seenBy[entity] = this.visit;
      seen[kept] = entity;
      levels[kept++] = level;
    }
    seen.length = levels.length = kept;
  }

  /** @param {Observer} observer */
  #findNewcomers({ view, owned, seen, levels }) {
    const { grid, seenBy, visit } = this;
    const radius = this.scene.def.radii[FAR];
    const left = grid.column(grid.x[owned] - radius);
    const right = grid.column(grid.x[owned] + radius);
    const lastRow = grid.column(grid.z[owned] + radius);
    for (let row = grid.column(grid.z[owned] - radius); row <= lastRow; row++) {
      const end = grid.starts[row * grid.columns + right + 1];
      for (let i = grid.starts[row * grid.columns + left]; i < end; i++) {
        const entity = grid.residents[i];
        if (seenBy[entity] === visit) continue;
        const distance2 = grid.distance2(owned, entity);
        if (distance2 > radius * radius) continue;
        const level = entity === owned ? OWNER : this.scene.levelAt(FAR, distance2);
        view.add(this.units[entity], VIEW_TAGS[level] || undefined);
        seen.push(entity);
        levels.push(level);
      }
    }
  }
}

/**
 * Going out, `removeTag` only stops the updates, as entdef does. `remove` would do more work: it
 * deletes the fields at the client, and hides the entity until it is added and sent again.
 * @param {StateView} view
 * @param {Unit} unit
 * @param {number} was
 * @param {number} level
 */
function changeLevel(view, unit, was, level) {
  const difference = VIEW_TAGS[was] ^ VIEW_TAGS[level];
  if (level < was) view.add(unit, difference);
  else view.removeTag(/** @type {ChangeTree} */ (unit[$changes]), difference);
}
