"""Runs llvm-reduce or C-Vise with an interestingness test that asks the reduction.

The test is a few lines of shell that pass the candidate's path through a FIFO. So no Python starts
for a candidate, none is tried twice, and the best is known however the reducer ends.
"""

import os
import shlex
import tempfile
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from offloadkit.debug.reduce.reduction import NoReducer, Reduction

TEST = "./interesting.sh"

_SCRIPT = """#!/bin/sh
reply={folder}/reply-$$
mkfifo "$reply" && exec 3<>"$reply" || exit 1
printf '%s %s\\n' $$ "${{1:-$PWD/{file}}}" >{folder}/requests
read -r status <&3
exit "$status"
"""


def run_reducer(
    reduction: Reduction, name: str, content: bytes, file: str, argv: Sequence[str]
) -> None:
    """Has the input `name` shrunk from `content`, which `argv` knows as `file`."""
    with tempfile.TemporaryDirectory(prefix="offloadkit-reduce-") as temporary:
        folder = Path(temporary).absolute()
        (folder / file).write_bytes(content)
        (folder / TEST).write_text(_SCRIPT.format(folder=shlex.quote(str(folder)), file=file))
        (folder / TEST).chmod(0o755)
        os.mkfifo(folder / "requests")
        # Being a writer too, the reader neither waits for one nor ever meets the end.
        requests = os.open(folder / "requests", os.O_RDWR)
        errors: list[BaseException] = []

        def judge(path: Path) -> bool:
            try:
                candidate = path.read_bytes()
            except FileNotFoundError:
                return False  # The reducer has gone on without this one.
            return reduction.offer_file(name, candidate)

        server = threading.Thread(
            target=_serve, args=(requests, folder, judge, reduction.jobs, errors)
        )
        server.start()
        try:
            status, output = reduction.processes.run(argv, folder, {"TMPDIR": str(folder)})
        finally:
            os.write(requests, b"\n")
            server.join()
            os.close(requests)
        if errors:
            raise errors[0]
    if status:
        last_words = output.decode(errors="replace").strip().rpartition("\n")[2][:200]
        raise NoReducer(f"{argv[0]} stopped early, with status {status}: {last_words}")


def _serve(
    requests: int,
    folder: Path,
    judge: Callable[[Path], bool],
    jobs: int,
    errors: list[BaseException],
) -> None:
    def answer(asker: str, verdict: Future[bool]) -> None:
        if error := verdict.exception():
            errors.append(error)
        reply = folder / f"reply-{asker}"
        with reply.open("r+b", buffering=0) as pipe:
            reply.unlink()
            pipe.write(b"0\n" if not error and verdict.result() else b"1\n")

    with ThreadPoolExecutor(jobs) as pool, os.fdopen(requests, "rb", closefd=False) as lines:
        for line in iter(lines.readline, b"\n"):
            asker, _, path = os.fsdecode(line[:-1]).partition(" ")
            pool.submit(judge, folder / path).add_done_callback(partial(answer, asker))
