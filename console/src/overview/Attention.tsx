import type { ReactNode } from "react";
import type { GetStatusResponse, GetStatusResponseUsage, Queue } from "rung-api";

import { useQuery } from "../api/queries";
import { isBehind } from "../queues/health";
import { link } from "../route";
import { compact, counted, exact } from "../text/numbers";
import { duration } from "../text/time";
import { Icon } from "../ui/Icon";
import { Card, Loaded } from "../ui/layout";
import { Subject } from "../ui/values";
import type { Sample } from "./samples";

const MAX_QUEUES = 1000;
const MAX_SHOWN = 6;

interface Concern {
  tone: "bad" | "warn";
  text: ReactNode;
  href?: string;
}

function serverConcerns(status: GetStatusResponse, sample?: Sample): Concern[] {
  const concerns: Concern[] = [];
  const add = (tone: Concern["tone"], text: string, href?: string) =>
    concerns.push({ tone, text, href });
  const nearLimit = (usage: GetStatusResponseUsage | undefined, name: string, outcome: string) => {
    const share = usage?.limit ? usage.used / usage.limit : 0;
    if (share > 0.8)
      add(
        share > 0.97 ? "bad" : "warn",
        `${name}: ${Math.round(100 * share)}% of the limit, at which ${outcome}.`,
      );
  };
  const { cluster, blockedBoards, lastBackup } = status;

  if (cluster && !cluster.leader) add("bad", "The cluster has no leader, so it takes no writes.");
  if (cluster && !cluster.databaseReachable)
    add("bad", `${cluster.node} cannot reach the database.`);
  for (const { address, lag = 0 } of cluster?.nodes ?? []) {
    if (lag > 5000) add("warn", `${address} is ${duration(lag)} behind the leader.`);
  }
  nearLimit(status.memory, "Memory", "writes that add data are refused");
  nearLimit(status.clientBuffers, "Clients’ buffers", "calls are refused");
  nearLimit(status.waiters, "Waiting calls", "more are refused");
  if (sample && sample.errors > Math.max(1, 0.05 * sample.requests))
    add("bad", `${compact(sample.errors)} requests a second are failing.`);
  if (blockedBoards > 0)
    add(
      "bad",
      `The close queue of ${counted(blockedBoards, "board")} does not take a season’s task.`,
    );
  if (lastBackup?.nextDueTime && lastBackup.nextDueTime.getTime() < Date.now() - 600_000)
    add("warn", "A scheduled backup is overdue.");
  return concerns;
}

function queueConcerns(queue: Queue): Concern[] {
  const concerns: Concern[] = [];
  const add = (tone: Concern["tone"], text: string, tab?: string) =>
    concerns.push({
      tone,
      text: (
        <>
          <Subject of={queue.name} /> {text}
        </>
      ),
      href: link("queues", queue.name, { tab }),
    });
  if (isBehind(queue))
    add(
      "bad",
      `is behind: a due task has waited ${duration(queue.oldestDueAge ?? 0)} for a worker.`,
    );
  if (queue.dead > 0) add("warn", `has ${counted(queue.dead, "dead task")}.`, "dead");
  if (queue.paused) add("warn", `is paused, with ${counted(queue.due, "task")} due.`);
  return concerns;
}

/** Without `status`, which a token with a prefix may not read, it covers only the queues. */
export function Attention({ status, sample }: { status?: GetStatusResponse; sample?: Sample }) {
  const query = useQuery("Queue.ListQueues", { pageSize: MAX_QUEUES }, 3000);
  const ofServer = status ? serverConcerns(status, sample) : [];
  const concerns = [...ofServer, ...(query.data?.queues.flatMap(queueConcerns) ?? [])].sort(
    (a, b) => a.tone.localeCompare(b.tone),
  );
  const list = (
    <ul className="concerns" aria-label="Needs attention">
      {concerns.slice(0, MAX_SHOWN).map(({ tone, text, href }, index) => (
        <li key={index} className={tone}>
          <Icon name="warning" />
          {href ? (
            <a href={href}>
              <span>{text}</span>
              <Icon name="right" />
            </a>
          ) : (
            <span>{text}</span>
          )}
        </li>
      ))}
      {concerns.length > MAX_SHOWN && (
        <li>
          <a href={link("queues")}>And {concerns.length - MAX_SHOWN} more</a>
        </li>
      )}
      {concerns.length === 0 && (
        <li className="good">
          <Icon name="check" />
          <span>Nothing needs attention.</span>
        </li>
      )}
      {query.data?.nextPageToken && (
        <li className="muted">Only the first {exact(MAX_QUEUES)} queues were checked.</li>
      )}
    </ul>
  );
  // A server that cannot list its queues has all the more need of its other concerns.
  return <Card>{ofServer.length > 0 ? list : <Loaded query={query}>{() => list}</Loaded>}</Card>;
}
