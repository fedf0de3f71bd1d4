import { toBytes } from "../text/bytes";

export const TYPES: Record<string, string> = {
  set: "Set",
  sorted_set: "Sorted set",
  board: "Board",
  queue: "Queue",
};

const escapeGlob = (text: string): string => text.replace(/[*?[\]\\]/g, "\\$&");

/** A search with * in it is a Redis pattern, and any other is text to find anywhere. */
export const patternFor = (search: string): string =>
  !search || search.includes("*") ? search : `*${escapeGlob(search)}*`;

export const memberPattern = (search: string): Uint8Array => toBytes(patternFor(search));
