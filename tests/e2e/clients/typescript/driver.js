// The driver of the TypeScript library. ../driver.py says what it reads and prints.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

import { Rung, RungError } from "rung-client";

const { addresses, token, replica, tls, traceparent } = JSON.parse(process.argv.at(-1));
const pem = (path) => path && readFileSync(path);
const rung = new Rung({
  address: addresses,
  token,
  replica,
  traceparent: traceparent && (() => traceparent),
  tls: tls && {
    ca: pem(tls.ca),
    cert: pem(tls.cert),
    key: pem(tls.key),
    serverName: tls.server_name,
  },
});

const print = (line) => console.log(JSON.stringify(line));
const membersOf = ({ entries }) => entries.map((entry) => entry.member);

let worker, proceed;
const proceeded = new Promise((resolve) => (proceed = resolve));

const handlers = {
  ok() {},
  fail() {
    throw new Error("boom");
  },
  snooze: (task, job) => job.snooze(3_600_000),
  give_up: (task, job) => job.giveUp("hopeless"),
  reward: (task, job) =>
    job.complete({
      scores: [{ board: "rewards", member: task.id, score: 1, mode: "increment" }],
      tasks: [{ queue: "receipts" }],
    }),
  async hold(task, { signal }) {
    await Promise.race([proceeded, once(signal, "abort")]);
    if (signal.aborted) print({ event: "signalled", task: task.id });
    signal.throwIfAborted();
  },
  stuck: () => proceeded,
};

async function handle(task, job) {
  print({ event: "started", task: task.id, headers: task.headers });
  try {
    await handlers[task.payload](task, job);
  } finally {
    print({ event: "ended", task: task.id });
  }
}

const commands = {
  async add({ board, member, score, repeat = 1, request_id: requestId, timeout_ms: timeout }) {
    const request = { board, member: member.repeat(repeat), score, mode: "increment", requestId };
    return (await rung.addScore(request, { timeout })).entry.score;
  },
  async top({ board, n, replica, timeout_ms: timeout }) {
    return (await rung.topN({ board, n }, { timeout, replica })).entries.length;
  },
  async walk({ board, n }) {
    const members = [];
    for await (const page of rung.topNPages({ board, n })) members.push(...membersOf(page));
    return members;
  },
  async pop({ queue, wait_ms: wait, timeout_ms: timeout }) {
    const { deliveries } = await rung.popDue({ queues: [queue], wait }, { timeout });
    return deliveries.map((delivery) => delivery.task.id);
  },
  async schedule({ task: id, payload, headers, request_id: requestId, timeout_ms: timeout }) {
    await rung.schedule({ queue: "q", id, payload, headers, requestId }, { timeout });
    return null;
  },
  async restore({ key, time_ms, timeout_ms: timeout }) {
    const last = await rung.restoreKey({ key, time: new Date(time_ms) }, { timeout });
    return last.restored.size;
  },
  async watch({ board, timeout_ms: timeout }) {
    for await (const top of rung.watchTopN({ board }, { timeout })) {
      print({ event: "top", members: membersOf(top) });
    }
  },
  async work({ queue, concurrency, lease_ms: lease }) {
    worker = rung.work(queue, handle, { concurrency, lease });
    await worker.done;
    return null;
  },
  stop: ({ timeout_ms: timeout }) => void worker.stop({ timeout }),
  proceed: () => void proceed(),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, do: verb, ...fields } = JSON.parse(line);
  commands[verb](fields)?.then(
    (result) => print({ id, result }),
    (error) => {
      if (!(error instanceof RungError)) throw error;
      const { code, reason, inDoubt, message } = error;
      print({ id, error: { code, reason, in_doubt: inDoubt, message } });
    },
  );
}
await rung.close();
