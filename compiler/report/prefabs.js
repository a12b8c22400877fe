// Compares the entities that share a layout.
import { fill, link, make, row, section, table, valueOf } from "./elements.js";
import { byName, defaultsOf, entities, fieldsOf, lineOf } from "./schema.js";

/** @import { Entity } from "./schema.js" */
/** @typedef {{head: string, cells: {value: string, from?: string}[]}} Column */

/** Letters that are shown before the first one that differs. */
const LEAD = 30;
const MOST_ROWS = 600;

/** Where each value starts to differ from the one that is most like it.
 * @param {string[]} values */
function partingsOf(values) {
  const sorted = [...new Set(values)].sort();
  const shared = sorted.map((value, index) => {
    let length = 0;
    while (length < value.length && value[length] === sorted[index + 1]?.[length]) length++;
    return length;
  });
  return new Map(sorted.map((value, index) => [value, Math.max(shared[index], shared[index - 1] ?? 0)]));
}

/** What an entity has from an attribute, if the family differs in that.
 * @param {Entity[]} family @param {string} head @param {(entity: Entity) => string} read
 * @returns {Column[]} */
function attributeColumn(family, head, read) {
  const cells = family.map((member) => {
    const parent = byName.get(member.parent ?? "");
    const isOwn = !parent || read(parent) !== read(member);
    return { value: read(member), from: isOwn ? member.name : parent.name };
  });
  return cells.some(({ value }) => value !== cells[0].value) ? [{ head, cells }] : [];
}

/** @param {Entity} entity */
function levelsOf({ levelsName, levels }) {
  const each = levels.filter(({ name }) => name).map(({ name, radius }) => `${name} ${radius}`);
  return levelsName ? `${levelsName}: ${each.join(", ")}` : "none";
}

/** @param {Entity} entity */
export function prefabsSection(entity) {
  const all = entities.filter((each) => each.layout === entity.layout), line = lineOf(entity);
  const first = Math.max(0, all.indexOf(entity) - MOST_ROWS / 2);
  const family = all.filter((each, index) => all.length <= MOST_ROWS || line.includes(each) ||
    (index >= first && index < first + MOST_ROWS));
  if (family.length < 2) return null;
  const changed = new Set(family.slice(1).flatMap((each) => each.overrides.map(({ bit }) => bit)));
  const defaults = family.map(defaultsOf);
  /** @type {Column[]} */
  const columns = [
    ...fieldsOf(entity).filter((field) => changed.has(field.bit)).map((field) =>
      ({ head: field.name, cells: defaults.map((of) => of(field)[0]) })),
    ...attributeColumn(family, "@levels", levelsOf),
    ...attributeColumn(family, "Seen by", ({ seenBy }) => seenBy ?? "other clients in range"),
  ];
  const partings = columns.map(({ cells }) => partingsOf(cells.map(({ value }) => value)));
  const rows = family.map((member, index) => row([link(member.name), ...columns.map(({ cells }, at) => {
    const { value, from } = cells[index];
    return fill(valueOf(value, (partings[at].get(value) ?? 0) - LEAD),
      { class: from === member.name ? "own" : "faint", title: `from ${from ?? "its type"}` }, []);
  })]));
  return section("prefabs", `Prefabs of ${entity.layout}`,
    make("p", { class: "faint" }, "A value in bold is set there. The others are inherited."),
    family.length < all.length ? make("p", { class: "faint" },
      `These are ${family.length} of ${all.length}. The command entdef table prints them all.`) : null,
    table(["Entity", ...columns.map(({ head }) => head)], rows));
}
