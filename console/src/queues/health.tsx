import type { Queue } from "rung-api";

import { Badge } from "../ui/values";

/** A queue is behind once a due task has waited this long for a worker. */
const BEHIND_MS = 60_000;

export const isBehind = (queue: Queue): boolean =>
  !queue.paused && (queue.oldestDueAge ?? 0) > BEHIND_MS;

export function Health({ queue }: { queue: Queue }) {
  if (queue.paused) return <Badge tone="warn">Paused</Badge>;
  return isBehind(queue) ? <Badge tone="bad">Behind</Badge> : <Badge tone="good">Active</Badge>;
}
