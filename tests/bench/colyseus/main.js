// @ts-check
// usage: node main.js SCENE ROUNDS
// Prints samples, and takes turns through standard input, as `entdef-bench --paced` does.
import { existsSync, readFileSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";

import { checkReplica } from "./check.js";
import { Scene } from "./scene.js";
import { Server } from "./server.js";
import { defineState } from "./state.js";

// A tick calls every hot function thousands of times, so a few are enough for the compiler.
const WARM_TICKS = 6;
const ROUND_TICKS = 3;
const CHECK_ONE_IN = 10;
const THREAD_CLOCK = "/proc/thread-self/schedstat";

/** This thread's time where the system tells it, which leaves out the collector's helpers. */
function cpuSeconds() {
  const { user, system } = process.cpuUsage(); // also brings the thread's count up to date
  if (!existsSync(THREAD_CLOCK)) return (user + system) / 1e6;
  return parseFloat(readFileSync(THREAD_CLOCK, "latin1")) / 1e9;
}

const scene = new Scene(process.argv[2]);
const rounds = Number(process.argv[3]);
const types = defineState(scene.def.fields);
const server = new Server(scene, types);
const welcome = server.welcome();
/** The patches of the observers that are checked. They are decoded when all timing is over. */
const received = Array.from({ length: scene.def.observers / CHECK_ONE_IN }, () => [welcome]);

/** @param {number} ticks */
function play(ticks) {
  let seconds = 0;
  let bytes = 0;
  for (let i = 0; i < ticks; i++) {
    server.apply(scene.nextTick());
    const start = cpuSeconds();
    const patches = server.tick();
    seconds += cpuSeconds() - start;
    for (const patch of patches) bytes += patch.length;
    received.forEach((log, client) => log.push(patches[client * CHECK_ONE_IN]));
  }
  return { seconds: seconds / ticks, bytes: bytes / ticks };
}

const input = createInterface({ input: process.stdin });
const turns = input[Symbol.asyncIterator]();
play(WARM_TICKS);
for (let round = 0; round < rounds; round++) {
  process.stdout.write("ready\n");
  if ((await turns.next()).done) throw new Error("the pacing input ended early");
  const { seconds, bytes } = play(ROUND_TICKS);
  process.stdout.write(`tick.colyseus ${seconds}\ntick.colyseus_bytes ${bytes}\n`);
}
input.close();
received.forEach((log, client) => {
  checkReplica(scene, new types.State(), client * CHECK_ONE_IN, log);
});
