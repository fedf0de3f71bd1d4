import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";

import { eventually, open, scenario } from "./rig.js";

scenario(
  "an empty server says what to do, and the demo brings the overview to life",
  async (user) => {
    await user.page.goto(open.url);
    await user.sees("rung demo");
    const empty = {
      Boards: "No boards yet",
      Players: "Nobody is banned",
      Queues: "No queues yet",
      Keys: "No keys yet",
      History: "Nothing has been changed yet",
    };
    for (const [screen, text] of Object.entries(empty)) {
      await user.follow(screen);
      await user.sees(text);
    }

    await user.follow("Overview");
    const demo = spawn(open.cli[0], [...open.cli.slice(1), "demo"], { stdio: "ignore" });
    const ended = once(demo, "exit");
    try {
      await user.sees(/demo:purchases has \d+ dead task/);
      await eventually(async () => {
        for (const chart of ["Requests", "Latency", "Task lateness", "Memory"]) {
          const figure = await user.find("figure", chart).locator("strong").first().textContent();
          assert.ok(parseFloat(figure) > 0, `${chart} shows ${figure}`);
        }
        assert.ok((await user.rows("Busiest calls", ["Call"])).includes("Leaderboard.AddScore"));
      });
    } finally {
      demo.kill();
      await ended;
    }
    const { ziplist = 0, btree } = (await open.call("Admin.GetStatus")).boards.encodings;
    const [boards] = await user.rows("Keys by encoding", ["Type", "ziplist", "btree"]);
    assert.equal(boards, `Boards | ${ziplist} | ${btree}`);
  },
);

scenario("a cluster's nodes are listed, and its troubles need attention", async (user) => {
  const nodes = [
    { address: "a:7400", role: "ROLE_LEADER", position: "1200" },
    { address: "b:7400", role: "ROLE_FOLLOWER", lag: "12s", position: "900" },
  ];
  const json = {
    ...(await open.call("Admin.GetStatus")),
    cluster: { node: "a:7400", leader: "a:7400", databaseReachable: true, nodes },
    memory: { used: "99", limit: "100" },
  };
  await user.page.route("**/GetStatus", (route) => route.fulfill({ json }));
  await user.page.goto(open.url);
  await user.seesRows(
    "Nodes",
    ["Address", "Role", "Lag"],
    ["a:7400 | Leader | 0s", "b:7400 | Follower | 12s"],
  );
  await user.sees("b:7400 is 12s behind the leader");
  await user.sees("Memory: 99% of the limit");
});
