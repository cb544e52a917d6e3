"""The files of a project's source tree, and a cell's private copy of them."""

import os
import re
import shutil
import stat
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from offloadkit.build.folder import RESULT_FILE

STATE_FILE = ".offloadkit-state"
LOCK_FILE = ".offloadkit-project-lock"

_UNITS = re.compile(r"\.(c|cc|cp|cpp|cxx|c\+\+|cu|hip|sycl)$", re.IGNORECASE)
_HEADERS = re.compile(r"\.(h|hh|hp|hpp|hxx|h\+\+|cuh|ipp|tpp|inl|icc)$", re.IGNORECASE)
_SKIPPED = re.compile(
    rf"\.(git|hg|svn)|__pycache__|\.offloadkit-.*|{re.escape(RESULT_FILE)}|\.#.*|.*~|\..*\.sw[a-p]"
)
# A folder with one of these holds a build, or an environment, and no sources.
_MARKS = frozenset({STATE_FILE, "CMakeCache.txt", "pyvenv.cfg", "CACHEDIR.TAG"})
_BINARY = (b"\x7fELF", b"!<arch>", b"BC\xc0\xde")


@dataclass(frozen=True)
class Tree:
    """`files` has a stamp for each relative path. That of a folder ends with a slash."""

    root: Path
    files: Mapping[str, str]

    @staticmethod
    def read(root: Path) -> "Tree":
        return Tree(root, dict(sorted(_walk(str(root), ""))))

    @property
    def units(self) -> int:
        """How many files look like translation units."""
        return sum(bool(_UNITS.search(name)) for name in self.files)

    def copy_to(self, copy: Path, copied: Mapping[str, str]) -> None:
        """Brings a copy up to date that was made when the stamps were `copied`."""
        copy.mkdir(exist_ok=True)
        for name in reversed([name for name in copied if name not in self.files]):
            remove(copy / name)
        for name, stamp in self.files.items():
            if name.endswith("/"):
                (copy / name).mkdir(exist_ok=True)
            elif copied.get(name) != stamp:
                self._copy_file(name, copy, keep_time=not copied)

    def _copy_file(self, name: str, copy: Path, *, keep_time: bool) -> None:
        original, duplicate = self.root / name, copy / name
        remove(duplicate)
        if original.is_symlink():
            end = Path(os.path.realpath(original))
            # Through a link into the user's tree, the build could write there.
            if end.is_relative_to(self.root):
                return duplicate.symlink_to(os.path.relpath(end, original.parent))
            if not end.is_file():
                return duplicate.symlink_to(end)
        shutil.copy2(original, duplicate)
        with duplicate.open("rb") as file:
            built = file.read(8).startswith(_BINARY)
        if built:
            # What the user's own build left is made again if there is a rule, and else serves.
            os.utime(duplicate, (1, 1))
        elif not keep_time:
            os.utime(duplicate)
        return None


def is_code(name: str) -> bool:
    """Whether a file is for compilers, whose records tell when it has to be read again."""
    return bool(_UNITS.search(name) or _HEADERS.search(name))


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _walk(folder: str, prefix: str) -> Iterator[tuple[str, str]]:
    with os.scandir(folder) as listing:
        entries = {entry.name: entry for entry in listing}
    if RESULT_FILE in entries or LOCK_FILE in entries:
        entries.pop("test-output", None)
    if prefix:
        if not _MARKS.isdisjoint(entries):
            return
        yield prefix, ""
    for name, entry in entries.items():
        # The dependency file of an earlier build names the user's tree.
        if _SKIPPED.fullmatch(name) or (name.endswith(".d") and f"{name[:-1]}o" in entries):
            continue
        if entry.is_dir(follow_symlinks=False):
            if os.access(entry.path, os.R_OK | os.X_OK):
                yield from _walk(entry.path, f"{prefix}{name}/")
            continue
        status = entry.stat(follow_symlinks=entry.is_file())
        if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            yield prefix + name, f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}"
