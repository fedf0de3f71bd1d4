import { usePages } from "../api/pages";
import { unhide } from "../players/changes";
import { link } from "../route";
import { Button } from "../ui/actions";
import { Card, Empty } from "../ui/layout";
import { PagedTable } from "../ui/Table";
import { Name } from "../ui/values";

export function HiddenMembers({ board }: { board: string }) {
  const pages = usePages("Leaderboard.ListHiddenMembers", { board }, (page) => page.members);
  const empty = (
    <Empty icon="players" title="Nobody is hidden on this board">
      A hidden player is left out of the ranking, and keeps their scores. Bans, which cover many
      boards, are under <a href={link("players")}>Players</a>.
    </Empty>
  );
  return (
    <Card>
      <PagedTable
        label="Hidden players"
        pages={pages}
        empty={empty}
        keyOf={(member) => member}
        columns={[
          {
            title: "Player",
            kind: "name",
            cell: (member) => <Name of={member} href={link("players", member)} />,
          },
          {
            title: "",
            kind: "control",
            cell: (member) => (
              <Button label="Unhide" needs="write" run={() => unhide(board, member)} />
            ),
          },
        ]}
      />
    </Card>
  );
}
