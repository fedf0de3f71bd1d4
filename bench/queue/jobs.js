// Usage: node jobs.js rung|bullmq PORT JOBS BULK CONCURRENCY BATCHING
//
// Adds delayed jobs with five priorities, BULK at a time, while a worker runs them. Prints how many
// a second went from being added to being finished. BATCHING is 1 to have ioredis pipeline BullMQ's
// commands.
import assert from "node:assert/strict";
import { performance } from "node:perf_hooks";

import { Queue, Worker } from "bullmq";
import { Rung } from "rung-client";

const [library, ...numbers] = process.argv.slice(2);
const [port, jobs, bulk, concurrency, batching] = numbers.map(Number);

function onRung(queue, handle) {
  const rung = new Rung({ address: `127.0.0.1:${port}` });
  const worker = rung.work(queue, (task) => handle(JSON.parse(task.payload)), { concurrency });
  const schedule = ({ data, opts }) =>
    rung.schedule({ queue, payload: JSON.stringify(data), ...opts });
  return {
    add: (list) => Promise.all(list.map(schedule)),
    stop: () => worker.stop(),
    unfinished: async () => {
      const { pending, leased, dead } = (await rung.getQueue({ queue })).queue;
      return pending + leased + dead;
    },
    close: () => rung.close(),
  };
}

// It keeps no finished jobs and few events, which makes it faster and matches Rung.
function onBullMq(name, handle) {
  const connection = { host: "127.0.0.1", port, enableAutoPipelining: batching === 1 };
  const queue = new Queue(name, {
    connection,
    defaultJobOptions: { removeOnComplete: true },
    streams: { events: { maxLen: 1 } },
  });
  const worker = new Worker(name, async (job) => handle(job.data), { connection, concurrency });
  return {
    add: (list) => queue.addBulk(list),
    stop: () => worker.close(),
    unfinished: () => queue.getJobCountByTypes("delayed", "prioritized", "active", "failed"),
    close: () => queue.close(),
  };
}

async function run(queue, count) {
  const seen = new Set();
  let handled = 0;
  let allHandled;
  const finished = new Promise((resolve) => (allHandled = resolve));
  const client = { rung: onRung, bullmq: onBullMq }[library](queue, ({ number }) => {
    seen.add(number);
    if (++handled === count) allHandled();
  });
  const job = (number) => ({
    name: "job",
    data: { number, text: "x".repeat(80) },
    opts: { delay: 1 + (number % 20), priority: 1 + (number % 5) },
  });

  const start = performance.now();
  for (let first = 0; first < count; first += bulk) {
    const length = Math.min(bulk, count - first);
    await client.add(Array.from({ length }, (_, offset) => job(first + offset)));
  }
  await finished;
  await client.stop();
  const seconds = (performance.now() - start) / 1000;
  assert.deepEqual([seen.size, handled, await client.unfinished()], [count, count, 0]);
  await client.close();
  return count / seconds;
}

await run("warm-up", Math.ceil(jobs / 10));
console.log(await run("jobs", jobs));
