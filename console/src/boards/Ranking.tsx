import { useEffect } from "react";
import type { Board, Entry } from "rung-api";

import { call, hasCode } from "../api/calls";
import { useLoad, useWatch } from "../api/queries";
import { entryActions } from "../players/changes";
import { go, link, linkHere, redirect, useRoute } from "../route";
import { counted, exact } from "../text/numbers";
import { Menu } from "../ui/actions";
import { Search } from "../ui/fields";
import { Card, Empty, Loaded } from "../ui/layout";
import { Pager, Table } from "../ui/Table";
import { Badge, Name, Score, When } from "../ui/values";
import { SeasonPicker } from "./Seasons";
import type { Selection } from "./selection";

const ROWS = 25;

interface Standings {
  entries: Entry[];
  total: number;
  season?: { id: string };
  previousPageToken?: string;
  nextPageToken?: string;
}

/** `find` is a member to show among its neighbours or, failing that, a rank such as "#500". */
async function readPage(
  selection: Selection,
  find: string,
  pageToken: string,
  signal: AbortSignal,
): Promise<Standings> {
  const request = { ...selection, n: ROWS, withTimes: true };
  if (!find || pageToken) return call("Leaderboard.TopN", { ...request, pageToken }, { signal });
  try {
    return await call("Leaderboard.Around", { ...request, member: find }, { signal });
  } catch (error) {
    if (!hasCode(error, "not_found")) throw error;
    const startRank = Number(/^#?([1-9]\d{0,14})$/.exec(find)?.[1]);
    if (!startRank) return { entries: [], total: 0 };
    return call("Leaderboard.TopN", { ...request, startRank }, { signal });
  }
}

export function Ranking({ board, selection }: { board: Board; selection: Selection }) {
  const { find = "", page = "" } = useRoute().params;
  const query = useLoad([selection, find, page], (signal) =>
    readPage(selection, find, page, signal),
  );
  const live = !find && !page;
  const { previousPageToken, nextPageToken, total } = query.data ?? {};
  const turnTo = (token?: string) => (token ? () => go(linkHere({ page: token })) : undefined);
  const top = linkHere({ find: "" });
  // The neighbours of a player come with no page token, and neither does an error.
  const onlyToTop = !live && Boolean(query.data ?? query.error) && !previousPageToken;
  const previous = onlyToTop ? () => go(top) : turnTo(previousPageToken);
  // Paging back to the first page makes it live again.
  const backAtTop = page !== "" && previousPageToken === "";
  useEffect(() => {
    if (backAtTop) redirect(top);
  }, [backAtTop, top]);
  const noun = selection.view === "teams" ? "team" : "player";

  const tools = (
    <>
      <Search label={`Find a ${noun}, or #rank`} param="find" />
      {board.seasons && selection.view !== "rolling" && <SeasonPicker board={board.name} />}
      {live && !selection.season && (
        <Badge tone="good">
          <span className="pulse" />
          Live
        </Badge>
      )}
    </>
  );
  return (
    <Card tools={tools}>
      {live ? (
        <LiveTop board={board} selection={selection} />
      ) : (
        <Loaded query={query}>
          {(data) => <Entries board={board} selection={selection} standings={data} find={find} />}
        </Loaded>
      )}
      {(page || Boolean(total)) && (
        <Pager
          previous={previous}
          previousLabel={onlyToTop ? "Top" : undefined}
          next={turnTo(nextPageToken)}
        >
          {total !== undefined && counted(total, noun)}
        </Pager>
      )}
    </Card>
  );
}

function LiveTop({ board, selection }: { board: Board; selection: Selection }) {
  const top = useWatch("Leaderboard.WatchTopN", {
    ...selection,
    n: ROWS,
    withTimes: true,
    minInterval: 500,
  });
  return (
    <Loaded query={top}>
      {(data) => <Entries board={board} selection={selection} standings={data} find="" />}
    </Loaded>
  );
}

export function Rank({ of }: { of: number }) {
  return <span className={of <= 3 ? `rank medal${of}` : "rank"}>{exact(of)}</span>;
}

interface EntriesProps {
  board: Board;
  selection: Selection;
  standings: Standings;
  find: string;
}

function Entries({ board, selection: { view }, standings, find }: EntriesProps) {
  const { team, page } = useRoute().params;
  const teams = view === "teams";
  if (standings.entries.length === 0) {
    return find ? (
      <Empty icon="search" title="Not in this ranking">
        <Name of={find} /> has no score here, or is hidden. The name must match in full.
      </Empty>
    ) : (
      <Empty icon="boards" title="No scores yet">
        {teams
          ? "A team appears with the first score that names it."
          : "They will appear here as they arrive."}
      </Empty>
    );
  }
  const linkTo = (member: string) =>
    teams ? linkHere({ team: member, page }) : link("players", member);
  const place = { board: board.name, season: standings.season?.id };
  return (
    <Table
      label="Ranking"
      rows={standings.entries}
      keyOf={({ member }) => member}
      classOf={({ member }) => (member === find || member === team ? "chosen" : undefined)}
      columns={[
        { title: "Rank", kind: "control", cell: ({ rank }) => <Rank of={rank} /> },
        {
          title: teams ? "Team" : "Player",
          kind: "name",
          cell: ({ member }) => <Name of={member} href={linkTo(member)} />,
        },
        standings.entries.some(({ metadata }) => metadata.length > 0) && {
          title: "Metadata",
          minor: true,
          cell: ({ metadata }) =>
            metadata.length > 0 && (
              <span className="muted clipped">
                <Name of={metadata} />
              </span>
            ),
        },
        !teams && {
          title: "Changed",
          minor: true,
          cell: ({ updateTime }) => (
            <span className="muted">
              <When time={updateTime} />
            </span>
          ),
        },
        { title: "Score", kind: "number", cell: ({ score }) => <Score of={score} /> },
        !teams &&
          board.tiebreakers.length > 0 && {
            title: "Tiebreakers",
            kind: "number",
            minor: true,
            cell: ({ tiebreakers }) => tiebreakers.map(exact).join(" · "),
          },
        view === "members" && {
          title: "",
          kind: "control",
          cell: (entry) => (
            <Menu
              label={`Actions for ${entry.member}`}
              actions={entryActions({ ...place, entry, hidden: false })}
            />
          ),
        },
      ]}
    />
  );
}
