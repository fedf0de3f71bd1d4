// What can be done to a queue and its tasks.
import type { Task, TaskState } from "rung-api";

import { hasCode, write } from "../api/calls";
import { toBytes } from "../text/bytes";
import { counted, exact } from "../text/numbers";
import { parseDuration } from "../text/time";
import type { Action } from "../ui/actions";
import { ask } from "../ui/dialogs";
import { SelectField, TextArea, TextField } from "../ui/fields";
import { perform } from "../ui/toasts";
import { Name, Subject } from "../ui/values";

export function taskActions(task: Task): (Action | false)[] {
  if (task.state === "done") {
    return [{ label: "Free the id…", needs: "write", run: () => freeId(task) }];
  }
  const label = task.repeat ? "Cancel the series…" : "Cancel the task…";
  return [
    task.state === "pending" && {
      label: "Run now",
      icon: "play",
      needs: "write",
      run: () => runNow(task),
    },
    task.state === "dead" && {
      label: "Redrive",
      icon: "retry",
      look: "primary",
      needs: "operator",
      run: () => redrive([task]),
    },
    { label, look: "danger", needs: "write", run: () => cancel([task]) },
  ];
}

function runNow({ queue, id, dueTime }: Task): void {
  ask({
    title: "Run this task now?",
    body: (
      <p>
        <Subject of={id} /> becomes due now, and goes to the next free worker.
        {dueTime &&
          dueTime < new Date() &&
          " It is due already, so this puts it behind the others that are."}
      </p>
    ),
    verb: "Run now",
    run: async () => {
      await write("Queue.Reschedule", { queue, id, delay: 0 });
      return "The task is due.";
    },
  });
}

function freeId({ queue, id }: Task): void {
  ask({
    title: "Free this id?",
    body: (
      <p>
        The queue forgets that <Subject of={id} /> has run. A task with that id can then be
        scheduled, and run, again.
      </p>
    ),
    verb: "Free id",
    danger: true,
    run: async () => {
      await write("Queue.Cancel", { queue, id });
      return "Freed the id.";
    },
  });
}

/** The tasks are all of one queue. */
export function redrive(tasks: Task[]): void {
  perform(async () => {
    const { count } = await write("Queue.Redrive", {
      queue: tasks[0].queue,
      ids: tasks.map(({ id }) => id),
    });
    return `Redrove ${counted(count, "task")}.`;
  });
}

export function cancel(tasks: Task[]): void {
  const one = tasks.length === 1;
  ask({
    title: one ? "Cancel this task?" : `Cancel ${tasks.length} tasks?`,
    body: (
      <>
        <p>
          {one ? (
            <>
              <Subject of={tasks[0].id} /> is
            </>
          ) : (
            "They are"
          )}{" "}
          deleted from <Subject of={tasks[0].queue} />, payload and all, and will not run.
        </p>
        {tasks.some((task) => task.repeat) && <p>A series ends for good.</p>}
        {tasks.some((task) => task.state === "leased") && (
          <p>A worker that has already started may still finish.</p>
        )}
      </>
    ),
    verb: one ? "Cancel task" : "Cancel tasks",
    danger: true,
    run: async () => {
      let count = 0;
      for (const { queue, id } of tasks) {
        try {
          await write("Queue.Cancel", { queue, id });
          count++;
        } catch (error) {
          if (!hasCode(error, "not_found")) throw error;
        }
      }
      const gone =
        count < tasks.length ? ` ${tasks.length - count} had already left the queue.` : "";
      return `Cancelled ${counted(count, "task")}.${gone}`;
    },
  });
}

/** The tasks of a queue that match a search, on every page. */
interface Matches {
  queue: string;
  filter: { idPrefix: string; group: string; contains: string };
  /** Known only if nothing is filtered out. */
  count?: number;
}

function Scope({ queue, filter, count, kind }: Matches & { kind: string }) {
  return (
    <>
      Every {kind} task of <Subject of={queue} />
      {count !== undefined && (
        <>
          {" "}
          (<b>{exact(count)}</b> now)
        </>
      )}
      {filter.idPrefix && (
        <>
          {" "}
          whose id begins with <Subject of={filter.idPrefix} />
        </>
      )}
      {filter.group && (
        <>
          {" "}
          in the group <Subject of={filter.group} />
        </>
      )}
      {filter.contains && (
        <>
          {" "}
          that contains <Subject of={filter.contains} />
        </>
      )}
    </>
  );
}

export function redriveAll(matches: Matches): void {
  ask({
    title: "Redrive these tasks?",
    body: (
      <p>
        <Scope {...matches} kind="dead" /> becomes due now, with a fresh set of attempts.
      </p>
    ),
    verb: "Redrive tasks",
    run: async () => {
      const { count } = await write("Queue.Redrive", { queue: matches.queue, ...matches.filter });
      return `Redrove ${counted(count, "task")}.`;
    },
  });
}

export function purge(matches: Matches, state: TaskState, kind: string): void {
  ask({
    title: "Purge these tasks?",
    body: (
      <p>
        <Scope {...matches} kind={kind} /> is deleted, and not only those on this page.
        {(state === "pending" || state === "leased") && " Any series among them ends."}
        {state === "done" && " Tasks with their ids can then be scheduled, and run, again."}
      </p>
    ),
    verb: "Purge tasks",
    danger: true,
    typed: "purge",
    run: async () => {
      const { count } = await write("Queue.Purge", {
        queue: matches.queue,
        state,
        ...matches.filter,
      });
      return `Purged ${counted(count, "task")}.`;
    },
  });
}

export function pause(queue: string): void {
  ask({
    title: "Pause this queue?",
    body: (
      <p>
        Workers get no more tasks from <Subject of={queue} /> until it is resumed. Running tasks can
        finish, and new ones can be scheduled.
      </p>
    ),
    verb: "Pause queue",
    run: async () => {
      await write("Queue.PauseQueue", { queue });
      return "Paused the queue.";
    },
  });
}

export function resume(queue: string): void {
  perform(async () => {
    await write("Queue.ResumeQueue", { queue });
    return "Resumed the queue.";
  });
}

const PRIORITIES = { 1: "1, first", 2: "2", 3: "3", 4: "4", 5: "5, last" };

export function scheduleTask(queue: string): void {
  ask({
    title: "Schedule a task",
    body: (
      <>
        <TextArea label="Payload" name="payload" />
        <div className="fields">
          <TextField label="Id" name="id" placeholder="Generated" />
          <TextField label="Due in" name="delay" placeholder="Now, or 10m" />
          <TextField label="Group" name="group" placeholder="None" />
          <SelectField label="Priority" name="priority" options={PRIORITIES} defaultValue="3" />
        </div>
      </>
    ),
    verb: "Schedule",
    run: async (form) => {
      const { task } = await write("Queue.Schedule", {
        queue,
        id: form.get("id"),
        payload: toBytes(form.get("payload")),
        delay: parseDuration(form.get("delay"), "Due in"),
        group: form.get("group"),
        priority: Number(form.get("priority")),
      });
      return (
        <>
          Scheduled <Name of={task?.id ?? ""} />.
        </>
      );
    },
  });
}
