import assert from "node:assert/strict";

import { base64, guarded as server, scenario, SECRETS } from "./rig.js";

scenario("signing in takes a known token, and signing out forgets it", async (user) => {
  await user.page.goto(`${server.url}#/queues`);
  await user.type("Token", "not-a-secret-of-anyone");
  await user.press("Sign in");
  await user.sees("does not know this token");
  await user.type("Token", ` ${SECRETS.write} `);
  await user.press("Sign in");
  await user.find("heading", "Queues").waitFor();
  await user.page.reload();
  await user.sees("Read and write");
  await user.press("Sign out");
  await user.sees("Sign in to Rung");
  assert.equal(await user.page.evaluate(() => sessionStorage.length + localStorage.length), 0);
});

scenario("a new token takes the place of one that was revoked", async (user) => {
  await user.page.goto(server.url);
  await user.page.evaluate(() => sessionStorage.setItem("rung.token", "a-revoked-secret"));
  await user.page.reload();
  await user.sees("no longer valid");
  await user.type("Token", SECRETS.read);
  await user.page.getByRole("checkbox").check();
  await user.press("Sign in");
  await user.sees("Read only");
  await user.page.reload();
  await user.sees("Read only");
  await user.press("Sign out");
});

scenario("a browser that blocks the site's data can still sign in", async (user) => {
  await user.page.addInitScript(() => {
    for (const name of ["localStorage", "sessionStorage"]) {
      Object.defineProperty(window, name, {
        get() {
          throw new DOMException("Access is denied", "SecurityError");
        },
      });
    }
  });
  await user.page.goto(server.url);
  await user.type("Token", SECRETS.read);
  await user.press("Sign in");
  await user.sees("Read only");
});

scenario("a read-only token sees the data, and is offered no change", async (user) => {
  await server.addScores("r:board", { reader: 1 });
  await server.call("Queue.Schedule", { queue: "r:queue", id: "task", headers: { a: "b" } });
  await server.call("Set.Add", { key: "r:set", members: [base64("reader")] });
  const views = [
    ["boards", "", { q: "r:" }, "Boards", []],
    ["boards", "r:board", {}, "Ranking", ["Export"]],
    ["players", "reader", {}, "Standings", []],
    ["queues", "r:queue", {}, "Tasks", []],
    ["queues", "r:queue", { task: "task" }, "Headers", []],
    ["keys", "r:set", {}, "Members", []],
  ];
  for (const [screen, name, params, table, buttons] of views) {
    await user.visit(screen, name, { ...params, as: "read" });
    await user.find("table", table).waitFor();
    const offered = (await user.buttons()).filter((label) => !["Previous", "Next"].includes(label));
    assert.deepEqual(offered, buttons);
  }
  await user.visit("history", "", { as: "read" });
  await user.sees("History needs the operator role");
});

scenario("a token with a prefix works inside it", async (user) => {
  await server.addScores("eu:cup", { traveller: 1 });
  await server.addScores("us:cup", { traveller: 2 });
  await server.call("Queue.PauseQueue", { queue: "eu:mail" });
  await server.call("Queue.PauseQueue", { queue: "us:mail" });
  await user.visit("overview", "", { as: "europe" });
  await user.sees("eu:mail is paused");
  assert.doesNotMatch(await user.page.locator("main").textContent(), /us:mail/);

  await user.follow("Keys");
  await user.seesRows("Keys", ["Key"], ["eu:cup", "eu:mail"]);
  await user.visit("boards", "", { as: "europe", q: "cu" });
  await user.seesRows("Boards", ["Board"], ["eu:cup"]);
  await user.visit("boards", "us:cup", { as: "europe" });
  await user.sees("Your token may not see this");

  await user.visit("players", "traveller", { as: "europe" });
  await user.seesRows("Standings", ["Board"], ["eu:cup"]);
  assert.ok(!(await user.buttons()).includes("Erase"));
  await user.press("Ban");
  await user.confirm("Ban player");
  assert.deepEqual(await server.scoresOn("eu:cup"), {});
  assert.deepEqual(await server.scoresOn("us:cup"), { traveller: 2 });
  await user.follow("History");
  await user.seesRows("Audit trail", ["Who"], ["europe", "root"]);
});
