import { useAccess } from "../api/access";
import { usePages } from "../api/pages";
import { useQuery } from "../api/queries";
import { linkToKey, setParams, useRoute } from "../route";
import { byteSize } from "../text/numbers";
import { Search, Select } from "../ui/fields";
import { Card, Empty, Page } from "../ui/layout";
import { PagedTable } from "../ui/Table";
import { Badge, Count, Name, When } from "../ui/values";
import { patternFor, TYPES } from "./describe";

export function KeyList() {
  const { q = "", type = "" } = useRoute().params;
  const pages = usePages("Key.List", { pattern: patternFor(q), type }, (page) =>
    page.keys.flatMap(({ key, description }) => (description ? { key, ...description } : [])),
  );
  const data = pages.data?.toSorted((a, b) => (a.key < b.key ? -1 : 1));
  const tools = (
    <>
      <Search label="Part of a name, or a pattern such as votes:*" />
      <Select
        aria-label="Type"
        value={type}
        options={{ "": "Every type", ...TYPES }}
        onChange={(event) => setParams({ type: event.target.value })}
      />
    </>
  );
  const empty =
    q || type ? (
      <Empty icon="search" title="No key matches">
        Capitals matter. A search with * in it must match the whole name.
      </Empty>
    ) : (
      <Empty icon="keys" title="No keys yet" command="rung demo">
        Sets, sorted sets, boards and queues show here. To make up a few, run:
      </Empty>
    );
  return (
    <Page
      title="Keys"
      summary="Everything that the server holds. Pages come in no particular order."
    >
      <Card tools={tools}>
        {q && <ExactMatch name={q} />}
        <PagedTable
          label="Keys"
          pages={{ ...pages, data }}
          empty={empty}
          keyOf={({ key }) => key}
          columns={[
            {
              title: "Key",
              kind: "name",
              cell: ({ key, type }) => <Name of={key} href={linkToKey(key, type)} />,
            },
            {
              title: "Type",
              cell: ({ type }) => (
                <Badge tone={type.endsWith("set") ? "accent" : "neutral"}>{TYPES[type]}</Badge>
              ),
            },
            { title: "Encoding", minor: true, cell: ({ encoding }) => <code>{encoding}</code> },
            { title: "Expires", minor: true, cell: ({ expireTime }) => <When time={expireTime} /> },
            { title: "Size", kind: "number", cell: ({ size }) => <Count of={size} /> },
            { title: "Memory", kind: "number", minor: true, cell: ({ bytes }) => byteSize(bytes) },
          ]}
        />
      </Card>
    </Page>
  );
}

/** The key with just this name, which is found at once however many there are to search. */
function ExactMatch({ name }: { name: string }) {
  const key = useAccess().within(name);
  const type = useQuery("Key.Describe", { key }, Infinity).data?.type;
  return (
    type && (
      <div className="strip">
        <span>
          There is a {TYPES[type].toLowerCase()} named <Name of={key} href={linkToKey(key, type)} />
          .
        </span>
      </div>
    )
  );
}
