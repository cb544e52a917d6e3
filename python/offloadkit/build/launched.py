"""The failures of builds that someone else's tool ran through the launcher."""

import os
import shutil
from pathlib import Path

from offloadkit import _core
from offloadkit.build.saved import SavedCell, SavedCommand
from offloadkit.debug import diagnose

# In the folder of a lit test: the records of the last line that it ran.
TEST_RECORDS = ".records"


def launched_failures(folder: Path) -> list[SavedCell]:
    """Those that ran in `folder` or name a file in it, oldest first. Each is a cell of its own."""
    folder = folder.resolve()
    own = _core.read_records(folder / TEST_RECORDS) if (folder / TEST_RECORDS).is_dir() else []
    return [
        _as_cell(record)
        for record in [*_core.standing_failures(), *(each for each in own if not each.ok)]
        if _still_stands(record) and _concerns(record, folder)
    ]


def _still_stands(record: _core.Record) -> bool:
    """A configure step's trials fail by design, and their folders or sources are soon gone."""
    stage = record.culprit or record
    source = stage.argv[-1] if stage.kind.endswith("-compile") else "."
    return (record.cwd / source).exists()


def _concerns(record: _core.Record, folder: Path) -> bool:
    paths = (os.path.realpath(record.cwd / word) for word in [".", *record.argv[1:]])
    return any(Path(path).is_relative_to(folder) for path in paths)


def _as_cell(record: _core.Record) -> SavedCell:
    env = dict(entry.split("=", 1) for entry in record.variables)
    name, *arguments = record.argv
    compiler = record.cwd / (
        name if "/" in name else shutil.which(name, path=env.get("PATH")) or name
    )
    output = record.outputs[0] if record.outputs else record.cwd / "a.out"
    command = SavedCommand((str(compiler), *arguments), record.cwd, env, output)
    return SavedCell(output.name, "failed", diagnose(record), [command], [])
