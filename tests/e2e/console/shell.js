import assert from "node:assert/strict";

import { eventually, guarded as server, HTML, scenario } from "./rig.js";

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
  await user.page.getByRole("alert").waitFor({ state: "detached" });
});

scenario("old data is marked as such, whatever keeps the server from answering", async (user) => {
  const { page } = user;
  await server.addScores("stale", { mia: 1 });
  await page.clock.install();
  await user.visit("boards", "", { q: "stale" });
  await user.seesRows("Boards", ["Board"], ["stale"]);
  const refusal = (status, code, message) => (route) =>
    route.fulfill({ status, json: { code, message } });
  const faults = [
    ["**/ListBoards", refusal(503, "unavailable", "there is no leader"), "There is no leader."],
    ["**/rung.v1.*/*", refusal(429, "resource_exhausted", "too busy"), "Too busy."],
    ["**/rung.v1.*/*", (route) => route.fulfill({ status: 502, body: HTML }), "(HTTP 502)."],
    ["**/GetCaller", () => {}, "The server cannot be reached."],
  ];
  const bannerSays = (check) =>
    eventually(async () => {
      await page.clock.fastForward(3000);
      check((await page.getByRole("alert").allTextContents()).join());
    });
  for (const [calls, fault, text] of faults) {
    await page.route(calls, fault);
    await bannerSays((banner) => assert.ok(banner.includes(`${text} Showing what was last seen`)));
    assert.deepEqual(await user.rows("Boards", ["Board"]), ["stale"]);
    await page.unroute(calls);
    await bannerSays((banner) => assert.equal(banner, ""));
  }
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
  // Enter comes before the matches.
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await user.page.route("**/ListBoards", (route) => released.then(() => route.continue()));
  await keyboard.press("/");
  await keyboard.type("keyb");
  await keyboard.press("Enter");
  release();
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
  await server.call("Leaderboard.CorrectScore", { board: `b${long}`, member: long, score: 2 });
  await server.call("Leaderboard.SetTemplate", { prefix: long, board: {} });
  await user.page.setViewportSize({ width: 360, height: 700 });
  const views = [
    ["overview", "", "Keys by encoding"],
    ["boards", `b${long}`, "Ranking"],
    ["players", long, "Standings"],
    ["queues", `q${long}`, "Tasks"],
    ["keys", "", "Keys"],
    ["history", "", "Audit trail"],
    ["boards", "", "Templates", { tab: "templates" }],
  ];
  for (const [screen, name, table, params] of views) {
    await user.visit(screen, name, params);
    const edge = await user
      .find("table", table)
      .evaluate((it) =>
        Math.max(it.getBoundingClientRect().right, document.documentElement.scrollWidth),
      );
    assert.ok(edge <= 360, `${screen} is ${edge} pixels wide`);
  }
});

scenario("the theme is the system's until the user picks the other", async (user) => {
  const isDark = (expected) =>
    user.page.waitForFunction(
      (scheme) => getComputedStyle(document.body).colorScheme === scheme,
      expected ? "dark" : "light",
    );
  await user.visit("players");
  await isDark(false);
  await user.page.emulateMedia({ colorScheme: "dark" });
  await isDark(true);
  await user.press("Switch between light and dark");
  await user.page.reload();
  await isDark(false);
  await user.press("Switch between light and dark");
  await isDark(true);
});
