// The page of one entity.
import { code, colourOf, costOf, doc, faint, fill, group, keyed, link, make, row } from "./elements.js";
import { section, shape, table, typeOf, valueOf, viewersOf } from "./elements.js";
import { prefabsSection } from "./prefabs.js";
import { BLOCKS, defaultsOf, fieldsOf, isPrefab, lineOf, methodKey } from "./schema.js";

/** @import { Block, Default, Entity, Field, Level } from "./schema.js" */
/** @import { Content } from "./elements.js" */

const BYTES_PER_ROW = 32;
const LEGEND = [
  ["base", "The part of an entity that stays in one server process, such as a player's account."],
  ["cell", "The part that has a place in the world, and moves between processes as the entity does."],
  ["ghosts", "Copies of the cell that nearby processes may read. They get this field."],
  ["saved", "The database keeps it."],
  ["owner", "The client that controls the entity."],
  ["wire bytes", "The least and the most that a client gets when the whole value is sent."],
];

/** The fields of a block and the gaps between them. @param {Entity} entity @param {Block} block */
function stretchesOf(entity, block) {
  const placed = fieldsOf(entity)
    .map((field) => ({ field, start: field.offsets[block] ?? -1, size: field.size }))
    .filter((each) => each.start >= 0)
    .sort((a, b) => a.start - b.start);
  /** @type {{field: Field | null, start: number, size: number}[]} */
  const stretches = [];
  let end = 0;
  for (const next of [...placed, { field: null, start: entity.blocks[block], size: 0 }]) {
    if (next.start > end) stretches.push({ field: null, start: end, size: next.start - end });
    if (next.size) stretches.push(next);
    end = next.start + next.size;
  }
  return stretches;
}

/** Whole rows in the middle of a large field are drawn as one.
 * @param {Entity} entity @param {Block} block */
function byteMap(entity, block) {
  const grid = make("div", { class: "bytes" });
  let padding = 0;
  for (const { field, start, size } of stretchesOf(entity, block)) {
    padding += field ? 0 : size;
    const title = `${field?.name ?? "padding"}: offset ${start}, size ${size}`;
    for (let at = start, end = start + size; at < end; ) {
      const column = at % BYTES_PER_ROW;
      const width = Math.min(BYTES_PER_ROW - column, end - at);
      if (column === 0) grid.append(make("span", { class: "offset" }, String(at)));
      const style = `grid-column: span ${width}`;
      const name = field ? field.name.replace(width < 8 ? /.*\./ : "", "") : null;
      grid.append(make("span", { class: field ? colourOf(field) : "padding", title, style }, name));
      at += width === BYTES_PER_ROW ? end - at - ((end - at) % BYTES_PER_ROW) : width;
    }
  }
  const size = faint(` ${entity.blocks[block]} bytes, ${padding} of them padding`);
  return group(make("h3", {}, make("b", {}, block), size), grid);
}

/** The rings are evenly spaced, so that each has room for its name. @param {Level[]} levels */
function rings(levels) {
  const step = 98 / levels.length;
  const parts = levels.flatMap((level, index) => [
    shape("circle", { r: step * (index + 1), class: level.name ? "" : "edge" }),
    shape("text", { y: index ? 4 - step * (index + 0.5) : 4 },
      level.name ? `${level.name} ${level.radius}` : "in view"),
  ]);
  const frame = { viewBox: "-100 -100 200 200", role: "img", "aria-label": "Detail levels" };
  return shape("svg", frame, ...parts);
}

/** @param {Level} level */
function distanceOf({ radius, hysteresis }) {
  if (!radius) return "the rest of the view";
  const edge = Number((Number(radius) + Number(hysteresis)).toPrecision(7));
  return `within ${radius}${Number(hysteresis) ? `, until beyond ${edge}` : ""}`;
}

/** @param {Entity} entity */
function levelsSection(entity) {
  const fields = fieldsOf(entity);
  const rows = entity.levels.map((level) => {
    const names = fields.filter((field) => field.others && field.detail === level.name);
    const pace = level.rate ? faint(` every ${level.rate} ticks`) : null;
    return row([make("span", {}, level.name ?? "in view", pace), distanceOf(level),
      code(names.map((field) => field.name).join(", ")), costOf(level.cost)]);
  });
  rows.unshift(row(["owner", "any", faint("its own fields"), costOf(entity.ownCost)]));
  return section("levels", "Who gets what, from how far",
    entity.seenBy ? make("p", {}, `Seen by ${entity.seenBy}.`) : null,
    make("div", { class: "levels" }, rings(entity.levels),
      table(["Client", "Distance", "Fields that start here", "Bytes to create"], rows)));
}

/** @param {Default[]} defaults */
function originOf([current, ...earlier]) {
  if (!current.from) return faint("its type");
  const replaced = earlier.filter((each) => each.from);
  return group(
    make("span", { title: current.place ?? "" },
      link(current.from)),
    ...replaced.map((each) => group(faint(`${each.from} has `, valueOf(each.value)))));
}

/** @param {Entity} entity */
function fieldsSection(entity) {
  const defaults = defaultsOf(entity);
  const rows = fieldsOf(entity).map((field) => {
    const body = field.offsets.base === undefined ? "cell" : "base";
    const kept = [body, field.ghosts && "ghosts", field.saved && "saved"].filter(Boolean);
    return keyed(field.name, row([group(code(field.name), doc(field.doc)),
      valueOf(defaults(field)[0].value), typeOf(field.type), viewersOf(field), kept.join(", "),
      costOf(field.cost), originOf(defaults(field))]));
  });
  const terms = LEGEND.flatMap(([term, meaning]) => [make("dt", {}, term), make("dd", {}, meaning)]);
  return section("fields", "Fields",
    make("details", { id: "legend" }, make("summary", {}, "What base, cell and ghosts mean"),
      fill(make("dl", {}), {}, terms)),
    table(["Field", "Default", "Type", "Seen by", "Kept on", "Wire bytes", "From"], rows));
}

/** @param {Entity} entity */
function methodsSection(entity) {
  const rows = lineOf(entity).flatMap((each) => each.methods).map((method) =>
    keyed(methodKey(method), row([group(code(method.name), doc(method.doc)),
      typeOf(method.arguments), method.side, method.callers, method.delivery, costOf(method.cost)])));
  if (!rows.length) return null;
  return section("methods", "Methods",
    table(["Method", "Arguments", "Runs on", "Called by", "Delivery", "Argument bytes"], rows));
}

/** @param {Entity} entity @returns {Content[]} */
export function entityPage(entity) {
  const ancestors = lineOf(entity).slice(0, -1).flatMap((each) => [link(each.name), " › "]);
  const kind = isPrefab(entity) ? `, a prefab of ${entity.layout}` : "";
  const maps = BLOCKS.filter((block) => entity.blocks[block]).map((each) => byteMap(entity, each));
  const long = [fieldsSection(entity), methodsSection(entity), prefabsSection(entity)];
  const contents = long.flatMap((each) => (each
    ? [link(entity.name, `${each.id} (${each.querySelectorAll("tbody tr").length})`, `:${each.id}`)]
    : []));
  return [
    make("h1", {}, entity.name),
    ancestors.length ? make("p", { class: "faint" }, ...ancestors, entity.name + kind) : null,
    doc(entity.doc),
    make("p", { class: "links" }, ...contents),
    make("div", { class: "pair" }, levelsSection(entity), section("memory", "Memory", ...maps)),
    ...long,
  ];
}
