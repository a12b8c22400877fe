/* global document */
// The JSON that page.c writes, and what follows from it.

/**
 * @typedef {"base" | "cell" | "client"} Block
 * @typedef {[number, number | null] | null} Cost least and greatest; null for unbounded, or unseen
 * @typedef {{value: string, from?: string, place?: string}} Default
 * @typedef {{name: string | null, cost: Cost, radius?: string, hysteresis?: string,
 *   rate?: number}} Level
 * @typedef {{name: string, type: string, doc: string | null, audience: string, owner: boolean,
 *   others: boolean, ghosts: boolean, saved: boolean, detail: string | null, bit: number,
 *   conditions: string,
 *   size: number, offsets: Partial<Record<Block, number>>, cost: Cost, initial: Default}} Field
 * @typedef {{name: string, doc: string | null, arguments: string, side: string, callers: string,
 *   exposed: boolean, delivery: string, cost: Cost}} Method
 * @typedef {{name: string, doc: string | null, parent: string | null, layout: string,
 *   seenBy: string | null, levelsName: string | null, components: string[],
 *   blocks: Record<Block, number>, ownCost: Cost, levels: Level[], fields: Field[],
 *   methods: Method[], overrides: (Default & {bit: number})[]}} Entity
 *   its `components`, `fields`, `methods` and `overrides` are its own alone
 * @typedef {{name: string, type: string, doc: string | null, value?: string}} Member
 * @typedef {{kind: string, name: string, doc: string | null, members: Member[]}} Declaration
 * @typedef {{entity: string, field: string, count: number, bits: number[]}} Series
 * @typedef {{name: string, firstTick: number, ticks: number, periodTicks: number, all: Series,
 *   fields: Series[]}} Traffic
 * @typedef {{title: string, ranked: {entity: string, bit: number}[], traffic?: Traffic}} Summary
 */

/** @type {Block[]} */
export const BLOCKS = ["base", "cell", "client"];

/** @type {{summary: Summary, entities: Entity[], declarations: {all: Declaration[]}}} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
export const { summary, entities } = data;
export const declarations = data.declarations.all;
export const byName = new Map(entities.map((entity) => [entity.name, entity]));
export const declarationByName = new Map(declarations.map((each) => [each.name, each]));

/** The entity and its ancestors, the oldest first. @param {Entity} entity @returns {Entity[]} */
export function lineOf(entity) {
  const parent = byName.get(entity.parent ?? "");
  return parent ? [...lineOf(parent), entity] : [entity];
}

/** @param {Entity} entity */
export const fieldsOf = (entity) => lineOf(entity).flatMap((each) => each.fields);

/** @param {Entity} entity */
export const isPrefab = (entity) => entity.layout !== entity.name;

/** Every default that the entity has had for a field, the one in force first.
 * @param {Entity} entity @returns {(field: Field) => Default[]} */
export function defaultsOf(entity) {
  /** @type {Map<number, Default[]>} */
  const given = new Map();
  for (const override of lineOf(entity).flatMap((each) => each.overrides)) {
    given.set(override.bit, [override, ...(given.get(override.bit) ?? [])]);
  }
  return (field) => [...(given.get(field.bit) ?? []), field.initial];
}

/** What follows an entity's name in the address of a method. A name may be on several sides.
 * @param {Method} method */
export const methodKey = (method) => `${method.name}@${method.side}`;
