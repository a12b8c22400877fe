// What a TypeScript client promises beyond its values.
import { Client, EntdefError } from "entdef";
import type { Status } from "entdef";

import { Hero, schema } from "./town.js";

const address = "ws://127.0.0.1:7000";

function check(condition: boolean, what: string): asserts condition {
  if (!condition) throw new Error(what);
}

async function refuses(status: Status, action: () => unknown): Promise<void> {
  const error = await Promise.resolve().then(action).then(() => undefined, (caught: unknown) => caught);
  check(error instanceof EntdefError && error.status === status, `${String(error)} is not ${status}`);
}

async function join(name: string): Promise<[Client, Hero]> {
  const client = await Client.create(schema);
  await client.connect(new WebSocket(address), name);
  return [client, await client.whenOwned() as Hero];
}

const [bob, him] = await join("Bob"), [ann, me] = await join("Ann");
const other = ann.find(him.id), rope = { name: "rope", count: 1 };
check(other instanceof Hero, "she does not see him");
await refuses("state", () => other.buy(rope));
await refuses("too_long", () => me.buy({ ...rope, name: "é".repeat(11) }));
for (const name of ["a\0b", "\ud800"]) await refuses("text", () => me.buy({ ...rope, name }));
for (const count of [65536, -1, 0.5, NaN]) await refuses("range", () => me.buy({ ...rope, count }));
await refuses("argument", () => bob.levelOf(me));
// @ts-expect-error -- no such field
await refuses("argument", () => ann.watch(Hero, "mana", () => undefined));
// @ts-expect-error -- it is not volatile
await refuses("not_found", () => ann.sample(me, "hp", 0));

const { bag } = other, closed = new Promise<EntdefError | undefined>((end) => bob.onClose(end));
const left = new Promise<string>((found) => ann.on("leave", Hero, (hero) => found(hero.name)));
ann.on("leave", Hero, () => check(false, "a listener ran after it was removed"))();
await refuses("peer", () => him.buy({ ...rope, name: "ban" }));
check((await closed)?.status === "duplicate" && (await left) === "Bob" && !other.isAlive, "he did not leave");
for (const read of [() => other.name, () => bag.length, () => him.hp, () => him.buy(rope)]) await refuses("not_found", read);

// Its memory must grow for this one.
const [large, flooded] = await join("flood");
await new Promise((changed) => large.watch(Hero, "bag", changed));
check(flooded.bag.length === 2000 && flooded.bag.at(-1)?.name === "twenty letters of it", "the bag is wrong");
large.close();

ann.handle(Hero, "cheer", () => ann.close());
await refuses("peer", () => me.buy(rope));
await refuses("not_found", () => me.name);
await refuses("peer", () => ann.whenOwned());
await refuses("too_long", () => join("x".repeat(21)));
await refuses("version", () => Client.create({ ...schema, bytes: schema.bytes.slice(0, 41) }));
