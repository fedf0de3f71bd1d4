import type { KeyServiceDescribeResponse } from "rung-api";

import { call } from "../api/calls";
import { type FetchPage, usePagesOf } from "../api/pages";
import { HistoryHint } from "../history/HistoryHint";
import { setParams, useRoute } from "../route";
import { bytesText, toBase64 } from "../text/bytes";
import { byteSize, counted, exact } from "../text/numbers";
import { Button, Menu } from "../ui/actions";
import { Search, Select } from "../ui/fields";
import { Card, Empty, Loaded, Page, Stat } from "../ui/layout";
import { PagedTable } from "../ui/Table";
import { Badge, Name, Score, When } from "../ui/values";
import { deleteKey, removeMember, renameKey, setExpiry } from "./changes";
import { memberPattern, TYPES } from "./describe";
import { useKey } from "./useKey";

const ENCODINGS: Record<string, string | undefined> = {
  ziplist: "Packed, while it is small",
  hashtable: "A hash table",
  btree: "A B+tree that counts",
};

export function KeyPage({ name }: { name: string }) {
  const query = useKey(name, "keys");
  const key = query.data;
  const actions = key?.type && (
    <>
      <Button label="Set expiry" icon="history" needs="write" run={() => setExpiry(name)} />
      <Button label="Rename" needs="write" run={() => renameKey(name, "key")} />
      <Button
        label="Delete"
        look="danger"
        needs="write"
        run={() => deleteKey(name, "key", `its ${counted(key.size, "member")}`)}
      />
    </>
  );
  return (
    <Page
      title={name}
      under={["keys"]}
      badges={key?.type && <Badge tone="accent">{TYPES[key.type]}</Badge>}
      actions={actions}
    >
      <Loaded query={query}>
        {(key) => (key.type ? <Contents name={name} {...key} /> : <Missing name={name} />)}
      </Loaded>
    </Page>
  );
}

function Missing({ name }: { name: string }) {
  return (
    <Card>
      <Empty icon="search" title="There is no such key">
        A key goes when it expires, and a set with its last member. <HistoryHint name={name} />
      </Empty>
    </Card>
  );
}

function Contents({ name, type, ...key }: KeyServiceDescribeResponse & { name: string }) {
  return (
    <>
      <div className="stats">
        <Stat label="Size">{exact(key.size)}</Stat>
        <Stat label="Memory">{byteSize(key.bytes)}</Stat>
        <Stat label="Encoding" note={ENCODINGS[key.encoding]}>
          {key.encoding}
        </Stat>
        <Stat label="Expires">{key.expireTime ? <When time={key.expireTime} /> : "Never"}</Stat>
      </div>
      <Members name={name} sorted={type === "sorted_set"} />
    </>
  );
}

interface Member {
  member: Uint8Array;
  score?: number;
}

function membersOf(
  key: string,
  sorted: boolean,
  search: string,
  reverse: boolean,
): FetchPage<Member> {
  const pattern = memberPattern(search);
  return async (page, signal) => {
    if (!sorted) {
      const { members, nextPageToken } = await call(
        "Set.Members",
        { key, pattern, ...page },
        { signal },
      );
      return { items: members.map((member) => ({ member })), nextPageToken };
    }
    const { members, nextPageToken } = search
      ? await call("SortedSet.Scan", { key, pattern, ...page }, { signal })
      : await call("SortedSet.Range", { key, reverse, ...page }, { signal });
    return { items: members, nextPageToken };
  };
}

function Members({ name, sorted }: { name: string; sorted: boolean }) {
  const { q = "", order = "" } = useRoute().params;
  const pages = usePagesOf(
    [name, sorted, q, order],
    membersOf(name, sorted, q, order === "highest"),
  );
  const tools = (
    <>
      <Search label="Part of a member, or a pattern" />
      {sorted && !q && (
        <Select
          aria-label="Order"
          value={order}
          options={{ "": "Lowest first", highest: "Highest first" }}
          onChange={(event) => setParams({ order: event.target.value })}
        />
      )}
    </>
  );
  return (
    <Card tools={tools}>
      <PagedTable
        label="Members"
        pages={pages}
        empty={<Empty icon="search" title="No member matches" />}
        keyOf={({ member }) => toBase64(member)}
        columns={[
          { title: "Member", kind: "name", cell: ({ member }) => <Name of={member} /> },
          sorted && {
            title: "Score",
            kind: "number",
            cell: ({ score = 0 }) => <Score of={score} />,
          },
          {
            title: "",
            kind: "control",
            cell: ({ member }) => (
              <Menu
                label={`Actions for ${bytesText(member)}`}
                actions={[
                  {
                    label: "Remove…",
                    needs: "write",
                    look: "danger",
                    run: () => removeMember(name, sorted, member),
                  },
                ]}
              />
            ),
          },
        ]}
      />
    </Card>
  );
}
