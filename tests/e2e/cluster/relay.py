"""A stretch of network in front of one port, which can go silent or break."""

import socket
from contextlib import suppress
from threading import Event, Thread

from harness import free_port


class Relay:
    """While `open` is clear, bytes are held and no connection is closed, as in a partition.

    While `replies` is clear, the same goes for what the target sends.
    """

    def __init__(self, target_port):
        self.target_port, self.port = target_port, free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.listener = socket.create_server(("127.0.0.1", self.port))
        self.accepted = []
        self.open, self.replies = Event(), Event()
        self.open.set()
        self.replies.set()

    def __enter__(self):
        Thread(target=self.accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.open.set()
        self.replies.set()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def cut(self):
        """Breaks every connection, which loses the replies that are held. New ones work."""
        for near in list(self.accepted):
            with suppress(OSError):
                near.shutdown(socket.SHUT_RDWR)
        self.replies.set()

    def accept(self):
        with suppress(OSError):
            while True:
                self.accepted.append(near := self.listener.accept()[0])
                Thread(target=self.join, args=[near], daemon=True).start()

    def join(self, near):
        target = ("127.0.0.1", self.target_port)
        with near, suppress(ConnectionError), socket.create_connection(target) as far:
            back = Thread(target=self.carry, args=[far, near, self.replies], daemon=True)
            back.start()
            self.carry(near, far, self.open)
            back.join()

    def carry(self, source, sink, gate):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := source.recv(65536)) and self.open.wait() and gate.wait():
                sink.sendall(data)
        self.open.wait()
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
