// @ts-check
// Races Colyseus's decoder against entdef's client, on what the same observers got in the same ticks.
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { performance } from "node:perf_hooks";
import process from "node:process";
import { pathToFileURL } from "node:url";

import { Decoder } from "@colyseus/schema";

const WARMING_PASSES = 3, TIMED_PASSES = 7;

/** @typedef {{early: Uint8Array[], timed: Uint8Array[]}} Log what one observer is sent */

/** @param {string} path of what `entdef-bench packets` prints */
function readLogs(path) {
  /** @type {Map<number, Log>} */
  const logs = new Map();
  for (const line of readFileSync(path, "latin1").trimEnd().split("\n")) {
    const [observer, isTimed, hex] = line.split(" ");
    const log = logs.get(+observer) ?? { early: [], timed: [] };
    logs.set(+observer, log);
    (+isTimed ? log.timed : log.early).push(new Uint8Array(Buffer.from(hex, "hex")));
  }
  return logs;
}

/**
 * @param {Log} log
 * @param {(packet: Uint8Array) => void} receive
 */
function secondsFor({ early, timed }, receive) {
  early.forEach(receive);
  const start = performance.now();
  for (const packet of timed) receive(packet);
  return (performance.now() - start) / 1000;
}

/**
 * @param {import("./state.js").Model} model
 * @param {Log[]} theirs
 * @param {import("./check.js").Truth} truth
 * @param {string} folder with the packets, the generated module, and the package in its node_modules
 */
export async function raceDecoders(model, theirs, truth, folder) {
  const { Client } = await import(pathToFileURL(`${folder}/node_modules/entdef/index.js`).href);
  const { schema } = await import(pathToFileURL(`${folder}/game.js`).href);
  const ours = [...readLogs(`${folder}/packets`)];
  for (let pass = -WARMING_PASSES; pass < TIMED_PASSES; pass++) {
    const seconds = { colyseus: 0, entdef: 0 };
    for (const [i, [observer, log]] of ours.entries()) {
      const decoder = new Decoder(new model.State());
      seconds.colyseus += secondsFor(theirs[i], (patch) => decoder.decode(patch));
      const client = await Client.create(schema);
      client.nextPacket(); // its greeting
      seconds.entdef += secondsFor(log, (packet) => client.receive(packet));
      truth.checkPlaces(observer, (id) => client.find(BigInt(id)));
    }
    for (const [name, sum] of pass < 0 ? [] : Object.entries(seconds)) {
      process.stdout.write(`web.decoder_${name} ${sum / ours.length / theirs[0].timed.length}\n`);
    }
  }
}
