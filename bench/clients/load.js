// Usage: node load.js rung|ioredis|ioredis-pipelining|stub HOST:PORT MEMBERS
//
// The load program for Node. programs.py says what it reads and prints.
import { performance } from "node:perf_hooks";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";
import { Redis } from "ioredis";
import { Rung } from "rung-client";

const [name, address, members] = process.argv.slice(2);
const board = "board";

function onRung() {
  const rung = new Rung({ address });
  return {
    AddScore: (member) => rung.addScore({ board, member, score: 1, mode: "increment" }),
    Rank: (member) => rung.rank({ board, member }),
    TopN: () => rung.topN({ board, n: 10 }),
    close: () => rung.close(),
  };
}

function onRedis(enableAutoPipelining) {
  const redis = new Redis(`redis://${address}`, { enableAutoPipelining });
  return {
    AddScore: (member) => redis.zincrby(board, 1, member),
    Rank: (member) => redis.zrevrank(board, member, "WITHSCORE"),
    TopN: () => redis.zrevrange(board, 0, 9, "WITHSCORES"),
    close: () => redis.quit(),
  };
}

function onStub() {
  const includeDirs = [fileURLToPath(new URL("../../proto", import.meta.url))];
  const protos = protoLoader.loadSync("rung/v1/leaderboard.proto", { includeDirs });
  const { LeaderboardService } = grpc.loadPackageDefinition(protos).rung.v1;
  const direct = { "grpc.enable_http_proxy": 0 };
  const stub = new LeaderboardService(address, grpc.credentials.createInsecure(), direct);
  const [addScore, rank, topN] = [stub.addScore, stub.rank, stub.topN].map((method) =>
    promisify(method).bind(stub),
  );
  return {
    AddScore: (member) => addScore({ board, member, score: 1, mode: "SCORE_MODE_INCREMENT" }),
    Rank: (member) => rank({ board, member }),
    TopN: () => topN({ board, n: 10 }),
    close: () => stub.close(),
  };
}

const client = {
  rung: onRung,
  ioredis: () => onRedis(false),
  "ioredis-pipelining": () => onRedis(true),
  stub: onStub,
}[name]();

// Drawn ahead, as a backend is handed its players' names. JSON gives them as flat strings.
const draw = () => `m:${String(Math.floor(Math.random() * members)).padStart(12, "0")}`;
const names = JSON.parse(JSON.stringify(Array.from({ length: Number(members) }, draw)));
let drawn = 0;

for await (const line of createInterface({ input: process.stdin })) {
  const { call, callers, seconds } = JSON.parse(line);
  const [start, drawnBefore] = [performance.now(), drawn];
  let going = true;
  setTimeout(() => (going = false), seconds * 1000);
  const caller = async () => {
    while (going) await client[call](names[drawn++ % names.length]);
  };
  await Promise.all(Array.from({ length: callers }, caller));
  const elapsed = (performance.now() - start) / 1000;
  console.log(JSON.stringify({ calls: drawn - drawnBefore, seconds: elapsed }));
}
await client.close();
