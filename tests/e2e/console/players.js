import assert from "node:assert/strict";

import { base64, guarded as server, HTML, scenario } from "./rig.js";

const STANDINGS = ["Board", "Rank", "Score"];

scenario("a player is found, corrected, hidden, removed, banned and erased", async (user) => {
  const member = `cheat ${HTML}`;
  await server.call("Leaderboard.CreateBoard", {
    board: { name: "p:league", seasons: {}, league: { tiers: [{ name: "Wood" }] } },
  });
  await server.addScores("p:arena", { [member]: 900, rival: 50 });
  await server.addScores("p:league", { [member]: 5, rival: 7 });
  await server.call("Set.Add", { key: "p:friends", members: [base64(member)] });
  const league = "p:league Wood, #2 in cohort 1 | 2 | 5";

  await user.visit("players");
  await user.type("Player", member);
  await user.press("Find player");
  await user.seesRows("Standings", STANDINGS, ["p:arena | 1 | 900", league]);

  await user.choose("Actions on p:arena", "Correct the score…");
  await user.type("Score", "1,5");
  await user.submit("Correct score");
  await user.sees("Score must be a number");
  await user.type("Score", "40");
  await user.confirm("Correct score");
  await user.seesRows("Standings", STANDINGS, ["p:arena | 2 | 40", league]);

  await user.choose("Actions on p:arena", "Hide…");
  await user.confirm("Hide player");
  assert.deepEqual(await server.scoresOn("p:arena"), { rival: 50 });
  await user.seesRows("Standings", STANDINGS, ["Hidden p:arena | 2 | 40", league]);
  await user.choose("Actions on p:arena", "Unhide");
  await user.seesRows("Standings", STANDINGS, ["p:arena | 2 | 40", league]);

  await user.choose("Actions on p:arena", "Remove the score…");
  await user.page.keyboard.press("Escape");
  assert.deepEqual(await server.scoresOn("p:arena"), { rival: 50, [member]: 40 });
  await user.choose("Actions on p:arena", "Remove the score…");
  await user.confirm("Remove score");
  await user.seesRows("Standings", STANDINGS, [league]);

  await user.press("Ban");
  await user.type("Boards whose names begin with", "p:");
  await user.confirm("Ban player");
  assert.deepEqual(await server.scoresOn("p:league"), { rival: 7 });
  await user.seesRows("Bans", ["Hidden on"], ["boards named p:*"]);
  await user.press("Lift");
  await user.confirm("Lift ban");
  assert.deepEqual(await server.scoresOn("p:league"), { rival: 7, [member]: 5 });

  await user.press("Erase");
  assert.ok(await user.find("button", "Erase player").isDisabled());
  await user.type("Type “erase” to confirm", "erase");
  await user.submit("Erase player");
  await user.sees("The name is still in p:friends");
  await user.dialog.getByRole("checkbox").check();
  await user.confirm("Erase player");
  await user.sees("No scores");
  assert.ok(!(await server.call("Key.Describe", { key: "p:friends" })).type);
});
