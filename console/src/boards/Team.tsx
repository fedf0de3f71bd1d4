import { useEffect, useRef } from "react";

import { call } from "../api/calls";
import { usePagesOf } from "../api/pages";
import { link, linkHere, useRoute } from "../route";
import { Card, Empty } from "../ui/layout";
import { PagedTable } from "../ui/Table";
import { Meter, Name, Score } from "../ui/values";
import type { Selection } from "./selection";

/** What each member has earned for a team. */
export function Team({
  selection: { board, season },
  team,
}: {
  selection: Selection;
  team: string;
}) {
  const pages = usePagesOf(
    [board, season, team],
    async ({ pageToken, pageSize }, signal) => {
      const reply = await call(
        "Leaderboard.GetTeam",
        { board, season, team, pageToken, n: pageSize },
        { signal },
      );
      return { items: reply.entries, nextPageToken: reply.nextPageToken };
    },
    "sidePage",
  );
  const { page } = useRoute().params;
  const most = Math.max(...(pages.data ?? []).map(({ score }) => score));
  const panel = useRef<HTMLDivElement>(null);
  useEffect(() => {
    panel.current?.scrollIntoView({ block: "nearest" });
  }, [team]);
  return (
    <div ref={panel} className="opened">
      <Card title={<Name of={team} />} tools={<a href={linkHere({ team: "", page })}>Close</a>}>
        <PagedTable
          label="Contributions"
          pages={pages}
          keyOf={({ member }) => member}
          empty={<Empty icon="players" title="No contributions" />}
          columns={[
            {
              title: "Player",
              kind: "name",
              cell: ({ member }) => <Name of={member} href={link("players", member)} />,
            },
            { title: "", cell: ({ score }) => <Meter share={Math.max(score, 0) / most} /> },
            { title: "Earned", kind: "number", cell: ({ score }) => <Score of={score} /> },
          ]}
        />
      </Card>
    </div>
  );
}
