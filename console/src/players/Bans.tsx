import type { ReactNode } from "react";
import type { ListBansResponseBan } from "rung-api";

import type { Pages } from "../api/pages";
import { link } from "../route";
import { Button } from "../ui/actions";
import { Card } from "../ui/layout";
import { PagedTable } from "../ui/Table";
import { Badge, Name } from "../ui/values";
import { BanScope, liftBan } from "./moderation";

export function Bans({ pages, empty }: { pages: Pages<ListBansResponseBan>; empty?: ReactNode }) {
  return (
    <Card title="Bans">
      <PagedTable
        label="Bans"
        pages={pages}
        empty={empty}
        keyOf={({ member, prefix }) => JSON.stringify([member, prefix])}
        columns={[
          {
            title: "Player",
            kind: "name",
            cell: ({ member }) => <Name of={member} href={link("players", member)} />,
          },
          {
            title: "Hidden on",
            kind: "name",
            cell: ({ prefix, unfinished }) => (
              <>
                {unfinished && <Badge tone="warn">Unfinished: ban or lift again</Badge>}{" "}
                <BanScope prefix={prefix} />
              </>
            ),
          },
          {
            title: "",
            kind: "control",
            cell: (ban) => <Button label="Lift" needs="operator" run={() => liftBan(ban)} />,
          },
        ]}
      />
    </Card>
  );
}
