import type { Entry, GetMemberResponseItem } from "rung-api";

import { useAccess } from "../api/access";
import { call } from "../api/calls";
import { usePages } from "../api/pages";
import { useLoad, useQuery } from "../api/queries";
import { tierName } from "../boards/Cohorts";
import { Rank } from "../boards/Ranking";
import { link, useRoute } from "../route";
import { exact } from "../text/numbers";
import { Button, Menu } from "../ui/actions";
import { Search } from "../ui/fields";
import { Card, Empty, Page } from "../ui/layout";
import { PagedTable } from "../ui/Table";
import { Badge, Name, Score, Subject, When } from "../ui/values";
import { Bans } from "./Bans";
import { entryActions } from "./changes";
import { ban, erase } from "./moderation";

/** The most that one player can have. */
const MAX_BANS = 100;

type Row = GetMemberResponseItem & { entry: Entry };

export function PlayerPage({ member }: { member: string }) {
  const { q = "" } = useRoute().params;
  const access = useAccess();
  const request = { member, prefix: access.within(q), withTimes: true };
  const boards = usePages("Leaderboard.GetMember", request, (page) =>
    page.boards.filter((item): item is Row => item.entry !== undefined),
  );
  const bans = useQuery("Leaderboard.ListBans", { member, pageSize: MAX_BANS }).data?.bans ?? [];
  const banned = bans.length > 0;

  const actions = (
    <>
      <Button label="Ban" needs="operator" run={() => ban(member, access.prefix)} />
      <Button label="Erase" needs="admin" look="danger" run={() => erase(member, access.prefix)} />
    </>
  );
  const empty = (
    <Empty icon="players" title="No scores">
      <Subject of={member} /> has no score in the current season of any board{q && " that matches"}.
      The name must match in full, capitals included.
    </Empty>
  );
  return (
    <Page
      title={member}
      under={["players"]}
      badges={banned && <Badge tone="bad">Banned</Badge>}
      summary="Standings in the current season of each board."
      actions={actions}
    >
      {banned && <Bans pages={{ data: bans }} />}
      <Card tools={<Search label="Board name begins with…" />}>
        <PagedTable<Row>
          label="Standings"
          pages={boards}
          empty={empty}
          keyOf={({ board }) => board}
          columns={[
            {
              title: "Board",
              kind: "name",
              cell: ({ board, hidden, season }) => (
                <>
                  {hidden && <Badge tone="warn">Hidden</Badge>}{" "}
                  <Name of={board} href={link("boards", board, { find: member })} />{" "}
                  {season && <Seat board={board} member={member} />}
                </>
              ),
            },
            {
              title: "Changed",
              minor: true,
              cell: ({ entry }) => (
                <span className="muted">
                  <When time={entry.updateTime} />
                </span>
              ),
            },
            { title: "Rank", kind: "number", cell: ({ entry }) => <Rank of={entry.rank} /> },
            {
              title: "Of",
              minor: true,
              cell: ({ total, hidden }) => (
                <span className="muted">{exact(total + Number(hidden))}</span>
              ),
            },
            { title: "Score", kind: "number", cell: ({ entry }) => <Score of={entry.score} /> },
            {
              title: "",
              kind: "control",
              cell: (row) => (
                <Menu
                  label={`Actions on ${row.board}`}
                  actions={entryActions({ ...row, season: row.season?.id })}
                />
              ),
            },
          ]}
        />
      </Card>
    </Page>
  );
}

/** The player's tier and place in their cohort, if the board has a league. */
function Seat({ board, member }: { board: string; member: string }) {
  const { data } = useLoad(
    [board, member],
    async (signal) => {
      const settings = await call("Leaderboard.GetBoard", { board }, { signal });
      if (!settings.board?.league) return null;
      return call("Leaderboard.GetCohort", { board, member, asMember: true }, { signal });
    },
    5000,
  );
  if (!data) return null;
  const seat = data.entries.find((entry) => entry.member === member);
  return (
    <a className="seat" href={link("boards", board, { tab: "cohorts", find: member })}>
      <Name of={tierName(data)} />
      {seat && `, #${seat.groupRank} in cohort ${data.cohort}`}
      {seat?.zone === "promote" && <span className="toned good"> · going up</span>}
      {seat?.zone === "demote" && <span className="toned bad"> · going down</span>}
    </a>
  );
}
