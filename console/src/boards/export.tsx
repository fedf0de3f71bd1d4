// A whole ranking as a CSV file, with the columns and the quoting of `rung export`.
import type { Entry, RankStyle, ScanBoardResponse, ScanBoardResponseItem } from "rung-api";

import { call } from "../api/calls";
import { Store, useStore } from "../store";
import { toBase64 } from "../text/bytes";
import { counted, exact } from "../text/numbers";
import { download } from "../ui/actions";
import { ask } from "../ui/dialogs";
import { Meter, Name } from "../ui/values";
import type { Selection } from "./selection";

/** The rows are sorted in the tab's memory. */
const MAX_ROWS = 1_000_000;

function csvCell(text: string): string {
  // A spreadsheet would run these. Looking past apostrophes lets `rung import` take ours off again.
  if (/^[' ]*[-=+@\t\r\n＝＋－＠]/.test(text)) text = `'${text}`;
  return /[,;|\t"\r\n]|^ | $/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function compareKeys({ sortKey: a }: ScanBoardResponseItem, { sortKey: b }: ScanBoardResponseItem) {
  const differing = a.findIndex((byte, index) => byte !== b[index]);
  return differing < 0 ? a.length - b.length : a[differing] - (b.at(differing) ?? -1);
}

function csvLines(entries: Entry[], style: RankStyle): string[] {
  const tiebreakers =
    entries.at(0)?.tiebreakers.map((_, column) => `tiebreaker_${column + 1}`) ?? [];
  let rank = 0;
  let last = "";
  const rows = entries.map((entry, index) => {
    const value = [entry.score, ...entry.tiebreakers].join();
    if (style === "ordinal" || value !== last) rank = style === "dense" ? rank + 1 : index + 1;
    last = value;
    return (
      [
        csvCell(entry.member),
        entry.score,
        rank,
        ...entry.tiebreakers,
        toBase64(entry.metadata),
      ].join() + "\n"
    );
  });
  // Without the byte order mark, Excel does not take the file for UTF-8.
  return [
    "\ufeff" + ["member", "score", "rank", ...tiebreakers, "metadata_base64"].join() + "\n",
    ...rows,
  ];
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
          Every visible entry of{" "}
          <b>
            <Name of={selection.board} />
          </b>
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
    run: async () => {
      const items: ScanBoardResponseItem[] = [];
      let page: ScanBoardResponse | undefined;
      do {
        const pageToken: string | undefined = page?.nextPageToken;
        page = await call("Leaderboard.ScanBoard", { ...selection, pageToken });
        if (page.total > MAX_ROWS) {
          throw new Error(`The console exports up to ${exact(MAX_ROWS)} entries. Use rung export.`);
        }
        items.push(...page.items);
        progress.set(items.length / page.total);
      } while (page.nextPageToken);

      const entries = items.sort(compareKeys).flatMap(({ entry }) => entry ?? []);
      const name = [
        selection.board,
        page.season?.id,
        selection.view !== "members" && selection.view,
      ];
      download(`${name.filter(Boolean).join("-")}.csv`, csvLines(entries, page.rankStyle));
      return `Exported ${counted(entries.length, "entry", "entries")}.`;
    },
  });
}
