"""Which cells a pytest test runs in, and what is expected of it there."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from offloadkit import _core
from offloadkit.config import Cell, Overrides, Project, expand
from offloadkit.config.cell import Condition
from offloadkit.config.checks import choice, strings
from offloadkit.config.load import nearest_project
from offloadkit.config.project import ExpectedFailure
from offloadkit.config.recipe import language_names
from offloadkit.errors import UsageError
from offloadkit.testing.fixture import FailedAsExpected, Offload
from offloadkit.toolchains.languages import LANGUAGES

_CONDITION_NAMES = {"targets": "target", "modes": "mode", "drivers": "driver"}
_project_of = functools.cache(nearest_project)


@dataclass(frozen=True)
class _Choice:
    project: Project
    cell: Cell
    with_mode: bool


def parameters(test: pytest.Function, axes: Sequence[str]) -> list[Any]:
    """Options replace the config's values, and so does a marker. Where both speak, both hold."""
    try:
        marked = _marked(test, axes)
        asked = {axis: _listed(test.config.getoption(f"--offload-{axis}")) for axis in axes}
        values = {axis: asked[axis] or marked.get(axis, ()) for axis in axes}
        # A test that names its language has code in no other.
        values["language"] = marked.pop("language", ()) or values["language"]
        project = _project_of(test.path.parent)
        cells = _cells(project, **{axis: tuple(values[axis]) for axis in axes})
        both = {_CONDITION_NAMES.get(axis, axis): marked[axis] for axis in marked if asked[axis]}
        cells = [cell for cell in cells if cell.matches(**both)]
    except (UsageError, _core.EngineError) as error:
        raise pytest.Collector.CollectError(f"{test.name}: {error}") from None
    if not cells:
        skip = pytest.mark.skip(reason="the options leave none of the cells that its marker names")
        return [pytest.param(None, id="no-cell", marks=skip)]
    with_mode = bool(values["modes"]) or project.matrix.names_modes
    return [pytest.param(_Choice(project, cell, with_mode), id=cell.id) for cell in cells]


@functools.cache
def _cells(
    project: Project, toolchain: Sequence[str], language: Sequence[str], **values: Sequence[str]
) -> list[Cell]:
    """Most tests ask for the same, and each answer takes questions to the compiler."""
    languages = [name for name in LANGUAGES if name in language_names(language)]
    overrides = Overrides(toolchains=toolchain, fat=None, axes={}, languages=languages, **values)
    return expand(project, overrides)


def make_fixture(chosen: object, request: pytest.FixtureRequest, folder: Path) -> Offload:
    assert isinstance(chosen, _Choice)
    project, cell = chosen.project, chosen.cell
    xfails = [_xfail(project, **mark.kwargs) for mark in request.node.iter_markers("offload_xfail")]
    xfails = [xfail for xfail in xfails if xfail.condition.holds_for(cell)]
    if xfails:
        reason = xfails[0].reason
        request.applymarker(pytest.mark.xfail(reason=reason, raises=FailedAsExpected, strict=True))
    cache = getattr(request.config, "cache", None)
    return Offload(
        project,
        cell,
        with_mode=chosen.with_mode,
        home=request.path.parent,
        folder=folder,
        strings=cache.mkdir("offloadkit") if cache else folder,
        xfails=xfails,
    )


def _xfail(
    project: Project,
    reason: str = "",
    kind: str | None = None,
    signature: str | None = None,
    **axes: Any,
) -> ExpectedFailure:
    condition = Condition.parse(axes, project.matrix.axes)
    return ExpectedFailure.parse(condition, kind, signature, reason)


def _marked(test: pytest.Function, axes: Sequence[str]) -> dict[str, Sequence[str]]:
    """For each axis, what the closest marker that names it says."""
    marked: dict[str, Sequence[str]] = {}
    for mark in test.iter_markers("offload"):
        if mark.args:
            raise UsageError('name the axis, as in @pytest.mark.offload(targets=["nvptx"])')
        for axis, values in mark.kwargs.items():
            words = _listed([values]) if isinstance(values, str) else strings(axis, values)
            marked.setdefault(choice("axis", axis, axes), words)
    return marked


def _listed(texts: Sequence[str]) -> list[str]:
    return [word.strip() for text in texts for word in text.split(",") if word.strip()]
