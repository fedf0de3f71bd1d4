import { useRef } from "react";
import type { Board, GetCohortResponse, League } from "rung-api";

import { call } from "../api/calls";
import { useLoad } from "../api/queries";
import { setTier } from "../players/changes";
import { link, useRoute } from "../route";
import { exact } from "../text/numbers";
import { Button } from "../ui/actions";
import { Search } from "../ui/fields";
import { Card, Empty, Facts, Loaded } from "../ui/layout";
import { Table } from "../ui/Table";
import { Badge, Name, None, Score, Subject } from "../ui/values";
import { Rank } from "./Ranking";
import { SeasonPicker } from "./Seasons";

export const tierName = (cohort: { tier: number; tierName: string }): string =>
  cohort.tierName || `Tier ${cohort.tier}`;

/** The cohort of the player that was searched for, or else of whoever led when the tab was opened. */
export function Cohorts({
  board,
  league,
  season,
}: {
  board: Board;
  league: League;
  season: string;
}) {
  const { find = "" } = useRoute().params;
  const request = { board: board.name, season };
  const firstLeader = useRef<string>();
  const query = useLoad(
    [request, find],
    async (signal) => {
      const leader = async () =>
        (await call("Leaderboard.TopN", { ...request, n: 1 }, { signal })).entries.at(0)?.member;
      const member = find || (firstLeader.current ??= await leader());
      if (!member) return null;
      return {
        member,
        ...(await call("Leaderboard.GetCohort", { ...request, member }, { signal })),
      };
    },
    1000,
  );

  const tools = (
    <>
      <Search label="Find a player’s cohort" param="find" />
      <SeasonPicker board={board.name} />
    </>
  );
  const nobody = (
    <Empty icon="players" title="No cohorts yet">
      A player takes a seat with the first score of a season.
    </Empty>
  );
  return (
    <div className="split">
      <Card tools={tools}>
        <Loaded query={query}>
          {(cohort) => (cohort ? <Cohort board={board.name} {...cohort} /> : nobody)}
        </Loaded>
      </Card>
      <Tiers league={league} current={query.data?.tier} />
    </div>
  );
}

function Cohort({
  board,
  member,
  ...cohort
}: GetCohortResponse & { board: string; member: string }) {
  const closed = cohort.season?.state === "closed";
  return (
    <>
      <div className="strip">
        <span>
          <Subject of={member} />{" "}
          {closed && cohort.cohort > 0 ? "played in" : closed ? "is now in" : "is in"}{" "}
          <Subject of={tierName(cohort)} />
          {cohort.cohort > 0 && `, cohort ${cohort.cohort}`}
          {cohort.pool && (
            <>
              , pool <Name of={cohort.pool} />
            </>
          )}
        </span>
        {!closed && <Button label="Change tier" needs="write" run={() => setTier(board, member)} />}
      </div>
      {cohort.entries.length === 0 ? (
        <Empty icon="players" title="No seat this season">
          A player takes one with the first score of a season.
        </Empty>
      ) : (
        <Table
          label="Cohort"
          rows={cohort.entries}
          keyOf={(entry) => entry.member}
          classOf={(entry) => `${entry.zone} ${entry.member === member ? "chosen" : ""}`}
          columns={[
            { title: "Place", kind: "control", cell: ({ groupRank }) => <Rank of={groupRank} /> },
            {
              title: "Player",
              kind: "name",
              cell: (entry) => <Name of={entry.member} href={link("players", entry.member)} />,
            },
            {
              title: "",
              cell: ({ zone }) =>
                zone === "promote" ? (
                  <Badge tone="good">{closed ? "Went up" : "Going up"}</Badge>
                ) : (
                  zone === "demote" && (
                    <Badge tone="bad">{closed ? "Went down" : "Going down"}</Badge>
                  )
                ),
            },
            { title: "Score", kind: "number", cell: ({ score }) => <Score of={score} /> },
          ]}
        />
      )}
    </>
  );
}

function Tiers({ league, current }: { league: League; current?: number }) {
  const tiers = league.tiers.map((tier, index) => ({
    ...tier,
    tier: index + 1,
    tierName: tier.name,
  }));
  return (
    <Card title="Tiers">
      <Table
        label="Tiers"
        rows={tiers.reverse()}
        keyOf={({ tier }) => String(tier)}
        classOf={({ tier }) => (tier === current ? "chosen" : undefined)}
        columns={[
          { title: "Tier", kind: "name", cell: (tier) => <Name of={tierName(tier)} /> },
          {
            title: "Go up",
            kind: "number",
            cell: ({ tier, promote }) => (tier < tiers.length && promote) || <None />,
          },
          {
            title: "Go down",
            kind: "number",
            cell: ({ tier, demote }) => (tier > 1 && demote) || <None />,
          },
        ]}
      />
      <Facts
        of={{
          "Cohort size": league.cohortSize,
          "Needed to go up":
            league.minPromotionScore !== undefined && exact(league.minPromotionScore),
          "Most tiers lost when idle": league.maxIdleDrop,
        }}
      />
    </Card>
  );
}
