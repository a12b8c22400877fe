// @ts-check
// usage: node main.js SCENE [FOLDER]
// Prints samples, and takes turns through standard input, as `entdef-bench --paced` does. With FOLDER, it
// then races the decoders.
import { existsSync, readFileSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";

import { Truth } from "./check.js";
import { raceDecoders } from "./decoders.js";
import { Scene } from "./scene.js";
import { Server } from "./server.js";
import { Model } from "./state.js";

const CHECK_ONE_IN = 10;
const THREAD_CLOCK = "/proc/thread-self/schedstat";

/** This thread's time where the system tells it, which leaves out the collector's helpers. */
function cpuSeconds() {
  const { user, system } = process.cpuUsage(); // also brings the thread's count up to date
  if (!existsSync(THREAD_CLOCK)) return (user + system) / 1e6;
  return parseFloat(readFileSync(THREAD_CLOCK, "latin1")) / 1e9;
}

const bytes = readFileSync(process.argv[2]);
const scene = new Scene(bytes);
const { def } = scene;
const model = new Model(def.types);
const server = new Server(def, model);
const welcome = server.welcome();
/**
 * The patches of the observers that are checked. They are decoded when all timing is over.
 * @type {import("./decoders.js").Log[]}
 */
const received = [];
let isTimed = false;

function playTick() {
  scene.playTick(server);
  const changes = server.findChanges();
  const start = cpuSeconds();
  const patches = server.tick(changes);
  const seconds = cpuSeconds() - start;
  for (let i = 0; i < patches.length; i += CHECK_ONE_IN) {
    const log = (received[i / CHECK_ONE_IN] ??= { early: [welcome], timed: [] });
    (isTimed ? log.timed : log.early).push(patches[i]);
  }
  return { seconds, size: patches.reduce((sum, patch) => sum + patch.length, 0) };
}

/**
 * Returns the means of its timed ticks.
 * @param {number} ticks
 */
function playRound(ticks) {
  const timed = ticks - def.leadTicks;
  for (let i = 0; i < def.leadTicks; i++) playTick();
  const mean = { seconds: 0, size: 0 };
  for (let i = 0; i < timed; i++) {
    const { seconds, size } = playTick();
    mean.seconds += seconds / timed;
    mean.size += size / timed;
  }
  return mean;
}

/**
 * Every view stays empty while the world is being made, which saves the benchmark a minute.
 * @param {number} ticks
 */
function playOpening(ticks) {
  for (let i = 0; i < ticks; i++) {
    scene.playTick(server);
    server.encoder.discardChanges();
  }
}

const input = createInterface({ input: process.stdin });
const turns = input[Symbol.asyncIterator]();
for (const { ticks, use } of scene.rounds()) {
  if (use === "opening") playOpening(ticks);
  if (use === "warming") playRound(ticks);
  if (use !== "timed") continue;
  isTimed = true;
  process.stdout.write("ready\n");
  if ((await turns.next()).done) throw new Error("the pacing input ended early");
  const { seconds, size } = playRound(ticks);
  const series = `tick.colyseus_${def.name}`;
  process.stdout.write(`${series} ${seconds}\n${series}_bytes ${size}\n`);
}
input.close();
const truth = new Truth(new Scene(bytes));
received.forEach(({ early, timed }, client) => truth.check(model, client * CHECK_ONE_IN, [...early, ...timed]));
if (process.argv[3]) await raceDecoders(model, received, truth, process.argv[3]);
