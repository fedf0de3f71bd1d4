import assert from "node:assert/strict";

import { guarded as server, scenario } from "./rig.js";

scenario("the console gets through a restart without a reload", async (user) => {
  await server.addScores("restart", { mia: 1, zoe: 2 });
  await user.visit("boards", "restart");
  await user.choose("Actions for zoe", "Remove the score…");
  await server.kill();
  await user.submit("Remove score");
  await user.sees("The server cannot be reached");
  await server.start();
  await user.dialog.waitFor({ state: "detached" });
  await server.addScores("restart", { ana: 3 });
  await user.seesRows("Ranking", ["Player"], ["ana", "mia"]);
  assert.equal(await user.page.getByRole("alert").count(), 0);
});

scenario("the keyboard alone finds a board and hides a player", async (user) => {
  const { keyboard } = user.page;
  const tabTo = async (target) => {
    await target.waitFor();
    for (
      let presses = 0;
      !(await target.evaluate((it) => it === document.activeElement));
      presses++
    ) {
      assert.ok(presses < 20);
      await keyboard.press("Tab");
    }
  };
  await server.addScores("keyboard", { mia: 1 });
  await user.visit("queues");
  await user.find("heading", "Queues").waitFor();
  await keyboard.press("/");
  await keyboard.type("keyb");
  await user.sees("Find this player");
  await keyboard.press("Enter");
  await tabTo(user.find("button", "Actions for mia"));
  for (const key of ["Enter", "ArrowDown", "Enter"]) await keyboard.press(key);
  await tabTo(user.find("button", "Hide player"));
  await keyboard.press("Enter");
  await user.sees("No scores yet");
});

scenario("long names fit a phone's width", async (user) => {
  const long = "W".repeat(400);
  await server.addScores(`b${long}`, { [long]: 1 });
  await server.call("Queue.Schedule", { queue: `q${long}`, id: long, group: long });
  await user.page.setViewportSize({ width: 360, height: 700 });
  const views = [
    ["overview", "", "Keys by encoding"],
    ["boards", `b${long}`, "Ranking"],
    ["players", long, "Standings"],
    ["queues", `q${long}`, "Tasks"],
    ["keys", "", "Keys"],
  ];
  for (const [screen, name, table] of views) {
    await user.visit(screen, name);
    const edge = await user
      .find("table", table)
      .evaluate((it) =>
        Math.max(it.getBoundingClientRect().right, document.documentElement.scrollWidth),
      );
    assert.ok(edge <= 360, `${screen} is ${edge} pixels wide`);
  }
});
