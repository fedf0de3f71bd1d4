import type { GetStatusResponse } from "rung-api";

import { useAccess } from "../api/access";
import { link } from "../route";
import { useStore } from "../store";
import { byteSize, compact, exact } from "../text/numbers";
import { duration } from "../text/time";
import { Card, Empty, Loaded, Page, Stat } from "../ui/layout";
import { Meter, Name } from "../ui/values";
import { Attention } from "./Attention";
import { Chart, type Line } from "./Chart";
import { type Sample, samples, status } from "./samples";
import { BusiestCalls, KeysByEncoding, Nodes, Storage } from "./tables";

export function Overview() {
  const { prefix } = useAccess();
  const query = useStore(status);
  if (prefix) {
    return (
      <Page
        title="Overview"
        summary={
          <>
            Your token covers the keys that begin with <Name of={prefix} />.
          </>
        }
      >
        <Attention />
        <Card>
          <Empty icon="lock" title="The server’s own figures need a token with no prefix">
            Yours can open its <a href={link("boards")}>boards</a>,{" "}
            <a href={link("players")}>players</a>, <a href={link("queues")}>queues</a> and{" "}
            <a href={link("keys")}>keys</a>.
          </Empty>
        </Card>
      </Page>
    );
  }
  const summary =
    query.data && `Rung ${query.data.version}, up for ${duration(query.data.uptime ?? 0)}`;
  return (
    <Page title="Overview" summary={summary}>
      <Loaded query={query}>{(data) => <Figures status={data} />}</Loaded>
    </Page>
  );
}

function Figures({ status }: { status: GetStatusResponse }) {
  const recent = useStore(samples);
  const {
    boards,
    queues,
    sets,
    sortedSets,
    tasks,
    memory: { used, limit } = { used: 0, limit: 0 },
  } = status;
  const setCount = (sets?.keys ?? 0) + (sortedSets?.keys ?? 0);
  const isEmpty = !boards?.keys && !queues?.keys && setCount === 0;
  return (
    <>
      {isEmpty ? (
        <Card>
          <Empty
            icon="play"
            title="The server is running, and holds nothing yet"
            command="rung demo"
          >
            To see every screen at work, fill it with a made-up game. In another terminal, run:
          </Empty>
        </Card>
      ) : (
        <div className="stats">
          <Stat label="Boards" note={`${exact(boards?.members ?? 0)} entries`}>
            {exact(boards?.keys ?? 0)}
          </Stat>
          <Stat
            label="Pending tasks"
            note={`${exact(tasks?.leased ?? 0)} running, ${exact(tasks?.dead ?? 0)} dead`}
          >
            {exact(tasks?.pending ?? 0)}
          </Stat>
          <Stat
            label="Sets"
            note={`${exact((sets?.members ?? 0) + (sortedSets?.members ?? 0))} members`}
          >
            {exact(setCount)}
          </Stat>
          <Stat
            label="Memory"
            note={
              <>
                <Meter share={used / limit} /> of {byteSize(limit)}
              </>
            }
          >
            {byteSize(used)}
          </Stat>
        </div>
      )}
      <Attention status={status} sample={recent.at(-1)} />
      <div className="halves">
        <Charts samples={recent} />
        <KeysByEncoding status={status} />
        <BusiestCalls sample={recent.at(-1)} />
        <Nodes status={status} />
        <Storage status={status} />
      </div>
    </>
  );
}

function Charts({ samples }: { samples: Sample[] }) {
  const percentiles = (figure: "latency" | "lateness"): Line[] => [
    { label: "median", tone: "accent", of: (sample) => sample[figure].at(0) },
    { label: "p99", tone: "warn", of: (sample) => sample[figure].at(1) },
  ];
  const requests: Line[] = [
    { label: "all", tone: "accent", of: (sample) => sample.requests },
    { label: "failed", tone: "bad", of: (sample) => sample.errors },
  ];
  const memory: Line[] = [{ label: "used", tone: "good", of: (sample) => sample.memory }];
  const memoryUnit = 1024 ** Math.floor(Math.log2(samples.at(-1)?.memory || 1 << 20) / 10);
  return (
    <>
      <Chart
        title="Requests"
        hint="Per second; a batch counts once"
        samples={samples}
        lines={requests}
        format={compact}
      />
      <Chart
        title="Latency"
        hint="From request to reply"
        samples={samples}
        lines={percentiles("latency")}
        format={duration}
      />
      <Chart
        title="Task lateness"
        hint="From due to taken by a worker"
        samples={samples}
        lines={percentiles("lateness")}
        format={duration}
      />
      <Chart
        title="Memory"
        hint="Data, request ids and buffers"
        samples={samples}
        lines={memory}
        format={byteSize}
        unit={memoryUnit}
      />
    </>
  );
}
