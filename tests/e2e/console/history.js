import assert from "node:assert/strict";

import { base64, forgetful, guarded as server, HTML, open, scenario } from "./rig.js";

const RANKING = ["Player", "Score"];

scenario("a deleted board is restored from its line, beside a new one", async (user) => {
  const board = `h: ${HTML}`;
  await server.call("Leaderboard.CreateBoard", {
    board: { name: board, seasons: { closeQueue: "rewards" } },
  });
  await server.addScores(board, { mia: 3, zoe: 2 });
  await user.visit("boards", board, { as: "operator" });
  await user.choose("More actions", "Delete the board…");
  await user.sees("2 entries. An operator can restore it");
  await user.confirm("Delete board", "delete");
  await user.page.goBack();
  await user.sees("There is no such board");
  await user.follow("Its history");
  await user.seesRows(
    "Audit trail",
    ["Who", "What"],
    [
      `on-call | Delete board ${board} deleted a board with 2 entries`,
      `root | Create board ${board}`,
    ],
  );

  await server.addScores(board, { newcomer: 1 });
  await user.press("Restore");
  assert.equal(await user.valueIn("Restore as"), `${board}:restored`);
  await user.confirm("Restore");
  await user.seesRows("Ranking", RANKING, ["mia | 3", "zoe | 2"]);
  await user.sees("The close queue rewards may get tasks");

  await user.choose("More actions", "Rename…");
  await user.type("New name", board);
  await user.submit("Rename board");
  await user.sees("That name is taken");
  assert.deepEqual(await server.scoresOn(board), { newcomer: 1 });
  await user.dialog.getByRole("checkbox").check();
  await user.confirm("Rename board");
  assert.deepEqual(await server.scoresOn(board), { mia: 3, zoe: 2 });
});

scenario("a purged queue comes back as a paused copy, inside a token's prefix", async (user) => {
  const queue = "eu:purged";
  await server.call("Queue.UpdateQueue", { queue, settings: { maxAttempts: 2 } });
  await server.call("Queue.Schedule", { queue, id: "invoice" });
  await server.call("Queue.Purge", { queue, state: "TASK_STATE_PENDING" });
  await user.visit("history", "", { as: "europe", q: "purged" });
  await user.follow(queue);
  await user.sees("No task is waiting");
  await user.page.goBack();
  await user.press("Restore a copy");
  await user.type("Restore as", "us:stolen");
  await user.submit("Restore");
  assert.match(await user.dialog.getByRole("alert").textContent(), /eu:/);
  await user.type("Restore as", "eu:purged-copy");
  await user.confirm("Restore");
  await user.seesRows("Tasks", ["Task"], ["invoice"]);
  await user.sees(/^Paused$/);
  await server.call("Key.Delete", { keys: [queue, "eu:purged-copy"] });
});

scenario("after a flush, a key is restored from its line or from a moment", async (user) => {
  await open.call("Set.Add", { key: "flushed", members: [base64("mia")] });
  await open.call("Key.DeleteAll", { confirm: true });
  await user.page.goto(`${open.url}#/history`);
  await user.press("Pick a key");
  await user.type("Key", "flushed");
  await user.confirm("Restore");
  await user.seesRows("Members", ["Member"], ["mia"]);

  await user.follow("History");
  await user.press("Restore a key");
  await user.type("Key", "flushed");
  await user.type("Restore as", "copy");
  await user.type("As it was at", "2001-01-01T09:00");
  await user.submit("Restore");
  // The browser is in Tokyo.
  await user.sees("2001-01-01T00:00:00");
  const inTokyo = new Date(Date.now() + 1000 + 9 * 3_600_000).toISOString().slice(0, 19);
  await user.type("As it was at", inTokyo.replace(/:00$/, ""));
  await user.confirm("Restore");
  await user.find("heading", "copy").waitFor();
  await user.seesRows("Members", ["Member"], ["mia"]);
});

scenario("a server without history promises no restore", async (user) => {
  await forgetful.addScores("gone", { mia: 1 });
  await user.page.goto(`${forgetful.url}#/boards/gone`);
  await user.choose("More actions", "Delete the board…");
  await user.sees("cannot be undone");
  await user.confirm("Delete board", "delete");
  await user.follow("History");
  await user.sees("deleted a board with 1 entry");
  assert.deepEqual(await user.buttons(), []);
});
