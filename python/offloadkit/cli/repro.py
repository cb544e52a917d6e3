"""`offloadkit repro`: packs the stage in which a cell failed."""

import argparse
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from offloadkit.build.folder import RESULT_FILE
from offloadkit.build.launched import launched_failures
from offloadkit.build.saved import SavedCell, read_cells
from offloadkit.cli import matrix_options
from offloadkit.debug.repro import folder
from offloadkit.debug.repro.pack import NotReproduced, pack
from offloadkit.debug.repro.report import REPORT
from offloadkit.debug.repro.reproducer import INPUTS
from offloadkit.debug.repro.script import SCRIPT
from offloadkit.errors import UsageError, suggestion
from offloadkit.report.style import count, size


def add_arguments(parser: argparse.ArgumentParser) -> None:
    subject = parser.add_mutually_exclusive_group()
    subject.add_argument(
        "cell", metavar="CELL", nargs="?", help="its id, or a part that tells it from the rest"
    )
    subject.add_argument(
        "--last",
        action="store_true",
        help="the last failure of a build that uses the launcher; the default without CELL",
    )
    parser.add_argument(
        "-o", "--output", metavar="DIR", type=Path, required=True, help="the folder to make"
    )
    parser.add_argument(
        "-C", dest="folder", metavar="DIR", type=Path, default=Path(), help="the project's folder"
    )
    parser.add_argument(
        "--build-dir", metavar="DIR", type=Path, help="default: build in the project's folder"
    )
    matrix_options.add_engine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    output: Path = arguments.output.expanduser()
    if arguments.cell is None:
        cells = [cell := _last_failure((arguments.build_dir or arguments.folder).expanduser())]
    else:
        cells = _built_cells((arguments.build_dir or arguments.folder / "build").expanduser())
        cell = _chosen_cell(arguments.cell, cells)
    folder.check_vacant(output)
    settings = matrix_options.chosen_settings(arguments)
    try:
        reproducer, inputs = pack(cell, cells, settings, arguments.time_limit)
    except NotReproduced as error:
        print(f"offloadkit: no reproducer was made: {error}", file=sys.stderr)
        return 1
    folder.write(output, reproducer, inputs)

    tools = ", then ".join(program.tool for program in reproducer.replay.programs)
    total = size(sum(map(len, inputs.values())))
    print(reproducer.failure.describe()[0])
    print(f"  {'replay':<10}{output / SCRIPT} runs {tools}, and fails in the same way")
    print(f"  {'inputs':<10}{count(len(inputs), 'file')}, {total}")
    if variables := [name for name in reproducer.replay.env if name != "PATH"]:
        print(f"  {'holds':<10}the values of {', '.join(variables)}, which the failure needs")
    print(f"  {'report':<10}{output / REPORT}")
    print(f"  {'next':<10}offloadkit reduce {shlex.quote(str(output))}")
    print(f"{output / INPUTS} contains your code. Look at it before you share it.")
    return 0


def _last_failure(place: Path) -> SavedCell:
    if failures := launched_failures(place):
        return failures[-1]
    raise UsageError(
        f"no command in {place.absolute()} has failed in the launcher; name that build's folder "
        "with --build-dir, or name a cell of `offloadkit build`"
    )


def _built_cells(build_folder: Path) -> list[SavedCell]:
    if not (build_folder / RESULT_FILE).is_file():
        raise UsageError(
            f"{build_folder} holds no build; run `offloadkit build`, or name its folder with "
            "--build-dir"
        )
    return read_cells(build_folder / RESULT_FILE)


def _chosen_cell(word: str, cells: Sequence[SavedCell]) -> SavedCell:
    wanted = Path(word.strip()).name.lower()
    found = [cell for cell in cells if cell.id.lower() == wanted]
    found = found or [cell for cell in cells if cell.failure and wanted in cell.id.lower()]
    if len(found) == 1:
        return found[0]
    if found:
        raise UsageError(f"{word!r} could be {' or '.join(cell.id for cell in found)}; name one")
    if not (failed := [cell.id for cell in cells if cell.failure]):
        raise UsageError("no cell failed in the last build")
    raise UsageError(f"no cell {word!r} failed in the last build; {suggestion(word, failed)}")
