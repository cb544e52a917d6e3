"""What the pytest fixture `offload` gives a test."""

import hashlib
import os
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pytest

from offloadkit import _core
from offloadkit.config import Cell, Project
from offloadkit.config.checks import strings
from offloadkit.config.languages import by_suffix, candidates, naming
from offloadkit.config.project import ExpectedFailure
from offloadkit.config.sources import CXX_SUFFIXES
from offloadkit.debug import Failure, diagnose
from offloadkit.debug.images import Image, inspect
from offloadkit.debug.investigation import investigate
from offloadkit.testing import devices, tools, views
from offloadkit.testing.options import DEFAULT_TIMEOUT
from offloadkit.toolchains import Unsupported


class BuildFailed(Exception):
    """`failure` names what broke, and `record` is the command's."""

    def __init__(self, failure: Failure, record: _core.Record) -> None:
        command = f"  command   {shlex.join(record.argv)}"
        super().__init__("\n".join([*failure.describe(), command]))
        self.failure, self.record = failure, record


class FailedAsExpected(BuildFailed):
    """The failure that the marker offload_xfail names."""


@dataclass(frozen=True)
class Binary:
    """A program or library that was built in `cell`."""

    path: Path
    cell: Cell
    record: _core.Record = field(repr=False)
    _env: Mapping[str, str] = field(repr=False, hash=False)

    @cached_property
    def images(self) -> tuple[Image, ...]:
        return inspect(self.path)

    @cached_property
    def plan(self) -> _core.Plan:
        """The stages of its command. What is done with them leaves the binary as it is."""
        argv = [*self.record.argv[:-1], f"{self.path}.plan"]
        return _core.Plan(argv, cwd=self.record.cwd, env=self._env)

    def stage(self, kind: str) -> _core.Stage:
        return self.plan.stage(kind)

    def show(self, view: str) -> str:
        """As %{show:VIEW} in a lit test."""
        return views.list_images(self.images) if view == "images" else views.show(self.plan, view)

    def run(
        self,
        *arguments: object,
        env: Mapping[str, str] | None = None,
        input: str = "",
        timeout: float = DEFAULT_TIMEOUT,
    ) -> subprocess.CompletedProcess[str]:
        """Runs it on the first device that suits the cell. Without one, the test is skipped."""
        __tracebackhide__ = True
        toolchain = self.cell.toolchain
        if not (suited := devices.suited(devices.discover(toolchain), self.cell)):
            pytest.skip(f"built, but {devices.why_none(self.cell)}")
        selection = {"ONEAPI_DEVICE_SELECTOR": suited[0].selector}
        with devices.turn_on(suited[:1], _core.Settings().jobs):
            return subprocess.run(
                [self.path, *map(str, arguments)],
                env={**os.environ, **toolchain.run_env, **selection, **(env or {})},
                input=input,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=timeout,
            )


@dataclass(frozen=True)
class Offload:
    """Builds in `cell`, from `home`, into `folder`.

    Code that is given as a string is kept in `strings`, under a name that is the same in each run.
    """

    project: Project = field(repr=False)
    cell: Cell
    with_mode: bool = field(repr=False)
    home: Path = field(repr=False)
    folder: Path = field(repr=False)
    strings: Path = field(repr=False)
    xfails: Sequence[ExpectedFailure] = field(repr=False)

    def build(
        self, *sources: str | os.PathLike[str], flags: Sequence[str] = (), shared: bool = False
    ) -> Binary:
        """A source is a path, or the code itself. Raises BuildFailed."""
        __tracebackhide__ = True
        files, flags = [*map(self._file, sources)], strings("flags", flags)
        declared = self.project.recipe.languages
        suffixed = [candidates(file, declared) for file in files if by_suffix(file)]
        cell = self.cell.for_any_of(suffixed[0] if suffixed else ())
        configured = tools.compiler_flags(self.project, cell, with_mode=self.with_mode)
        try:
            invocation = cell.invocation([*configured, *flags])
        except Unsupported as reason:
            pytest.skip(f"unsupported: {reason}")
        if cell.language != "sycl":
            files = [word for file in files for word in _as_language(file, cell.language)]
        output = Path(tempfile.mkdtemp(dir=self.folder), "libtest.so" if shared else "test")
        argv = [
            str(cell.toolchain.compiler),
            *invocation.link_flags,
            *configured,
            *(("-shared", "-fPIC") if shared else ()),
            *files,
            *flags,
            *tools.linker_flags(self.project, cell),
            *invocation.libraries,
            *("-o", str(output)),
        ]
        settings = _core.Settings()
        record = _core.run(argv, self.home, invocation.env, settings)
        if record.ok:
            return Binary(output, cell, record, invocation.env)
        failure = investigate(diagnose(record), record, invocation.env, settings)
        if any(xfail.covers(failure.kind, failure.signature) for xfail in self.xfails):
            raise FailedAsExpected(failure, record)
        for xfail in self.project.expected_failures:
            if xfail.condition.holds_for(cell) and xfail.covers(failure.kind, failure.signature):
                pytest.xfail(xfail.reason)
        raise BuildFailed(failure, record)

    def filecheck(self, text: str, checks: str | os.PathLike[str], *options: str) -> None:
        """Fails the test unless `text` passes `checks`: a file's path, or CHECK lines."""
        __tracebackhide__ = True
        command = [str(tools.LIBEXEC / "FileCheck"), self._file(checks), *options]
        done = subprocess.run(command, input=os.fsencode(text), capture_output=True)
        if done.returncode:
            pytest.fail(done.stderr.decode(errors="replace"))

    def _file(self, source: str | os.PathLike[str]) -> str:
        """A relative path is looked for beside the test, then in the current folder."""
        if not isinstance(source, str) or not any(mark in source for mark in ("\n", "{", ": ")):
            beside = self.home / source
            return str(beside if beside.exists() else Path(source).absolute())
        code = os.fsencode(source)
        file = self.strings / f"{hashlib.blake2b(code, digest_size=8).hexdigest()}.cpp"
        if not file.exists():
            # Another xdist worker may be compiling the same string.
            draft = file.with_suffix(f".{os.getpid()}")
            draft.write_bytes(code)
            draft.replace(file)
        return str(file)


def _as_language(file: str, language: str) -> list[str]:
    is_source = by_suffix(file) or file.endswith(CXX_SUFFIXES)
    return [*(naming(file, language) if is_source else ["-x", "none"]), file]
