"""Decides where each path that a stage names goes: into inputs/, or under a place of the tools."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from offloadkit import _core
from offloadkit.build.saved import SavedCommand
from offloadkit.debug.repro.reproducer import INPUTS, Program, Replay
from offloadkit.toolchains.compiler import Compiler
from offloadkit.toolchains.prefix import toolchain_folder

TOOLCHAIN = "REPLAY_TOOLCHAIN"

_PLACE_OPTIONS = {
    "--cuda-path=": "REPLAY_CUDA",
    "--rocm-device-lib-path=": "REPLAY_ROCM_BITCODE",
    "--hip-path=": "REPLAY_HIP",
    "--rocm-path=": "REPLAY_ROCM",
}
_SYSTEM_FOLDERS = ("/usr", "/lib", "/lib64", "/bin", "/etc", "/dev", "/proc", "/sys", "/nix/store")


def places_of(command: SavedCommand) -> dict[str, str]:
    """The folders of the compiler and of the vendors' parts."""
    compiler = Path(command.argv[0])
    resources = Compiler(compiler).ask("-print-resource-dir")
    root = Compiler(compiler).libraries.parent if resources.ok else compiler.parent
    places = {TOOLCHAIN: str(root)}
    for word in command.argv:
        for option, name in _PLACE_OPTIONS.items():
            if word.startswith(option):
                places[name] = os.path.normpath(command.cwd / word.removeprefix(option))
    if rocm := command.env.get("ROCM_PATH"):
        places.setdefault("REPLAY_ROCM", rocm)
    return places


class Layout:
    """Collects stages and their files, and gives them back free of the project's paths.

    The project's files keep their places relative to each other, so that they still find each
    other. Temporary files lose their folders.
    """

    def __init__(self, command: SavedCommand, places: Mapping[str, str]) -> None:
        self.inputs: dict[str, bytes] = {}
        self._cwd = command.cwd
        self._places = dict(places)
        self._programs: list[Program] = []
        self._temporary_folders: list[str] = []
        # The new names of the files that are packed or written, and of the packed ones' folders.
        self._names = {command.output: command.output.name}
        # Folders of the user's, and what they become.
        self._homes = {command.output.parent: f"{INPUTS}/build", command.cwd: INPUTS}
        self._foreign = {*map(Path, _SYSTEM_FOLDERS), toolchain_folder()}
        self._foreign.add(Path(_core.__file__).parent)

    def add_input(self, path: Path, content: bytes | None = None) -> None:
        """Packs a file without its folder."""
        name = f"{INPUTS}/{path.name}"
        if name in self.inputs:
            name = f"{INPUTS}/{len(self.inputs)}/{path.name}"
        self._names[self._absolute(path)] = name
        self.inputs[name] = path.read_bytes() if content is None else content

    def add_output(self, path: Path, name: str) -> None:
        self._names[path] = name

    def add_reads(self, spellings: Iterable[str], argv: Sequence[str]) -> None:
        """Packs those files that are in the project, or that `argv` leads to, but not the tools."""
        named = {self._absolute(path) for word in argv[1:] for _, path in _readings(word) if path}
        program = self._absolute(argv[0])
        tools = {*self._foreign, *map(Path, self._places.values()), program}
        if program.parent.name == "bin" and not self._cwd.is_relative_to(program.parents[1]):
            tools.add(program.parents[1])
        # A program may fail before it reads a file, and yet need to find it.
        unread = [
            p
            for p in named
            if p.suffix and self._homes.keys() & p.parents and os.access(p, os.R_OK)
        ]
        for path in [*map(self._absolute, spellings), *sorted(unread)]:
            if path in self._names or not path.is_file():
                continue
            line = (path, *path.parents[:-1])
            home = next((up for up in line if up in tools or up in self._homes), None)
            if not home and (home := next((up for up in line if up in named), None)):
                home = home.parent if home == path else home
                self._homes[home] = f"{INPUTS}/outside/{len(self._homes) - 1}"
            if home in self._homes:
                for up in line[: line.index(home) + 1]:
                    self._names.setdefault(up, str(Path(self._homes[home], up.relative_to(home))))
                self.inputs[self._names[path]] = path.read_bytes()

    def add_program(self, kind: str, tool: str, argv: Sequence[str], temporary_folder: str) -> None:
        """Its files must have been added."""
        if temporary_folder:
            self._temporary_folders.append(temporary_folder)
        program = os.path.normpath(argv[0])
        if not any(Path(program).is_relative_to(place) for place in self._places.values()):
            self._places["REPLAY_" + re.sub(r"[^A-Z0-9]", "_", tool.upper())] = program
        start = next((f"${{{name}}}" for name, path in self._places.items() if path == program), "")
        words = (start or self._move(program), *map(self._move, argv[1:]))
        self._programs.append(Program(kind, tool, words))
        self._mend_lists()

    def replay(self, variables: Mapping[str, str], time_limit: float | None) -> Replay:
        env = {name: ":".join(map(self._move, text.split(":"))) for name, text in variables.items()}
        text = " ".join([*(word for each in self._programs for word in each.argv), *env.values()])
        places = {name: path for name, path in self._places.items() if f"${{{name}}}" in text}
        return Replay(tuple(self._programs), places, env, time_limit)

    def _absolute(self, path: str | Path) -> Path:
        return Path(os.path.normpath(self._cwd / path))

    def _move(self, word: str) -> str:
        readings = [*_readings(word)]
        # A comma parts several paths, unless it is in a file's name. Path.exists would raise for
        # an argument that is too long to be a name.
        paths = (self._absolute(path) for _, path in readings if "," in path)
        if "," in word and not any(
            path in self._names or os.access(path, os.F_OK) for path in paths
        ):
            return ",".join(map(self._move, word.split(",")))
        for option, path in readings:
            if path and (moved := self._moved(path)):
                return escape(option) + moved
        return escape(word)

    def _moved(self, spelling: str) -> str | None:
        path = self._absolute(spelling)
        if path in self._names:
            return escape(self._names[path])
        if not spelling.startswith("/"):
            return None
        if any(path.is_relative_to(folder) for folder in self._temporary_folders):
            return "." if path.is_dir() else escape(path.name)
        places = {Path(folder): f"${{{name}}}" for name, folder in self._places.items()}
        for up in (path, *path.parents):
            if folder := places.get(up) or self._homes.get(up):
                return str(Path(folder, escape(str(path.relative_to(up)))))
            if up in self._foreign:
                break
        return None

    def _mend_lists(self) -> None:
        """Tables of images and response files name other inputs."""
        names = {bytes(path): os.fsencode(n) for path, n in self._names.items() if n in self.inputs}
        listed = re.compile(rb'/[^|"\n]+')
        for name, content in self.inputs.items():
            if content.startswith((b"[Code", b"/", b'"')) and b"\0" not in content:
                self.inputs[name] = listed.sub(lambda path: names.get(path[0], path[0]), content)


def escape(text: str) -> str:
    """The template that stands for this text."""
    return text.replace("$", "$$")


def _readings(word: str) -> Iterator[tuple[str, str]]:
    """The ways to split an argument into an option and a path."""
    yield "", word
    for match in re.finditer(r"^-[A-Z]|^@|=", word):
        yield word[: match.end()], word[match.end() :]
