import type { Task } from "rung-api";

import { hasCode } from "../api/calls";
import { useQuery } from "../api/queries";
import { link } from "../route";
import { asText, hexDump, indentJson } from "../text/bytes";
import { byteSize } from "../text/numbers";
import { Button, download } from "../ui/actions";
import { Card, Empty, Facts, Loaded, Page } from "../ui/layout";
import { Table } from "../ui/Table";
import { Badge, Name, When } from "../ui/values";
import { taskActions } from "./changes";
import { repeatText } from "./Series";
import { STATES } from "./Tasks";

const TONES = {
  unspecified: "neutral",
  pending: "neutral",
  leased: "accent",
  dead: "bad",
  done: "good",
} as const;
const MAX_TEXT_SHOWN = 64 << 10;
const MAX_BINARY_SHOWN = 4 << 10;

export function TaskPage({ queue, id }: { queue: string; id: string }) {
  const query = useQuery("Queue.GetTask", { queue, id });
  const task = query.data?.task;
  const words = STATES.find(({ state }) => state === task?.state);
  const badge = task && <Badge tone={TONES[task.state]}>{words?.label}</Badge>;
  const actions =
    task && taskActions(task).map((action) => action && <Button key={action.label} {...action} />);
  return (
    <Page title={id} under={["queues", queue]} badges={badge} actions={actions}>
      {hasCode(query.error, "not_found") ? (
        <Card>
          <Empty icon="check" title="This task is not in the queue">
            It has finished or been cancelled, or was never scheduled.
          </Empty>
        </Card>
      ) : (
        <Loaded query={query}>
          {() =>
            task && (
              <div className="split">
                <div className="stack">
                  {task.failures.length > 0 && <Failures task={task} />}
                  <Payload task={task} />
                  {Object.keys(task.headers).length > 0 && <Headers task={task} />}
                </div>
                <Details task={task} timeLabel={words?.time ?? "Due"} />
              </div>
            )
          }
        </Loaded>
      )}
    </Page>
  );
}

function Failures({ task }: { task: Task }) {
  return (
    <Card
      title="Failures"
      tools={task.attempts > 5 && <small className="muted">The first and the latest four</small>}
    >
      <ol className="failures">
        {task.failures.toReversed().map(({ attempt, time, error, worker }, index) => (
          <li key={index}>
            <div>
              <b>Attempt {attempt}</b>
              <span className="muted">
                <When time={time} />
                {worker && (
                  <>
                    {" "}
                    on <Name of={worker} />
                  </>
                )}
              </span>
            </div>
            <pre>{error || "The worker gave no reason."}</pre>
          </li>
        ))}
      </ol>
    </Card>
  );
}

function payloadText(payload: Uint8Array): { text: string; cut: boolean } {
  const text = asText(payload);
  if (text === undefined || /[^\P{Cc}\t\r\n]/u.test(text)) {
    return {
      text: hexDump(payload.subarray(0, MAX_BINARY_SHOWN)),
      cut: payload.length > MAX_BINARY_SHOWN,
    };
  }
  const cut = text.length > MAX_TEXT_SHOWN;
  return { text: cut ? text.slice(0, MAX_TEXT_SHOWN) : indentJson(text), cut };
}

function Payload({ task: { id, payload, state } }: { task: Task }) {
  if (payload.length === 0) {
    return (
      <Card title="Payload">
        <p className="padded muted">
          {state === "done" ? "A finished task keeps no payload." : "Empty."}
        </p>
      </Card>
    );
  }
  const { text, cut } = payloadText(payload);
  const tools = (
    <>
      <small className="muted">
        {byteSize(payload.length)}
        {cut && ", of which this is the start"}
      </small>
      <Button label="Download" icon="download" run={() => download(`${id}.bin`, [payload])} />
    </>
  );
  return (
    <Card title="Payload" tools={tools}>
      <pre className="payload" tabIndex={0}>
        {text}
      </pre>
    </Card>
  );
}

function Headers({ task }: { task: Task }) {
  return (
    <Card title="Headers">
      <Table
        label="Headers"
        rows={Object.entries(task.headers).sort()}
        keyOf={([name]) => name}
        columns={[
          {
            title: "Name",
            cell: ([name]) => (
              <span className="clipped">
                <Name of={name} />
              </span>
            ),
          },
          { title: "Value", kind: "name", cell: ([, value]) => <pre>{value}</pre> },
        ]}
      />
    </Card>
  );
}

function Details({ task, timeLabel }: { task: Task; timeLabel: string }) {
  const when = (time?: Date) => time && <When time={time} full />;
  return (
    <Card title="Details">
      <Facts
        of={{
          [timeLabel]: when(task.finishTime ?? task.dueTime),
          Created: when(task.createTime),
          Expires: when(task.expireTime),
          "New version due": when(task.replacementDueTime),
          Attempts: task.attempts,
          Priority: task.priority,
          Group: task.group && (
            <Name
              of={task.group}
              href={link("queues", task.queue, { tab: task.state, group: task.group })}
            />
          ),
          Worker: task.worker && <Name of={task.worker} />,
          Repeats: task.repeat && repeatText(task.repeat),
          "Next runs":
            task.nextTimes.length > 0 &&
            task.nextTimes.map((time) => <div key={time.getTime()}>{when(time)}</div>),
        }}
      />
    </Card>
  );
}
