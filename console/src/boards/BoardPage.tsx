import type { Board, GetBoardResponse } from "rung-api";

import { hasCode } from "../api/calls";
import { useQuery } from "../api/queries";
import { HistoryHint } from "../history/HistoryHint";
import { renameKey } from "../keys/changes";
import { Expiry } from "../keys/Expiry";
import { useKey } from "../keys/useKey";
import { addScore } from "../players/changes";
import { link, useRoute } from "../route";
import { counted } from "../text/numbers";
import { Button, Menu } from "../ui/actions";
import { Card, Empty, Loaded, Page, Tabs } from "../ui/layout";
import { When } from "../ui/values";
import { closeSeason, deleteBoard, editBoard } from "./changes";
import { Cohorts } from "./Cohorts";
import { Features, scoringText } from "./describe";
import { exportRanking } from "./export";
import { HiddenMembers } from "./HiddenMembers";
import { Histogram } from "./Histogram";
import { Ranking } from "./Ranking";
import { Seasons } from "./Seasons";
import type { Selection } from "./selection";
import { Settings } from "./Settings";
import { Team } from "./Team";

export function BoardPage({ name }: { name: string }) {
  const expireTime = useKey(name, "boards").data?.expireTime;
  const query = useQuery("Leaderboard.GetBoard", { board: name });
  if (query.data?.board)
    return <OpenBoard {...query.data} board={query.data.board} expireTime={expireTime} />;
  return (
    <Page title={name} under={["boards"]}>
      <Card>
        {hasCode(query.error, "not_found") ? (
          <Empty icon="search" title="There is no such board">
            Its first score creates it. <HistoryHint name={name} />
          </Empty>
        ) : (
          <Loaded query={query}>{() => null}</Loaded>
        )}
      </Card>
    </Page>
  );
}

function OpenBoard(props: GetBoardResponse & { board: Board; expireTime?: Date }) {
  const { board, total, season: current, nextTimes, expireTime } = props;
  const { tab = "ranking", season = "", team } = useRoute().params;
  const view = tab === "teams" || tab === "rolling" ? tab : "members";
  const selection: Selection = { board: board.name, season: tab === "rolling" ? "" : season, view };
  const labels = {
    ranking: "Ranking",
    cohorts: board.league && "Cohorts",
    teams: board.teams && "Teams",
    rolling: board.seasons?.rolling && `Last ${board.seasons.rolling} seasons`,
    seasons: board.seasons && "Seasons",
    hidden: "Hidden",
    settings: "Settings",
  };
  const tabs = Object.entries(labels)
    .filter(([, label]) => label)
    .map(([id, label]) => ({ id, label, href: link("boards", board.name, { tab: id, season }) }));

  const summary = (
    <>
      {counted(total, "entry", "entries")} · {scoringText(board)}
      {current?.endTime && (
        <>
          {" "}
          · Season ends <When time={current.endTime} />
        </>
      )}
    </>
  );
  const actions = (
    <>
      <Button label="Export" icon="download" run={() => exportRanking(selection)} />
      <Button label="Edit" icon="settings" needs="write" run={() => editBoard(board)} />
      <Menu
        label="More actions"
        actions={[
          { label: "Add a score…", needs: "write", run: () => addScore(board) },
          current !== undefined && {
            label: "Close the season…",
            needs: "write",
            run: () => closeSeason(board, current),
          },
          { label: "Rename…", needs: "write", run: () => renameKey(board.name, "board") },
          {
            label: "Delete the board…",
            needs: "write",
            look: "danger",
            run: () => deleteBoard(board, total),
          },
        ]}
      />
    </>
  );

  const content = () => {
    if (tab === "cohorts" && board.league)
      return <Cohorts key={season} board={board} league={board.league} season={season} />;
    if (tab === "seasons") return <Seasons board={board.name} />;
    if (tab === "hidden") return <HiddenMembers board={board.name} />;
    if (tab === "settings") return <Settings board={board} nextTimes={nextTimes} />;
    return (
      <div className="split" key={view}>
        <Ranking board={board} selection={selection} />
        {team ? <Team selection={selection} team={team} /> : <Histogram selection={selection} />}
      </div>
    );
  };

  return (
    <Page
      title={board.name}
      under={["boards"]}
      badges={
        <>
          <Features board={board} />
          <Expiry time={expireTime} />
        </>
      }
      summary={summary}
      actions={actions}
    >
      <Tabs tabs={tabs} current={tab} />
      {content()}
    </Page>
  );
}
