// A tournament in Node: scores come in, and when time is up a worker pays the winners.
//
//     scripts/node-modules && node examples/tournament.mjs [HOST:PORT]
import { randomUUID } from "node:crypto";

import { Rung } from "rung-client";

const PRIZES = [500, 250, 100];
const MATCHES = [
  ["mia", 40],
  ["zoe", 70],
  ["ana", 55],
  ["kai", 35],
  ["mia", 50],
];

const rung = new Rung({ address: process.argv[2] });
const board = `tournament:${randomUUID()}`;

// Calls that are made together share one batch, and a retry never counts a match twice.
await Promise.all(
  MATCHES.map(([member, score]) => rung.addScore({ board, member, score, mode: "increment" })),
);
await rung.schedule({ queue: "tournament-ends", payload: board, delay: 500 });

// In a real game this is another process, which runs until it gets SIGTERM.
const worker = rung.work("tournament-ends", async (task, job) => {
  const { entries } = await rung.topN({ board: task.payload.toString(), n: PRIZES.length });
  const scores = entries.map(({ member }, place) => ({
    board: "coins",
    member,
    score: PRIZES[place],
    mode: "increment",
  }));
  // A task can be delivered twice, but it is completed, and so paid, only once.
  await job.complete({ scores });
  for (const { rank, member, score } of entries) console.log(`${rank}. ${member} ${score}`);
  void worker.stop();
});

await worker.done;
await rung.close();
