"""The reference project in twelve cells: from nothing, after an edit, and in a new folder."""

import shutil
import tempfile
from pathlib import Path

from contenders import Race

with tempfile.TemporaryDirectory() as name:
    work = Path(name)
    race = Race(shutil.copytree(Path(__file__).with_name("reference"), work / "project"), work)
    from_nothing = race.measure("Empty cache")[0]

    race.edit("blur.cpp", "sum / 25", "sum / 25 + 0.125f")
    race.measure("One kernel edited")

    # Ninja has no cache, so a new folder is an empty one.
    for contender in race.all[1:]:
        contender.new_folder()
    race.row("New build folder, warm cache", [from_nothing, *(c.build() for c in race.all[1:])])
