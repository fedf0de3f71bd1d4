import type { AuditEntry } from "rung-api";

import { counted } from "../text/numbers";

/** "BanMember" reads as "Ban member". */
export const actionText = (action: string): string =>
  action.replace(/\B[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);

export function contentsText(type: string, size: number): string {
  const contents =
    type === "board"
      ? counted(size, "entry", "entries")
      : counted(size, type === "queue" ? "task" : "member");
  return `${type.replace("_", " ")} with ${contents}`;
}

/** Whether the call destroyed data that a copy of its key from just before would hold. */
export const canUndo = ({ deletedType, action, key }: AuditEntry): boolean =>
  deletedType !== "" || (key !== "" && ["Purge", "CancelTasks"].includes(action));
