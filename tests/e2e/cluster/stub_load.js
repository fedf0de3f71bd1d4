// Usage: node stub_load.js TARGET...
//
// Calls each target through @grpc/grpc-js, with the service config from the docs, until standard
// input closes. It then prints, as JSON, how many calls of each method ended in each way.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const inProject = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
const { v1 } = grpc.loadPackageDefinition(
  protoLoader.loadSync(["rung/v1/leaderboard.proto", "rung/v1/queue.proto"], {
    includeDirs: [inProject("proto")],
  }),
).rung;
const options = {
  "grpc.service_config": readFileSync(inProject("docs/service-config.json"), "utf8"),
  "grpc.enable_http_proxy": 0,
};

const endings = {};
const messages = new Set();
let stopping = false;
process.stdin.on("end", () => (stopping = true)).resume();

async function repeat(client, method, request) {
  const call = promisify(client[method]).bind(client);
  while (!stopping) {
    let code = "OK";
    try {
      // grpc-js ignores waitForReady in a service config.
      const patient = new grpc.Metadata({ waitForReady: true });
      await call(request, patient, { deadline: Date.now() + 30_000 });
    } catch (error) {
      code = grpc.status[error.code];
      messages.add(`${method}: ${error.message}`);
      await sleep(50);
    }
    endings[`${method} ${code}`] = (endings[`${method} ${code}`] ?? 0) + 1;
  }
}

const increment = { board: "node", member: "mia", score: 1, mode: "SCORE_MODE_INCREMENT" };
const loops = process.argv.slice(2).flatMap((target) => {
  const boards = new v1.LeaderboardService(target, grpc.credentials.createInsecure(), options);
  const queues = new v1.QueueService(target, grpc.credentials.createInsecure(), options);
  return [
    ...Array.from({ length: 10 }, () => repeat(boards, "AddScore", increment)),
    repeat(boards, "TopN", { board: "node" }),
    repeat(queues, "PopDue", { queues: ["empty"], wait: { nanos: 500_000_000 } }),
  ];
});
await Promise.all(loops);
for (const message of messages) console.error(message);
console.log(JSON.stringify(endings));
