// What is particular to the TypeScript library, against the server at RUNG_SERVER.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import test from "node:test";

import { Rung } from "rung-client";

const address = process.env.RUNG_SERVER;
const rung = new Rung({ address });
const invalid = (message) => ({ name: "RungError", code: "INVALID_ARGUMENT", message });

test("every RPC is a method, and each paged one has an iterator", () => {
  const folder = new URL("../../../../proto/rung/v1/", import.meta.url);
  const owners = { "key.proto": "keys", "set.proto": "sets", "sorted_set.proto": "sortedSets" };
  const wanted = readdirSync(folder).flatMap((file) => {
    const text = readFileSync(new URL(file, folder), "utf8");
    return [...text.matchAll(/^ +rpc (\w)(\w+)\((\w+)\)/gm)].flatMap(([, first, rest, request]) => {
      const paged = new RegExp(`^message ${request} \\{[^}]* page_token =`, "m").test(text);
      const name = first.toLowerCase() + rest;
      return (paged ? [name, `${name}Pages`] : [name]).map((each) => [owners[file], each]);
    });
  });
  assert(wanted.length > 100);
  const missing = wanted.filter(([owner, name]) => !(owner ? rung[owner] : rung)[name]);
  assert.deepEqual(missing, []);
});

test("an audit entry's time restores the very last write before a delete", async () => {
  for (let score = 1; score <= 5; score++) {
    await rung.addScore({ board: "undone", member: "mia", score });
    await rung.deleteBoard({ board: "undone" });
    const { value: page } = await rung.listAuditEntriesPages({ prefix: "undone" }).next();
    const last = await rung.restoreKey({ key: "undone", time: page.entries[0].undoTime });
    assert.equal(last.restored.type, "board");
    assert.equal((await rung.rank({ board: "undone", member: "mia" })).entry.score, score);
  }
});

test("text that UTF-8 cannot hold fails its own call and no other", async () => {
  const add = (member) => rung.addScore({ board: "dice", member });
  const [whole, half] = [add("🎲"), add("🎲".slice(0, 1))];
  await assert.rejects(half, invalid(/member has half of a surrogate pair/));
  assert.equal((await whole).entry.member, "🎲");
});

test("a handler's error is kept, even if it is cut inside a character", async () => {
  await rung.schedule({ queue: "wordy", id: "t" });
  const worker = rung.work(
    "wordy",
    () => {
      void worker.stop();
      throw new Error("🎲".repeat(1000));
    },
    { name: "w1" },
  );
  await worker.done;
  const { task } = await rung.getTask({ queue: "wordy", id: "t" });
  assert.deepEqual([task.lastError.slice(0, 9), task.failures[0].worker], ["Error: 🎲", "w1"]);
});

test("a timeout may be of any length", async () => {
  for (const timeout of [Number.MAX_SAFE_INTEGER, Infinity]) {
    assert.equal((await rung.getCaller({}, { timeout })).role, "admin");
  }
});

test("tiebreakers are exact, as numbers where those can hold them", async () => {
  const tiebreakers = [-5, 2n ** 53n + 1n];
  await rung.createBoard({ board: { name: "laps", tiebreakers: ["ascending", "descending"] } });
  await rung.addScore({ board: "laps", member: "zoë", score: 1.5, tiebreakers, metadata: "kart" });
  const { entry } = await rung.rank({ board: "laps", member: "zoë" });
  assert.deepEqual([entry.member, entry.rank, entry.tiebreakers], ["zoë", 1, tiebreakers]);
  assert.deepEqual(entry.metadata, Buffer.from("kart"));
});

test("a board that was read can be changed and written back, or changed by a mask", async () => {
  const seasons = { grace: 1500, closeQueue: "payouts" };
  const { board } = await rung.createBoard({ board: { name: "league", seasons } });
  const changed = await rung.updateBoard({ board: { ...board, rankStyle: "dense" } });
  assert.deepEqual(changed.board, { ...board, rankStyle: "dense" });
  const cleared = await rung.updateBoard({
    board: { name: "league" },
    updateMask: ["seasons.closeQueue"],
  });
  assert.deepEqual([cleared.board.seasons.closeQueue, cleared.board.seasons.grace], ["", 1500]);
});

test("times are dates and milliseconds", async () => {
  const dueTime = new Date(Date.now() + 60_001);
  await rung.schedule({ queue: "timed", id: "t", dueTime });
  const { task } = await rung.reschedule({ queue: "timed", id: "t", shift: -1500 });
  assert.deepEqual([task.dueTime, task.state], [new Date(dueTime - 1500), "pending"]);
});

test("a request of the wrong shape is refused, and says what to change", async () => {
  const add = (fields, options) => rung.addScore({ board: "no", member: "m", ...fields }, options);
  await assert.rejects(add({ scor: 1 }), invalid(/no field "scor"; it has board, member, score/));
  await assert.rejects(add({ mode: "incr" }), invalid(/one of best, set, increment, not 'incr'/));
  await assert.rejects(add({ score: "5" }), invalid("score must be a number, not '5'"));
  await assert.rejects(add({ score: null }), invalid("score must be a number, not null"));
  await assert.rejects(add({ tiebreakers: [2 ** 53] }), invalid(/a bigint from 2\^53 on/));
  await assert.rejects(add({ tiebreakers: [2n ** 63n] }), invalid(/out of range/));
  await assert.rejects(add({}, { timeOut: 1 }), invalid(/no field "timeOut"/));
  await assert.rejects(rung.rank(null), invalid(/must be an object/));
  await assert.rejects(rung.sets.add({ key: "no", members: "mia" }), invalid(/an array/));
  await assert.rejects(rung.popDue({ queues: ["no"], wait: "1s" }), invalid(/milliseconds/));
  const both = { queue: "no", delay: 1, dueTime: new Date() };
  await assert.rejects(rung.schedule(both), invalid("give only one of dueTime and delay"));
  assert.equal((await rung.keys.describe({ key: "no" })).type, "");
});

test("bad options are refused at once", () => {
  assert.throws(() => new Rung({ adress: address }), invalid(/no field "adress"/));
  assert.throws(() => new Rung({ address: "http://localhost" }), invalid(/HOST:PORT/));
  assert.throws(() => new Rung({ tls: { ca: "ca.crt" } }), invalid(/contents of a PEM file/));
  assert.throws(() => new Rung({ token: "game write s3cret" }), invalid(/^token must be one/));
  assert.throws(() => new Rung({ traceparent: "00-" }), invalid(/must be a function/));
  assert.throws(() => rung.work("q", () => {}, { concurency: 2 }), invalid(/"concurency"/));
  assert.throws(() => rung.work("q", () => {}, { concurrency: 0 }), invalid(/from 1 to/));
});

test("a request is read when the call is made", async () => {
  const request = { key: "reused", members: ["a"] };
  const first = rung.sets.add(request);
  request.members[0] = "b";
  await Promise.all([first, rung.sets.add(request)]);
  assert.equal((await rung.sets.card({ key: "reused" })).count, 2);
});

test("calls that cannot share a batch work too", async () => {
  await rung.schedule({ queue: "purged" });
  assert.equal((await rung.purge({ queue: "purged", state: "pending" })).count, 1);
  assert.match((await rung.getStatus()).version, /^\d+\.\d+/);
  const { results } = await rung.execute({ operations: [{ setCard: { key: "none" } }] });
  assert.deepEqual(results, [{ setCard: { count: 0 } }]);
});

test("a signal ends a call that waits, a batched one, and a watch", async () => {
  const cancelled = { code: "CANCELLED" };
  const waiting = { queues: ["idle"], wait: 600_000 };
  const controller = new AbortController();
  const { signal } = controller;
  const popped = assert.rejects(rung.popDue(waiting, { signal }), cancelled);
  const watch = rung.watchTopN({ board: "idle" }, { signal });
  await watch.next();
  const watched = assert.rejects(watch.next(), cancelled);
  controller.abort();
  await Promise.all([popped, watched]);
  const added = rung.addScore({ board: "idle", member: "mia" }, { signal });
  await assert.rejects(added, { ...cancelled, inDoubt: false });
  assert.equal((await rung.topN({ board: "idle" })).total, 0);
});

test("closing stops workers, ends watches and refuses new calls", async () => {
  const own = new Rung({ address });
  const watch = own.watchTopN({ board: "quiet" });
  await watch.next();
  const watched = watch.next();
  await own.schedule({ queue: "closing" });
  await new Promise((closed) => {
    own.work("closing", async () => {
      closed(own.close());
      await own.addScore({ board: "last", member: "mia" });
    });
  });
  assert.equal((await watched).done, true);
  await assert.rejects(own.getStatus(), { message: "the client is closed" });
  assert.equal((await rung.topN({ board: "last" })).total, 1);
  assert.equal((await rung.keys.describe({ key: "closing" })).size, 0);
});

test("a completion that is refused fails the task, even if it was not awaited", async () => {
  await rung.schedule({ queue: "careless", id: "t", payload: "x" });
  await new Promise((stopped) => {
    const worker = rung.work("careless", (task, { complete }) => {
      void complete({ scores: [{ board: "b", member: "" }] });
      stopped(worker.stop());
    });
  });
  const { task } = await rung.getTask({ queue: "careless", id: "t" });
  assert.match(task.lastError, /member/);
});
