import type { Repeat, Task } from "rung-api";

import { call } from "../api/calls";
import { type FetchPage, usePagesOf } from "../api/pages";
import { useLoad } from "../api/queries";
import { calendarText, exactDuration } from "../text/time";
import { Menu } from "../ui/actions";
import { Card, Empty } from "../ui/layout";
import { PagedTable } from "../ui/Table";
import { Badge, Name, When } from "../ui/values";
import { taskActions } from "./changes";
import { taskLink } from "./Tasks";

export const repeatText = ({ calendar, interval = 0 }: Repeat): string =>
  calendar ? calendarText(calendar) : `Every ${exactDuration(interval)}`;

/** Picks the series out of the running tasks, and then out of the pending ones. */
function seriesIn(queue: string): FetchPage<Task> {
  return async ({ pageToken: position, pageSize }, signal) => {
    // A position is the state's letter, and then the server's token.
    const state = position.startsWith("p") ? "pending" : "leased";
    const pageToken = position.slice(1);
    const page = await call("Queue.ListTasks", { queue, state, pageToken, pageSize }, { signal });
    const afterState = state === "leased" ? "p" : "";
    return {
      items: page.tasks.filter((task) => task.repeat),
      nextPageToken: page.nextPageToken ? state[0] + page.nextPageToken : afterState,
    };
  };
}

export function Series({ queue }: { queue: string }) {
  const pages = usePagesOf(queue, seriesIn(queue));
  // A series that changes state between two calls is listed by both.
  const data = pages.data && [...new Map(pages.data.map((task) => [task.id, task])).values()];
  data?.sort((a, b) => a.id.localeCompare(b.id));
  const empty = (
    <Empty icon="history" title="No series">
      A task that is scheduled with an interval or a calendar recurs until it is cancelled.
    </Empty>
  );
  return (
    <Card>
      <PagedTable
        label="Series"
        pages={{ ...pages, data }}
        empty={empty}
        keyOf={({ id }) => id}
        columns={[
          {
            title: "Series",
            kind: "name",
            cell: (task) => <Name of={task.id} href={taskLink(task)} />,
          },
          { title: "Repeats", minor: true, cell: ({ repeat }) => repeat && repeatText(repeat) },
          {
            title: "Next run",
            cell: (task) =>
              task.state === "leased" ? (
                <Badge tone="good">Running</Badge>
              ) : (
                <When time={task.dueTime} />
              ),
          },
          { title: "After that", minor: true, cell: (task) => <LaterRuns task={task} /> },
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

/** A listing leaves out the next times, which change only with the due time. */
function LaterRuns({ task: { queue, id, dueTime = new Date() } }: { task: Task }) {
  const { data } = useLoad(
    [queue, id, dueTime],
    (signal) => call("Queue.GetTask", { queue, id }, { signal }),
    Infinity,
  );
  const times = data?.task?.nextTimes.filter((time) => time > dueTime).slice(0, 3);
  return (
    <span className="muted times">
      {times?.map((time) => (
        <When key={time.getTime()} time={time} />
      ))}
    </span>
  );
}
