import type { AuditEntry } from "rung-api";

import { counted } from "../text/numbers";

export function contentsText(type: string, size: number): string {
  const contents =
    type === "board"
      ? counted(size, "entry", "entries")
      : counted(size, type === "queue" ? "task" : "member");
  return `${type.replace("_", " ")} with ${contents}`;
}

export const isFlush = ({ action }: AuditEntry): boolean => action === "DeleteAllKeys";

export const isDestructive = ({ deletedType, action }: AuditEntry): boolean =>
  deletedType !== "" || /DeleteAll|Erase|Purge|Cancel|Remove|Pop/.test(action);

/** Whether the call lost data that its key held just before. An erasure is not to be undone. */
export const canUndo = (entry: AuditEntry): boolean =>
  isFlush(entry) ||
  (entry.key !== "" && (isDestructive(entry) || /Correct|Close|Expire/.test(entry.action)));
