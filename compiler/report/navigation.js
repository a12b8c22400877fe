/* global document, window, location, history, HTMLElement */
// The tree, the list of hits, and going from page to page. Only the page that is open is drawn, so
// the report stays quick with any number of entities.
import { byId, faint, fill, group, link, make } from "./elements.js";
import { entityPage } from "./entity.js";
import { callsPage, declarationPage, declarationsPage, overviewPage } from "./overview.js";
import { byName, declarationByName, entities, isPrefab, lineOf, summary } from "./schema.js";
import { findHits } from "./search.js";

const MOST_HITS = 50;
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));

// ---- The tree, and search ----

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

/** Lists the hits, and keeps the entities that have one, with their ancestors. */
function showHits() {
  const typed = searchBox.value.trim(), hits = typed ? findHits(typed) : [];
  byId("hits").replaceChildren(...hits.slice(0, MOST_HITS).map(({ name, kind, page, key }) =>
    make("li", {}, fill(link(page, name || key, key), {}, [" ", faint(kind)]))));
  const count = hits.length > MOST_HITS ? `The first ${MOST_HITS} of ${hits.length}` : hits.length;
  byId("found").textContent = typed ? `${count} found` : "";

  const pages = new Set(hits.map(({ page }) => page));
  const handedDown = new Set(hits.filter(({ name, key }) => name && key).map(({ page }) => page));
  const matched = new Set(entities.filter((entity) => !typed || pages.has(entity.name) ||
    lineOf(entity).some(({ name }) => handedDown.has(name))));
  const shown = new Set([...matched].flatMap(lineOf));
  for (const entity of entities) {
    nodes.get(entity.name)?.item.toggleAttribute("hidden", !shown.has(entity));
    nodes.get(entity.name)?.anchor.classList.toggle("unmatched", !matched.has(entity));
  }
}

/** The arrows move between the search box and its hits. @param {KeyboardEvent} event */
function steer(event) {
  const stops = [searchBox, ...byId("hits").querySelectorAll("a")];
  const at = stops.findIndex((each) => each === event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "/" && at !== 0 && !event.ctrlKey && !event.metaKey) {
    searchBox.focus();
    searchBox.select();
  } else if (step && at >= 0) {
    stops[at + step]?.focus();
  } else if (event.key === "Enter" && at === 0) {
    stops[1]?.click();
  } else {
    return;
  }
  event.preventDefault();
}

// ---- Pages ----

/** @param {string} page */
function contentOf(page) {
  const entity = byName.get(page), declaration = declarationByName.get(page);
  if (entity) return entityPage(entity);
  if (declaration) return declarationPage(declaration);
  return page === ":calls" ? callsPage() : page === ":types" ? declarationsPage() : overviewPage();
}

/** Where the reader was in each entry of the history: the scroll, and the link with the focus.
 * @type {Map<number, {scroll: number, link: number}>} */
const places = new Map();
/** @type {{entry: number, hash: string, page?: string}} */
let open = { entry: 0, hash: "" };

function notePlace() {
  if (location.hash !== open.hash) return;
  const focused = [...document.links].findIndex((each) => each === document.activeElement);
  places.set(open.entry, { scroll: window.scrollY, link: focused });
}

/** @param {string} page */
function draw(page) {
  byId("main").replaceChildren(group(...contentOf(page)));
  const heading = byId("main").querySelector("h1");
  heading?.setAttribute("tabindex", "-1");
  const name = heading?.textContent;
  document.title = `${name === summary.title ? "" : name + " – "}${summary.title} – entdef report`;
  document.querySelector("nav [aria-current]")?.removeAttribute("aria-current");
  const anchor = nodes.get(page)?.anchor;
  anchor?.setAttribute("aria-current", "page");
  anchor?.scrollIntoView({ block: "nearest" });
}

function show() {
  const [page, key] = location.hash.slice(1).split("/");
  const isFirst = open.page === undefined;
  if (page !== open.page) draw(page);
  if (typeof history.state !== "number") history.replaceState(Math.random(), "");
  open = { entry: history.state, hash: location.hash, page };

  byId("main").querySelector(".matched")?.classList.remove("matched");
  const target = [...byId("main").querySelectorAll("[data-key]")]
    .find((each) => each.getAttribute("data-key") === key);
  target?.classList.add("matched");
  const place = places.get(open.entry), start = target ?? byId("main").querySelector("h1");
  const focused = document.links[place?.link ?? -1] ?? start;
  if (focused instanceof HTMLElement && (!isFirst || target)) focused.focus({ preventScroll: true });
  if (place) window.scrollTo(0, place.scroll);
  else if (page || !isFirst) start?.scrollIntoView({ block: target?.matches("tr") ? "center" : "start" });
  notePlace();
}

history.scrollRestoration = "manual";
byId("home").textContent = summary.title;
searchBox.addEventListener("input", showHits);
window.addEventListener("keydown", steer);
window.addEventListener("hashchange", show);
window.addEventListener("scroll", notePlace);
window.addEventListener("click", ({ target }) => {
  const anchor = target instanceof HTMLElement ? target.closest("a") : null;
  notePlace();
  if (anchor && anchor.hash === location.hash) { // no event follows
    places.delete(open.entry);
    show();
  }
});
show();
