"""Reads back the result that a build leaves in its folder."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from offloadkit import _core
from offloadkit.debug import Failure
from offloadkit.errors import UsageError


@dataclass(frozen=True)
class SavedCommand:
    argv: tuple[str, ...]
    cwd: Path
    env: Mapping[str, str]
    output: Path

    def run(self, settings: _core.Settings, *arguments: str) -> _core.Record:
        self.output.parent.mkdir(parents=True, exist_ok=True)
        # An archiver would add to its earlier output.
        if self.output.suffix == ".a":
            self.output.unlink(missing_ok=True)
        return _core.run([*self.argv, *arguments], self.cwd, self.env, settings)

    def plan(self, settings: _core.Settings) -> _core.Plan:
        return _core.Plan(self.argv, cwd=self.cwd, env=self.env, settings=settings)


@dataclass(frozen=True)
class SavedCell:
    id: str
    status: str
    failure: Failure | None
    commands: Sequence[SavedCommand]
    outputs: Sequence[Path]


def read_cells(file: Path) -> list[SavedCell]:
    """The cells in a file that has the form of `build --json`."""
    try:
        return [
            SavedCell(
                cell["id"],
                cell["status"],
                cell["failure"] and Failure.from_json(cell["failure"]),
                [
                    SavedCommand(tuple(c["argv"]), Path(c["cwd"]), c["env"], Path(c["output"]))
                    for c in cell["commands"]
                ],
                [*map(Path, cell["outputs"])],
            )
            for cell in json.loads(file.read_bytes())["cells"]
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise UsageError(f"{file} is damaged ({error}); build again") from error
