"""What a reproducer holds, and its form as reproducer.json."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from offloadkit.debug import Failure
from offloadkit.errors import UsageError

FORMAT = 1
MANIFEST = "reproducer.json"
INPUTS = "inputs"


@dataclass(frozen=True)
class Program:
    """One stage. `argv` is relative to a folder that holds inputs/.

    Its words are templates: "${NAME}" is one of the reproducer's places, and "$$" is a dollar sign.
    """

    kind: str
    tool: str
    argv: tuple[str, ...]


@dataclass(frozen=True)
class Replay:
    """Programs of which the last fails, and all that they are given besides their inputs.

    `places` has the default for each variable that says where a part of the toolchain is. `env`
    is the programs' whole environment, with templates for values.
    """

    programs: Sequence[Program]
    places: Mapping[str, str]
    env: Mapping[str, str]
    time_limit: float | None = None


@dataclass(frozen=True)
class Reproducer:
    """`command` is the build's own, as a line of shell. `cells` has the verdict on each cell."""

    replay: Replay
    failure: Failure
    cell: str
    command: str
    cells: Mapping[str, str]
    versions: Mapping[str, str]
    llvm_version: int | None
    kernels: Sequence[str] = ()
    """Those that a reduction found to be needed for the failure."""

    def to_json(self) -> str:
        document = {"format": FORMAT, **dataclasses.asdict(self), "failure": self.failure.to_json()}
        return json.dumps(document, indent=2) + "\n"


def load(folder: Path) -> Reproducer:
    path = folder / MANIFEST
    if not path.is_file():
        raise UsageError(f"{folder} has no {MANIFEST}; name a folder that `offloadkit repro` made")
    try:
        fields = json.loads(path.read_bytes())
        if (version := fields.pop("format")) != FORMAT:
            raise UsageError(
                f"{path} has format {version}, and this offloadkit reads format {FORMAT}; "
                "use the offloadkit that wrote it"
            )
        replay, failure = fields.pop("replay"), fields.pop("failure")
        programs = [Program(**each | {"argv": tuple(each["argv"])}) for each in replay["programs"]]
        if not programs:
            raise ValueError("no programs")
        return Reproducer(
            Replay(**replay | {"programs": programs}), Failure.from_json(failure), **fields
        )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"{path} is damaged ({error}); run `offloadkit repro` again") from error


def read_inputs(folder: Path) -> dict[str, bytes]:
    """By their paths as the programs spell them."""
    paths = sorted(path for path in (folder / INPUTS).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def write_inputs(folder: Path, inputs: Mapping[str, bytes]) -> None:
    (folder / INPUTS).mkdir(exist_ok=True)
    for name, content in inputs.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
