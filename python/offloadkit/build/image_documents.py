"""The device images of a cell's outputs, as JSON.

They are kept in the cell's folder, so that only a binary that has changed is read again.
"""

import json
from collections.abc import Sequence
from pathlib import Path

from offloadkit.build.image_check import stamp_of
from offloadkit.files import replace_file

_KEPT_FILE = ".offloadkit-kernels"


def image_documents(cell_folder: Path, outputs: Sequence[str]) -> list[object]:
    """Each image as `inspect --json` has it, with its `binary`. What is unreadable has none."""
    file = cell_folder / _KEPT_FILE
    try:
        kept = json.loads(file.read_bytes())
    except (OSError, ValueError):
        kept = {}
    stamps = {output: stamp_of(output) for output in outputs}
    if unread := [output for output, stamp in stamps.items() if stamp not in kept]:
        from dataclasses import asdict

        from offloadkit.debug import images, reader

        answers = reader.read(["kernels"], [*map(Path, unread)])
        for output, answer in zip(unread, answers, strict=True):
            if "error" not in answer:
                binary = {"binary": output.removeprefix(f"{cell_folder}/")}
                kept[stamps[output]] = [binary | asdict(i) for i in images.images_in(answer)]
        replace_file(file, json.dumps({s: kept[s] for s in stamps.values() if s in kept}))
    return [image for stamp in stamps.values() for image in kept.get(stamp, ())]
