/** In the order of ent_status. */
const STATUSES = [
  "ok", "memory", "argument", "range", "too_long", "text", "full", "not_found", "duplicate",
  "truncated", "malformed", "limit", "stale", "version", "incompatible", "timeout", "state", "io",
  "read_only", "peer", "elsewhere",
] as const;

/** A status of the C runtime: `"not_found"` is ENT_ERR_NOT_FOUND. */
export type Status = (typeof STATUSES)[number];

export class EntdefError extends Error {
  override readonly name = "EntdefError";
  readonly status: Status;

  constructor(status: Status, message: string) {
    super(message);
    this.status = status;
  }
}

/** @internal */
export function statusOf(number: number): Status {
  return STATUSES[number] ?? "peer";
}
