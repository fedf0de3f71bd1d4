import type { GetStatusResponse } from "rung-api";

import { link } from "../route";
import { byteSize, compact, exact } from "../text/numbers";
import { duration } from "../text/time";
import { capitalized } from "../text/words";
import { Card, Empty, Facts } from "../ui/layout";
import { Table } from "../ui/Table";
import { Badge, Count, Meter, When } from "../ui/values";
import type { Sample } from "./samples";

export function KeysByEncoding({ status }: { status: GetStatusResponse }) {
  const rows = [
    { label: "Boards", href: link("boards"), ...status.boards },
    { label: "Queues", href: link("queues"), ...status.queues },
    { label: "Sorted sets", href: link("keys", "", { type: "sorted_set" }), ...status.sortedSets },
    { label: "Sets", href: link("keys", "", { type: "set" }), ...status.sets },
  ];
  return (
    <Card title="Keys by encoding">
      <Table
        label="Keys by encoding"
        rows={rows}
        keyOf={({ label }) => label}
        columns={[
          { title: "Type", cell: ({ label, href }) => <a href={href}>{label}</a> },
          ...["ziplist", "btree", "hashtable"].map((encoding) => ({
            title: encoding,
            kind: "number" as const,
            cell: ({ encodings }: (typeof rows)[number]) => (
              <Count of={encodings?.[encoding] ?? 0} />
            ),
          })),
          {
            title: "Members",
            kind: "number",
            minor: true,
            cell: ({ members = 0 }) => <Count of={members} />,
          },
        ]}
      />
    </Card>
  );
}

export function BusiestCalls({ sample }: { sample?: Sample }) {
  const rows = sample?.byMethod.slice(0, 4) ?? [];
  return (
    <Card title="Busiest calls">
      {rows.length === 0 ? (
        <Empty icon="overview" title="Measuring…" />
      ) : (
        <Table
          label="Busiest calls"
          rows={rows}
          keyOf={([method]) => method}
          columns={[
            { title: "Call", cell: ([method]) => method.replace("Service/", ".") },
            { title: "", minor: true, cell: ([, rate]) => <Meter share={rate / rows[0][1]} /> },
            { title: "Per second", kind: "number", cell: ([, rate]) => compact(rate) },
          ]}
        />
      )}
    </Card>
  );
}

export function Nodes({ status: { cluster, version, uptime = 0 } }: { status: GetStatusResponse }) {
  if (!cluster) {
    return (
      <Card title="Nodes">
        <Facts of={{ "One server": location.host, Version: version, "Up for": duration(uptime) }} />
      </Card>
    );
  }
  const tones = {
    leader: "good",
    follower: "neutral",
    loading: "warn",
    unspecified: "neutral",
  } as const;
  return (
    <Card title="Nodes" tools={<small className="muted">The charts are of {cluster.node}</small>}>
      <Table
        label="Nodes"
        rows={cluster.nodes}
        keyOf={({ address }) => address}
        classOf={({ address }) => (address === cluster.node ? "chosen" : undefined)}
        columns={[
          { title: "Address", kind: "name", cell: ({ address }) => address },
          {
            title: "Role",
            cell: ({ role }) => <Badge tone={tones[role]}>{capitalized(role)}</Badge>,
          },
          { title: "Lag", kind: "number", cell: ({ lag = 0 }) => duration(lag) },
          {
            title: "Position",
            kind: "number",
            minor: true,
            cell: ({ position }) => exact(position),
          },
        ]}
      />
    </Card>
  );
}

export function Storage({
  status: { log, cluster, history, lastBackup, memoryByOwner: owners },
}: {
  status: GetStatusResponse;
}) {
  const elsewhere = cluster ? "Written by the leader" : "None: the data is in memory only";
  return (
    <Card title="Memory and storage">
      <Facts
        of={{
          "Data in memory": owners && byteSize(owners.data),
          "Request ids and buffers":
            owners && byteSize(owners.requestIds + owners.clients + owners.backups),
          Log: log
            ? `${byteSize(log.checkpointBytes)} in the checkpoint, ${byteSize(log.tailBytes)} since`
            : elsewhere,
          "History from": history?.startTime && <When time={history.startTime} />,
          "Last backup": lastBackup ? <When time={lastBackup.time} /> : "None recorded",
        }}
      />
    </Card>
  );
}
