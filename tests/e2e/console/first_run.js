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
