"""The ways to pack a stage that failed, the most useful first. None of them is tried here."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from offloadkit import _core
from offloadkit.build.saved import SavedCommand
from offloadkit.debug.repro.layout import TOOLCHAIN, Layout

_FRONT_ENDS = ("device-compile", "host-compile")
_PREPROCESSED = {"c": "cpp-output", "c++": "c++-cpp-output"}
_ACTION = re.compile(r"-emit-(obj|llvm|llvm-bc|llvm-uselists|pch)|-S|-fsyntax-only")
_BOOKKEEPING = re.compile(
    r"-dependency-(file|filter)|-MT|-main-file-name|-dwarf-debug-flags|-record-command-line|-dumpdir"
)
_INCLUDING = re.compile(
    r"-I|-include(-pch|-internal-(header|footer))?|-imacros|-iquote|-idirafter|-[\w-]*isystem"
)
_DEFINING = re.compile(r"-[DU]")


@dataclass(frozen=True)
class Drafts:
    command: SavedCommand
    places: Mapping[str, str]
    culprit: _core.Record
    settings: _core.Settings

    def __iter__(self) -> Iterator[Layout]:
        if self.culprit.kind == "device-assemble":
            yield from self._from_ir()
        if self.culprit.kind in _FRONT_ENDS:
            yield from self._preprocessed()
        libraries = self._device_libraries()
        if libraries:
            yield self._as_it_ran(without=libraries)
        yield self._as_it_ran()

    def _as_it_ran(self, without: Sequence[Path] = ()) -> Layout:
        culprit, layout = self.culprit, Layout(self.command, self.places)
        words = (
            _without(culprit.argv, _BOOKKEEPING) if culprit.kind in _FRONT_ENDS else culprit.argv
        )
        argv = [word for word in words if Path(word) not in without]
        for path in culprit.inputs:
            if path not in without:
                layout.add_input(path)
        read = culprit.files_read or self._files_read_anew()
        layout.add_reads((file for file in read if Path(file) not in without), argv)
        layout.add_program(culprit.kind, culprit.tool, argv, culprit.temporary_folder)
        return layout

    def _files_read_anew(self) -> list[str]:
        again = _core.run(self.culprit.argv, self.culprit.cwd, self.command.env, self.settings)
        return again.culprit.files_read if again.culprit else []

    def _device_libraries(self) -> list[Path]:
        """Those of the temporary inputs that the driver unpacked from the toolchain."""
        files = Path(self.places[TOOLCHAIN]).glob("lib/*sycl-*")
        stems = {path.name.partition(".")[0] for path in files}
        return [path for path in self.culprit.inputs if path.name.partition(".")[0] in stems]

    def _from_ir(self) -> Iterator[Layout]:
        """Starts one stage earlier, since no reducer shrinks PTX or SPIR-V as well as IR."""
        culprit = self.culprit
        if len(culprit.inputs) != 1:
            return
        [assembly] = culprit.inputs
        wanted = assembly.read_bytes()
        for stage in _innermost(self.command.plan(self.settings)):
            if stage.kind not in ("device-codegen", "device-driver"):
                continue
            made = stage()
            if not (made.ok and made.outputs and made.outputs[0].read_bytes() == wanted):
                continue
            layout = Layout(self.command, self.places)
            for path in stage.inputs:
                if not any(path.is_relative_to(place) for place in self.places.values()):
                    layout.add_input(path)
            for path in (stage.outputs[0], assembly):
                layout.add_output(path, assembly.name)
            argv = _without(stage.argv, _BOOKKEEPING)
            layout.add_program(stage.kind, stage.tool, argv, made.temporary_folder)
            layout.add_program(culprit.kind, culprit.tool, culprit.argv, culprit.temporary_folder)
            yield layout
            return

    def _preprocessed(self) -> Iterator[Layout]:
        """For a fault that needs the macros or the preprocessor, only includes are expanded."""
        culprit = self.culprit
        argv = _without(culprit.argv, _BOOKKEEPING)
        if "-x" not in argv[:-2]:
            return
        at = argv.index("-x")
        language, source = argv[at + 1 : at + 3]
        options = [word for word in argv[:at] + argv[at + 3 :] if word != "-sys-header-deps"]
        reading = [word for word in _without(options, re.compile("-o")) if not _ACTION.match(word)]
        alone = _without(options, _INCLUDING)
        for mode, kept, kind in [
            ([], _without(alone, _DEFINING), _PREPROCESSED.get(language, f"{language}-cpp-output")),
            (["-frewrite-includes"], alone, language),
        ]:
            with tempfile.TemporaryDirectory(prefix="offloadkit-repro-") as folder:
                text = Path(folder, "preprocessed")
                words = [*reading, "-E", *mode, "-o", str(text), "-x", language, source]
                if not _core.run(words, culprit.cwd, self.command.env, self.settings).ok:
                    continue
                layout = Layout(self.command, self.places)
                layout.add_input(Path(source), self._without_cwd(text.read_bytes()))
            words = [*kept, "-x", kind, source]
            layout.add_program(culprit.kind, culprit.tool, words, culprit.temporary_folder)
            yield layout

    def _without_cwd(self, text: bytes) -> bytes:
        """Keeps line markers from leading a diagnostic back to the project."""
        folder = re.escape(os.fsencode(self.culprit.cwd))
        return re.sub(rb'(?m)^(# \d+ ")%b/' % folder, rb"\1", text)


def _innermost(stages: Iterable[_core.Stage]) -> Iterator[_core.Stage]:
    for stage in stages:
        children = stage.children()
        yield from _innermost(children) if children else [stage]


def _without(argv: Iterable[str], options: re.Pattern[str]) -> list[str]:
    """Leaves out options with their values: the next word or, as in -DNAME, the same word."""
    kept, words = [], iter(argv)
    for word in words:
        if options.fullmatch(word):
            next(words, None)
        elif not (word[1:2].isupper() and options.fullmatch(word[:2])):
            kept.append(word)
    return kept
