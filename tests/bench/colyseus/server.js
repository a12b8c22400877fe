// @ts-check
// Colyseus in the tick workloads: a StateView for each observer, which is touched only when an
// entity enters it, leaves it or changes level.
import { $changes, Encoder, StateView } from "@colyseus/schema";

import { Interest, UNSEEN } from "./interest.js";
import { VIEW_TAGS } from "./state.js";

// Large enough for the first tick, in which every view is filled, so that it never grows.
Encoder.BUFFER_SIZE = 1 << 20;
const BUFFER_SIZE = 64 << 20;

/**
 * @typedef {import("./state.js").Entity} Entity
 * @typedef {Parameters<StateView["removeTag"]>[0]} ChangeTree
 */

export class Server {
  /**
   * @param {import("./scene.js").Description} def
   * @param {import("./state.js").Model} model
   */
  constructor(def, model) {
    this.model = model;
    this.state = new model.State();
    this.interest = new Interest(def);
    this.encoder = new Encoder(this.state);
    this.encoder.sharedBuffer = new Uint8Array(BUFFER_SIZE);
    this.encoder.discardChanges();
    /** @type {Entity[]} by slot */
    this.entities = [];
    /** @type {string[]} */
    this.ids = [];
    /** @type {StateView[]} */
    this.views = [];
  }

  /** What a client gets when it joins, while its view is empty. */
  welcome() {
    const it = { offset: 0 };
    this.encoder.encodeAll(it);
    return this.encoder.encodeAllView(new StateView(), it.offset, it);
  }

  /** @type {import("./scene.js").Stage["spawn"]} */
  spawn(slot, type, id) {
    if (this.entities[slot]) this.state.entities.delete(this.ids[slot]);
    this.interest.forget(slot);
    this.ids[slot] = String(id);
    this.entities[slot] = this.model.create(type);
    this.state.entities.set(this.ids[slot], this.entities[slot]);
  }

  /** @type {import("./scene.js").Stage["write"]} */
  write(slot, field, key, value) {
    this.model.column(field).write(this.entities[slot], key, value);
    if (field.isPosition && value) {
      this.interest.x[slot] = Number(value[0]);
      this.interest.z[slot] = Number(value[2]);
    }
  }

  /** @param {number} slot */
  join(slot) {
    this.interest.addObserver(slot);
    this.views.push(new StateView());
  }

  findChanges() {
    return this.interest.findChanges(this.entities.length);
  }

  /**
   * The timed part. Returns a patch for each observer.
   * @param {import("./interest.js").Change[]} changes
   */
  tick(changes) {
    for (const { observer, slot, was, level } of changes) {
      changeView(this.views[observer], this.entities[slot], was, level);
    }
    const it = { offset: 0 };
    this.encoder.encode(it);
    const shared = it.offset;
    const patches = this.views.map((view) => this.encoder.encodeView(view, shared, it));
    this.encoder.discardChanges();
    return patches;
  }
}

/**
 * Going out a level, `removeTag` only stops the updates, as entdef does. `remove` would do more
 * work: it deletes the fields at the client, and hides the entity until it is added and sent again.
 * @param {StateView} view
 * @param {Entity} entity
 * @param {number} was
 * @param {number} level
 */
function changeView(view, entity, was, level) {
  const tags = VIEW_TAGS[was] ^ VIEW_TAGS[level];
  if (level === UNSEEN) view.remove(entity);
  else if (was === UNSEEN) view.add(entity, VIEW_TAGS[level] || undefined);
  else if (level < was) view.add(entity, tags);
  else view.removeTag(/** @type {ChangeTree} */ (entity[$changes]), tags);
}
