// @ts-check
// Checks a Colyseus client's replica against the scene.
import assert from "node:assert/strict";

import { Decoder } from "@colyseus/schema";

import { FAR, OWNER } from "./scene.js";

/**
 * Throws unless the patches leave the observer with all that it should see.
 * @param {import("./scene.js").Scene} scene
 * @param {import("./state.js").State} replica a new one
 * @param {number} observer
 * @param {Uint8Array[]} patches
 */
export function checkReplica(scene, replica, observer, patches) {
  const decoder = new Decoder(replica);
  for (const patch of patches) decoder.decode(patch);

  const { radii, hysteresis, fields } = scene.def;
  const owned = scene.owned(observer);
  const eye = scene.units[owned].pose;
  scene.units.forEach(({ pose, values }, entity) => {
    const seen = replica.units.get(String(entity));
    const distance2 = (pose.x - eye.x) ** 2 + (pose.z - eye.z) ** 2;
    if (!seen && distance2 > radii[FAR] ** 2) return;

    const place = `observer ${observer}, entity ${entity}`;
    assert(seen, `${place}: missing`);
    assert(distance2 <= (radii[FAR] + hysteresis) ** 2, `${place}: out of range`);
    for (const axis of /** @type {const} */ (["x", "y", "z"])) {
      assert(Math.abs(Number(seen[axis]) - pose[axis]) <= 0.51 / 16, `${place}: ${axis}`);
    }
    assert.equal(seen.yaw, pose.yaw, `${place}: yaw`);
    const level = scene.levelAt(FAR, distance2);
    for (const field of fields) {
      if (entity === owned || (field.level !== OWNER && field.level >= level)) {
        assert.equal(seen[field.name], values[field.name], `${place}: ${field.name}`);
      }
    }
  });
}
