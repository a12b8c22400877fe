// The cards beside the field. Whatever comes from the server goes in as text, and never as HTML.
import type { Client } from "entdef";

import { GOODS_COLOURS, TEAM_COLOURS } from "./draw.js";
import type { Hero } from "./hero.js";
import { Inventory, Monster, Player } from "./skirmish.js";
import type { Stack } from "./skirmish.js";
import type { Wire } from "./wire.js";

export function element<T extends HTMLElement = HTMLInputElement>(id: string): T {
  return document.getElementById(id) as T;
}

function make(tag: string, ...content: (string | Node)[]): HTMLElement {
  const made = document.createElement(tag);
  made.append(...content);
  return made;
}

/** Only the item that has changed is touched. */
function followBag(client: Client, inventory: Inventory): void {
  const bag = element("bag");
  const itemOf = ({ goods, count }: Stack): HTMLElement => {
    const item = make("li", make("button", make("b", String(count)), goods));
    item.style.setProperty("--goods", GOODS_COLOURS[goods]);
    item.onclick = () => inventory.drop([...bag.children].indexOf(item));
    item.animate({ background: ["#ffffff70", "#ffffff00"], borderRadius: ["8px", "8px"] }, 700);
    return item;
  };
  bag.replaceChildren(...Array.from(inventory.stacks, itemOf));
  client.watch(Inventory, "stacks", (_, change) => {
    const there = bag.children.item(change.index);
    if (change.kind === "inserted") bag.insertBefore(itemOf(change.now), there);
    else if (change.kind === "changed") there?.replaceWith(itemOf(change.now));
    else there?.remove();
  });
}

/** Each kind by its name, and how many there are. */
function listMonsters(client: Client): void {
  const counts = new Map<string, number>();
  for (const { name } of client.entities(Monster)) counts.set(name, (counts.get(name) ?? 0) + 1);
  element("monsters").replaceChildren(...[...counts.keys()].sort().map((name) =>
    make("li", make("span", name), make("span", String(counts.get(name))))));
}

export class Panel {
  readonly #client: Client;
  readonly #hero: Hero;
  readonly #wire: Wire;
  readonly #counts: { seconds: number; bytes: number }[] = [];

  constructor(client: Client, hero: Hero, wire: Wire) {
    this.#client = client;
    this.#hero = hero;
    this.#wire = wire;
    element("hero").textContent = hero.player.name;
    followBag(client, hero.player.Inventory);
  }

  update(seconds: number, behindMs: number): void {
    const { player, shown, corrections } = this.#hero, wire = this.#wire;
    Object.assign(element<HTMLMeterElement>("hp"), { max: player.Health.max_hp, value: player.Health.hp });
    element<HTMLMeterElement>("stamina").value = player.stamina;
    element("coins").value = `${player.Inventory.coins} coins`;
    element("players").replaceChildren(...Array.from(this.#client.entities(Player), (each) => {
      const { x, z } = each === player ? { x: shown.x, z: shown.y } : each.Body.position;
      const name = make("span", each.name);
      name.style.color = TEAM_COLOURS[each.team];
      return make("li", name, make("span", `${Math.round(x)}, ${Math.round(z)}`));
    }));
    listMonsters(this.#client);

    wire.delayMs = element("delay").valueAsNumber;
    wire.lossPercent = element("loss").valueAsNumber;
    element("delay-shown").value = `${wire.delayMs} ms`;
    element("loss-shown").value = `${wire.lossPercent}%`;
    this.#counts.push({ seconds, bytes: wire.receivedBytes });
    while (this.#counts[0].seconds < seconds - 2) this.#counts.shift();
    const [first] = this.#counts;
    element("bytes").value = `${Math.round((wire.receivedBytes - first.bytes) / (seconds - first.seconds || 1))} bytes/s`;
    element("figures").textContent = `${[...this.#client.entities()].length} entities, drawn ${Math.round(behindMs)} ms behind\n` +
      `${corrections} corrections to your steps`;
  }
}
