"""Writes a reproducer's folder."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from offloadkit.debug.repro.report import REPORT, report
from offloadkit.debug.repro.reproducer import INPUTS, MANIFEST, Reproducer, write_inputs
from offloadkit.debug.repro.script import SCRIPT, script
from offloadkit.errors import UsageError

LISTING = "reduced.ll"
ORIGINAL = "original"


def check_vacant(folder: Path) -> None:
    """An earlier reproducer is not replaced either: it may hold hours of reduction."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} already exists; remove it, or name another folder with -o")


def write(
    folder: Path, reproducer: Reproducer, inputs: Mapping[str, bytes], listing: str = ""
) -> None:
    """Replaces each file whole, and leaves alone those that are not a reproducer's.

    `listing` is the IR of the inputs as text.
    """
    texts = {
        MANIFEST: reproducer.to_json(),
        SCRIPT: script(reproducer),
        REPORT: report(reproducer, inputs, listing),
    }
    if listing:
        texts[LISTING] = listing
    (folder / INPUTS).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".draft-") as name:
        draft = Path(name)
        write_inputs(draft, {**inputs, **{file: os.fsencode(texts[file]) for file in texts}})
        (draft / SCRIPT).chmod(0o755)
        for file in (*inputs, *texts):
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (draft / file).replace(folder / file)
    if not listing:
        (folder / LISTING).unlink(missing_ok=True)
    for path in (folder / INPUTS).rglob("*"):
        if path.is_file() and str(path.relative_to(folder)) not in inputs:
            path.unlink()


def keep_original(folder: Path) -> None:
    """Copies the reproducer into itself, unless an earlier reduction did."""
    if (folder / ORIGINAL).exists():
        return
    with tempfile.TemporaryDirectory(dir=folder, prefix=".draft-") as name:
        copy = Path(name, ORIGINAL)
        shutil.copytree(folder, copy, ignore=shutil.ignore_patterns(".draft-*"))
        copy.rename(folder / ORIGINAL)
