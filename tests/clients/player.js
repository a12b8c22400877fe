// usage: node player.js MODULE STEPS
// Takes a recorder's steps through the generated classes, and prints the transcript of transcript.h.
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import process from "node:process";

import { Client, Dictionary, Entity, List, Part } from "entdef";

const game = await import(process.argv[2]);
const client = await Client.create(game.schema);
const lines = [];
const STATUSES = { range: 3, full: 6, not_found: 7, limit: 11, incompatible: 14, state: 16, peer: 19 };

const plain = (name) => name.replaceAll("_", "").toLowerCase();
const hex = (bytes) => Buffer.from(bytes).toString("hex");
const row = (values) => `(${Array.from(values, show).join(",")})`;

function show(value) {
  if (value === null) return "none";
  if (value === undefined) return "-";
  if (typeof value === "number") {
    return Number.isNaN(value) ? "nan" : new BigUint64Array(Float64Array.of(value).buffer)[0].toString(16);
  }
  if (typeof value === "string") return `x${hex(value)}`;
  if (typeof value !== "object") return String(value);
  if (value instanceof Dictionary) return row(Array.from(value, ([key]) => [key, value.has(key) && value.get(key)]));
  if (value instanceof List && value.at(value.length) !== undefined) return "overrun";
  if (Symbol.iterator in value) return row(value);
  if ("arm" in value) return plain(value.arm) + row("value" in value ? [value.value] : []);
  return row(Object.values(value));
}

/** The entity and each of its components, with what goes before their members' names. */
function holders(entity) {
  const found = [[entity, ""]];
  for (let at = Object.getPrototypeOf(entity); at !== Entity.prototype; at = Object.getPrototypeOf(at)) {
    for (const name of Object.getOwnPropertyNames(at)) {
      if (!entity.$table.fields.has(name) && entity[name] instanceof Part) found.push([entity[name], `${plain(name)}.`]);
    }
  }
  return found;
}

function placeOf(holder, member) {
  const entity = holder instanceof Part ? holder.entity : holder;
  return `${entity.id} ${holders(entity).find(([each]) => each === holder)[1]}${plain(member)}`;
}

function sampleOf(holder, field) {
  try {
    return ` ${show(client.sample(holder, field, client.tick - 1.25))}`;
  } catch (error) {
    if (error.status !== "not_found") throw error;
    return "";
  }
}

function putEntity(occasion, entity) {
  lines.push([occasion, entity.id, plain(entity.constructor.name), +client.owns(entity), client.levelOf(entity),
    client.spaceOf(entity), client.tickOf(entity), client.lastCall(entity)].join(" "));
  if (entity.isAlive === (occasion === "leave") || (entity.isAlive && client.find(entity.id) !== entity)) lines.push("lost");
  for (const [holder, prefix] of occasion === "level" || occasion === "space" ? [] : holders(entity)) {
    for (const field of holder.$table.fields.keys()) {
      const name = `  ${prefix}${plain(field)}`;
      if (occasion !== "change") {
        const marks = `${+client.holds(holder, field)}${+client.isCurrent(holder, field)}`;
        lines.push(`${name} ${marks} ${show(holder[field])}${sampleOf(holder, field)}`);
      } else if (client.isDirty(holder, field)) {
        lines.push(name);
      }
    }
  }
}

function putChange(holder, field, now, old) {
  if (!(holder[field] instanceof List || holder[field] instanceof Dictionary)) {
    return lines.push(`value ${placeOf(holder, field)} 0 ${show(old)} ${show(now)}`);
  }
  const item = (value) => show("key" in now && value !== undefined ? [now.key, value] : value);
  lines.push(`${now.kind} ${placeOf(holder, field)} ${now.index} ${item(now.old)} ${item(now.now)}`);
}

/** A promise that is refused at once is told of as a call that throws is. */
function putCall(holder, method, args) {
  lines.push(`call ${placeOf(holder, method)} ${row(args)}`);
  if (!method.startsWith("offer_")) return;
  const at = lines.push("echo 0") - 1, fail = (error) => (lines[at] = `echo ${STATUSES[error.status]}`), made = step;
  try {
    holder[method.replace("offer_", "echo_")](...args)?.then(
      (value) => lines.push(`reply ${show(value)} 0`),
      (error) => (step === made ? fail(error) : lines.push(`reply  ${STATUSES[error.status]}`)));
  } catch (error) {
    fail(error);
  }
}

for (const occasion of ["enter", "leave", "change", "level", "space"]) {
  client.on(occasion, Entity, (entity) => putEntity(occasion, entity));
}
for (const kind of Object.values(game).filter((each) => each.prototype)) {
  const own = kind.prototype.$table, inherited = Object.getPrototypeOf(kind).prototype.$table;
  for (const field of own.fields.keys()) {
    if (!inherited.fields.has(field)) client.watch(kind, field, (holder, now, old) => putChange(holder, field, now, old));
  }
  for (const method of own.calls.keys()) {
    if (!inherited.calls.has(method)) client.handle(kind, method, (holder, ...args) => putCall(holder, method, args));
  }
}

let step = 0;
for (const line of readFileSync(process.argv[3], "latin1").trimEnd().split("\n")) {
  if (line.startsWith("dump")) {
    const { tick, delay } = client.clock(Number(line.slice(5)), 30);
    lines.push(`tick ${client.tick} ${client.owned?.id ?? 0} ${show(tick - delay)}`);
    for (const entity of client.entities()) putEntity("holds", entity);
  } else {
    client.receive(Buffer.from(line, "hex"));
  }
  await Promise.resolve();
  step++;
  for (let packet; (packet = client.nextPacket());) lines.push(`send ${+!packet.isReliable} ${hex(packet.bytes)}`);
}
client.close();
await Promise.resolve();
process.stdout.write(lines.join("\n") + "\n");
