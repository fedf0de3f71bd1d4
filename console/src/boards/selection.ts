import type { View } from "rung-api";

/** One ranking of a board, as the calls that read it name it. An empty season is the current one. */
export interface Selection {
  board: string;
  season: string;
  view: View;
}
