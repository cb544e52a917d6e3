"""What is tried at each step: a build, the program that it makes, or tests.

Each try is a run of the command line, which reads the config and the compiler as they then are.
"""

import json
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from offloadkit import _core
from offloadkit.build.saved import SavedCell, read_cells
from offloadkit.debug import Failure
from offloadkit.debug.bisect.differences import stages_of
from offloadkit.debug.bisect.search import Outcome
from offloadkit.debug.processes import Processes, diagnose_status, time_limited
from offloadkit.errors import UsageError
from offloadkit.toolchains import Toolchain

_RESULT = "step.json"


@dataclass(frozen=True)
class Subject:
    """`arguments` are paths and options that `build` or `test` takes as they are.

    `check` is a line of shell that fails if the program in $PROGRAM is wrong.
    """

    folder: Path
    build_folder: Path
    arguments: tuple[str, ...]
    flags: tuple[str, ...] = ()
    toolchain: str | None = None
    is_test: bool = False
    check: str | None = None
    time_limit: float | None = None

    def attempt(self) -> Outcome:
        output = self._offloadkit()
        result = self.build_folder / _RESULT
        if not result.exists():
            return Outcome(obstacle=_last_line(output))
        return self._tested(result) if self.is_test else self._built(self.cells())

    def attempt_thoroughly(self) -> Outcome:
        """Trusts no cached result, and lists the stages."""
        outcome = replace(self, arguments=(*self.arguments, "--no-cache")).attempt()
        if outcome.obstacle:
            return outcome
        if not self.is_test:
            return replace(outcome, stages=stages_of(self.cells(), _core.Settings()))
        lines = self._offloadkit("--dry-run").splitlines()
        return replace(outcome, stages=[("test", tuple(line.split())) for line in lines])

    def cells(self) -> list[SavedCell]:
        """Those of the last build."""
        return read_cells(self.build_folder / _RESULT)

    def run_check(self, cell: SavedCell) -> list[Failure]:
        if not self.check:
            return []
        programs = [path for path in cell.outputs if path.suffix not in (".so", ".a")]
        if "PROGRAM" in self.check and len(programs) != 1:
            raise UsageError(
                f"{cell.id} makes {len(programs)} programs; say what to run with --check, where "
                "$CELL is the cell's folder"
            )
        compiler = Path(cell.commands[0].argv[0])
        env = Toolchain(compiler.name, compiler).run_env
        env |= {"CELL": str(self.build_folder / cell.id), "PROGRAM": str(next(iter(programs), ""))}
        argv = [*time_limited(self.time_limit), "sh", "-c", self.check]
        status, output = Processes().run(argv, self.folder, env)
        if not status:
            return []
        failure = diagnose_status("command", "check", self.folder, status, output, self.time_limit)
        if failure.kind != "other":
            return [failure]
        # What a wrong program prints may differ from step to step.
        return [Failure.named("runtime", f"Ended with status {status}", tool="check")]

    def _offloadkit(self, *more: str) -> str:
        self.build_folder.mkdir(parents=True, exist_ok=True)
        result = self.build_folder / _RESULT
        result.unlink(missing_ok=True)
        argv = [sys.executable, "-m", "offloadkit", "test" if self.is_test else "build"]
        argv += [
            "-C",
            str(self.folder),
            "--build-dir",
            str(self.build_folder),
            "--json",
            str(result),
        ]
        argv += [
            *self.arguments,
            *more,
            *(["--toolchain", self.toolchain] if self.toolchain else []),
        ]
        return os.fsdecode(Processes().run([*argv, "--", *self.flags], Path())[1])

    def _built(self, cells: Sequence[SavedCell]) -> Outcome:
        if all(cell.status == "unsupported" for cell in cells):
            return Outcome(obstacle="every cell is unsupported")
        failures = [cell.failure for cell in cells if cell.failure and cell.status == "failed"]
        expected = [cell.failure for cell in cells if cell.failure and cell.status == "xfailed"]
        for cell in cells:
            if cell.status in ("passed", "xpassed"):
                failures += self.run_check(cell)
        return Outcome(failures, expected)

    def _tested(self, result: Path) -> Outcome:
        tests = json.loads(result.read_bytes())["tests"]
        if all(test["status"] == "unsupported" for test in tests):
            return Outcome(obstacle="every test is unsupported")
        failed = [test for test in tests if test["failure"]]
        logs = (Path(test["log"]).read_text(errors="replace") for test in failed if test["log"])
        return Outcome(
            [Failure.from_json(test["failure"]) for test in failed if test["status"] != "xfailed"],
            [Failure.from_json(test["failure"]) for test in failed if test["status"] == "xfailed"],
            output="".join(logs),
        )


def _last_line(output: str) -> str:
    return output.strip().rpartition("\n")[2].removeprefix("offloadkit: error: ")[:300]
