"""Finds the suites that some paths belong to, with or without a lit.cfg."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from lit import LitConfig, formats
from lit.TestingConfig import TestingConfig

from offloadkit.config.load import trusted_parents
from offloadkit.errors import UsageError
from offloadkit.testing import dialect
from offloadkit.testing.options import Options
from offloadkit.testing.suite import Suite

# Set while `offloadkit test` reads a lit.cfg, which then leaves the matrix to that command.
UNDER_OUR_COMMAND = "offloadkit-test"
_CONFIGS = ("lit.cfg.py", "lit.cfg")
_LOCAL_CONFIGS = ("lit.local.cfg.py", "lit.local.cfg")


def find_tests(paths: Sequence[Path], options: Options) -> Iterator[tuple[Suite, Path, str]]:
    """Each test once: its suite, its file and its name.

    A name is relative to the project's folder, or else to what holds all the suites.
    """
    home = options.project.folder
    for path in paths:
        if not path.exists():
            raise UsageError(f"there is no {path}; name a test or a folder of tests")
    # A test that is a link belongs to the folder that the link is in.
    paths = [
        path.resolve() if path.is_dir() else path.parent.resolve() / path.name for path in paths
    ]
    roots = {path: _root(path if path.is_dir() else path.parent) for path in paths}
    if not all(path.is_relative_to(home) for path in paths):
        home = Path(os.path.commonpath(list(roots.values())))
    lit_config = _lit_config(options.params)
    suites = {
        root: Suite(root, _config(root, lit_config), lit_config, options)
        for root in set(roots.values())
    }
    seen = set()
    for path, root in roots.items():
        files = [
            file
            for file in suites[root].files(path)
            if not file.is_relative_to(options.folder)
            if not any(part.startswith(".") for part in file.relative_to(path).parts)
        ]
        if not files:
            raise UsageError(
                f"{path} holds no tests; a test ends in .cpp, .cu, .hip or .test, unless a "
                "lit.local.cfg sets config.suffixes, and lies outside any folder called Inputs"
            )
        for file in files:
            if file not in seen:
                seen.add(file)
                yield suites[root], file, str(file.relative_to(home))
    if lit_config.numErrors:
        raise UsageError("a lit config reported an error; correct it")


def inherited_variables() -> dict[str, str]:
    """What every test gets of this process's environment."""
    lits = TestingConfig.fromdefaults(_lit_config({})).environment
    return dialect.passed_on(lits)


def _root(folder: Path) -> Path:
    """The nearest folder with a lit.cfg, or else the outermost with a lit.local.cfg."""
    root = folder
    for candidate in (folder, *trusted_parents(folder)):
        if _file_in(candidate, _CONFIGS):
            return candidate
        if _file_in(candidate, _LOCAL_CONFIGS):
            root = candidate
    return root


def _file_in(folder: Path, names: Sequence[str]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _config(root: Path, lit_config: Any) -> Any:
    """A lit.cfg that was written for another harness, as intel/llvm's is, only marks the root."""
    config = TestingConfig.fromdefaults(lit_config)
    config.name = root.name
    if (file := _file_in(root, _CONFIGS)) and b"offloadkit" in file.read_bytes():
        config.load_from_path(str(file), lit_config)
    dialect.add_defaults(config)
    config.test_format = formats.ShTest()
    return config


def _lit_config(params: Mapping[str, str]) -> Any:
    lit_config = LitConfig.LitConfig(
        progname="offloadkit",
        path=[],
        diagnostic_level="note",
        useValgrind=False,
        valgrindLeakCheck=False,
        valgrindArgs=[],
        noExecute=False,
        debug=False,
        isWindows=False,
        order=None,
        params={**params, UNDER_OUR_COMMAND: "1"},
    )
    lit_config.config_names = lit_config.site_config_names = []
    return lit_config
