// The player's own hero, which moves at once, and is corrected if the server disagrees.
import type { Client, Vec2 } from "entdef";

import type { Player } from "./skirmish.js";

const STRIDE = 0.5; // as in on_step, in skirmish/game.c
const MOST_ERROR = 0.01;
const GLIDE_PER_SECOND = 18;

function stepFrom(at: Vec2, heading: Vec2): Vec2 {
  const scale = STRIDE / Math.hypot(heading.x, heading.y);
  return { x: at.x + heading.x * scale, y: at.y + heading.y * scale };
}

export class Hero {
  readonly player: Player;
  /** Where it is drawn, which follows the prediction smoothly. */
  shown: Vec2;
  /** How often the server has put it somewhere else while it walked. */
  corrections = 0;
  readonly #client: Client;
  #predicted: Vec2;
  #unconfirmed: { call: number; heading: Vec2 }[] = [];

  constructor(client: Client, player: Player) {
    this.#client = client;
    this.player = player;
    this.shown = this.#predicted = player.footing;
  }

  step(heading: Vec2): void {
    this.player.step(heading);
    this.#unconfirmed.push({ call: this.#client.lastCall(this.player), heading });
    this.#predicted = stepFrom(this.#predicted, heading);
  }

  /** Starts from what the server has, and takes again the steps that it has yet to run. */
  reconcile(): void {
    const was = this.#predicted, wasWalking = this.#unconfirmed.length > 0;
    this.#unconfirmed = this.#unconfirmed.filter(({ call }) => call > this.player.last_call);
    this.#predicted = this.#unconfirmed.reduce((at, { heading }) => stepFrom(at, heading), this.player.footing);
    if (wasWalking && Math.hypot(was.x - this.#predicted.x, was.y - this.#predicted.y) > MOST_ERROR) this.corrections++;
  }

  glide(seconds: number): void {
    const share = 1 - Math.exp(-GLIDE_PER_SECOND * seconds), { x, y } = this.shown;
    this.shown = { x: x + (this.#predicted.x - x) * share, y: y + (this.#predicted.y - y) * share };
  }
}
