import { useAccess } from "../api/access";
import { usePages } from "../api/pages";
import { link, useRoute } from "../route";
import { duration } from "../text/time";
import { Search } from "../ui/fields";
import { Card, Empty, Page } from "../ui/layout";
import { PagedTable } from "../ui/Table";
import { Count, Name, None } from "../ui/values";
import { Health } from "./health";

export function QueueList() {
  const { q = "" } = useRoute().params;
  const prefix = useAccess().within(q);
  const pages = usePages("Queue.ListQueues", { prefix }, (page) => page.queues);
  const empty = q ? (
    <Empty icon="search" title="No queue matches">
      No name begins with <Name of={prefix} />. Capitals matter. You can also{" "}
      <a href={link("keys", "", { q, type: "queue" })}>look anywhere in the name</a>.
    </Empty>
  ) : (
    <Empty icon="queues" title="No queues yet" command="rung schedule mail welcome --in 10m">
      The first task creates one:
    </Empty>
  );
  return (
    <Page title="Queues" summary="Delayed and recurring tasks, and the ones that failed.">
      <Card tools={<Search label="Queue name begins with…" />}>
        <PagedTable
          label="Queues"
          pages={pages}
          empty={empty}
          keyOf={({ name }) => name}
          columns={[
            {
              title: "Queue",
              kind: "name",
              cell: ({ name }) => <Name of={name} href={link("queues", name)} />,
            },
            { title: "State", cell: (queue) => <Health queue={queue} /> },
            {
              title: "Scheduled",
              kind: "number",
              minor: true,
              cell: ({ pending, due }) => <Count of={pending - due} />,
            },
            { title: "Due", kind: "number", cell: ({ due }) => <Count of={due} /> },
            {
              title: "Running",
              kind: "number",
              minor: true,
              cell: ({ leased }) => <Count of={leased} />,
            },
            { title: "Dead", kind: "number", cell: ({ dead }) => <Count of={dead} tone="bad" /> },
            {
              title: "Oldest due",
              kind: "number",
              minor: true,
              cell: ({ oldestDueAge }) => (oldestDueAge ? duration(oldestDueAge) : <None />),
            },
          ]}
        />
      </Card>
    </Page>
  );
}
