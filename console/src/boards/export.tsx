// A whole ranking as a CSV file, with the columns and the quoting of `rung export`.
import type { Entry, RankStyle, ScanBoardResponse } from "rung-api";

import { call } from "../api/calls";
import { Store, useStore } from "../store";
import { toBase64 } from "../text/bytes";
import { counted, exact } from "../text/numbers";
import { download } from "../ui/actions";
import { ask } from "../ui/dialogs";
import { Meter, Subject } from "../ui/values";
import type { Selection } from "./selection";

/** The rows are sorted in the tab's memory. */
const MAX_ROWS = 1_000_000;

function csvCell(text: string): string {
  // A spreadsheet would run these. Looking past apostrophes lets `rung import` take ours off again.
  if (/^[' ]*[-=+@\t\r\n＝＋－＠]/.test(text)) text = `'${text}`;
  return /[,;|\t"\r\n]|^ | $/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** An entry as a few strings, which take far less memory than its message. */
interface Row {
  /** A letter for each byte of the server's key, so that strings compare as those do. */
  sortKey: string;
  member: string;
  score: number;
  /** Each after a comma. */
  tiebreakers: string;
  metadata: string;
}

const rowOf = (entry: Entry, sortKey: Uint8Array): Row => ({
  sortKey: String.fromCharCode(...sortKey),
  member: csvCell(entry.member),
  score: entry.score,
  tiebreakers: entry.tiebreakers.map((value) => `,${value.toString()}`).join(""),
  metadata: toBase64(entry.metadata),
});

function csvLines(rows: Row[], style: RankStyle): string[] {
  let column = 0;
  const titles = rows.at(0)?.tiebreakers.replace(/[^,]+/g, () => `tiebreaker_${++column}`) ?? "";
  rows.sort((a, b) => (a.sortKey < b.sortKey ? -1 : 1));
  let rank = 0;
  const lines = rows.map(({ member, score, tiebreakers, metadata }, index) => {
    const above = index > 0 ? rows[index - 1] : undefined;
    const tied = above?.score === score && above.tiebreakers === tiebreakers;
    if (style === "ordinal" || !tied) rank = style === "dense" ? rank + 1 : index + 1;
    return `${member},${score},${rank}${tiebreakers},${metadata}\n`;
  });
  // Without the byte order mark, Excel does not take the file for UTF-8.
  return [`\ufeffmember,score,rank${titles},metadata_base64\n`, ...lines];
}

function Progress({ of }: { of: Store<number> }) {
  return <Meter share={useStore(of)} />;
}

export function exportRanking(selection: Selection): void {
  const progress = new Store(0);
  ask({
    title: "Export as CSV",
    body: (
      <>
        <p>
          Every {selection.view === "teams" ? "team" : "visible entry"} of{" "}
          {selection.view === "rolling" && "the rolling window of "}
          <Subject of={selection.board} />
          {selection.season && (
            <>
              {" "}
              in season <b>{selection.season}</b>
            </>
          )}
          , best first. Names that a spreadsheet would run as formulas get a leading apostrophe.
        </p>
        <Progress of={progress} />
      </>
    ),
    verb: "Download",
    stoppable: true,
    run: async (_, signal) => {
      const rows: Row[] = [];
      let page: ScanBoardResponse | undefined;
      do {
        const pageToken: string | undefined = page?.nextPageToken;
        page = await call("Leaderboard.ScanBoard", { ...selection, pageToken }, { signal });
        if (page.total > MAX_ROWS) {
          throw new Error(`The console exports up to ${exact(MAX_ROWS)} entries. Use rung export.`);
        }
        for (const { entry, sortKey } of page.items) if (entry) rows.push(rowOf(entry, sortKey));
        progress.set(rows.length / page.total);
      } while (page.nextPageToken);

      const name = [
        selection.board,
        page.season?.id,
        selection.view !== "members" && selection.view,
      ];
      download(`${name.filter(Boolean).join("-")}.csv`, csvLines(rows, page.rankStyle));
      return `Exported ${counted(rows.length, "entry", "entries")}.`;
    },
  });
}
