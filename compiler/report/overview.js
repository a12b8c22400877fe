// The pages that are of no one entity: the whole schema, what clients may call, and a declaration.
import { code, costOf, doc, fill, group, keyed, link, make, row, section, table } from "./elements.js";
import { typeOf, valueOf, viewersOf } from "./elements.js";
import { BLOCKS, byName, declarations, entities, isPrefab, methodKey, summary } from "./schema.js";
import { trafficSection } from "./traffic.js";

/** @import { Declaration } from "./schema.js" */
/** @import { Content } from "./elements.js" */

/** @returns {Content[]} */
export function overviewPage() {
  const ranked = summary.ranked.flatMap(({ entity, bit }) =>
    (byName.get(entity)?.fields ?? []).filter((field) => field.bit === bit).map((field) =>
      row([link(entity, field.name, field.name), link(entity), typeOf(field.type),
        viewersOf(field), costOf(field.cost)])));
  const layouts = entities.filter((entity) => !isPrefab(entity));
  const sizes = layouts.map((entity) =>
    row([link(entity.name), ...BLOCKS.map((block) => String(entity.blocks[block])),
      costOf(entity.ownCost), costOf(entity.levels[0].cost)]));
  return [
    make("h1", {}, summary.title),
    make("p", { class: "faint" },
      `Entity types: ${entities.length}. Prefabs among them: ${entities.length - layouts.length}.`),
    summary.traffic ? trafficSection(summary.traffic) : null,
    section("ranked", "The fields that can be largest",
      table(["Field", "Of", "Type", "Seen by", "Wire bytes"], ranked)),
    section("sizes", "Entities, in bytes", table(["Entity", "Base block", "Cell block",
      "Client block", "To create for its owner", "To create for others nearby"], sizes)),
  ];
}

/** @returns {Content[]} */
export function callsPage() {
  const rows = entities.flatMap((entity) => entity.methods.filter(({ exposed }) => exposed).map((method) =>
    row([group(link(entity.name, method.name, methodKey(method)), doc(method.doc)), link(entity.name),
      typeOf(method.arguments), method.callers.replace(", server", ""), method.side, costOf(method.cost)])));
  return [
    make("h1", {}, "What clients may call"),
    make("p", { class: "faint" }, `Exposed methods: ${rows.length}. An entity's children have its methods too. ` +
      "A client may send any values that the types and ranges allow."),
    fill(table(["Method", "Of", "Arguments", "Called by", "Runs on", "Argument bytes"], rows), { id: "calls" }, []),
  ];
}

/** @returns {Content[]} */
export function declarationsPage() {
  const rows = declarations.map(({ name, kind, doc: text }) => row([group(link(name), doc(text)), kind]));
  return [make("h1", {}, "Components and types"), table(["Name", "Kind"], rows)];
}

/** @param {Declaration} declaration @returns {Content[]} */
export function declarationPage({ name, kind, members, doc: text }) {
  const named = new RegExp(`\\b${name}\\b(?!:)`);
  const users = [
    ...entities.filter((entity) => entity.components.includes(name) ||
      entity.fields.some(({ type }) => named.test(type)) ||
      entity.methods.some((method) => named.test(method.arguments))),
    ...declarations.filter((each) => named.test(each.kind) || each.members.some(({ type }) => named.test(type))),
  ];
  const rows = members.map((member) => keyed(member.name,
    row([group(code(member.name), doc(member.doc)), valueOf(member.value ?? ""), typeOf(member.type)])));
  return [
    make("h1", {}, name),
    make("p", { class: "faint" }, kind),
    doc(text),
    section("members", "Members", table(["Name", kind === "enum" ? "Value" : "Default", "Type"], rows)),
    section("users", "Used by", fill(make("p", { class: "links" }), {}, users.map((each) => link(each.name)))),
  ];
}
