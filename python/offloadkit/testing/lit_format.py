"""The matrix for a project that has its own lit.cfg and runs `lit` itself:

from offloadkit.testing.lit_format import configure
configure(config, lit_config)
"""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lit import Test, formats

from offloadkit import _core
from offloadkit.config import Matrix, Overrides, Project, expand
from offloadkit.config.load import nearest_project
from offloadkit.errors import UsageError
from offloadkit.testing import devices, dialect
from offloadkit.testing.discovery import UNDER_OUR_COMMAND
from offloadkit.testing.execution import run_job
from offloadkit.testing.job import Job
from offloadkit.testing.options import Options, phase_of
from offloadkit.testing.suite import Suite

BUILT = Test.ResultCode("BUILT", "Built, Not Run", False)
_CODES = {
    "passed": Test.PASS,
    "built": BUILT,
    "failed": Test.FAIL,
    "xfailed": Test.XFAIL,
    "xpassed": Test.XPASS,
    "unsupported": Test.UNSUPPORTED,
}
# lit does not say how many tests it will run. A suite has enough to share precompiled headers.
_HINTS = {"OFFLOADKIT_PEERS": "16"}


def configure(config: Any, lit_config: Any, matrix: Matrix | None = None) -> None:
    """Makes each test of the suite one test for each cell.

    The matrix defaults to that of the nearest offloadfile.py. The parameters targets, modes,
    drivers, codegen and toolchain replace its values.
    """
    dialect.add_defaults(config)
    if UNDER_OUR_COMMAND not in lit_config.params:
        config.test_format = MatrixFormat(matrix)


class MatrixFormat(formats.ShTest):  # type: ignore[misc]
    def __init__(self, matrix: Matrix | None) -> None:
        super().__init__()
        self._matrix = matrix
        self._suite: Suite | None = None

    def __deepcopy__(self, memo: object) -> "MatrixFormat":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """lit's workers get each test's job with the test, and need nothing of the project."""
        return MatrixFormat, (None,)

    def getTestsForPath(
        self, suite: Any, parts: Sequence[str], lit_config: Any, config: Any
    ) -> Iterator[Any]:
        for test in super().getTestsForPath(suite, parts, lit_config, config):
            try:
                self._suite = self._suite or _make_suite(suite, lit_config, self._matrix)
                jobs = list(self._suite.jobs(Path(test.getSourcePath()), "/".join(parts)))
            except (UsageError, _core.EngineError) as error:
                lit_config.fatal(str(error))
            for job, _ in jobs:
                yield _CellTest(suite, parts, config, job)

    def execute(self, test: "_CellTest", lit_config: Any) -> Any:
        verdict = run_job(test.job, _core.Settings().jobs, _HINTS)
        # lit's workers end without running what is registered for exit.
        _core.finish_sharing()
        details = verdict.failure.describe() if verdict.failure else []
        output = "\n".join(filter(None, [verdict.log, *details, verdict.reason]))
        return Test.Result(_CODES[verdict.status], output)


class _CellTest(Test.Test):  # type: ignore[misc]
    def __init__(self, suite: Any, parts: Sequence[str], config: Any, job: Job) -> None:
        named = (*parts[:-1], f"{parts[-1]} [{job.cell}]")
        super().__init__(suite, named, config, file_path=str(job.source))
        self.job = job

    def getSourcePath(self) -> str:
        return str(self.job.source)


def _make_suite(suite: Any, lit_config: Any, matrix: Matrix | None) -> Suite:
    root, params = Path(suite.source_root), lit_config.params
    project = Project(matrix, folder=root) if matrix else nearest_project(root)
    options = Options(project, (), Path(suite.exec_root, "Output"), False, params, phase_of(params))
    axes = ("targets", "modes", "drivers", "codegen", "toolchain")
    project.test_paths = [root]
    overrides = Overrides(*map(options.listed, axes))  # type: ignore[arg-type]
    options = replace(
        options,
        cells=expand(project, overrides),
        with_mode=bool(overrides.modes) or project.matrix.names_modes,
        assumed=[devices.assume(name) for name in options.listed("assume-device")],
    )
    return Suite(root, copy.deepcopy(suite.config), lit_config, options)
