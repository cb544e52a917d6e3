"""Shrinks LLVM bitcode: whole kernels first, then what is left with llvm-reduce."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from offloadkit.debug.images import Kernel, UnreadableBinary, inspect
from offloadkit.debug.processes import Processes
from offloadkit.debug.reduce.external import TEST, run_reducer
from offloadkit.debug.reduce.reduction import NoReducer, Reduction
from offloadkit.debug.repro.layout import TOOLCHAIN
from offloadkit.toolchains.reducers import DEFAULT_LLVM, llvm_reducers

_FILE = "input.bc"
# LLVM 22 writes these with one argument, which no earlier reader accepts.
_LIFETIME_MARKER = re.compile(rb"(?m)^(?:  (?:tail )?call|declare) [^@\n]*@llvm\.lifetime\..*\n")
_DEFINITION = re.compile(
    rb"(?m)^define (?:(?:weak|linkonce)(?:_odr)? |dso_local |hidden |protected )*"
    rb'([^@\n]*@"?([^"(\n]+))'
)


@dataclass(frozen=True)
class IrReducer:
    """An llvm-reduce that suits one input."""

    reduction: Reduction
    name: str
    program: Path

    def start(self) -> bytes | None:
        """Drops kernels, and gives what is left, unless this LLVM's writing loses the failure."""
        content = self.reduction.inputs[self.name]
        if smaller := self._drop_kernels(content):
            return smaller
        with contextlib.suppress(NoReducer):
            self._reduce(content, "--delta-passes=ifuncs")
            return content
        plain = self._for_older_readers(content)
        if plain and self.reduction.offer_file(self.name, plain):
            return self._drop_kernels(plain) or plain
        return None

    def _for_older_readers(self, content: bytes) -> bytes:
        """Leaves out what changes most between versions of LLVM, and matters to few failures."""
        bare = self._apply(content, "--delta-passes=strip-debug-info")
        text = _LIFETIME_MARKER.sub(b"", self._filter("llvm-dis", bare))
        return text and self._filter("llvm-as", text)

    def _drop_kernels(self, content: bytes) -> bytes | None:
        """Looks for one kernel that fails alone, with what it uses.

        A half that passes is the costly kind of try, so the other half is then taken on trust.
        """
        # SYCL adds a twin with a longer name to most kernels. Users know the other one.
        kernels = sorted(_kernels(content), key=lambda kernel: len(kernel.name))
        everyone = {os.fsencode(kernel.name) for kernel in kernels}
        text = self._filter("llvm-dis", content)

        def failing_part(kept: Sequence[Kernel]) -> bytes | None:
            # llvm-extract would make private names public, and ptxas rejects most of those.
            gone = everyone.difference(os.fsencode(kernel.name) for kernel in kept)
            hidden = _DEFINITION.sub(
                lambda m: b"define internal " + m[1] if m[2] in gone else m[0], text
            )
            part = self._apply(hidden, "--delta-passes=ir-passes", "--ir-passes=globaldce")
            return part if part and self.reduction.offer_file(self.name, part) else None

        if not (text and kernels):
            return None
        if without_any := failing_part([]):
            return without_any
        symbol = self.reduction.reproducer.failure.symbol
        named = [k for k in kernels if symbol and k.demangled.endswith(symbol)]
        best = failing_part(named) if named else None
        kernels = named if best else kernels
        while len(kernels) > 1:
            first, second = kernels[: len(kernels) // 2], kernels[len(kernels) // 2 :]
            part = failing_part(first)
            kernels, best = (first, part) if part else (second, best)
        alone = failing_part(kernels)
        if alone:
            self.reduction.blame([kernels[0].demangled])
        return alone or best

    def shrink(self, content: bytes) -> None:
        before = _kernels(content)
        self._reduce(content)
        if not self.reduction.reproducer.kernels and len(before) > 1:
            left = {kernel.name for kernel in _kernels(self.reduction.inputs[self.name])}
            self.reduction.blame([kernel.demangled for kernel in before if kernel.name in left])

    def listing(self) -> str:
        text = self._filter("llvm-dis", self.reduction.inputs[self.name])
        return re.sub(r"\A; ModuleID.*\n", "", text.decode(errors="replace"))

    def _reduce(self, content: bytes, *options: str) -> None:
        argv = [str(self.program), f"--test={TEST}", "--write-tmp-files-as-bitcode", *options]
        argv += ["-j", str(self.reduction.jobs), _FILE]
        run_reducer(self.reduction, self.name, content, _FILE, argv)

    def _apply(self, content: bytes, *options: str) -> bytes:
        """Has llvm-reduce do the work of opt, which refuses Intel's triples."""
        once = (f"--test={shutil.which('true')}", "--max-pass-iterations=1", "--output-bitcode")
        return self._filter("llvm-reduce", content, *once, *options)

    def _filter(self, tool: str, content: bytes, *arguments: str) -> bytes:
        """What a tool of the same LLVM makes of `content`. Empty if it is absent or fails."""
        program = self.program.with_name(self.program.name.replace("llvm-reduce", tool))
        with tempfile.TemporaryDirectory(prefix="offloadkit-reduce-") as name:
            folder = Path(name)
            (folder / "in").write_bytes(content)
            status, _ = Processes().run([program, *arguments, "in", "-o", "out"], folder)
            return b"" if status else (folder / "out").read_bytes()


def choose_reducer(reduction: Reduction, name: str) -> tuple[IrReducer, bytes]:
    """The first llvm-reduce that reads the input, and writes it so that it fails as before."""
    version = reduction.reproducer.llvm_version
    root = os.environ.get(TOOLCHAIN) or reduction.replay.places.get(TOOLCHAIN)
    own = [Path(root, "bin"), Path(root, "bin/compiler")] if root else []
    programs = llvm_reducers(own, version)
    for program in programs:
        reducer = IrReducer(reduction, name, program)
        if content := reducer.start():
            return reducer, content
    package = "llvm-reduce" if version in (None, DEFAULT_LLVM) else f"llvm-reduce-{version}"
    cause = "no llvm-reduce was found"
    if programs:
        cause = (
            f"{name} loses its failure when {' or '.join(map(str, programs))} rewrites it: their "
            "LLVM is too far from the toolchain's, or repairs this fault while loading"
        )
    raise NoReducer(f"{cause}; run `offloadkit toolchain install {package}`")


def _kernels(content: bytes) -> Sequence[Kernel]:
    with tempfile.NamedTemporaryFile(suffix=".bc") as file:
        Path(file.name).write_bytes(content)
        try:
            return [kernel for image in inspect(file.name) for kernel in image.kernels]
        except UnreadableBinary:
            return []
