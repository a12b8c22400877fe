// @ts-check
/* global document, window, location, HTMLElement */
// Draws the report from the JSON that page.c writes. Only the entity that is open is drawn, so the
// page stays quick with any number. Text from the schema becomes text nodes, and never markup.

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
 *   delivery: string, cost: Cost}} Method
 * @typedef {{name: string, doc: string | null, parent: string | null, layout: string,
 *   seenBy: string | null,
 *   blocks: Record<Block, number>, ownCost: Cost, levels: Level[], fields: Field[],
 *   methods: Method[], overrides: (Default & {bit: number})[]}} Entity
 *   its `fields`, `methods` and `overrides` are its own alone
 * @typedef {Node | string | null} Content
 */

const BYTES_PER_ROW = 32;
/** @type {Block[]} */
const BLOCKS = ["base", "cell", "client"];

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {{summary: {title: string, ranked: {entity: string, bit: number}[]}, entities: Entity[]}} */
const { summary, entities } = JSON.parse(byId("data").textContent ?? "");
const byName = new Map(entities.map((entity) => [entity.name, entity]));
const search = /** @type {HTMLInputElement} */ (byId("search"));

// ---- The schema ----

/** The entity and its ancestors, the oldest first. @param {Entity} entity @returns {Entity[]} */
function lineOf(entity) {
  const parent = byName.get(entity.parent ?? "");
  return parent ? [...lineOf(parent), entity] : [entity];
}

/** @param {Entity} entity */
const fieldsOf = (entity) => lineOf(entity).flatMap((each) => each.fields);

/** @param {Entity} entity */
const isPrefab = (entity) => entity.layout !== entity.name;

/** Every default that the entity has had for a field, the one in force first.
 * @param {Entity} entity @returns {(field: Field) => Default[]} */
function defaultsOf(entity) {
  /** @type {Map<number, Default[]>} */
  const given = new Map();
  for (const override of lineOf(entity).flatMap((each) => each.overrides)) {
    given.set(override.bit, [override, ...(given.get(override.bit) ?? [])]);
  }
  return (field) => [...(given.get(field.bit) ?? []), field.initial];
}

// ---- Elements ----

/** @param {Element} node @param {Record<string, string | number>} attributes
 * @param {Content[]} children */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  for (const child of children) if (child !== null) node.append(child);
  return node;
}

/** @param {string} tag @param {Record<string, string | number>} attributes
 * @param {Content[]} children */
const make = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Record<string, string | number>} attributes
 * @param {Content[]} children */
const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} name */
const link = (name) => make("a", { href: "#" + name }, name);
/** @param {string} text */
const code = (text) => make("code", {}, text);
/** @param {Content[]} children */
const faint = (...children) => make("span", { class: "faint" }, ...children);
/** @param {string | null} text */
const doc = (text) => (text ? make("div", { class: "doc" }, text) : null);
/** @param {Content[]} children */
const group = (...children) => make("div", {}, ...children);
/** @param {Content[]} cells */
const row = (cells) => fill(make("tr", {}), {}, cells.map((cell) => make("td", {}, cell)));
/** @param {string} id @param {string} title @param {Content[]} children */
const section = (id, title, ...children) =>
  make("section", { id }, make("h2", {}, title), ...children);

/** @param {string[]} heads @param {Element[]} rows */
function table(heads, rows) {
  const head = fill(make("tr", {}), {}, heads.map((text) => make("th", { scope: "col" }, text)));
  return make("table", {}, make("thead", {}, head), fill(make("tbody", {}), {}, rows));
}

/** @param {Cost} cost */
function costOf(cost) {
  if (!cost) return faint("–");
  const [least, most] = cost.map((bytes) => bytes?.toLocaleString("en") ?? "unbounded");
  return make("span", { class: "cost" }, least === most ? least : `${least} to ${most}`);
}

/** The class that colours a field by the clients that see it. @param {Field} field */
function colourOf(field) {
  if (field.others) return field.owner ? "all" : "others";
  return field.owner ? "owner" : "server";
}

/** @param {Field} field */
function viewersOf(field) {
  const colour = colourOf(field);
  const words = { all: "all clients", others: "other clients", owner: "owner", server: "no client" };
  const tag = make("span", { class: `tag ${colour}`, title: `@${field.audience}` }, words[colour]);
  return group(tag, field.others && field.conditions ? faint(field.conditions) : null);
}

// ---- One entity ----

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

/** @param {Entity} entity */
function levelsSection(entity) {
  const fields = fieldsOf(entity);
  const rows = entity.levels.map((level) => {
    const names = fields.filter((field) => field.others && field.detail === level.name);
    const title = level.name ? `radius ${level.radius}, hysteresis ${level.hysteresis}` : "";
    const pace = level.rate ? faint(` every ${level.rate} ticks`) : null;
    return row([make("span", { title }, level.name ?? "in view", pace),
      code(names.map((field) => field.name).join(", ")), costOf(level.cost)]);
  });
  rows.unshift(row(["owner", faint("its fields, at any distance"), costOf(entity.ownCost)]));
  return section("levels", "Who gets what, from how far",
    entity.seenBy ? make("p", {}, `Seen by ${entity.seenBy}.`) : null,
    make("div", { class: "levels" }, rings(entity.levels),
      table(["Client", "Fields that start here", "Bytes to create"], rows)));
}

/** @param {Default[]} defaults */
function originOf([current, ...earlier]) {
  if (!current.from) return faint("its type");
  const replaced = earlier.filter((each) => each.from);
  return group(
    make("span", { title: current.place ?? "" },
      byName.has(current.from) ? link(current.from) : current.from),
    ...replaced.map((each) => group(faint(`${each.from} has ${each.value}`))));
}

/** @param {Entity} entity */
function fieldsSection(entity) {
  const defaults = defaultsOf(entity);
  const rows = fieldsOf(entity).map((field) => {
    const body = field.offsets.base === undefined ? "cell" : "base";
    const kept = [body, field.ghosts && "ghosts", field.saved && "saved"].filter(Boolean);
    const line = row([group(code(field.name), doc(field.doc)), code(field.type), viewersOf(field),
      kept.join(", "), costOf(field.cost), code(defaults(field)[0].value),
      originOf(defaults(field))]);
    line.classList.toggle("matched", query() !== "" && fieldMatches(field, query()));
    return line;
  });
  return section("fields", "Fields",
    table(["Field", "Type", "Seen by", "Kept on", "Wire bytes", "Default", "From"], rows));
}

/** @param {Entity} entity */
function methodsSection(entity) {
  const rows = lineOf(entity).flatMap((each) => each.methods).map((method) =>
    row([group(code(method.name), doc(method.doc)), code(method.arguments), method.side,
      method.callers, method.delivery, costOf(method.cost)]));
  if (!rows.length) return null;
  return section("methods", "Methods",
    table(["Method", "Arguments", "Runs on", "Called by", "Delivery", "Argument bytes"], rows));
}

/** Compares the entities that share a layout, in the fields that any of them sets.
 * @param {Entity} entity */
function prefabsSection(entity) {
  const family = entities.filter((each) => each.layout === entity.layout);
  if (family.length < 2) return null;
  const changed = new Set(family.slice(1).flatMap((each) => each.overrides.map(({ bit }) => bit)));
  const fields = fieldsOf(entity).filter((field) => changed.has(field.bit));
  const rows = family.map((member) => {
    const defaults = defaultsOf(member);
    return row([link(member.name), ...fields.map((field) => {
      const { value, from } = defaults(field)[0];
      const style = from === member.name ? "own" : "faint";
      return make("code", { class: style, title: `from ${from ?? "its type"}` }, value);
    })]);
  });
  return section("prefabs", `Prefabs of ${entity.layout}`,
    make("p", { class: "faint" }, "A value in bold is set there. The others are inherited."),
    table(["Entity", ...fields.map((field) => field.name)], rows));
}

/** @param {Entity} entity @returns {Content[]} */
function entityPage(entity) {
  const ancestors = lineOf(entity).slice(0, -1).flatMap((each) => [link(each.name), " › "]);
  const kind = isPrefab(entity) ? `, a prefab of ${entity.layout}` : "";
  const maps = BLOCKS.filter((block) => entity.blocks[block]).map((each) => byteMap(entity, each));
  return [
    make("h1", {}, entity.name),
    ancestors.length ? make("p", { class: "faint" }, ...ancestors, entity.name + kind) : null,
    doc(entity.doc),
    make("div", { class: "pair" }, levelsSection(entity), section("memory", "Memory", ...maps)),
    fieldsSection(entity),
    methodsSection(entity),
    prefabsSection(entity),
  ];
}

// ---- The whole schema ----

/** @returns {Content[]} */
function overviewPage() {
  const ranked = summary.ranked.flatMap(({ entity, bit }) =>
    (byName.get(entity)?.fields ?? []).filter((field) => field.bit === bit).map((field) =>
      row([code(field.name), link(entity), code(field.type), viewersOf(field), costOf(field.cost)])));
  const layouts = entities.filter((entity) => !isPrefab(entity));
  const sizes = layouts.map((entity) =>
    row([link(entity.name), ...BLOCKS.map((block) => String(entity.blocks[block])),
      costOf(entity.ownCost), costOf(entity.levels[0].cost)]));
  return [
    make("h1", {}, summary.title),
    make("p", { class: "faint" },
      `Entity types: ${entities.length}. Prefabs among them: ${entities.length - layouts.length}.`),
    section("ranked", "The most expensive fields",
      table(["Field", "Of", "Type", "Seen by", "Wire bytes"], ranked)),
    section("sizes", "Entities, in bytes", table(["Entity", "Base block", "Cell block",
      "Client block", "To create for its owner", "To create for others nearby"], sizes)),
  ];
}

// ---- The tree, and search ----

const query = () => search.value.trim().toLowerCase();

/** @param {Field} field @param {string} words */
const fieldMatches = (field, words) =>
  [field.name, field.type, field.doc, field.initial.value].join("\n").toLowerCase().includes(words);

/** Parents come before their children. */
function drawTree() {
  const roots = make("ul", {});
  /** @type {Map<string, {anchor: Element, item: Element, list: Element}>} */
  const nodes = new Map();
  for (const entity of entities) {
    const anchor = link(entity.name), list = make("ul", {}), item = make("li", {}, anchor, list);
    anchor.classList.toggle("prefab", isPrefab(entity));
    (nodes.get(entity.parent ?? "")?.list ?? roots).append(item);
    nodes.set(entity.name, { anchor, item, list });
  }
  byId("tree").append(roots);
  return nodes;
}

const nodes = drawTree();

/** Keeps the entities that match or have a field that does, with their ancestors. */
function filterTree() {
  const words = query();
  const hasField = new Set(), matched = new Set(), shown = new Set();
  for (const entity of entities) {
    const text = [entity.name, entity.doc, ...entity.overrides.map((each) => each.value)];
    if (hasField.has(entity.parent) || entity.fields.some((field) => fieldMatches(field, words))) {
      hasField.add(entity.name);
    }
    if (hasField.has(entity.name) || text.join("\n").toLowerCase().includes(words)) {
      matched.add(entity.name);
      for (const each of lineOf(entity)) shown.add(each.name);
    }
  }
  for (const [name, { anchor, item }] of nodes) {
    item.toggleAttribute("hidden", !shown.has(name));
    anchor.classList.toggle("unmatched", !matched.has(name));
  }
  byId("found").textContent = words ? `${matched.size} of ${entities.length} entities` : "";
}

const openEntity = () => byName.get(location.hash.slice(1));

function show() {
  const entity = openEntity();
  document.title = `${entity ? entity.name + " – " : ""}${summary.title} – entdef report`;
  byId("tree").querySelector("[aria-current]")?.removeAttribute("aria-current");
  nodes.get(entity?.name ?? "")?.anchor.setAttribute("aria-current", "page");
  byId("main").replaceChildren(group(...(entity ? entityPage(entity) : overviewPage())));
  byId("main").scrollTop = 0;
}

byId("home").textContent = summary.title;
window.addEventListener("hashchange", show);
search.addEventListener("input", () => {
  const entity = openEntity();
  filterTree();
  if (entity) byId("fields").replaceWith(fieldsSection(entity));
});
search.addEventListener("keydown", (event) => {
  const first = byId("tree").querySelector("a:not(.unmatched)");
  if (event.key === "Enter" && first instanceof HTMLElement) first.click();
});
show();
