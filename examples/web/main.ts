// The page from start to end: log in, take the keys, and draw each frame.
import { Client } from "entdef";
import type { EntdefError, Kind, Vec2 } from "entdef";

import { Painter } from "./draw.js";
import { Hero } from "./hero.js";
import { Panel, element } from "./panel.js";
import { Chest, Health, Hound, Monster, Player, schema } from "./skirmish.js";
import { Wire } from "./wire.js";

const settings = (await (await fetch("settings.json")).json()) as { port: number; ticksPerSecond: number; rings: number[] };
const held = new Set<string>();

function heading(): Vec2 | undefined {
  const pressed = (...codes: string[]): number => Number(codes.some((code) => held.has(code)));
  const x = pressed("KeyD", "ArrowRight") - pressed("KeyA", "ArrowLeft"), y = pressed("KeyW", "ArrowUp") - pressed("KeyS", "ArrowDown");
  return x || y ? { x, y } : undefined;
}

function nearest<E extends Monster | Chest>(client: Client, kind: Kind<E>, from: Vec2): E | undefined {
  const distance = ({ Body: { position } }: E): number => Math.hypot(position.x - from.x, position.z - from.y);
  return [...client.entities(kind)].sort((a, b) => distance(a) - distance(b))[0];
}

function act(client: Client, hero: Hero, code: string): void {
  if (code === "KeyE") nearest(client, Chest, hero.shown)?.open();
  const foe = code === "Space" && nearest(client, Monster, hero.shown);
  if (!foe) return;
  hero.player.strike(foe.id);
  for (const hound of client.entities(Hound)) if (client.owns(hound)) hound.hunt(foe.id);
}

function play(client: Client, wire: Wire, player: Player): void {
  const hero = new Hero(client, player), panel = new Panel(client, hero, wire);
  const painter = new Painter(element<HTMLCanvasElement>("field"), client, settings.rings);
  client.on("change", Player, (changed) => changed === player && hero.reconcile());
  client.handle(Health, "flinch", (health, damage) => painter.noteHit(health.entity.id, damage));
  element("door").hidden = true;
  element("panel").hidden = element("keys").hidden = false;

  onkeydown = (event) => {
    if (!player.isAlive) return;
    if (event.code === "Space" || event.code.startsWith("Arrow")) event.preventDefault();
    held.add(event.code);
    if (!event.repeat) act(client, hero, event.code);
  };
  onkeyup = ({ code }) => held.delete(code);
  onblur = () => held.clear();
  const steps = setInterval(() => {
    const way = heading();
    if (way) hero.step(way);
  }, 1000 / settings.ticksPerSecond);
  client.onClose(() => clearInterval(steps));

  let last = performance.now() / 1000;
  const frame = (): void => {
    if (!player.isAlive) return;
    const seconds = performance.now() / 1000, { tick, delay } = client.clock(seconds, settings.ticksPerSecond);
    hero.glide(seconds - last);
    last = seconds;
    painter.paint(hero, tick - delay);
    panel.update(seconds, (1000 * delay) / settings.ticksPerSecond);
    requestAnimationFrame(frame);
  };
  frame();
}

function showDoor(error?: EntdefError): void {
  element("trouble").textContent = error?.status === "too_long" ? "That name is too long." : error?.message ?? "The game has ended.";
  element("door").hidden = element("play").disabled = false;
  element("panel").hidden = element("keys").hidden = true;
}

element("door").onsubmit = async (event) => {
  event.preventDefault();
  element("play").disabled = true;
  const client = await Client.create(schema), wire = new Wire(`ws://${location.hostname}:${settings.port}`);
  client.on("enter", Player, (player) => client.owns(player) && play(client, wire, player));
  client.onClose(showDoor);
  client.connect(wire, element("name").value.trim()).catch(() => undefined); // onClose has it too
};
element("play").disabled = false;
