import assert from "node:assert/strict";

import { base64, guarded as server, HTML, scenario } from "./rig.js";

const queueNamed = async (queue) => (await server.call("Queue.GetQueue", { queue })).queue;

async function addDeadTask(queue, id, error, fields = {}) {
  await server.call("Queue.Schedule", { queue, id, ...fields });
  const { deliveries } = await server.call("Queue.PopDue", { queues: [queue], worker: HTML });
  await server.call("Queue.Nack", { tokens: [deliveries[0].token], error, giveUp: true });
}

scenario("a dead task shows why it failed, and many are redriven or purged", async (user) => {
  const queue = `mail ${HTML}`;
  const payload = `{"player":76561198012345678901,"note":${JSON.stringify(HTML)}}`;
  await addDeadTask(queue, HTML, `bounced ${HTML}`, {
    payload: base64(payload),
    headers: { [HTML]: HTML },
  });
  for (const id of ["a", "b", "c", "d"])
    await addDeadTask(queue, id, id < "c" ? "timeout" : "refused");

  await user.visit("queues", "", { q: "mail" });
  await user.seesRows("Queues", ["Queue", "Due", "Dead"], [`${queue} | 0 | 5`]);
  await user.follow(queue);
  await user.follow("Dead 5");
  await user.follow(HTML);
  await user.sees(`bounced ${HTML}`);
  await user.sees('"player": 76561198012345678901,');
  await user.seesRows("Headers", ["Name", "Value"], [`${HTML} | ${HTML}`]);
  assert.equal((await user.download(() => user.press("Download"))).toString(), payload);
  await user.page.goBack();

  await user.type("Payload or error contains…", "timeout");
  await user.seesRows("Tasks", ["Task"], ["a", "b"]);
  await user.press("Redrive matches");
  await user.confirm("Redrive tasks");
  await user.type("Payload or error contains…", "");
  await user.seesRows("Tasks", ["Task"], [HTML, "c", "d"]);
  await user.find("checkbox", "Select c").check();
  await user.press("Redrive 1");
  await user.seesRows("Tasks", ["Task"], [HTML, "d"]);

  await user.type("Id begins with…", "d");
  await user.press("Purge matches");
  await user.sees("whose id begins with d");
  await user.confirm("Purge tasks", "purge");
  const { pending, dead } = await queueNamed(queue);
  assert.deepEqual([pending, dead], ["3", "1"]);
});

scenario("tasks are run and cancelled, and a queue is paused and configured", async (user) => {
  const queue = "jobs";
  await server.call("Queue.Schedule", {
    queue,
    id: "binary",
    delay: "3600s",
    payload: base64([0, 255, 65]),
  });
  await server.call("Queue.Schedule", {
    queue,
    id: "sweep",
    delay: "7200s",
    repeat: { interval: "86400s" },
  });
  await user.visit("queues", queue, { task: "binary" });
  await user.sees("00 ff 41");
  await user.press("Run now");
  await user.confirm("Run now");
  assert.equal((await queueNamed(queue)).due, "1");

  await user.follow(queue);
  await user.press("Pause");
  await user.confirm("Pause queue");
  assert.ok((await queueNamed(queue)).paused);
  await user.press("Resume");
  await user.sees("Active");

  await user.press("Edit");
  await server.call("Queue.UpdateQueue", { queue, settings: { maxAttempts: 7 } });
  await user.type("Lease", "90");
  await user.submit("Save changes");
  await user.sees("Lease must be a time such as");
  await user.type("Lease", "1.5m");
  await user.confirm("Save changes");
  const { settings } = await queueNamed(queue);
  assert.deepEqual([settings.lease, settings.maxAttempts], ["90s", 7]);

  await user.follow("Series");
  await user.seesRows("Series", ["Series", "Repeats"], ["sweep | Every 1d"]);
  await user.sees(/in 3d [12]h/);
  await user.choose("Actions for sweep", "Cancel the series…");
  await user.confirm("Cancel task");
  await user.sees("No series");

  await user.choose("More actions", "Schedule a task…");
  await user.type("Id", "later");
  await user.type("Due in", "10m");
  await user.confirm("Schedule");
  await user.follow("Pending 2");
  await user.seesRows("Tasks", ["Task"], ["binary", "later"]);
  await user.find("checkbox", "Select this page").check();
  await user.press("Cancel 2");
  await user.confirm("Cancel tasks");
  await user.sees("No task is waiting");
});

scenario(
  "a missing queue is not called active, and a finished task's id is freed",
  async (user) => {
    const queue = "deduped";
    await user.visit("queues", queue, { tab: "done" });
    await user.sees("No queue has this name");
    assert.equal(await user.page.getByText("Active").count(), 0);

    await server.call("Queue.UpdateQueue", { queue, settings: { dedupeWindow: "3600s" } });
    await server.call("Queue.Schedule", { queue, id: "paid" });
    const { deliveries } = await server.call("Queue.PopDue", { queues: [queue] });
    await server.call("Queue.Ack", { tokens: [deliveries[0].token] });
    await user.choose("Actions for paid", "Free the id…");
    await user.sees("can then be scheduled, and run, again");
    await user.confirm("Free id");
    await server.call("Queue.Schedule", { queue, id: "paid" });
    assert.equal((await queueNamed(queue)).pending, "1");
  },
);

scenario("series are found among many other tasks, and while they run", async (user) => {
  const queue = "crowded";
  const repeat = { interval: "86400s" };
  await server.call("Queue.Schedule", { queue, id: "running", repeat });
  await server.call("Queue.PopDue", { queues: [queue], lease: "3600s" });
  await Promise.all(Array.from({ length: 60 }, () => server.call("Queue.Schedule", { queue })));
  await server.call("Queue.Schedule", { queue, id: "waiting", delay: "3600s", repeat });
  await user.visit("queues", queue, { tab: "series" });
  await user.seesRows("Series", ["Series"], ["running", "waiting"]);
});
