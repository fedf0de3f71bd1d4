// A board's settings in words.
import type { Board, SeasonSettings } from "rung-api";

import { calendarText } from "../text/time";
import { Badge } from "../ui/values";

export const ORDERS = { descending: "Highest first", ascending: "Lowest first" };
export const MODES = {
  best: "Keeps the best score",
  set: "Keeps the latest score",
  increment: "Adds scores up",
};
export const RANK_STYLES = { ordinal: "1 2 3 4", competition: "1 2 2 4", dense: "1 2 2 3" };

export const wordsFor = (words: Record<string, string | undefined>, value: string): string =>
  words[value] ?? value;

export const scoringText = (board: Board): string =>
  `${wordsFor(MODES, board.mode)}, ${wordsFor(ORDERS, board.order).toLowerCase()}`;

export const seasonsText = ({ calendar }: SeasonSettings): string =>
  calendar ? calendarText(calendar) : "Closed by hand";

export function Features({ board }: { board?: Board }) {
  return (
    <span className="badges">
      {board?.league && <Badge tone="accent">League</Badge>}
      {board?.teams && <Badge tone="accent">Teams</Badge>}
      {board?.seasons && <Badge>Seasons</Badge>}
      {Boolean(board?.seasons?.rolling) && <Badge>Rolling</Badge>}
    </span>
  );
}
