"""Has CMake identify the C and C++ compilers once for all cells in which they are alike.

That takes most of the time of a small project's configuration, and no cache can hold it: CMake
reads what the compiler prints under -v, in folders with random names. So an empty project is
configured in each build, and every cell starts from what CMake noted there.
"""

import os
import re
import subprocess
import threading
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property

from offloadkit.projects.site import Compilers, Site
from offloadkit.projects.tools import CMake
from offloadkit.projects.tree import remove

_PROJECT = re.compile(r"(.*?)\bproject\s*\(\s*[^\s)]+([^)]*)\)", re.IGNORECASE | re.DOTALL)
# With these before project(), the project has a say in the outcome.
_STEERING = re.compile(r"COMPILER|FLAGS|TOOLCHAIN|SYSROOT|SYSTEM|ENV\{|(?i:include)\s*\(")
# With these among the settings, more than the compiler's host side decides it.
_PARTICULAR = re.compile(r"-fsycl|/offloading/|TOOLCHAIN_FILE|CMAKE_PROJECT_|RULES_OVERRIDE")
_WITHOUT_EFFECT = re.compile(r"CMAKE_BUILD_TYPE|\w+_ARCHITECTURES|(SYCL|CUDA|HIP)CXX")
_NOTED = re.compile(
    r"^CMAKE_(?:(?:C|CXX)_COMPILER\w*|AR|RANLIB|STRIP|LINKER|NM|OBJCOPY|OBJDUMP|READELF|ADDR2LINE"
    r"|DLLTOOL|TAPI|UNAME|EXECUTABLE_FORMAT|PLATFORM_INFO_INITIALIZED):.*\n",
    re.MULTILINE,
)


@dataclass(frozen=True)
class _Notes:
    """Files of a build folder, as CMake wrote them for the cell in `root`."""

    root: bytes
    files: Mapping[str, bytes]


class Detection:
    """For use from many threads."""

    def __init__(self, tool: CMake) -> None:
        self._tool = tool
        self._lock = threading.Lock()
        self._notes: dict[Hashable, _Notes] = {}

    def seed(
        self, compilers: Compilers, options: Mapping[str, str], env: Mapping[str, str]
    ) -> None:
        """Puts the notes into a build folder without a cache, unless they might not hold there."""
        site, flags = compilers.site, compilers.flags
        options = {name: value for name, value in options.items() if name.startswith("CMAKE_")}
        settings = tuple(
            f"{name}={value}".replace(str(site.root), "")
            for name, value in (*options.items(), *env.items())
            if not _WITHOUT_EFFECT.fullmatch(name) and name not in compilers.graph.env
            if name != "PATH"
        )
        own = (*flags.first, *flags.last, *flags.link)
        if not self._languages or any(map(_PARTICULAR.search, (*settings, *own))):
            return
        key = (compilers.graph.cell.toolchain.compiler, settings, own)
        with self._lock:
            if key not in self._notes:
                self._notes[key] = self._detect(site, options, env)
        notes = self._notes[key]
        for name, content in notes.files.items():
            (site.build / name).parent.mkdir(parents=True, exist_ok=True)
            (site.build / name).write_bytes(content.replace(notes.root, os.fsencode(site.root)))

    @cached_property
    def _languages(self) -> list[str]:
        """Those of C and CXX that the project starts with, if it leaves their compilers alone."""
        call = _PROJECT.match(self._tool.external.top_lists)
        if not call or _STEERING.search(call[1]):
            return []
        words = call[2].split()
        named = [language for language in ("C", "CXX") if language in words]
        others = {"LANGUAGES", "NONE", "CUDA", "HIP"}.intersection(words)
        return named if named or others else ["C", "CXX"]

    def _detect(self, site: Site, options: Mapping[str, str], env: Mapping[str, str]) -> _Notes:
        """No notes if CMake fails, which it will then do in the cell, with the project's words."""
        folder = site.root / ".detection"
        remove(folder)
        folder.mkdir()
        (folder / "CMakeLists.txt").write_text(
            f"cmake_minimum_required(VERSION 3.18)\nproject(empty {' '.join(self._languages)})\n"
        )
        argv = self._tool.configure_command(folder, folder, options)
        files = {}
        if not subprocess.run(argv, env=env, capture_output=True).returncode:
            noted = folder.glob("CMakeFiles/*/CMake*.cmake")
            files = {str(file.relative_to(folder)): file.read_bytes() for file in noted}
            cache = os.fsdecode((folder / "CMakeCache.txt").read_bytes())
            files["CMakeCache.txt"] = os.fsencode("".join(_NOTED.findall(cache)))
        remove(folder)
        return _Notes(os.fsencode(site.root), files)
