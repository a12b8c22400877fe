/* global document */
// The page's elements. Text from the schema becomes text nodes, and never markup.
import { declarationByName } from "./schema.js";

/** @import { Cost, Field } from "./schema.js" */
/** @typedef {Node | string | null} Content */

const SHOWN_LETTERS = 90;

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Element} node @param {Record<string, string | number>} attributes
 * @param {Content[]} children */
export function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  for (const child of children) if (child !== null) node.append(child);
  return node;
}

/** @param {string} tag @param {Record<string, string | number>} attributes
 * @param {Content[]} children */
export const make = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Record<string, string | number>} attributes
 * @param {Content[]} children */
export const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** An address is a page, and then perhaps a slash and the key of something on it.
 * @param {string} page @param {string} text @param {string} [key] */
export const link = (page, text = page, key) =>
  make("a", { href: `#${page}${key ? "/" + key : ""}` }, text);
/** Makes an element the one that an address with that key shows.
 * @param {string} key @param {Element} node */
export const keyed = (key, node) => fill(node, { "data-key": key, tabindex: -1 }, []);
/** @param {string} text */
export const code = (text) => make("code", {}, text);
/** @param {Content[]} children */
export const faint = (...children) => make("span", { class: "faint" }, ...children);
/** @param {string | null} text */
export const doc = (text) => (text ? make("div", { class: "doc" }, text) : null);
/** @param {Content[]} children */
export const group = (...children) => make("div", {}, ...children);
/** @param {Content[]} cells */
export const row = (cells) => fill(make("tr", {}), {}, cells.map((cell) => make("td", {}, cell)));
/** @param {string} id @param {string} title @param {Content[]} children */
export const section = (id, title, ...children) =>
  make("section", { id }, keyed(`:${id}`, make("h2", {}, title)), ...children);

/** A type or a list of arguments, with a link for each declared name in it. @param {string} text */
export const typeOf = (text) => fill(make("code", {}), {}, text.split(/\b(\w+)\b(?!:)/).map((part) =>
  (declarationByName.has(part) ? link(part) : part)));

/** A long value shows the part from `start` on, and opens to show all.
 * @param {string} value @param {number} start */
export function valueOf(value, start = 0) {
  if (value.length <= SHOWN_LETTERS) return code(value);
  const from = Math.max(0, Math.min(start, value.length - SHOWN_LETTERS));
  const rest = from + SHOWN_LETTERS < value.length ? "…" : "";
  const part = `${from ? "…" : ""}${value.slice(from, from + SHOWN_LETTERS)}${rest}`;
  const details = make("details", {}, make("summary", {}, code(part)));
  details.addEventListener("toggle", () => details.append(code(value)), { once: true });
  return details;
}

/** On a narrow screen each row becomes a card, in which each cell has its heading.
 * @param {string[]} heads @param {Element[]} rows */
export function table(heads, rows) {
  const head = fill(make("tr", {}), {}, heads.map((text) => make("th", { scope: "col" }, text)));
  for (const each of rows) {
    [...each.children].forEach((cell, index) => cell.setAttribute("data-head", heads[index]));
  }
  return make("div", { class: "scroller" },
    make("table", {}, make("thead", {}, head), fill(make("tbody", {}), {}, rows)));
}

/** @param {Cost} cost */
export function costOf(cost) {
  if (!cost) return faint("–");
  const [least, most] = cost.map((bytes) => bytes?.toLocaleString("en") ?? "unbounded");
  return make("span", { class: "cost" }, least === most ? least : `${least} to ${most}`);
}

/** The class that colours a field by the clients that see it. @param {Field} field */
export function colourOf(field) {
  if (field.others) return field.owner ? "all" : "others";
  return field.owner ? "owner" : "server";
}

/** @param {Field} field */
export function viewersOf(field) {
  const colour = colourOf(field);
  const words = { all: "all clients", others: "other clients", owner: "owner", server: "no client" };
  const tag = make("span", { class: `tag ${colour}`, title: `@${field.audience}` }, words[colour]);
  return group(tag, field.others && field.conditions ? faint(field.conditions) : null);
}
