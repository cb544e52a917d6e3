"""The state of one reduction: the best reproducer so far, and the test for a better one."""

import hashlib
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from offloadkit.debug.processes import Processes
from offloadkit.debug.repro import folder as reproducer_folder
from offloadkit.debug.repro.reproducer import Replay, load, read_inputs
from offloadkit.debug.repro.script import run_replay
from offloadkit.errors import UsageError

# A candidate may loop for ever. It gets this many times the original's seconds, and this many more.
_PATIENCE = 10


class NoReducer(Exception):
    """The message says why an input stays as it is, and the cure."""


class Reduction:
    """Each candidate that is better and fails in the same way is in the folder at once."""

    def __init__(self, folder: Path, jobs: int) -> None:
        self.folder, self.jobs = folder, jobs
        self.reproducer = load(folder)
        self.inputs: Mapping[str, bytes] = read_inputs(folder)
        self.processes = Processes()
        self.tries = 0
        self._verdicts: dict[bytes, bool] = {}
        self._lock = threading.Lock()
        self._time_limit = self.replay.time_limit
        self._variables: Mapping[str, str] = {}

    @property
    def replay(self) -> Replay:
        return self.reproducer.replay

    @property
    def size(self) -> int:
        return sum(map(len, self.inputs.values()))

    def begin(self) -> None:
        """Checks that the reproducer still fails, and keeps a copy of it."""
        start = time.monotonic()
        # Most of a crash's time goes into naming its frames, which few signatures depend on.
        self._variables = {"LLVM_DISABLE_SYMBOLIZATION": "1"}
        if not self._fails(self.replay, self.inputs):
            self._variables = {}
            ending = run_replay(self.replay, self.inputs, self.processes)
            if not ending.has(self.reproducer.failure):
                raise UsageError(
                    f"{self.folder} does not fail as it says: it {ending}; run its replay.sh, and "
                    f"set {' or '.join(self.replay.places)} if the tools have moved"
                )
        self._time_limit = self._time_limit or _PATIENCE * (time.monotonic() - start + 1)
        reproducer_folder.keep_original(self.folder)

    def offer(self, replay: Replay, inputs: Mapping[str, bytes]) -> bool:
        """Whether this fails in the same way. Any thread may ask."""
        digest = hashlib.blake2b(repr((replay.programs, [*inputs])).encode())
        for content in inputs.values():
            digest.update(hashlib.blake2b(content).digest())
        if (known := self._verdicts.get(digest.digest())) is not None:
            return known
        verdict = self._verdicts[digest.digest()] = self._fails(replay, inputs)
        with self._lock:
            self.tries += 1
            if verdict and _weight(replay, inputs) <= _weight(self.replay, self.inputs):
                self.reproducer, self.inputs = replace(self.reproducer, replay=replay), inputs
                self.save()
        return verdict

    def offer_file(self, name: str, content: bytes) -> bool:
        return self.offer(self.replay, {**self.inputs, name: content})

    def blame(self, kernels: Sequence[str]) -> None:
        self.reproducer = replace(self.reproducer, kernels=tuple(kernels))

    def save(self, listing: str = "") -> None:
        reproducer_folder.write(self.folder, self.reproducer, self.inputs, listing)

    def _fails(self, replay: Replay, inputs: Mapping[str, bytes]) -> bool:
        trial = replace(replay, env={**replay.env, **self._variables}, time_limit=self._time_limit)
        return run_replay(trial, inputs, self.processes).has(self.reproducer.failure)


def _weight(replay: Replay, inputs: Mapping[str, bytes]) -> tuple[int, int]:
    return sum(map(len, inputs.values())), sum(len(program.argv) for program in replay.programs)
