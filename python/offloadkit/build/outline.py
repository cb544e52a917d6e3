"""The stages of a cell's steps, found without running any."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from offloadkit import _core
from offloadkit.build.graph import CellGraph, Step

_EMPTY_ARCHIVE = b"!<arch>\n"


@dataclass(frozen=True)
class PlannedStage:
    kind: str
    tool: str
    argv: tuple[str, ...]
    per_image: bool = False


def outline(
    graph: CellGraph, settings: _core.Settings
) -> Iterator[tuple[Step, list[PlannedStage]]]:
    """The driver plans no link of files that do not exist, so empty ones stand in for those."""
    with tempfile.TemporaryDirectory(prefix="offloadkit-plan-") as scratch:
        for step in graph.steps:
            if step.action == "archive":
                yield step, [PlannedStage("archive", Path(step.argv[0]).name, step.argv)]
                continue
            stand_ins = {
                file: _stand_in(Path(scratch) / Path(file).relative_to(graph.folder))
                for file in step.needs
                if not Path(file).exists()
            }
            argv = [stand_ins.get(word, word) for word in step.argv]
            plan = _core.Plan(argv, cwd=graph.cwd, env=graph.env, settings=settings)
            stages = []
            for stage in plan.outline:
                words = tuple(word.replace(scratch, str(graph.folder)) for word in stage.argv)
                stages.append(PlannedStage(stage.kind, stage.tool, words, stage.per_image))
            yield step, stages


def _stand_in(path: Path) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_EMPTY_ARCHIVE if path.suffix == ".a" else b"")
    return str(path)
