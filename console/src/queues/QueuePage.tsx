import type { KeyServiceDescribeResponse, Queue } from "rung-api";

import { useQuery } from "../api/queries";
import { HistoryHint } from "../history/HistoryHint";
import { deleteKey } from "../keys/changes";
import { Expiry } from "../keys/Expiry";
import { useKey } from "../keys/useKey";
import { linkHere, useRoute } from "../route";
import { compact, counted, exact } from "../text/numbers";
import { duration } from "../text/time";
import { Button, Menu } from "../ui/actions";
import { Card, Loaded, Page, Stat, Tabs } from "../ui/layout";
import { pause, resume, scheduleTask } from "./changes";
import { Health, isBehind } from "./health";
import { Series } from "./Series";
import { editSettings, Settings } from "./Settings";
import { STATES, Tasks } from "./Tasks";

export function QueuePage({ name }: { name: string }) {
  const key = useKey(name, "queues").data;
  const query = useQuery("Queue.GetQueue", { queue: name }, 1000);
  if (query.data?.queue) return <OpenQueue queue={query.data.queue} described={key} />;
  return (
    <Page title={name} under={["queues"]}>
      <Card>
        <Loaded query={query}>{() => null}</Loaded>
      </Card>
    </Page>
  );
}

function OpenQueue({ queue, described }: { queue: Queue; described?: KeyServiceDescribeResponse }) {
  const { name } = queue;
  const { tab = "pending" } = useRoute().params;
  const tabTo = (id: string, label: string, count?: number) => ({
    id,
    label: (
      <>
        {label} {count !== undefined && <small>{compact(count)}</small>}
      </>
    ),
    href: linkHere({ tab: id }),
  });
  const tabs = [
    ...STATES.map(({ state, label }) => tabTo(state, label, queue[state])),
    tabTo("series", "Series"),
    tabTo("settings", "Settings"),
  ];
  const { state } = STATES.find(({ state }) => state === tab) ?? STATES[0];
  const tasks = queue.pending + queue.leased + queue.dead;

  // A queue that does not exist reads as an empty one.
  const missing = described?.type === "" && tasks === 0;
  const badges = (
    <>
      {!missing && <Health queue={queue} />}
      <Expiry time={described?.expireTime} />
    </>
  );
  const actions = (
    <>
      {queue.paused ? (
        <Button
          label="Resume"
          icon="play"
          look="primary"
          needs="operator"
          run={() => resume(name)}
        />
      ) : (
        <Button label="Pause" icon="pause" needs="operator" run={() => pause(name)} />
      )}
      <Button label="Edit" icon="settings" needs="operator" run={() => editSettings(queue)} />
      <Menu
        label="More actions"
        actions={[
          { label: "Schedule a task…", needs: "write", run: () => scheduleTask(name) },
          !missing && {
            label: "Delete the queue…",
            needs: "write",
            look: "danger",
            run: () => deleteKey(name, "queue", `its settings and its ${counted(tasks, "task")}`),
          },
        ]}
      />
    </>
  );
  return (
    <Page title={name} under={["queues"]} badges={badges} actions={actions}>
      {missing && (
        <p className="notice neutral">
          No queue has this name just now: one exists while it has tasks or settings.{" "}
          <HistoryHint name={name} />
        </p>
      )}
      <div className="stats">
        <Stat label="Scheduled" note="Waiting for their time">
          {exact(queue.pending - queue.due)}
        </Stat>
        <Stat label="Due" note="Waiting for a worker">
          {exact(queue.due)}
        </Stat>
        <Stat
          label="Oldest due"
          note="The longest wait now"
          tone={isBehind(queue) ? "bad" : undefined}
        >
          {duration(queue.oldestDueAge ?? 0)}
        </Stat>
        <Stat
          label="Dead"
          note="Out of attempts, or expired"
          tone={queue.dead > 0 ? "bad" : undefined}
        >
          {exact(queue.dead)}
        </Stat>
      </div>
      <Tabs tabs={tabs} current={tab} />
      {tab === "series" ? (
        <Series queue={name} />
      ) : tab === "settings" ? (
        <Settings queue={queue} />
      ) : (
        <Tasks key={state} queue={queue} state={state} />
      )}
    </Page>
  );
}
