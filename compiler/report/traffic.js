// What each field cost in a capture, over time.
import { fill, link, make, row, section, shape, table } from "./elements.js";

/** @import { Traffic } from "./schema.js" */

/** The fields that have a colour of their own. page.css has as many. */
const CHARTED = 6;

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
/** @param {number} number */
const rounded = (number) => number.toLocaleString("en", { maximumFractionDigits: number < 100 ? 1 : 0 });

/** Bytes a tick, in each period. @param {Traffic} traffic @param {number[]} bits */
const ratesOf = ({ ticks, periodTicks }, bits) =>
  bits.map((each, index) => each / 8 / Math.min(periodTicks, ticks - index * periodTicks));

/** Stacks the layers, the first at the bottom.
 * @param {{rates: number[], colour: string, name: string}[]} layers @param {string} label */
function bars(layers, label) {
  const tops = layers[0].rates.map(() => 0);
  const paths = layers.map(({ rates, colour, name }) => {
    const d = rates.map((rate, x) => `M${x} ${-(tops[x] += rate)}h1v${rate}h-1z`).join("");
    return shape("path", { d, class: colour }, shape("title", {}, name));
  });
  const peak = Math.max(...tops) || 1;
  const frame = { viewBox: `0 ${-peak} ${tops.length} ${peak}`, preserveAspectRatio: "none" };
  return { peak, picture: shape("svg", { ...frame, role: "img", "aria-label": label }, ...paths) };
}

/** @param {Traffic} traffic */
export function trafficSection(traffic) {
  const { all, fields, ticks, firstTick } = traffic;
  const total = sum(all.bits);
  /** @param {number} first */
  const fieldsFrom = (first) => all.bits.map((_, at) => sum(fields.slice(first).map(({ bits }) => bits[at])));
  const values = fieldsFrom(0);
  const others = { name: "other fields", colour: "rest", rates: ratesOf(traffic, fieldsFrom(CHARTED)) };
  const headBits = all.bits.map((bits, at) => Math.max(0, bits - values[at]));
  const heads = { name: "headers and calls", colour: "heads", rates: ratesOf(traffic, headBits) };
  const layers = fields.map(({ field, bits }, index) =>
    ({ name: field, colour: index < CHARTED ? `series${index}` : "rest", rates: ratesOf(traffic, bits) }));
  const { peak, picture } = bars([...layers.slice(0, CHARTED), others, heads], "Bytes a tick, by field");

  /** @param {typeof heads} layer @param {number[]} bits */
  const costs = (layer, bits) => [rounded(sum(bits) / 8 / ticks), rounded(Math.max(...layer.rates)),
    `${rounded((100 * sum(bits)) / total)}%`, bars([layer], `${layer.name} over time`).picture];
  /** @param {string} colour @param {Node | string} name */
  const labelled = (colour, name) => make("span", {}, make("span", { class: `swatch ${colour}` }), name);
  const rows = fields.map(({ entity, field, count, bits }, index) =>
    row([labelled(layers[index].colour, link(entity, field, field)), link(entity), rounded(count),
      ...costs(layers[index], bits)]));
  rows.push(row([labelled(heads.colour, heads.name), "", "", ...costs(heads, headBits)]));
  return section("traffic", `What each field cost in ${traffic.name}`,
    make("p", {}, `The client got ${rounded(total / 8)} bytes in ${rounded(ticks)} ticks, ` +
      `or ${rounded(total / 8 / ticks)} a tick.`),
    make("figure", {}, make("div", { class: "axis" }, `${rounded(peak)} bytes a tick`), picture,
      fill(make("div", { class: "axis" }), {},
        [firstTick, firstTick + ticks - 1].map((tick) => make("span", {}, `tick ${rounded(tick)}`)))),
    table(["Field", "Of", "Times sent", "Bytes a tick", "At its peak", "Share", "Over time"], rows));
}
