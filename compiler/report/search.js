// Finds anything that the schema names, and what is said of it.
import { declarations, entities, fieldsOf, methodKey } from "./schema.js";

/** @typedef {{name: string, kind: string, page: string, key?: string, text: string}} Hit
 *   `text` is what else may match, in lower case */

/** @param {(string | null | undefined)[]} parts */
const textOf = (...parts) => parts.join("\n").toLowerCase();

/** Each thing once, where it is declared. Of two that match alike, the earlier is the better.
 * @returns {Hit[]} */
function listAll() {
  return [
    ...entities.map(({ name, doc }) => ({ name, kind: "entity", page: name, text: textOf(doc) })),
    ...declarations.map(({ name, kind, doc }) =>
      ({ name, kind: kind.replace(/,.*/, ""), page: name, text: textOf(doc) })),
    ...entities.flatMap(({ name: page, fields }) => fields.map(({ name, type, doc, initial }) =>
      ({ name, kind: `field of ${page}`, page, key: name, text: textOf(type, doc, initial.value) }))),
    ...entities.flatMap(({ name: page, methods }) => methods.map((method) => ({
      name: method.name, kind: `${method.side} method of ${page}`, page, key: methodKey(method),
      text: textOf(method.arguments, method.doc, method.exposed ? "@exposed" : ""),
    }))),
    ...declarations.flatMap(({ name: page, members }) => members.map(({ name, type, doc }) =>
      ({ name: `${page}.${name}`, kind: `member of ${page}`, page, key: name, text: textOf(type, doc) }))),
    ...entities.flatMap((entity) => {
      const names = new Map(entity.overrides.length ? fieldsOf(entity).map(({ bit, name }) => [bit, name]) : []);
      return entity.overrides.map(({ bit, value }) => ({
        name: "", kind: `value in ${entity.name}`, page: entity.name, key: names.get(bit), text: textOf(value),
      }));
    }),
  ];
}

/** @type {Hit[] | undefined} */
let everything;

/** Lower is better, and undefined is no match. @param {Hit} hit @param {string} typed */
function rankOf({ name, text }, typed) {
  const words = typed.toLowerCase(), whole = name.toLowerCase(), last = whole.replace(/.*\./, "");
  const rank = [name === typed, whole === words, last === words, whole.startsWith(words) ||
    last.startsWith(words), whole.includes(words), text.includes(words)].indexOf(true);
  return rank < 0 ? undefined : rank;
}

/** The best first. @param {string} typed */
export function findHits(typed) {
  /** @type {Hit[][]} */
  const byRank = [];
  for (const hit of (everything ??= listAll())) {
    const rank = rankOf(hit, typed);
    if (rank !== undefined) (byRank[rank] ??= []).push(hit);
  }
  return byRank.flat();
}
