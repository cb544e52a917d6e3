"""`offloadkit init`: writes a first offloadfile.py."""

import argparse
import shlex
from pathlib import Path

from offloadkit.cli import matrix_options
from offloadkit.config import CONFIG_NAME, Matrix, Project
from offloadkit.config.draft import draft
from offloadkit.config.expand import default_targets
from offloadkit.config.languages import Languages
from offloadkit.config.survey import survey
from offloadkit.errors import UsageError

_AXES = ("targets", "modes", "drivers")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-C", dest="folder", metavar="DIR", type=Path, default=Path(), help="the project's folder")
    add("--dry-run", action="store_true", help="print the config, and write nothing")
    matrix_options.add_axis_options(parser, *(f"--{axis}" for axis in _AXES))


def run(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    config = folder / CONFIG_NAME
    if not folder.is_dir():
        raise UsageError(f"-C: {folder} is no folder; name the one that holds the sources")
    if config.exists() and not arguments.dry_run:
        raise UsageError(f"{config} exists already; --dry-run prints a new one")
    found = survey(folder)
    groups = (found.shared, *found.programs.values())
    axes = _axes(arguments, [str(source) for group in groups for source in group.sources], folder)
    builds = found.programs or found.shared.sources
    if not builds and not found.tests:
        raise UsageError(f"there are no sources in {folder.resolve()}; name their folder with -C")
    text = draft(found, folder.resolve().name, axes)
    if arguments.dry_run:
        print(text, end="")
        return 0
    with config.open("x", encoding="utf-8") as file:
        file.write(text)
    where = ["-C", str(folder)] if folder != Path() else []
    print(f"{text}\nWrote {config}. Add the flags and libraries that it needs, then run:")
    print(f"  {shlex.join(['offloadkit', 'build' if builds else 'test', *where])}")
    return 0


def _axes(arguments: argparse.Namespace, sources: list[str], folder: Path) -> dict[str, list[str]]:
    """The targets, and the other axes that were asked for, as a matrix spells their values."""
    asked = {axis: values for axis in _AXES if (values := getattr(arguments, axis))}
    languages = Languages(Project(folder=folder)).among(sources)
    matrix = Matrix(**{"targets": [*map(str, default_targets(languages))], **asked})
    return {axis: [*map(str, getattr(matrix, axis))] for axis in ("targets", *asked)}
