"""Runs a CMake project's CTest tests in every cell, and gives each as a job with its verdict."""

import contextlib
import json
import os
import re
import shlex
import subprocess
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

from offloadkit import _core
from offloadkit.build import make_graphs
from offloadkit.build.folder import RESULT_FILE
from offloadkit.build.saved import read_cells
from offloadkit.config import Cell
from offloadkit.config.project import FAILURE_LOG_FILE
from offloadkit.debug import Failure
from offloadkit.debug.failure import diagnose_outcome
from offloadkit.errors import UsageError
from offloadkit.projects.run import build_external
from offloadkit.projects.site import Site
from offloadkit.projects.tools import required_program
from offloadkit.report.progress import Progress
from offloadkit.testing.devices import turn_on, why_none
from offloadkit.testing.dialect import Place
from offloadkit.testing.execution import LOG_FILE
from offloadkit.testing.job import Job, Line, Verdict
from offloadkit.testing.options import Options
from offloadkit.testing.run import last_failures

BUILD = "(build)"
"""The name under which a cell's build is listed, if it fails or failed the last time."""

_UNLISTED = "# the tests of CTest can be listed only after a build that passed"
_ENDING = re.compile(r"Test +#(\d+): .*?\*\*\*(.*?) +[\d.]+ sec$", re.MULTILINE)


@dataclass(frozen=True)
class CTest:
    """`wanted` takes a test's name and its cell's id."""

    options: Options
    settings: _core.Settings
    wanted: Callable[[str, str], bool]

    def jobs(self, cells: Sequence[Cell], *, dry_run: bool) -> list[tuple[Job, Cell]]:
        """A dry run lists the tests of the last build."""
        builds = self._builds(cells, again=not dry_run and self.options.phase != "run-only")
        failed_before = last_failures(self.options.folder)
        jobs = []
        for cell in cells:
            if verdict := builds[cell.id]:
                job = self._job(BUILD, cell, verdict)
                if dry_run and verdict.failure:
                    job = replace(job, verdict=None, lines=[Line(1, _UNLISTED, False)])
                jobs.append((job, cell))
                continue
            if (BUILD, cell.id) in failed_before:
                jobs.append((self._job(BUILD, cell, Verdict("passed")), cell))
            jobs += [(job, cell) for job in self._tests(cell, dry_run=dry_run)]
        return jobs

    def _builds(self, cells: Sequence[Cell], *, again: bool) -> Mapping[str, Verdict | None]:
        """For each cell, the verdict that keeps its tests from running."""
        project, folder = self.options.project, self.options.folder.parent
        if again:
            graphs = make_graphs(project, cells, folder)
            with contextlib.closing(Progress(explain=False)) as progress:
                build_external(project, graphs, folder, self.settings, progress)
        saved = read_cells(folder / RESULT_FILE) if (folder / RESULT_FILE).exists() else []
        absent = "The project was not built in this build folder; run it with --build-only first"
        verdicts: dict[str, Verdict | None] = {
            cell.id: Verdict("failed", failure=Failure.named("other", absent, tool="offloadkit"))
            for cell in cells
        }
        for cell in cells:
            for built in (each for each in saved if each.id == cell.id):
                verdicts[cell.id] = None
                if built.failure:
                    log = folder / cell.id / FAILURE_LOG_FILE
                    text = log.read_text(errors="replace") if log.exists() else ""
                    verdicts[cell.id] = self._failed(cell, built.failure, "", text)
                elif built.status == "unsupported":
                    place = Place.of(cell, self.options, own_targets=False)
                    verdicts[cell.id] = Verdict("unsupported", str(place.obstacle))
        return verdicts

    def _tests(self, cell: Cell, *, dry_run: bool) -> Iterator[Job]:
        folder = Site(self.options.folder.parent / cell.id).build
        listing = _ctest(folder, {}, "--show-only=json-v1")
        if listing.returncode:
            raise UsageError(f"ctest cannot list the tests in {folder}:\n{listing.stderr}")
        if (
            not (listed := json.loads(listing.stdout)["tests"])
            and not self.options.project.test_paths
        ):
            raise UsageError(
                f"the project has no CTest tests in {cell.id}; turn on the option that adds them"
            )
        # Tests in two folders may have one name.
        uses, tests = Counter(test["name"] for test in listed), {}
        for number, test in enumerate(listed, 1):
            name = test["name"] + f" #{number}" * (uses[test["name"]] > 1)
            if self.wanted(name, cell.id):
                tests[number] = name, shlex.join(test.get("command", ()))
        if dry_run:
            for name, command in tests.values():
                yield replace(self._job(name, cell, None), lines=[Line(1, command, True)])
        elif tests:
            for number, verdict in self._run(cell, folder, tests).items():
                yield self._job(tests[number][0], cell, verdict)

    def _run(
        self, cell: Cell, folder: Path, tests: Mapping[int, tuple[str, str]]
    ) -> dict[int, Verdict]:
        """One run of CTest takes them all, so that their fixtures and locks hold."""
        devices = Place.of(cell, self.options, own_targets=False).devices
        if self.options.phase == "build-only":
            return dict.fromkeys(tests, Verdict("built", "only building was asked for"))
        if not devices or devices[0].assumed:
            return dict.fromkeys(tests, Verdict("built", why_none(cell)))
        device, cores = devices[0], self.settings.jobs
        report, chosen = folder / "offloadkit-tests.xml", folder / "offloadkit-tests.txt"
        report.unlink(missing_ok=True)
        chosen.write_text(f"0,0,0,{','.join(map(str, tests))}\n")
        with turn_on([device], cores):
            done = _ctest(
                folder,
                {**cell.toolchain.run_env, "ONEAPI_DEVICE_SELECTOR": device.selector},
                *("-I", str(chosen), "--output-junit", str(report)),
                *("--timeout", f"{self.options.timeout:g}"),
                *("-j", str(cores if device.kind == "cpu" else 1)),
            )
        if not report.exists():
            raise UsageError(f"ctest wrote no report; it must be 3.21 or later:\n{done.stderr}")
        # The report has no numbers, but is in their order.
        cases = defaultdict(list)
        for case in ElementTree.parse(report).iter("testcase"):
            cases[case.get("name")].append(case)
        found = {n: cases[name.removesuffix(f" #{n}")].pop(0) for n, (name, _) in tests.items()}
        endings = {int(number): ending for number, ending in _ENDING.findall(done.stdout)}
        return {
            number: self._verdict(cell, found[number], endings.get(number, ""), command)
            for number, (_, command) in tests.items()
        }

    def _verdict(self, cell: Cell, case: ElementTree.Element, ending: str, command: str) -> Verdict:
        output, status = case.findtext("system-out", ""), case.get("status")
        log = f"$ {command}\n{output}"
        if status == "run":
            verdict = Verdict("passed", log=log)
        elif status == "disabled" or ending.startswith("Skipped"):
            verdict = Verdict("unsupported", "CTest skipped it", log=log)
        else:
            verdict = self._failed(cell, _failure(case, ending, output), command, log)
        return replace(verdict, seconds=float(case.get("time", 0)))

    def _failed(self, cell: Cell, failure: Failure, command: str, log: str) -> Verdict:
        verdict = Verdict("failed", None, failure, command, log)
        for xfail in self.options.project.expected_failures:
            if xfail.condition.holds_for(cell) and xfail.covers(failure.kind, failure.signature):
                return replace(verdict, status="xfailed", reason=xfail.reason)
        return verdict

    def _job(self, name: str, cell: Cell, verdict: Verdict | None) -> Job:
        options = self.options
        assert options.project.external
        # A test's name is any text.
        folder = options.folder / cell.id / "ctest" / f"{quote(name, safe='()')[-200:]}.test"
        if verdict and verdict.log:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / LOG_FILE).write_text(verdict.log, encoding="utf-8", errors="replace")
        source = options.project.external.source
        return Job(name, source, cell.id, cell.axes, folder, options.phase, verdict)


def _failure(case: ElementTree.Element, ending: str, output: str) -> Failure:
    name = case.get("name", "")
    if ending.startswith("Timeout"):
        return Failure.named("timeout", "Ran past its time limit", tool=name)
    if (skipped := case.find("skipped")) is not None:
        return Failure.named("other", f"{name} was not run: {skipped.get('message')}", tool="ctest")
    failure = diagnose_outcome(kind="command", tool=name, output=output, exit_code=1, signal=0)
    if failure.kind != "other":
        return failure
    kind = "signal" if "Exception" in ending else "runtime"
    message = " ".join(ending.split()) or "Failed"
    return replace(Failure.named(kind, message, tool=name), lines=tuple(output.splitlines()[-3:]))


def _ctest(folder: Path, env: Mapping[str, str], *words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [required_program("ctest"), *words],
        cwd=folder,
        env={**os.environ, **env},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
