"""The C++ core of offloadkit."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

class EngineError(Exception):
    """The engine could not do its own work: no plan, no room for temporary files, a busy folder."""

class Settings:
    """How the engine works. What is left out comes from the OFFLOADKIT_* variables."""

    def __init__(
        self,
        *,
        cache: bool | None = None,
        exact: bool | None = None,
        jobs: int | None = None,
        time_limit: float | None = None,
    ) -> None: ...
    @staticmethod
    def of(env: Mapping[str, str]) -> Settings:
        """Those of a launcher that is started with these variables and no others."""
    @property
    def jobs(self) -> int: ...
    @property
    def cache(self) -> bool: ...
    @property
    def exact(self) -> bool: ...
    @property
    def time_limit(self) -> float: ...

class Record:
    """What one command or stage did. A command's record has the kind "command"."""

    @property
    def kind(self) -> str: ...
    @property
    def tool(self) -> str: ...
    @property
    def argv(self) -> list[str]: ...
    @property
    def cwd(self) -> Path: ...
    @property
    def ok(self) -> bool: ...
    @property
    def exit_code(self) -> int: ...
    @property
    def signal(self) -> int:
        """The signal that ended the program, or 0."""
    @property
    def timed_out(self) -> bool: ...
    @property
    def out_of_memory(self) -> bool: ...
    @property
    def stdout(self) -> str: ...
    @property
    def stderr(self) -> str: ...
    @property
    def inputs(self) -> list[Path]:
        """Of a stage that failed: its temporary inputs, kept as long as the record, for `argv`."""
    @property
    def outputs(self) -> list[Path]: ...
    @property
    def variables(self) -> list[str]:
        """Of a standing failure: those that its programs asked for, as "NAME=value"."""

    @property
    def files_read(self) -> list[str]:
        """Of a stage that failed: the other files that it read, as it spelt them.

        Empty if it is only recalled as the culprit of a command that was reused whole.
        """
    @property
    def temporary_folder(self) -> str:
        """Where the temporary files in `argv` are. Empty if none are kept."""
    @property
    def reused(self) -> bool: ...
    @property
    def reason(self) -> str:
        """Why it ran, such as "include/rate.hpp changed". Empty when reused."""
    @property
    def shortcut(self) -> str:
        """ "preamble" if it ran with a precompiled <sycl/sycl.hpp>, else empty."""
    @property
    def started(self) -> float:
        """Seconds since the epoch."""
    @property
    def seconds(self) -> float:
        """The time that it took now; `saved_seconds` has what a reused stage first took."""
    @property
    def saved_seconds(self) -> float: ...
    @property
    def peak_memory(self) -> int:
        """Bytes."""
    @property
    def children(self) -> list[Record]:
        """The stages inside it. When it is reused whole, only those that failed are listed."""
    @property
    def stages_run(self) -> int:
        """Counts itself and all below it, but neither commands nor questions to the driver."""
    @property
    def stages_reused(self) -> int: ...
    @property
    def culprit(self) -> Record | None:
        """The innermost stage that failed first, or None if all went well."""

class Stage:
    """One program of a plan. Calling it runs or reuses it, after the stages that it needs."""

    @property
    def kind(self) -> str: ...
    @property
    def tool(self) -> str: ...
    @property
    def argv(self) -> list[str]: ...
    @property
    def inputs(self) -> list[Path]: ...
    @property
    def outputs(self) -> list[Path]: ...
    @property
    def per_image(self) -> bool:
        """Whether it stands for one stage per image. Only `Plan.outline` has such stages."""
    def children(self) -> list[Stage]:
        """The programs that it starts, as clang-linker-wrapper does. Runs it to find them."""
    def with_arguments(self, *arguments: str) -> Stage: ...
    def __call__(self) -> Record: ...

class Plan:
    """The stages of one compiler command. Its temporary files live as long as it or its results."""

    def __init__(
        self,
        argv: Sequence[str | os.PathLike[str]],
        *,
        cwd: str | os.PathLike[str] = ".",
        env: Mapping[str, str] = {},
        settings: Settings | None = None,
    ) -> None: ...
    @property
    def outline(self) -> list[Stage]:
        """The stages as the driver lists them. Runs none of them."""
    def __iter__(self) -> Iterator[Stage]: ...
    def stage(self, kind: str) -> Stage: ...

class Command:
    """One plain command of a build. `needs` has the positions of earlier commands in the list."""

    def __init__(
        self,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str],
        output: str,
        needs: Sequence[int],
    ) -> None: ...

def build(
    commands: Sequence[Command],
    folder: str | os.PathLike[str],
    settings: Settings,
    report: Callable[[int, Record | None], None],
) -> list[Record | None]:
    """Brings every output up to date, and returns one record for each command.

    The record is None where a needed command failed. `report(position, None)` is called when a
    command that is out of date starts, and `report(position, record)` when it ends, always on the
    calling thread. Output folders are made as needed. Ctrl-C raises KeyboardInterrupt once every
    child is gone. `folder` keeps what is known of the outputs, and is locked meanwhile.
    """

def run(
    argv: Sequence[str],
    cwd: str | os.PathLike[str],
    env: Mapping[str, str],
    settings: Settings,
) -> Record:
    """Runs one compiler command through the engine, as offloadkit-launch does."""

def read_records(folder: str | os.PathLike[str], since: float = 0) -> list[Record]:
    """What launchers left in the folder that OFFLOADKIT_RECORDS named, the oldest first.

    Their temporary files are gone. A command that ran as it is has the kind "plain", and no status.
    One that started before the time `since` has the form of a command that was up to date.
    """

def expire_records(folder: str | os.PathLike[str], env: Mapping[str, str]) -> list[Record]:
    """Removes and returns those that failed, or whose output might be another if they ran now.

    `env` is the whole environment in which they would run.
    """

def with_response_files(argv: Sequence[str], cwd: str) -> list[str]:
    """The words that a driver sees, or `argv` if it could not read them."""

def standing_failures() -> list[Record]:
    """The commands of other builds that failed in the launcher and have not succeeded since."""

def ask_driver(argv: Sequence[str], cwd: str | os.PathLike[str], env: Mapping[str, str]) -> Record:
    """Runs a command that only prints, such as `--version` or `-###`.

    The answer is kept until a program, file or variable that it read changes.
    """

class Receipts:
    """What a build folder knows of its outputs. Only the holder of its lock may `save`."""

    def __init__(self, folder: str | os.PathLike[str]) -> None: ...
    def adopt(self, other: Receipts, outputs: Sequence[str]) -> None: ...
    def save(self) -> None: ...
    def departures(
        self, outputs: Sequence[str], cwd: str, env: Mapping[str, str], folder: str
    ) -> list[tuple[str, str]]:
        """What the commands saw, outside `folder`, that this process sees otherwise.

        Each is "content" or "presence" with a path, or "variable" with a name.
        """

def users_folder() -> Path:
    """The folder under TMPDIR that only this user can enter. It is made if need be."""

def describe_files(paths: Sequence[str]) -> list[str]:
    """For each path the digest of its content, or "folder", or nothing if it is absent."""

class SharedStatistics:
    @property
    def fetched(self) -> int: ...
    @property
    def missed(self) -> int: ...
    @property
    def sent(self) -> int: ...
    @property
    def bytes_fetched(self) -> int: ...
    @property
    def bytes_sent(self) -> int: ...
    @property
    def saved_seconds(self) -> float: ...

class CacheStatistics:
    @property
    def shared(self) -> SharedStatistics: ...
    @property
    def folder(self) -> Path: ...
    @property
    def size(self) -> int: ...
    @property
    def limit(self) -> int: ...
    @property
    def files(self) -> int: ...
    @property
    def stages_run(self) -> int: ...
    @property
    def stages_reused(self) -> int: ...
    @property
    def saved_seconds(self) -> float: ...

def shared_store() -> tuple[str, bool]:
    """Its absolute path or its URL, which may hold credentials, and whether it is read-only."""

def start_carrier() -> str:
    """Gives the socket of the carrier for this process's build."""

def check_shared_store() -> str:
    """What is wrong with it; empty if it answers."""

def finish_sharing() -> None:
    """Awaits this build's uploads, and prints what went wrong, if anything. Also runs at exit."""

def cache_statistics() -> CacheStatistics: ...
def prune_cache(size: int | None = None) -> None:
    """Evicts the least recently used entries until at most `size` bytes, or the limit, remain."""

def parse_size(text: str) -> int:
    """Reads sizes such as "500M" and "2 GiB". Raises EngineError for anything else."""

class Failure:
    """What `offloadkit.debug.Failure` is made from. A text that is not known is empty."""

    @property
    def kind(self) -> str: ...
    @property
    def tool(self) -> str: ...
    @property
    def stage(self) -> str: ...
    @property
    def pass_name(self) -> str: ...
    @property
    def symbol(self) -> str: ...
    @property
    def raw_symbol(self) -> str: ...
    @property
    def message(self) -> str: ...
    @property
    def location(self) -> str: ...
    @property
    def lines(self) -> list[str]: ...
    @property
    def next_step(self) -> str: ...
    @property
    def signature(self) -> str: ...
    @property
    def count(self) -> int: ...

class LogReader:
    """Finds failures in logs that are fed in chunks. `finish` ends one log; another may follow."""

    def feed(self, chunk: bytes) -> None: ...
    def finish(self) -> None: ...
    def failures(self) -> list[Failure]: ...
    def warnings(self) -> list[Failure]: ...
    def omitted(self) -> int: ...

def diagnose(
    *,
    kind: str,
    tool: str,
    cwd: bytes,
    output: bytes,
    exit_code: int,
    signal: int,
    timed_out: bool,
    out_of_memory: bool,
    inputs: Sequence[bytes] = (),
) -> Failure:
    """Names the failure of the stage that ended in this way."""

def failure_kinds() -> list[str]: ...
def source_name(symbol: str) -> str:
    """A kernel or function as the source spells it."""
