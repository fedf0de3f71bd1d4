import type { Queue, QueueSettings } from "rung-api";

import { write } from "../api/calls";
import { exact, parseInteger, parseNumber } from "../text/numbers";
import { duration, exactDuration, parseDuration } from "../text/time";
import { ask } from "../ui/dialogs";
import { Checkbox, TextField } from "../ui/fields";
import { Card, Facts } from "../ui/layout";
import { Table } from "../ui/Table";
import { Count, None } from "../ui/values";

const TIME = { show: exactDuration, parse: parseDuration };
const INTEGER = { show: String, parse: parseInteger };
const NUMBER = { show: String, parse: parseNumber };
const NO_LIMIT = "0 is no limit.";

const AMOUNTS = [
  { name: "lease", label: "Lease", hint: "How long a worker has.", ...TIME },
  { name: "maxAttempts", label: "Attempts", hint: "Before a task is dead.", ...INTEGER },
  { name: "dedupeWindow", label: "Dedupe window", hint: "A finished id stays taken.", ...TIME },
  { name: "minBackoff", label: "First backoff", hint: "It doubles with each attempt.", ...TIME },
  { name: "maxBackoff", label: "Longest backoff", hint: "", ...TIME },
  { name: "jitter", label: "Jitter", hint: "From 0 to 1.", ...NUMBER },
  { name: "rateLimit", label: "Tasks a second", hint: NO_LIMIT, ...NUMBER },
  { name: "rateBurst", label: "Burst", hint: "At once, after a lull.", ...INTEGER },
  { name: "maxInFlight", label: "Running at once", hint: NO_LIMIT, ...INTEGER },
  { name: "groupMaxInFlight", label: "Running in one group", hint: NO_LIMIT, ...INTEGER },
] as const;

const SWITCHES = [
  {
    name: "ordered",
    label: "Ordered groups",
    hint: "Each group runs one task at a time, by due time.",
  },
  {
    name: "dropExpired",
    label: "Drop expired tasks",
    hint: "They are deleted, rather than kept as dead.",
  },
] as const;

export function Settings({ queue }: { queue: Queue }) {
  const facts: Record<string, string> = {};
  for (const { name, label, hint, show } of AMOUNTS) {
    const value = queue.settings?.[name] ?? 0;
    facts[label] = value === 0 && hint === NO_LIMIT ? "No limit" : show(value);
  }
  for (const { name, label } of SWITCHES) facts[label] = queue.settings?.[name] ? "Yes" : "No";
  return (
    <div className="halves">
      <Card title="Settings">
        <Facts of={facts} />
      </Card>
      {queue.priorities.length > 0 && (
        <Card title="Pending, by priority">
          <Table
            label="Priorities"
            rows={queue.priorities}
            keyOf={({ priority }) => String(priority)}
            columns={[
              { title: "Priority", cell: ({ priority }) => priority },
              { title: "Pending", kind: "number", cell: ({ pending }) => exact(pending) },
              { title: "Due", kind: "number", cell: ({ due }) => <Count of={due} /> },
              {
                title: "Oldest due",
                kind: "number",
                cell: ({ oldestDueAge }) => (oldestDueAge ? duration(oldestDueAge) : <None />),
              },
            ]}
          />
        </Card>
      )}
    </div>
  );
}

export function editSettings({ name: queue, settings: old }: Queue): void {
  ask({
    title: "Edit the queue",
    wide: true,
    body: (
      <>
        <div className="fields">
          {AMOUNTS.map(({ name, label, hint, show }) => (
            <TextField
              key={name}
              name={name}
              label={label}
              hint={hint}
              required
              defaultValue={show(old?.[name] ?? 0)}
            />
          ))}
        </div>
        {SWITCHES.map((field) => (
          <Checkbox key={field.name} {...field} defaultChecked={old?.[field.name]} />
        ))}
      </>
    ),
    verb: "Save changes",
    run: async (form) => {
      // Only what the user changed, so that an edit does not undo what someone else did meanwhile.
      const settings: QueueSettings = {};
      for (const { name, label, parse } of AMOUNTS) {
        if (form.changed(name)) settings[name] = parse(form.get(name), label);
      }
      for (const { name } of SWITCHES) {
        if (form.changed(name)) settings[name] = Boolean(form.get(name));
      }
      if (Object.keys(settings).length === 0) return "Nothing was changed.";
      await write("Queue.UpdateQueue", { queue, settings });
      return "Saved the settings.";
    },
  });
}
