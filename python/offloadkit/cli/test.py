"""`offloadkit test`: runs lit tests in every cell."""

import argparse
import contextlib
import fnmatch
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from offloadkit.cli import matrix_options, on_github
from offloadkit.cli.cluster_options import add_cluster_options, chosen_cluster
from offloadkit.cli.json_output import add_json_option, check_destination, json_output
from offloadkit.cli.repeat import repeating_command
from offloadkit.config import CONFIG_NAME, Cell, Project, load_project
from offloadkit.config.expand import as_built
from offloadkit.errors import UsageError
from offloadkit.testing import devices, documents, terminal
from offloadkit.testing.discovery import find_tests
from offloadkit.testing.job import BAD_STATUSES, Job, Result
from offloadkit.testing.options import DEFAULT_TIMEOUT, Options, phase_of
from offloadkit.testing.run import last_failures, run_jobs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [PATH...] [options] [-- COMPILER FLAGS]"
    parser.set_defaults(compiler_flags=[])
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help=f"without any, those that {CONFIG_NAME} names")
    add("-C", dest="folder", metavar="DIR", type=Path, default=Path(), help="the project's folder")
    add("--build-dir", metavar="DIR", type=Path, help="default: build in the project's folder")
    matrix_options.add_cmake_option(parser)
    add_json_option(parser)
    add("--junit", metavar="FILE", help="write the result as JUnit XML")
    add("-v", "--verbose", action="store_true", help="print each test's commands and output")
    add("--dry-run", action="store_true", help="print the expanded commands, and run none")

    add = parser.add_argument_group("which tests").add_argument
    add("--filter", metavar="REGEX", type=_regex, help="only tests whose name it is found in")
    add("--filter-out", metavar="REGEX", type=_regex, help="only the others")
    add("--cell", metavar="GLOB", action="append", help="only cells with such an id; repeatable")
    add("--failed", action="store_true", help="only what failed the last time that it ran")

    group = parser.add_argument_group("how they run")
    phase = group.add_mutually_exclusive_group().add_argument
    for name, description in {
        "build-only": "leave out the run lines",
        "run-only": "run what --build-only left in the build folder",
    }.items():
        phase(f"--{name}", dest="phase", action="store_const", const=name, help=description)
    add = group.add_argument
    add(
        "--assume-device",
        metavar="NAME",
        action="append",
        default=[],
        help="as in pvc, sm_90 or gfx90a: judge conditions as if it were there, and run the "
        "compile commands on run lines",
    )
    add(
        "--timeout",
        metavar="TIME",
        type=matrix_options.seconds,
        default=DEFAULT_TIMEOUT,
        help="the limit for each line that is no compile (default: 10m, as for --time-limit)",
    )
    add(
        "-D",
        "--param",
        metavar="NAME=VALUE",
        action="append",
        default=[],
        help="a lit parameter; with --cmake, an option of the project",
    )
    matrix_options.add_matrix_options(parser)
    matrix_options.add_engine_options(parser)
    add_cluster_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.junit:
        check_destination(arguments.junit, "--junit")
    start = time.monotonic()
    with json_output(arguments.json) as write_json:
        options = _options(_project(arguments), arguments)
        origins: dict[tuple[str, str], Cell] = {}

        def expand(options: Options) -> list[Job]:
            chosen = _chosen_jobs(options, arguments)
            origins.update(((job.name, job.cell), cell) for job, cell in chosen)
            return [job for job, _ in chosen]

        if arguments.dry_run:
            print(*map(terminal.describe_job, expand(options)), sep="\n")
            return 0
        results = _results(options, expand, arguments)
        # A run that --cell narrowed cannot answer for the other cells in a report.
        taken = [*origins.values()] if arguments.cell and origins else options.cells
        write_json(documents.tests_document(results, taken))
        if arguments.junit:
            Path(arguments.junit).write_bytes(documents.junit_document(results))
        if not results:
            print("No test failed the last time.")
            return 0
        home = options.project.folder
        on_github.result(lambda: documents.tests_document(results, taken), home)

        def repeat(job: Job) -> str:
            return repeating_command(job, origins[job.name, job.cell], options, arguments)

        failures = terminal.describe_failures(results, repeat)
        summary = terminal.summary(results, time.monotonic() - start)
        print()
        print(*failures, terminal.cell_table(results), summary, sep="\n\n")
    _raise_obstacles(results)
    return 1 if any(result.verdict.status in BAD_STATUSES for result in results) else 0


def _results(
    options: Options, expand: Callable[[Options], list[Job]], arguments: argparse.Namespace
) -> list[Result]:
    cores = matrix_options.chosen_settings(arguments).jobs
    cluster = chosen_cluster(options.project, arguments)
    if cluster and _has_ctest(options.project) and not arguments.paths:
        raise UsageError(
            "CTest does not run on a cluster; use it for `offloadkit build`, and then run "
            "`offloadkit test --run-only --scheduler none` where the device is"
        )
    # With a cluster the devices are the workers', but a fault in the tests shows before it starts.
    jobs = expand(replace(options, devices={}) if cluster else options)
    with contextlib.closing(terminal.Progress(verbose=arguments.verbose)) as progress:
        if cluster and jobs:
            from offloadkit.cluster.testing import run_jobs_on

            return run_jobs_on(cluster, jobs, options, expand, progress)
        return run_jobs(jobs, options.folder, cores, progress.started, progress.finished)


def _project(arguments: argparse.Namespace) -> Project:
    folder: Path = arguments.folder
    if not folder.is_dir():
        raise UsageError(f"-C: {folder} is no folder; name the one that holds {CONFIG_NAME}")
    if arguments.cmake:
        project = matrix_options.cmake_project(arguments)
    else:
        project = (
            load_project(folder) if (folder / CONFIG_NAME).is_file() else Project(folder=folder)
        )
    if not arguments.paths and not project.test_paths and not _has_ctest(project):
        raise UsageError(
            f'there are no tests to run; name some, or add project.tests("tests") to {CONFIG_NAME}'
        )
    project.test_paths = [
        folder.absolute() / path for path in arguments.paths
    ] or project.test_paths
    project.append_flags(arguments.compiler_flags)
    return project


def _has_ctest(project: Project) -> bool:
    return bool(project.external and project.external.tool == "cmake")


def _options(project: Project, arguments: argparse.Namespace) -> Options:
    params = dict(param.partition("=")[::2] for param in arguments.param)
    engine_env = {"OFFLOADKIT_TIME_LIMIT": str(limit)} if (limit := arguments.time_limit) else {}
    engine_env |= {"OFFLOADKIT_NO_CACHE": "1"} if arguments.no_cache else {}
    engine_env |= {"OFFLOADKIT_EXACT": "1"} if arguments.exact else {}
    cells = matrix_options.chosen_cells(project, arguments)
    folder = matrix_options.chosen_build_folder(project, arguments) / "test-output"
    phase = arguments.phase or phase_of(params)
    return Options(
        project,
        [as_built(cell, folder) for cell in cells] if phase == "run-only" else cells,
        folder,
        with_mode=bool(arguments.modes) or project.matrix.names_modes,
        params=params,
        phase=phase,
        assumed=[devices.assume(name) for name in arguments.assume_device],
        timeout=arguments.timeout,
        engine_env=engine_env,
    )


def _chosen_jobs(options: Options, arguments: argparse.Namespace) -> list[tuple[Job, Cell]]:
    def named(name: str) -> bool:
        unwanted = arguments.filter_out and arguments.filter_out.search(name)
        return bool(not arguments.filter or arguments.filter.search(name)) and not unwanted

    def in_cells(cell_id: str) -> bool:
        return any(fnmatch.fnmatchcase(cell_id, pattern) for pattern in arguments.cell or ["*"])

    paths = [arguments.folder / path for path in arguments.paths] or options.project.test_paths
    jobs = [
        (job, cell)
        for suite, file, name in (find_tests(paths, options) if paths else ())
        if named(name)
        for job, cell in suite.jobs(file, name)
        if in_cells(job.cell)
    ]
    failed = last_failures(options.folder)
    if _has_ctest(options.project) and not arguments.paths:
        from offloadkit.projects.ctest import CTest

        def wanted(name: str, cell_id: str) -> bool:
            return named(name) and (not arguments.failed or (name, cell_id) in failed)

        if arguments.failed and not failed:
            return []
        if cells_wanted := [cell for cell in options.cells if in_cells(cell.id)]:
            ctest = CTest(options, matrix_options.chosen_settings(arguments), wanted)
            jobs += ctest.jobs(cells_wanted, dry_run=arguments.dry_run)
    if not jobs:
        cells = ", ".join(cell.id for cell in options.cells[:12])
        raise UsageError(f"the filters leave no test; the cells are {cells}")
    if not arguments.failed:
        return jobs
    jobs = [(job, cell) for job, cell in jobs if (job.name, job.cell) in failed]
    if failed and not jobs:
        name, cell_id = min(failed)
        raise UsageError(f"the last failures lie outside this run, as {name} in {cell_id} does")
    return jobs


def _raise_obstacles(results: Sequence[Result]) -> None:
    """A missing part of the toolchain is a fault of set-up, and so is a run with nothing to do."""
    failures = (result.job.verdict.failure for result in results if result.job.verdict)
    if missing := [f.message for f in failures if f and f.kind == "missing-tool"]:
        raise UsageError("\n".join(dict.fromkeys(missing)))
    if all(result.verdict.status == "unsupported" for result in results):
        raise UsageError(
            f"every test is unsupported here, the first for {results[0].verdict.reason}"
        )


def _regex(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is no regular expression: {error}") from None
