import assert from "node:assert/strict";

import { eventually, guarded as server, HTML, scenario } from "./rig.js";

const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index + 1));
const RANKING = ["Rank", "Player", "Score"];

scenario("boards are searched and paged, and a board's top is live", async (user) => {
  const name = (number) => `many:${String(number).padStart(3, "0")}`;
  await server.call("Leaderboard.AddScores", {
    scores: numbered(60, (n) => ({ board: name(n), member: "mia", score: 1 })),
  });
  await user.visit("boards");
  await user.type("Board name begins with…", "many:0");
  await user.page.waitForURL(/q=many/);
  await user.seesRows("Boards", ["Board"], numbered(50, name));
  await user.press("Next");
  await user.seesRows("Boards", ["Board"], numbered(60, name).slice(50));
  await user.page.reload();
  await user.sees("A later page");
  await user.seesRows("Boards", ["Board"], numbered(60, name).slice(50));

  await user.follow("many:060");
  await user.seesRows("Ranking", RANKING, ["1 | mia | 1"]);
  await server.addScores("many:060", { [HTML]: 1234567.125 });
  await user.seesRows("Ranking", RANKING, [`1 | ${HTML} | 1,234,567.125`, "2 | mia | 1"]);

  await user.page.goBack();
  await user.seesRows("Boards", ["Board"], numbered(60, name).slice(50));
  await user.type("Board name begins with…", "any:007");
  await user.follow("look anywhere in the name");
  await user.seesRows("Keys", ["Key"], ["many:007"]);
});

scenario("a ranking in which everyone ties is paged back one page at a time", async (user) => {
  const board = "tied";
  await server.call("Leaderboard.CreateBoard", {
    board: { name: board, rankStyle: "RANK_STYLE_DENSE" },
  });
  await server.addScores(board, Object.fromEntries(numbered(60, (n) => [`p${n}`, 7])));
  await server.call("Key.Expire", { key: board, ttl: "180000s" });
  await user.visit("boards", board);
  await user.sees("Expires in 2d");
  await user.sees("60 players");
  for (const [button, first] of [
    ["Next", 26],
    ["Next", 51],
    ["Previous", 26],
    ["Previous", 1],
  ]) {
    await user.press(button);
    await eventually(async () =>
      assert.equal((await user.rows("Ranking", RANKING))[0], `1 | p${first} | 7`),
    );
  }
  await user.sees(/^Live$/);
});

scenario("a ranking is paged both ways, searched by name and rank, and counted", async (user) => {
  await server.addScores("long", Object.fromEntries(numbered(60, (n) => [`p${n}`, 1000 - n])));
  const starts = (row) =>
    eventually(async () => assert.equal((await user.rows("Ranking", RANKING))[0], row));
  await user.visit("boards", "long");
  await user.sees("60 players");
  await user.press("Next");
  await starts("26 | p26 | 974");
  await user.press("Next");
  await starts("51 | p51 | 949");
  await user.page.reload();
  await starts("51 | p51 | 949");
  await user.press("Previous");
  await starts("26 | p26 | 974");
  await user.type("Find a player, or #rank", "#40");
  await starts("40 | p40 | 960");
  await user.type("Find a player, or #rank", "p30");
  await starts("18 | p18 | 982");
  await user.press("Top");
  await starts("1 | p1 | 999");

  const bars = await user.page
    .getByRole("img", { name: /entr(y|ies):/ })
    .evaluateAll((all) => all.map((bar) => bar.ariaLabel));
  assert.equal(bars[0], "2 entries: 940 to under 942");
  assert.equal(
    bars.reduce((total, bar) => total + parseInt(bar), 0),
    60,
  );
});

scenario("a league is created, edited and closed, with its cohorts and teams", async (user) => {
  const board = `league ${HTML}`;
  await user.visit("boards");
  await user.press("New board");
  await user.type("Name", board);
  await user.pick("A new score", "Adds scores up");
  for (const feature of [/^Teams/, /^Seasons/, /^League/])
    await user.dialog.getByRole("checkbox", { name: feature }).check();
  await user.type("Time zone", "Mars/Olympus");
  await user.submit("Create board");
  assert.match(await user.dialog.getByRole("alert").textContent(), /time-zone database/);
  await user.pick("A season ends", "When closed by hand");
  await user.confirm("Create board");

  await server.addScores(board, { mia: 30, zoe: 20 }, { team: HTML });
  await server.addScores(board, { ana: 10 }, { team: "blue" });
  await user.follow("Teams");
  await user.seesRows("Ranking", ["Team", "Score"], [`${HTML} | 50`, "blue | 10"]);
  await user.follow(HTML);
  await user.seesRows("Contributions", ["Player", "Earned"], ["mia | 30", "zoe | 20"]);
  await user.follow("Cohorts");
  await user.seesRows("Cohort", ["Player", ""], ["mia | Going up", "zoe | ", "ana | "]);

  await user.press("Edit");
  await server.call("Leaderboard.UpdateBoard", { board: { name: board, maxScore: 500 } });
  await user.type("Closed seasons kept", "4");
  await user.confirm("Save changes");
  const { board: saved, season } = await server.call("Leaderboard.GetBoard", { board });
  assert.deepEqual([saved.seasons.keep, saved.maxScore, saved.league.tiers.length], [4, 500, 3]);

  await user.choose("More actions", "Close the season…");
  await user.confirm("Close season");
  await user.type("Find a player’s cohort", "mia");
  await user.sees("mia is in Silver");
  await user.press("Change tier");
  await user.pick("Tier", "Gold");
  await user.confirm("Move player");
  await user.sees("mia is in Gold");

  await user.follow("Seasons");
  await user.follow(season.id);
  await user.choose("Actions for ana", "Correct the score…");
  await user.type("Score", "99");
  await user.confirm("Correct score");
  assert.deepEqual(await server.scoresOn(board, season.id), { ana: 99, mia: 30, zoe: 20 });
  assert.deepEqual(await server.scoresOn(board), {});
});

scenario("a template is saved as it was filled in", async (user) => {
  await user.visit("boards", "", { tab: "templates" });
  await user.press("New template");
  await user.type("Names that begin with", "lap:");
  await user.pick("Order", "Lowest first");
  await user.dialog.getByRole("checkbox", { name: /^Seasons/ }).check();
  await user.pick("On", "Friday");
  await user.type("Grace for late scores", "1h 30m");
  await user.confirm("Save template");
  await server.addScores("lap:1", { mia: 61 });
  const { board } = await server.call("Leaderboard.GetBoard", { board: "lap:1" });
  assert.deepEqual(
    [board.order, board.seasons.calendar.weekday, board.seasons.grace],
    ["ORDER_ASCENDING", "WEEKDAY_FRIDAY", "5400s"],
  );
});

scenario("an export has every entry, and stays text in a spreadsheet", async (user) => {
  const board = "export";
  await server.call("Leaderboard.CreateBoard", {
    board: { name: board, rankStyle: "RANK_STYLE_COMPETITION", tiebreakers: ["ORDER_DESCENDING"] },
  });
  const odd = { "=1+1": 9, "@a": 8, '-"a",b': 8, " +é": 7, "'=x": 6, "a\nb": 5 };
  await server.addScores(board, odd, { tiebreakers: ["9007199254740993"] });
  await server.addScores(board, Object.fromEntries(numbered(2500, (n) => [`p${n}`, -n])), {
    tiebreakers: [0],
  });
  await user.visit("boards", board);
  await user.page.route("**/ScanBoard", () => {}, { times: 1 });
  await user.press("Export");
  await Promise.all([user.page.waitForRequest("**/ScanBoard"), user.submit("Download")]);
  await Promise.all([user.page.waitForEvent("requestfailed"), user.confirm("Cancel")]);

  await user.press("Export");
  const file = await user.download(() => user.confirm("Download"));
  const lines = [
    "\ufeffmember,score,rank,tiebreaker_1,metadata_base64",
    ...["'=1+1,9,1", "'@a,8,2", `"'-""a"",b",8,2`, "' +é,7,4", "''=x,6,5", '"a\nb",5,6'].map(
      (start) => `${start},9007199254740993,`,
    ),
    ...numbered(2500, (n) => `p${n},${-n},${n + 6},0,`),
  ];
  assert.equal(file.toString(), lines.join("\n") + "\n");
});
