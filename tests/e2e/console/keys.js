import assert from "node:assert/strict";

import { base64, guarded as server, HTML, scenario } from "./rig.js";

scenario("sets and sorted sets are browsed and changed, whatever their bytes", async (user) => {
  const set = `k:[set] ${HTML}`;
  await server.call("Set.Add", { key: set, members: [base64([0xff, 0x41]), base64(HTML)] });
  const scores = { "": "-Infinity", "a\u202eb": 0.1, "z ": 1e300 };
  const members = Object.entries(scores).map(([member, score]) => ({
    member: base64(member),
    score,
  }));
  await server.call("SortedSet.Add", { key: "k:sorted", members });

  await user.visit("keys", "", { q: "k:*" });
  await user.seesRows(
    "Keys",
    ["Key", "Type", "Encoding", "Size"],
    [`${set} | Set | ziplist | 2`, "k:sorted | Sorted set | ziplist | 3"],
  );
  await user.follow("k:sorted");
  await user.pick("Order", "Highest first");
  await user.seesRows(
    "Members",
    ["Member", "Score"],
    ["z␣ | 1e+300", "a\\u{202e}b | 0.1", "empty | -Infinity"],
  );
  await user.press("Set expiry");
  await user.type("Expires in", "3d 30m");
  await user.confirm("Set expiry");
  await user.sees("in 3d");

  await user.follow("Keys");
  await user.type("Part of a name, or a pattern such as votes:*", "[set]");
  await user.seesRows("Keys", ["Key"], [set]);
  await user.follow(set);
  await user.choose("Actions for \\xffA", "Remove…");
  await user.confirm("Remove member");
  await user.seesRows("Members", ["Member"], [HTML]);
  assert.deepEqual((await server.call("Set.Members", { key: set })).members, [base64(HTML)]);
});

scenario("names that would look alike are told apart, and emoji stay whole", async (user) => {
  const shown = {
    "\u3164": "\\u{3164}",
    "mi\u00ada": "mi\\u{ad}a",
    "mia\u200d": "mia\\u{200d}",
    "mia\u00a0": "mia\\u{a0}",
    "mia\u{e0041}": "mia\\u{e0041}",
    "👩\u200d🚀❤\ufe0f1\ufe0f\u20e3": "👩\u200d🚀❤\ufe0f1\ufe0f\u20e3",
  };
  await server.addScores("alike", Object.fromEntries(Object.keys(shown).map((name) => [name, 1])));
  await user.visit("keys", "alike");
  await user.seesRows("Ranking", ["Player"], Object.values(shown));
});
