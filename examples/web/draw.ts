// The field from above, with the hero in the middle. The world's z is up the screen.
import type { Client, Vec2 } from "entdef";

import type { Hero } from "./hero.js";
import { Chest, DireWolf, Dragon, Fighter, Hound, Pickup, Player, Troll } from "./skirmish.js";
import type { Goods, Team } from "./skirmish.js";

export const TEAM_COLOURS: Record<Team, string> = { wild: "#c9a27a", red: "#ff7a6b", blue: "#62b5ff" };
export const GOODS_COLOURS: Record<Goods, string> = { herb: "#74d680", arrow: "#d8e1e6", pelt: "#d9a066", gem: "#c792ff" };
const RING_NAMES = ["close: all fields", "middle: health, but not its maximum", "in view: name and place"];
const PANEL_PIXELS = 290, GRID_METRES = 10, HIT_SECONDS = 1;

/** In metres. */
function sizeOf(fighter: Fighter): number {
  if (fighter instanceof Troll) return fighter instanceof Dragon ? 3.4 : 2.1;
  return fighter instanceof Hound ? 0.9 : fighter instanceof Player || fighter instanceof DireWolf ? 1.5 : 1.15;
}

export class Painter {
  readonly #pen: CanvasRenderingContext2D;
  readonly #client: Client;
  readonly #rings: number[];
  #hits: { id: bigint; damage: number; seconds: number }[] = [];
  #eye: Vec2 = { x: 0, y: 0 };
  #scale = 1;

  constructor(canvas: HTMLCanvasElement, client: Client, rings: number[]) {
    this.#pen = canvas.getContext("2d") as CanvasRenderingContext2D;
    this.#client = client;
    this.#rings = rings;
  }

  noteHit(id: bigint, damage: number): void {
    this.#hits.push({ id, damage, seconds: performance.now() / 1000 });
  }

  /** Others are drawn as they were at `tick`, which lies a little in the past. */
  paint(hero: Hero, tick: number): void {
    const pen = this.#pen, { canvas } = pen, { clientWidth: width, clientHeight: height } = canvas;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.translate((width - PANEL_PIXELS) / 2, height / 2);
    pen.textAlign = "center";
    this.#eye = hero.shown;
    this.#scale = Math.max(height, 300) / 2 / (this.#rings[2] - 12);
    this.#paintGround(Math.max(width, height));
    for (const chest of this.#client.entities(Chest)) this.#paintChest(chest);
    for (const pickup of this.#client.entities(Pickup)) {
      this.#paintDisc(this.#onScreen(pickup.Body.position), 0.6, GOODS_COLOURS[pickup.stack.goods]);
    }
    const now = performance.now() / 1000;
    this.#hits = this.#hits.filter(({ seconds }) => now - seconds < HIT_SECONDS);
    for (const fighter of this.#client.entities(Fighter)) {
      const isHero = fighter === hero.player;
      const at = isHero ? { x: 0, y: 0 } : this.#onScreen(this.#client.sample(fighter.Body, "position", tick));
      this.#paintFighter(fighter, at, this.#client.sample(fighter.Body, "yaw", tick), isHero);
      for (const hit of this.#hits.filter(({ id }) => id === fighter.id)) {
        pen.globalAlpha = 1 - (now - hit.seconds) / HIT_SECONDS;
        this.#write(`-${hit.damage}`, at.x + 22, at.y - 30 * (now - hit.seconds), "#ff8a7a", 14);
      }
      pen.globalAlpha = 1;
    }
  }

  #onScreen({ x, z }: { x: number; z: number }): Vec2 {
    return { x: (x - this.#eye.x) * this.#scale, y: (this.#eye.y - z) * this.#scale };
  }

  #write(text: string, x: number, y: number, colour: string, size = 11): void {
    this.#pen.font = `${size > 11 ? 600 : 400} ${size}px system-ui, sans-serif`;
    this.#pen.fillStyle = colour;
    this.#pen.fillText(text, x, y);
  }

  #paintDisc(at: Vec2, metres: number, colour: string): void {
    this.#pen.beginPath();
    this.#pen.arc(at.x, at.y, metres * this.#scale, 0, 2 * Math.PI);
    this.#pen.fillStyle = colour;
    this.#pen.fill();
  }

  #paintGround(reach: number): void {
    const pen = this.#pen, step = GRID_METRES * this.#scale, origin = this.#onScreen({ x: 0, z: 0 });
    pen.strokeStyle = "#58c4a055";
    pen.setLineDash([2, 6]);
    this.#rings.forEach((radius, level) => {
      this.#paintDisc({ x: 0, y: 0 }, radius, "#3fae8a14");
      pen.stroke();
      const along = (radius - 1.2) * this.#scale, turn = level < 2 ? 0 : 0.95;
      this.#write(RING_NAMES[level], -along * Math.sin(turn) + level * (level - 1) * 36, along * Math.cos(turn) - 10, "#6fcfaeb0");
    });
    pen.setLineDash([]);
    pen.fillStyle = "#ffffff09";
    for (let offset = -Math.ceil(reach / step) * step; offset < reach; offset += step) {
      pen.fillRect(offset + (origin.x % step), -reach, 1, 2 * reach);
      pen.fillRect(-reach, offset + (origin.y % step), 2 * reach, 1);
    }
  }

  #paintChest(chest: Chest): void {
    const pen = this.#pen, at = this.#onScreen(chest.Body.position), half = 1.1 * this.#scale;
    pen.fillStyle = chest.is_open ? "#f2c14e55" : "#f2c14e";
    pen.beginPath();
    pen.roundRect(at.x - half, at.y - 0.75 * half, 2 * half, 1.5 * half, 3);
    pen.fill();
    pen.fillStyle = "#0b1218";
    pen.fillRect(at.x - half, at.y - 2, 2 * half, 1.5);
    if (this.#client.holds(chest, "coins")) this.#write(`+${chest.coins}`, at.x, at.y - half - 4, "#f2c14e", 14);
  }

  #paintFighter(fighter: Fighter, at: Vec2, yaw: number, isHero: boolean): void {
    const pen = this.#pen, size = sizeOf(fighter) * this.#scale, { Health: health } = fighter;
    const colour = fighter instanceof Dragon ? "#e36bd1" : fighter instanceof Troll ? "#9bbd62" : TEAM_COLOURS[fighter.team];
    const hasHp = this.#client.isCurrent(health, "hp"), hasMost = this.#client.isCurrent(health, "max_hp");
    pen.globalAlpha = fighter instanceof Player && fighter.is_sneaking ? 0.6 : hasHp ? 1 : 0.45;
    pen.save();
    pen.translate(at.x, at.y);
    pen.rotate(yaw);
    pen.scale(size, size);
    pen.shadowColor = pen.fillStyle = colour;
    pen.shadowBlur = isHero ? 24 : fighter instanceof Player ? 8 : 0;
    pen.fill(new Path2D(fighter instanceof Player || fighter instanceof Hound
      ? "M0 -1.35 L.72 -.55 A.9 .9 0 1 1 -.72 -.55 Z" : "M0 -1.2 L.9 .9 L0 .45 L-.9 .9 Z"));
    pen.restore();
    if (fighter instanceof Hound) return;
    const isPerson = fighter instanceof Player, label = hasHp && !hasMost ? `${fighter.name} ${health.hp}` : fighter.name;
    this.#write(label, at.x, at.y - size - 10, isPerson ? "#f1f6f9" : "#a9bcc7", isPerson ? 12 : 11);
    if (!hasMost) return;
    pen.fillStyle = "#ffffff28";
    pen.fillRect(at.x - 16, at.y + size + 6, 32, 3);
    pen.fillStyle = "#74d680";
    pen.fillRect(at.x - 16, at.y + size + 6, (32 * health.hp) / health.max_hp, 3);
  }
}
