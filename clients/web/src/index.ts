export { Client } from "./client.js";
export type { ClientOptions, Handler, Occasion, Time, Watcher } from "./client.js";
export type { Socket } from "./connection.js";
export { Dictionary, List } from "./containers.js";
export type { EntryChange, ItemChange } from "./containers.js";
export { Entity, Part } from "./entity.js";
export type { Holder, Kind, Schema } from "./entity.js";
export { EntdefError } from "./errors.js";
export type { Status } from "./errors.js";

// The rest is for generated code.
export * from "./codecs.js";
export { describe } from "./entity.js";
export type { Memory } from "./memory.js";
