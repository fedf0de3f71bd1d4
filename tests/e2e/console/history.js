import assert from "node:assert/strict";

import { guarded as server, HTML, scenario } from "./rig.js";

scenario("a deleted board is restored from its line in the audit trail", async (user) => {
  const board = `h: ${HTML}`;
  await server.addScores(board, { mia: 3, zoe: 2 });
  await user.visit("boards", board, { as: "operator" });
  await user.choose("More actions", "Delete the board…");
  await user.sees("2 entries.");
  await user.confirm("Delete board", "delete");
  assert.deepEqual(await server.scoresOn(board), {});
  await server.addScores(board, { newcomer: 1 });

  await user.follow("History");
  await user.type("Key begins with…", "h:");
  await user.seesRows("Audit trail", ["Who"], ["on-call"]);
  assert.ok((await user.rows("Audit trail", ["What"]))[0].includes(`${board}board with 2 entries`));
  await user.press("Restore");
  await user.submit("Restore");
  assert.match(await user.dialog.getByRole("alert").textContent(), /exists/);
  await user.type("Restore as", "h:back");
  await user.confirm("Restore");
  await user.seesRows("Ranking", ["Player", "Score"], ["mia | 3", "zoe | 2"]);
  assert.deepEqual(await server.scoresOn(board), { newcomer: 1 });
});
