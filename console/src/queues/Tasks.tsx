import { useState } from "react";
import type { Queue, Task } from "rung-api";

import { useAccess } from "../api/access";
import { usePages } from "../api/pages";
import { link, useRoute } from "../route";
import { Button, Menu } from "../ui/actions";
import { Search } from "../ui/fields";
import { Card, Empty } from "../ui/layout";
import { PagedTable } from "../ui/Table";
import { Badge, Name, None, When } from "../ui/values";
import { cancel, purge, redrive, redriveAll, taskActions } from "./changes";

export const STATES = [
  {
    state: "pending",
    label: "Pending",
    time: "Due",
    empty: "No task is waiting",
    why: "Tasks show here from when they are scheduled until a worker takes them.",
  },
  {
    state: "leased",
    label: "Running",
    time: "Was due",
    empty: "No task is running",
    why: "Tasks show here while a worker holds them.",
  },
  {
    state: "dead",
    label: "Dead",
    time: "Died",
    empty: "No dead tasks",
    why: "A task that uses up its attempts, or expires, stays here until it is redriven or removed.",
  },
  {
    state: "done",
    label: "Done",
    time: "Finished",
    empty: "No finished tasks are kept",
    why: "A finished task is remembered only for the queue’s dedupe window.",
  },
] as const;

export type State = (typeof STATES)[number]["state"];

export const taskLink = ({ queue, id }: Task): string => link("queues", queue, { task: id });

export function Tasks({ queue, state }: { queue: Queue; state: State }) {
  const { id: idPrefix = "", group = "", text: contains = "" } = useRoute().params;
  const filter = { idPrefix, group, contains };
  const filtered = Boolean(idPrefix || group || contains);
  const pages = usePages(
    "Queue.ListTasks",
    { queue: queue.name, state, ...filter },
    (page) => page.tasks,
  );
  const words = STATES.find((known) => known.state === state) ?? STATES[0];

  const tasks = pages.data ?? [];
  const [ticked, setTicked] = useState<string[]>([]);
  // Only tasks that are on show count, so that nothing is done to one that the user cannot see.
  const chosen = tasks.filter(({ id }) => ticked.includes(id));
  const selectable = useAccess().may("write") && state !== "done";
  const toggle = (id: string) =>
    setTicked(ticked.includes(id) ? ticked.filter((other) => other !== id) : [...ticked, id]);

  const all = { queue: queue.name, filter, count: filtered ? undefined : queue[state] };
  const which = filtered ? "matches" : "all";
  const tools = (
    <>
      <Search label="Id begins with…" param="id" />
      <Search label="Group" param="group" />
      <Search label="Payload or error contains…" param="text" />
      {chosen.length > 0 ? (
        <>
          {state === "dead" && (
            <Button
              label={`Redrive ${chosen.length}`}
              icon="retry"
              look="primary"
              needs="operator"
              run={() => redrive(chosen)}
            />
          )}
          <Button
            label={`Cancel ${chosen.length}`}
            look="danger"
            needs="write"
            run={() => cancel(chosen)}
          />
        </>
      ) : (
        tasks.length > 0 && (
          <>
            {state === "dead" && (
              <Button
                label={`Redrive ${which}`}
                icon="retry"
                needs="operator"
                run={() => redriveAll(all)}
              />
            )}
            <Button
              label={`Purge ${which}`}
              look="danger"
              needs="operator"
              run={() => purge(all, state, words.label.toLowerCase())}
            />
          </>
        )
      )}
    </>
  );
  const empty = filtered ? (
    <Empty icon="search" title="No task matches">
      The search covers only {words.label.toLowerCase()} tasks. Try another tab.
    </Empty>
  ) : (
    <Empty icon={state === "dead" ? "check" : "queues"} title={words.empty}>
      {words.why}
    </Empty>
  );
  const tickAll = (
    <input
      type="checkbox"
      aria-label="Select this page"
      checked={chosen.length === tasks.length}
      onChange={(event) => setTicked(event.target.checked ? tasks.map(({ id }) => id) : [])}
    />
  );
  return (
    <Card tools={tools}>
      <PagedTable
        label="Tasks"
        pages={pages}
        empty={empty}
        keyOf={({ id }) => id}
        classOf={(task) => (chosen.includes(task) ? "chosen" : undefined)}
        columns={[
          selectable && {
            title: tickAll,
            kind: "control",
            cell: ({ id }) => (
              <input
                type="checkbox"
                aria-label={`Select ${id}`}
                checked={ticked.includes(id)}
                onChange={() => toggle(id)}
              />
            ),
          },
          {
            title: "Task",
            kind: "name",
            cell: (task) => (
              <>
                <Name of={task.id} href={taskLink(task)} />{" "}
                {task.repeat && <Badge tone="accent">Series</Badge>}
              </>
            ),
          },
          tasks.some((task) => task.lastError) && {
            title: "Last error",
            kind: "name",
            minor: true,
            cell: ({ lastError }) =>
              lastError ? (
                <span className="toned bad">
                  <Name of={lastError} />
                </span>
              ) : (
                <None />
              ),
          },
          queue.groups > 0 && {
            title: "Group",
            minor: true,
            cell: (task) =>
              task.group ? (
                <span className="clipped">
                  <Name of={task.group} />
                </span>
              ) : (
                <None />
              ),
          },
          state === "leased" && {
            title: "Worker",
            minor: true,
            cell: ({ worker }) =>
              worker ? (
                <span className="clipped">
                  <Name of={worker} />
                </span>
              ) : (
                <None />
              ),
          },
          { title: "Priority", kind: "number", minor: true, cell: ({ priority }) => priority },
          { title: "Attempts", kind: "number", minor: true, cell: ({ attempts }) => attempts },
          {
            title: words.time,
            kind: "number",
            cell: (task) => <When time={task.finishTime ?? task.dueTime} />,
          },
          {
            title: "",
            kind: "control",
            cell: (task) => <Menu label={`Actions for ${task.id}`} actions={taskActions(task)} />,
          },
        ]}
      />
    </Card>
  );
}
