"""The driver of rung.aio.Client, with a task for each command. driver.py has the protocol."""

import asyncio
import json
import sys
from contextlib import suppress
from datetime import UTC, datetime

import rung
from thread_driver import client_options, reward, say, say_error, seconds


class Verbs:
    def __init__(self, client):
        self.client = client
        self.proceeding = asyncio.Event()

    async def add(self, member, repeat=1, **fields):
        reply = await self.client.add_score(member=member * repeat, mode="increment", **fields)
        return reply.entry.score

    async def top(self, **fields):
        return len((await self.client.top_n(**fields)).entries)

    async def walk(self, **fields):
        return [entry.member async for entry in self.client.iter_top_n(**fields)]

    async def pop(self, queue, **fields):
        reply = await self.client.pop_due(queues=queue, **fields)
        return [found.task.id for found in reply.deliveries]

    async def schedule(self, task, **fields):
        await self.client.schedule(queue="q", id=task, **fields)

    async def restore(self, time, **fields):
        last = await self.client.restore_key(time=datetime.fromtimestamp(time, UTC), **fields)
        return last.restored.size

    async def watch(self, **fields):
        async for top in self.client.watch_top_n(**fields):
            say(event="top", members=[entry.member for entry in top.entries])

    async def work(self, queue, **options):
        self.worker = self.client.work(queue, self.handle, **options)
        await self.worker.wait()

    async def stop(self, timeout):
        self.worker.stop(timeout)

    async def proceed(self):
        self.proceeding.set()

    async def handle(self, job):
        say(event="started", task=job.id, headers=job.task.headers)
        try:
            match job.payload:
                case b"fail":
                    raise ValueError("boom")
                case b"snooze":
                    await job.snooze(3600)
                case b"give_up":
                    await job.give_up("hopeless")
                case b"reward":
                    await job.complete(scores=reward(job), tasks=[{"queue": "receipts"}])
                case b"hold":
                    await self.proceeding.wait()
                case b"stuck":
                    while not self.proceeding.is_set():
                        with suppress(asyncio.CancelledError):
                            await self.proceeding.wait()
        except asyncio.CancelledError:
            say(event="signalled", task=job.id)
            raise
        finally:
            say(event="ended", task=job.id)

    async def run(self, id, do, **fields):
        try:
            say(id=id, result=await getattr(self, do)(**fields))
        except rung.RungError as error:
            say_error(id, error)


async def main():
    commands = asyncio.StreamReader(limit=2**20)
    loop = asyncio.get_running_loop()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(commands), sys.stdin)
    async with asyncio.TaskGroup() as tasks, rung.aio.Client(**client_options()) as client:
        verbs = Verbs(client)
        async for line in commands:
            tasks.create_task(verbs.run(**seconds(json.loads(line))))


asyncio.run(main())
