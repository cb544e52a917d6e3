"""The pytest plugin with the fixture `offload`.

Every pytest run loads it, so the rest of offloadkit is imported only for a test that asks for it.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from offloadkit.testing.fixture import Offload

AXES = ("targets", "modes", "drivers", "codegen", "toolchain", "language")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("offloadkit", "the matrix of the fixture `offload`")
    for axis in AXES:
        group.addoption(
            f"--offload-{axis}",
            metavar="LIST",
            action="append",
            default=[],
            help=f"as --{axis} of `offloadkit build`",
        )


def pytest_configure(config: pytest.Config) -> None:
    for marker in (
        "offload(targets, modes, drivers, codegen, toolchain, language): the cells that it is for",
        "offload_xfail(reason, kind, signature, **axes): a build must fail so in these cells",
    ):
        config.addinivalue_line("markers", marker)
    if os.environ.get("OFFLOADKIT_SHARED_CACHE") and not hasattr(config, "workerinput"):
        from offloadkit.sharing import own_the_build

        own_the_build()


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "_offload_cell" in metafunc.fixturenames:
        from offloadkit.testing.pytest_cells import parameters

        metafunc.parametrize("_offload_cell", parameters(metafunc.definition, AXES), indirect=True)


@pytest.fixture
def _offload_cell(request: pytest.FixtureRequest) -> object:
    """Stands between, so that a project's own fixture called `offload` is left alone."""
    return request.param


@pytest.fixture(scope="session")
def _offload_folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """One for all tests, since pytest lists all earlier folders whenever it makes another."""
    return tmp_path_factory.mktemp("offload")


@pytest.fixture
def offload(
    _offload_cell: object, request: pytest.FixtureRequest, _offload_folder: Path
) -> Offload:
    """Builds and runs code in one cell of the matrix. The test runs once for each cell."""
    from offloadkit.testing.pytest_cells import make_fixture

    return make_fixture(_offload_cell, request, _offload_folder)
