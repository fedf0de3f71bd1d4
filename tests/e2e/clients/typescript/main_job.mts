// A user's program, which is type-checked and run against the packed library.
import { Rung, RungError, type Entry } from "rung-client";

const rung = new Rung({ address: process.argv[2] });
await rung.addScore({ board: "arena", member: "mia", score: 120, mode: "increment" });
const best: Entry[] = (await rung.topN({ board: "arena" })).entries;
const rank: number = (await rung.rank({ board: "arena", member: "mia" })).entry.rank;
console.log(best[0]?.member, rank);

await rung.schedule({ queue: "rewards", payload: "mia", delay: 1 });
const worker = rung.work("rewards", async (task, job) => {
  await job.complete({ scores: [{ board: "coins", member: task.payload.toString(), score: 5 }] });
  void worker.stop();
});
await worker.done;
console.log((await rung.rank({ board: "coins", member: "mia" })).entry.score);

const mistakes = await Promise.allSettled([
  // @ts-expect-error A misspelt field.
  rung.addScore({ board: "arena", member: "mia", scor: 1 }),
  // @ts-expect-error A misspelt mode.
  rung.addScore({ board: "arena", member: "mia", mode: "incr" }),
]);
for (const mistake of mistakes) {
  if (mistake.status === "rejected" && mistake.reason instanceof RungError) {
    console.log(mistake.reason.code);
  }
}
await rung.close();
