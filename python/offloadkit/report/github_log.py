"""Keeps a GitHub runner from taking anything that we pass on for a workflow command.

The runner obeys a line that starts with `::` after white space, and a line that has `##[` anywhere.
Its `stop-commands` would not do: it reads standard output and standard error in no fixed order,
and the token would spoil JSON. So both descriptors lead through a filter, which also catches what
a config's child processes write, and the commands that are meant go around it.
"""

import atexit
import contextlib
import io
import os
import re
import sys
import threading
from typing import cast

# Every byte of Unicode's white space, and of a byte order mark, lies outside visible ASCII.
_OPENING = re.compile(rb"((?:^|\r)[^!-~\r]*)::")
_MOST_MESSAGE_CHARACTERS = 4096


def _defuse(line: bytes) -> bytes:
    return _OPENING.sub(rb"\1\\::", line).replace(b"##[", rb"##\[")


def is_guarded() -> bool:
    return isinstance(sys.stdout, _Log)


def has_sent() -> bool:
    return any(cast(_Log, log).commands for log in (sys.stdout, sys.stderr))


def send(name: str, message: str, **properties: object) -> None:
    """Has the runner obey a command when we exit. Properties that are None are left out."""

    def escape(text: str, special: str) -> str:
        return re.sub(f"[{special}]", lambda match: f"%{ord(match[0]):02X}", text)

    pairs = (
        f"{key}=" + escape(str(value), "%\r\n:,")
        for key, value in properties.items()
        if value is not None
    )
    head = f"{name} {','.join(pairs)}".rstrip()
    body = escape(message[:_MOST_MESSAGE_CHARACTERS], "%\r\n")
    # The runner copies the message into the log, where its own marks have that form.
    line = f"::{head}::{body}\n".replace("##[", r"##\[")
    cast(_Log, sys.stdout).commands.append(line.encode(errors="replace"))


class _Log(io.TextIOWrapper):
    """Stands in for standard output or error. `commands` are written unfiltered when we exit."""

    def __init__(self, descriptor: int) -> None:
        raw = io.BufferedWriter(io.FileIO(descriptor, "w", closefd=False))
        super().__init__(raw, "utf-8", "surrogateescape", line_buffering=True)
        self.commands: list[bytes] = []


def guard() -> None:
    """Filters all that this process and its children print from now on."""
    # An offloadkit that we start has its output read by us, and no step of its own to annotate.
    os.environ["OFFLOADKIT_GITHUB"] = "0"
    if os.path.sameopenfile(1, 2):
        # One pipe keeps their lines in order.
        sys.stdout, sys.stderr = _filtered(1, 2)
    else:
        sys.stdout, sys.stderr = *_filtered(1), *_filtered(2)


def _filtered(*descriptors: int) -> list[_Log]:
    source, sink = os.pipe()
    destination = os.dup(descriptors[0])
    for descriptor in descriptors:
        os.dup2(sink, descriptor)
    logs = [*map(_Log, descriptors)]
    # The end of the pipe would not do: a child that outlives us keeps it open.
    last_line = f"{os.urandom(16).hex()}\n".encode()

    def write(data: bytes) -> None:
        while data:
            data = data[os.write(destination, data) :]

    def pump() -> None:
        try:
            with os.fdopen(source, "rb") as lines:
                for line in lines:
                    if text := line.removesuffix(last_line):
                        # An open line would be continued by whatever is printed next.
                        write(_defuse(text.removesuffix(b"\n")) + b"\n")
                    if text != line:
                        break
            write(b"".join(command for log in logs for command in log.commands))
        except BrokenPipeError:
            pass  # Our own pipe is closed now, which passes that on.
        except OSError:
            os._exit(2)  # The output is lost, and there is nowhere to say so.

    def finish() -> None:
        with contextlib.suppress(BrokenPipeError):
            for log in logs:
                log.flush()
            os.write(sink, last_line)
        for descriptor in descriptors:
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        thread.join()

    thread = threading.Thread(target=pump, daemon=True)
    thread.start()
    atexit.register(finish)
    return logs
