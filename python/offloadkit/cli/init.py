"""`offloadkit init`: writes a first offloadfile.py."""

import argparse
import shlex
from pathlib import Path

from offloadkit.cli import matrix_options
from offloadkit.config import CONFIG_NAME, Matrix, Project, draft
from offloadkit.config.expand import default_targets
from offloadkit.config.external import DESCRIPTIONS
from offloadkit.config.languages import Languages
from offloadkit.config.survey import Survey, survey
from offloadkit.errors import UsageError

_AXES = ("targets", "modes", "drivers")
_TO_ADD = {
    "cmake": 'Pass CMake\'s -D options as project.cmake(options={"NAME": "value"})',
    "make": "Pass the variables that Make needs to project.make",
    None: "Add the flags and libraries that it needs",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-C", dest="folder", metavar="DIR", type=Path, default=Path(), help="the project's folder")
    add(
        "--from",
        dest="origin",
        choices=(*DESCRIPTIONS, "sources"),
        type=str.lower,
        help="what the config builds (default: the first of these that the folder has)",
    )
    add("--dry-run", action="store_true", help="print the config, and write nothing")
    matrix_options.add_axis_options(parser, *(f"--{axis}" for axis in _AXES))


def run(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    config = folder / CONFIG_NAME
    if not folder.is_dir():
        raise UsageError(f"-C: {folder} is no folder; name the one that holds the sources")
    if config.exists() and not arguments.dry_run:
        raise UsageError(f"{config} exists already; --dry-run prints a new one")
    text, tool, next_command = _draft(folder, arguments)
    if arguments.dry_run:
        print(text, end="")
        return 0
    with config.open("x", encoding="utf-8") as file:
        file.write(text)
    where = ["-C", str(folder)] if folder != Path() else []
    print(f"{text}\nWrote {config}.\n{_TO_ADD[tool]}, then run:")
    print(f"  {shlex.join(['offloadkit', next_command, *where])}")
    return 0


def _draft(folder: Path, arguments: argparse.Namespace) -> tuple[str, str | None, str]:
    """The config, the project's build tool, and the command that it is for."""
    found, origin = survey(folder), arguments.origin
    described = (
        (tool, folder / name)
        for tool, names in DESCRIPTIONS.items()
        for name in names
        if origin in (None, tool) and (folder / name).is_file()
    )
    tool, file = next(described, (None, folder))
    if origin in DESCRIPTIONS and not tool:
        raise UsageError(f"there is no {DESCRIPTIONS[origin][-1]} in {folder.resolve()}")
    heading = _heading(found, folder, arguments, declare=bool(tool))
    if tool == "cmake":
        return draft.draft_for_cmake(heading), tool, "build"
    if tool == "make":
        return draft.draft_for_make(heading, file.read_text("utf-8-sig", "replace")), tool, "build"
    if not found.sources and not found.tests:
        raise UsageError(f"there are no sources in {folder.resolve()}; name their folder with -C")
    text = draft.draft_for_sources(heading, found, folder.resolve().name)
    return text, None, "build" if found.sources else "test"


def _heading(
    found: Survey, folder: Path, arguments: argparse.Namespace, *, declare: bool
) -> draft.Heading:
    """A config that lists no sources has to `declare` their languages, unless that is SYCL."""
    suites = set(found.tests)
    tests = (path for path in found.files if not suites.isdisjoint([path, *path.parents]))
    languages = Languages(Project(folder=folder)).among([*map(str, found.sources or tests)])
    declared = languages if declare and languages != ("sycl",) else ()
    if "sycl" in declared:
        # A cell of such a project offloads one language, and SYCL has every target.
        declared = ("sycl",)
    if found.includes_hip:
        languages = declared = ("hip",)
    asked = {axis: values for axis in _AXES if (values := getattr(arguments, axis))}
    matrix = Matrix(**{"targets": [*map(str, default_targets(languages))], **asked})
    axes = {axis: [*map(str, getattr(matrix, axis))] for axis in ("targets", *asked)}
    return draft.Heading(axes, declared)
