"""A tree of lit tests, and the jobs that it comes to in each cell."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lit import Test, discovery

from offloadkit.config import Cell
from offloadkit.config.expand import retarget
from offloadkit.config.languages import candidates
from offloadkit.config.project import ExpectedFailure
from offloadkit.debug import Failure
from offloadkit.testing import dialect, script
from offloadkit.testing.devices import Device, why_none
from offloadkit.testing.dialect import Place
from offloadkit.testing.directives import Directives, read_directives
from offloadkit.testing.features import Features
from offloadkit.testing.job import Job, Verdict
from offloadkit.testing.options import Options
from offloadkit.toolchains import MissingPart


class Suite:
    """`config` is the suite's own, before any cell. Each cell reads lit.local.cfg for itself."""

    def __init__(self, root: Path, config: Any, lit_config: Any, options: Options) -> None:
        self._root, self._config, self._lit_config = root, config, lit_config
        self._options = options
        self._cells: dict[tuple[str, str, bool], tuple[Place, Any]] = {}
        self._local_configs: dict[object, Any] = {}

    def files(self, path: Path) -> list[Path]:
        """The tests at or below `path`, as any cell's suffixes and excludes have it."""
        parts = path.relative_to(self._root).parts
        found = {
            Path(test.getSourcePath())
            for cell in self._options.cells
            for test in discovery.getTestsInSuite(
                self._in_cell(cell)[1], parts, self._lit_config, {}, self._local_configs
            )
        }
        return sorted(found)

    def jobs(self, file: Path, name: str) -> Iterator[tuple[Job, Cell]]:
        """Each job of a test once, with the cell of the matrix that led to it."""
        seen = set()
        languages = candidates(file.name, self._options.project.recipe.languages)
        for cell in self._options.cells:
            for job in self._job(file, name, cell.for_any_of(languages)):
                if job.cell not in seen:
                    seen.add(job.cell)
                    yield job, cell

    def _in_cell(self, cell: Cell, *, own_targets: bool = False) -> tuple[Place, Any]:
        if (key := (cell.id, cell.language, own_targets)) not in self._cells:
            place = Place.of(cell, self._options, own_targets=own_targets)
            config = copy.deepcopy(self._config)
            dialect.speak(config, place, self._options)
            outputs = str(self._options.folder / cell.id)
            self._cells[key] = place, Test.TestSuite(config.name, str(self._root), outputs, config)
        return self._cells[key]

    def _job(self, file: Path, name: str, cell: Cell, *, own: bool = False) -> Sequence[Job]:
        """The test's job in a cell or under its own targets; none if the cell's config omits it."""
        options = self._options
        place, suite = self._in_cell(cell, own_targets=own)
        parts = file.relative_to(self._root).parts
        config = discovery.getLocalConfig(suite, parts[:-1], self._lit_config, self._local_configs)
        if file.name in config.excludes:
            return []
        job = Job(name, file, cell.id, cell.axes, options.folder / cell.id / name, options.phase)
        if config.unsupported:
            return [replace(job, verdict=Verdict("unsupported", "lit.local.cfg rules it out"))]
        try:
            directives = read_directives(str(file))
            expander = script.Expander(Test.Test(suite, parts, config), directives, job.folder)
            if not own and (targets := script.own_targets(expander.lines(place.devices))):
                return self._job(file, name, retarget(cell, targets), own=True)
            return [self._decide(job, place, config, directives, expander)]
        except (ValueError, OSError) as error:
            failure = Failure.named("other", f"{name}: {error}", tool="lit")
            return [replace(job, verdict=Verdict("failed", failure=failure))]

    def _decide(
        self, job: Job, place: Place, config: Any, directives: Directives, expander: script.Expander
    ) -> Job:
        possible: Sequence[Device | None] = place.devices or [None]
        objections = [_objection(device, config, directives) for device in possible]
        if all(objections):
            return replace(job, verdict=Verdict("unsupported", objections[0]))
        if isinstance(place.obstacle, MissingPart):
            failure = Failure.named("missing-tool", str(place.obstacle))
            return replace(job, verdict=Verdict("failed", failure=failure))
        if place.obstacle:
            return replace(job, verdict=Verdict("unsupported", str(place.obstacle)))

        fit = [device for device, why in zip(possible, objections, strict=True) if not why]
        xfails = {device: _xfails(device, config, directives) for device in fit}
        # One verdict cannot expect a failure on one device and a pass on another.
        fit = [device for device in fit if not xfails[device]] or fit
        devices = [device for device in fit if device]
        no_device = _no_device(place, job)
        if no_device and job.phase == "run-only":
            return replace(job, verdict=Verdict("unsupported", no_device))
        expected = self._options.project.expected_failures
        retries = directives.retries
        return replace(
            job,
            lines=script.for_phase(expander.lines(devices), job.phase, devices),
            env=config.environment,
            no_device=no_device,
            xfails=xfails[fit[0]],
            tolerated=[xfail for xfail in expected if xfail.condition.holds_for(place.cell)],
            retries=getattr(config, "test_retry_attempts", 0) if retries is None else retries,
            timeout=config.maxIndividualTestTime or self._options.timeout,
            pipefail=config.pipefail,
        )


def _objection(device: Device | None, config: Any, directives: Directives) -> str | None:
    """Why the test cannot run on a device. What is unknown is no objection."""
    features = Features.on(device, config.available_features)
    for expression in (*config.required_features, *directives.requires):
        if features.evaluate(expression) is False:
            return f"REQUIRES: {expression}"
    for expression in (*config.unsupported_features, *directives.unsupported):
        if features.evaluate(expression):
            return f"UNSUPPORTED: {expression}"
    if device and device.driver and device.driver < directives.intel_driver:
        return f"REQUIRES-INTEL-DRIVER: lin: {directives.intel_driver}"
    return None


def _xfails(device: Device | None, config: Any, directives: Directives) -> list[ExpectedFailure]:
    features = Features.on(device, config.available_features)
    return [
        replace(xfail.failure, reason=f"XFAIL: {xfail.text}")
        for xfail in directives.xfails
        if any(map(features.evaluate, xfail.expressions))
    ]


def _no_device(place: Place, job: Job) -> str | None:
    if job.phase == "build-only":
        return "only building was asked for"
    if not place.devices:
        return why_none(place.cell)
    return "the device is only assumed" if place.devices[0].assumed else None
