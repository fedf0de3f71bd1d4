// test_connect_client.py copies this beside the code that protoc-gen-es generates.
import assert from "node:assert/strict";
import { test } from "node:test";

import { fromBinary } from "@bufbuild/protobuf";
import { Code, createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";

import { AdminService } from "./rung/v1/admin_pb.js";
import { ErrorInfoSchema } from "./rung/v1/error_pb.js";
import { LeaderboardService } from "./rung/v1/leaderboard_pb.js";
import { QueueService } from "./rung/v1/queue_pb.js";

const options = { headers: { authorization: `Bearer ${process.env.RUNG_TOKEN}` } };

function isWrongType(error) {
  assert.equal(error.code, Code.FailedPrecondition);
  const [{ type, value }] = error.details;
  assert.equal(type, "google.rpc.ErrorInfo");
  return fromBinary(ErrorInfoSchema, value).reason === "WRONG_TYPE";
}

for (const format of ["json", "proto"]) {
  const transport = createConnectTransport({
    baseUrl: process.env.RUNG_URL,
    useBinaryFormat: format === "proto",
  });
  const [admin, boards, queues] = [AdminService, LeaderboardService, QueueService].map((service) =>
    createClient(service, transport),
  );
  const [board, queue] = [`${format}:board`, `${format}:queue`];

  test(`${format}: unary calls`, async () => {
    const { entry } = await boards.addScore({ board, member: "mía", score: 1.5 }, options);
    assert.deepEqual([entry.member, entry.score, entry.rank], ["mía", 1.5, 1n]);
    const payload = Uint8Array.of(0, 255);
    await queues.schedule({ queue, payload }, options);
    const { deliveries } = await queues.popDue({ queues: [queue] }, options);
    assert.deepEqual(deliveries[0].task.payload, payload);
  });

  test(`${format}: a stream that goes on, and one that ends`, async () => {
    const leaders = [];
    const stop = new AbortController();
    for await (const top of boards.watchTopN({ board }, { ...options, signal: stop.signal })) {
      if (leaders.push(top.entries[0].member) === 2) break;
      await boards.addScore({ board, member: "zoe", score: 2 }, options);
    }
    stop.abort();
    assert.deepEqual(leaders, ["mía", "zoe"]);

    let bytes = 0;
    for await (const { data } of admin.backup({}, options)) bytes += data.length;
    assert.ok(bytes > 0);
  });

  test(`${format}: errors`, async () => {
    const first = (stream) => stream[Symbol.asyncIterator]().next();
    await assert.rejects(boards.topN({ board: queue }, options), isWrongType);
    await assert.rejects(first(boards.watchTopN({ board: queue }, options)), isWrongType);
    await assert.rejects(boards.topN({ board }), { code: Code.Unauthenticated });
    await assert.rejects(first(boards.watchTopN({ board })), { code: Code.Unauthenticated });
    await assert.rejects(boards.addScore({ board: "" }, options), {
      code: Code.InvalidArgument,
      rawMessage: /board/,
    });
    const wait = { queues: [queue], wait: { seconds: 60n } };
    await assert.rejects(queues.popDue(wait, { ...options, timeoutMs: 50 }), {
      code: Code.DeadlineExceeded,
    });
  });
}
