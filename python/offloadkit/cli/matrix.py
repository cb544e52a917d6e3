"""`offloadkit matrix`: lists the cells, or the jobs that build them. It needs no compiler."""

import argparse
import contextlib
import os
import shlex
import statistics
import sys
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from offloadkit.build.shards import make_shards, single_cells
from offloadkit.cli import matrix_options
from offloadkit.cli.json_output import add_json_option, json_output, json_text
from offloadkit.config import CONFIG_NAME, Cell, Project, load_project
from offloadkit.config.axes import FIXED_VALUES
from offloadkit.config.expand import DEFAULT_DRIVER
from offloadkit.errors import UsageError
from offloadkit.toolchains.install import parts_needed

MOST_JOBS = 256
# GitHub counts the megabyte that a job may hand on in UTF-16, and Linux limits one variable.
_MOST_CHARACTERS = 500_000
_MOST_CHARACTERS_OF_JOB = 120_000


@dataclass(frozen=True)
class Job:
    """`args` is quoted for a POSIX shell, and `toolchains` is for `toolchain install`."""

    name: str
    args: str
    toolchains: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    matrix_options.add_project_options(parser)
    _add_own_options(parser)
    matrix_options.add_matrix_options(parser)
    matrix_options.add_engine_options(parser)


def _add_own_options(parser: argparse.ArgumentParser) -> None:
    add_json_option(parser)
    add = parser.add_argument_group("jobs", "Other options are handed on to each job.").add_argument
    add("--github", action="store_true", help='print {"include": [...]}, for fromJSON')
    add(
        "--shards",
        metavar="N",
        type=matrix_options.job_count,
        help="at most N jobs, of about equal time (default: a job for each cell)",
    )
    add(
        "--times",
        metavar="RESULT",
        action="append",
        default=[],
        help="balance by this result, or folder of them; repeatable (default: the last build's)",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.github and arguments.json == "-":
        raise UsageError("--github takes standard output; give --json a file")
    with json_output(arguments.json) as write_json:
        with _only_to_stderr():
            project = _project(arguments)
            matrix = matrix_options.whole_matrix(project, arguments, portable=True)
        cells = matrix_options.selected_cells(matrix, arguments.cells)
        _check_certain(cells, project)
        if arguments.shards:
            shards = make_shards(cells, arguments.shards, _seconds(cells, project, arguments))
            names = [f"shard {n} of {len(shards)}" for n in range(1, len(shards) + 1)]
        else:
            shards = single_cells(cells)
            names = [shard[0].id for shard in shards]
        words = _handed_on(arguments.words)
        jobs = {_job(name, shard, words): shard for name, shard in zip(names, shards, strict=True)}

        if arguments.github:
            print(_for_github([*jobs]))
        else:
            _print_jobs(jobs, with_names=bool(arguments.shards))
        write_json(
            {
                "cells": [{"id": c.id, "axes": c.axes, "reason": c.unsupported} for c in cells],
                "jobs": [asdict(job) | {"cells": [c.id for c in jobs[job]]} for job in jobs],
            }
        )
    return 0


@contextlib.contextmanager
def _only_to_stderr() -> Iterator[None]:
    """What a config or its children print must not end up in $GITHUB_OUTPUT."""
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


def _project(arguments: argparse.Namespace) -> Project:
    """Unlike `build`, this takes folders of tests, a config that has only tests, or nothing."""
    folder: Path = arguments.folder
    paths = [folder.absolute() / word for word in arguments.sources]
    if arguments.cmake or not folder.is_dir() or (paths and not any(map(Path.is_dir, paths))):
        return matrix_options.chosen_project(arguments)
    project = load_project(folder) if (folder / CONFIG_NAME).is_file() else Project(folder=folder)
    project.test_paths = paths or project.test_paths
    return project


def _check_certain(cells: Sequence[Cell], project: Project) -> None:
    """Refuses a matrix that would make a job with nothing to build."""
    if all(cell.unsupported for cell in cells):
        raise UsageError(f"every cell is unsupported, the first because {cells[0].unsupported}")
    for cell in (cell for cell in cells if cell.driver == DEFAULT_DRIVER):
        for driver in FIXED_VALUES["driver"]:
            if any(each.holds_for(replace(cell, driver=driver)) for each in project.exclusions):
                raise UsageError(
                    f"the config excludes {cell.id} if the compiler's own driver is the {driver} "
                    "one, which is not known yet; name the drivers, in the config or with --drivers"
                )


def _seconds(
    cells: Sequence[Cell], project: Project, arguments: argparse.Namespace
) -> dict[str, float]:
    from offloadkit.build.folder import RESULT_FILE
    from offloadkit.report.merge import merge
    from offloadkit.report.sources import read_sources

    last = matrix_options.chosen_build_folder(project, arguments) / RESULT_FILE
    earlier = merge(read_sources(arguments.times or [str(last)]), partial=True)
    for gap in earlier.gaps if arguments.times else ():
        print(f"offloadkit: warning: --times: {gap.source} {gap.cause}", file=sys.stderr)
    # A cell's build and its tests add up.
    recorded: dict[Hashable, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for entry in earlier.entries:
        if entry.seconds:
            recorded[_portable(entry.axes)][entry.cell] += entry.seconds
    return {
        cell.id: alike.get(cell.id) or statistics.mean(alike.values())
        for cell in cells
        if (alike := recorded.get(_portable(cell.axes)))
    }


def _portable(axes: Mapping[str, str | None]) -> Hashable:
    """The axes that a result spells as a machine without compilers does."""
    return frozenset(item for item in axes.items() if item[0] not in ("driver", "toolchain"))


def _handed_on(words: Sequence[str]) -> list[str]:
    """The command line as it was typed, less what only this command understands."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    _add_own_options(parser)
    parser.add_argument("--cells")
    end = words.index("--") if "--" in words else len(words)
    return [*parser.parse_known_args(words[:end])[1], *words[end:]]


def _job(name: str, cells: Sequence[Cell], words: Sequence[str]) -> Job:
    selection = ["--cells", ",".join(cell.id for cell in cells)]
    buildable = [cell for cell in cells if not cell.unsupported]
    parts = {
        part: None
        for cell in buildable
        for part in parts_needed(cell.toolchain.name, cell.targets, cell.languages)
    }
    return Job(name, shlex.join([*selection, *words]), " ".join(parts))


def _for_github(jobs: Sequence[Job]) -> str:
    if len(jobs) > MOST_JOBS:
        raise UsageError(
            f"that makes {len(jobs):,} jobs, and GitHub allows {MOST_JOBS}; give --shards "
            f"{MOST_JOBS} or fewer"
        )
    if max(len(job.args) for job in jobs) > _MOST_CHARACTERS_OF_JOB:
        raise UsageError("a job has too many cells for one command line; give more --shards")
    text = json_text({"include": [asdict(job) for job in jobs]})
    if len(text) > _MOST_CHARACTERS:
        raise UsageError("the jobs take more than GitHub's 1 MB to describe; narrow the matrix")
    return text


def _print_jobs(jobs: dict[Job, list[Cell]], *, with_names: bool) -> None:
    for job, cells in jobs.items():
        if with_names:
            print(job.name)
        for cell in cells:
            remark = f"  (unsupported: {cell.unsupported})" if cell.unsupported else ""
            print(f"{'  ' if with_names else ''}{cell.id}{remark}")
