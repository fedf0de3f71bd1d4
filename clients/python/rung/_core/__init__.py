"""What the clients for threads and for asyncio share. It does no I/O except through a Runtime."""
