"""The process that moves bytes between one build's engines and the shared store.

The first engine that needs it binds a socket in the user's private folder, and starts it with that
socket as standard input (cxx/cache/carrier.cpp). It ends when no engine is connected and the
build's owner is gone, or after an idle time.

A message is its length and a list of strings: their number, then each with its length, all in 32
bits. A request is a verb, whether its sender can show a message, and the verb's arguments. A reply
is the trouble so far, whether the sender is to show it, and the data if there is any.
"""

import contextlib
import os
import select
import socket
import struct
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

import psutil

from offloadkit import _core
from offloadkit.sharing import CARRIER, OPTIONS, TIMEOUT, stores
from offloadkit.sharing.transfers import Transfers

_NUMBER = struct.Struct("=I")
_IDLE_WITH_OWNER, _IDLE_WITHOUT = 600, 5


class Carrier:
    def __init__(self, transfers: Transfers) -> None:
        self._transfers = transfers
        self._untold = threading.Lock()
        self._clients: list[threading.Thread] = []

    def serve(self, listener: socket.socket, is_over: Callable[[float], bool]) -> None:
        """Returns once no client is left and `is_over`, given the seconds since the last."""
        busy = time.monotonic()
        while self._clients or not is_over(time.monotonic() - busy):
            if select.select([listener], [], [], 0.2)[0]:
                client = threading.Thread(
                    target=self._talk, args=listener.accept()[:1], daemon=True
                )
                client.start()
                self._clients.append(client)
            if self._clients:
                busy = time.monotonic()
            self._clients = [client for client in self._clients if client.is_alive()]

    def _talk(self, connection: socket.socket) -> None:
        with (
            contextlib.suppress(OSError, struct.error),
            connection,
            connection.makefile("rb") as file,
        ):

            def number() -> int:
                return int(_NUMBER.unpack(file.read(_NUMBER.size))[0])

            size, request = number(), [file.read(number()) for _ in range(number())]
            # An engine that was killed leaves half a request.
            if size == _size_of(request):
                reply = self._answer(*request)
                head = _NUMBER.pack(_size_of(reply)) + _NUMBER.pack(len(reply))
                connection.sendall(head + b"".join(_NUMBER.pack(len(s)) + s for s in reply))

    def _answer(self, verb: bytes, can_tell: bytes, *arguments: bytes) -> list[bytes]:
        transfers, data = self._transfers, None
        if verb == b"get":
            data = transfers.get(arguments[0].decode(), int(arguments[1]) / 1000)
        elif verb == b"put":
            files = zip(map(bytes.decode, arguments[::2]), arguments[1::2], strict=True)
            data = b"" if transfers.put(list(files)) else None
        elif verb == b"check":
            transfers.get("0" * 40 + ".results", 0)
        else:
            transfers.finish()
        trouble = transfers.trouble
        news = bool(trouble and can_tell) and self._untold.acquire(blocking=False)
        return [os.fsencode(trouble), b"1" * news, *([] if data is None else [data])]


def carry(owner: int) -> NoReturn:
    """`owner` is the process whose build this is, or 0 if none is known."""
    # Whoever reads a pipe that the launcher had would otherwise wait for this process.
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    process = None
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(owner) if owner else None

    def is_over(idle: float) -> bool:
        if process is None:
            return idle > _IDLE_WITHOUT
        return idle > _IDLE_WITH_OWNER or not process.is_running()

    location, read_only = _core.shared_store()
    open_store = stores.prepare(location, os.environ.get(OPTIONS, ""), read_only)
    transfers = Transfers(stores.public_name(location), open_store, float(os.environ[TIMEOUT]))
    os.chdir("/")
    with socket.socket(fileno=0) as listener:
        Carrier(transfers).serve(listener, is_over)
        Path(os.environ[CARRIER]).unlink(missing_ok=True)
    transfers.finish()
    # Libraries wait at exit for their connections, which may hang.
    os._exit(0)


def _size_of(strings: Sequence[bytes]) -> int:
    return _NUMBER.size + sum(_NUMBER.size + len(string) for string in strings)
