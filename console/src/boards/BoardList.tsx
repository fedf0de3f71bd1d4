import { useAccess } from "../api/access";
import { usePages } from "../api/pages";
import { link, useRoute } from "../route";
import { Button } from "../ui/actions";
import { Search } from "../ui/fields";
import { Card, Empty, Page, Tabs } from "../ui/layout";
import { PagedTable } from "../ui/Table";
import { Count, Name, None, When } from "../ui/values";
import { createBoard } from "./changes";
import { Features, scoringText } from "./describe";
import { createTemplate, Templates } from "./Templates";

export function BoardList() {
  const { tab = "boards" } = useRoute().params;
  const { prefix } = useAccess();
  const tabs = [
    { id: "boards", label: "Boards", href: link("boards") },
    { id: "templates", label: "Templates", href: link("boards", "", { tab: "templates" }) },
  ];
  const create =
    tab === "templates" ? (
      <Button
        label="New template"
        icon="plus"
        look="primary"
        needs="operator"
        run={() => createTemplate(prefix)}
      />
    ) : (
      <Button
        label="New board"
        icon="plus"
        look="primary"
        needs="write"
        run={() => createBoard(prefix)}
      />
    );
  return (
    <Page
      title="Boards"
      summary="Leaderboards, with their seasons, leagues and teams."
      actions={create}
    >
      <Tabs tabs={tabs} current={tab} />
      {tab === "templates" ? <Templates /> : <Boards />}
    </Page>
  );
}

function Boards() {
  const { q = "" } = useRoute().params;
  const prefix = useAccess().within(q);
  const pages = usePages("Leaderboard.ListBoards", { prefix }, (page) => page.boards);
  const empty = q ? (
    <Empty icon="search" title="No board matches">
      No name begins with <Name of={prefix} />. Capitals matter. You can also{" "}
      <a href={link("keys", "", { q, type: "board" })}>look anywhere in the name</a>.
    </Empty>
  ) : (
    <Empty icon="boards" title="No boards yet" command="rung demo">
      The first score creates one. To see a made-up game at play, run:
    </Empty>
  );
  return (
    <Card tools={<Search label="Board name begins with…" />}>
      <PagedTable
        label="Boards"
        pages={pages}
        empty={empty}
        keyOf={({ board }) => board?.name ?? ""}
        columns={[
          {
            title: "Board",
            kind: "name",
            cell: ({ board }) =>
              board && <Name of={board.name} href={link("boards", board.name)} />,
          },
          { title: "Features", minor: true, cell: ({ board }) => <Features board={board} /> },
          {
            title: "Scoring",
            minor: true,
            cell: ({ board }) => <span className="muted">{board && scoringText(board)}</span>,
          },
          {
            title: "Season ends",
            minor: true,
            cell: ({ season }) => (season?.endTime ? <When time={season.endTime} /> : <None />),
          },
          { title: "Entries", kind: "number", cell: ({ total }) => <Count of={total} /> },
        ]}
      />
    </Card>
  );
}
