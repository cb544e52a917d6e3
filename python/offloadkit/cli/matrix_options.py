"""The options that say what to build, and in which cells. Several commands share them."""

import argparse
import functools
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from offloadkit import _core
from offloadkit.config import CONFIG_NAME, Cell, Overrides, Project, expand, load_project
from offloadkit.config.checks import artifact_name
from offloadkit.errors import UsageError, suggestion

_AXIS_OPTIONS = {
    "--targets": "nvptx, amdgcn, spir64_gen, spir64, spir64_x86_64; with an arch as in "
    "nvptx:sm_80 (default: the first three, or those of CUDA and HIP)",
    "--language": "that of the C++ files: sycl, cuda, hip or c++; of several, the first that has "
    "the cell's target (default: sycl, or c++ beside .cu and .hip files)",
    "--modes": "debug, release, relwithdebinfo (default: release)",
    "--drivers": "old, new (default: the compiler's own)",
    "--codegen": "aot, jit (default: what the target implies)",
    "--toolchain": "installed names or paths of compilers (default: the one found)",
}


def add_project_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [SOURCE...] [options] [-- COMPILER FLAGS]"
    parser.set_defaults(compiler_flags=[])
    parser.add_argument(
        "sources", nargs="*", metavar="SOURCE", help=f"without any, {CONFIG_NAME} is read"
    )
    parser.add_argument(
        "-C",
        dest="folder",
        metavar="DIR",
        type=Path,
        default=Path(),
        help="the project's folder, which has the config or the sources",
    )
    parser.add_argument(
        "--shared", action="store_true", help="make a shared library of the sources"
    )
    parser.add_argument(
        "--build-dir", metavar="DIR", type=Path, help="default: build in the project's folder"
    )
    add_cmake_option(parser)
    parser.add_argument(
        "-D",
        dest="param",
        metavar="NAME=VALUE",
        action="append",
        default=[],
        help="with --cmake, an option of the project",
    )


def add_cmake_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cmake", metavar="DIR", type=Path, help="the CMake project in DIR, without a config"
    )


def cmake_project(arguments: argparse.Namespace) -> Project:
    if bad := [word for word in arguments.param if "=" not in word]:
        raise UsageError(f"-D {bad[0]} has no value; write it like -D {bad[0]}=ON")
    project = Project(folder=arguments.folder)
    options = dict(word.split("=", 1) for word in arguments.param)
    project.cmake(arguments.cmake.expanduser(), options=options)
    return project


def add_axis_options(group: argparse._ActionsContainer, *options: str) -> None:
    for option in options:
        description = _AXIS_OPTIONS[option]
        group.add_argument(
            option, metavar="LIST", type=_list, action="extend", default=[], help=description
        )


def add_matrix_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "matrix", "Each LIST has commas between its values, and replaces that of the config."
    )
    add_axis_options(group, *_AXIS_OPTIONS)
    group.add_argument(
        "--axis",
        metavar="NAME=LIST",
        type=_axis,
        action="append",
        default=[],
        help="values for an axis that the config declares",
    )
    group.add_argument(
        "--fat", action=argparse.BooleanOptionalAction, help="put all targets into one binary"
    )
    group.add_argument(
        "--cells",
        metavar="LIST",
        type=_list,
        action="extend",
        default=[],
        help="only the cells with these ids, of the matrix that the other options give",
    )


def add_engine_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("engine")
    group.add_argument(
        "-j",
        "--jobs",
        metavar="N",
        type=job_count,
        help="stages to run at once (default: all cores)",
    )
    group.add_argument("--no-cache", action="store_true", help="neither use nor fill the cache")
    group.add_argument(
        "--exact", action="store_true", help="give up every shortcut that can change a byte"
    )
    group.add_argument(
        "--time-limit",
        metavar="TIME",
        type=seconds,
        help="fail a stage that takes longer, as in 90, 90s, 5m or 1h",
    )


def chosen_project(arguments: argparse.Namespace) -> Project:
    folder: Path = arguments.folder
    if not folder.is_dir():
        raise UsageError(f"-C: {folder} is no folder; name the one that holds {CONFIG_NAME}")
    if arguments.cmake:
        if arguments.sources or arguments.shared:
            raise UsageError("--cmake takes neither sources nor --shared; its project names them")
        project = cmake_project(arguments)
    elif arguments.param:
        raise UsageError(
            "-D is for --cmake; put the compiler's own flags after --\n"
            'In a config, CMake\'s options go in project.cmake(options={"NAME": "value"})'
        )
    elif arguments.sources:
        project = Project(folder=folder)
        add = project.shared_library if arguments.shared else project.executable
        add(artifact_name(Path(arguments.sources[0]).stem), arguments.sources)
    elif not (folder / CONFIG_NAME).is_file():
        raise UsageError(
            f"there is no {CONFIG_NAME} in {folder.resolve()}; name sources to build, or the "
            "project's folder with -C, or a CMake project with --cmake"
        )
    elif arguments.shared:
        raise UsageError("--shared needs sources; in a config, use project.shared_library")
    else:
        project = load_project(folder)
        if not project.artifacts and not project.external:
            raise UsageError(
                f"{folder / CONFIG_NAME} has nothing to build; add a line such as "
                'project.executable("app", sources=["main.cpp"])'
            )
    project.append_flags(arguments.compiler_flags)
    return project


def chosen_cells(project: Project, arguments: argparse.Namespace) -> list[Cell]:
    return selected_cells(whole_matrix(project, arguments), arguments.cells)


def selected_cells(cells: Sequence[Cell], ids: Sequence[str]) -> list[Cell]:
    """Those with these ids or portable ids, in the matrix's order. No ids select them all."""
    known = {name.lower(): cell.id for cell in cells for name in (cell.portable_id, cell.id)}
    exact = {cell.id for cell in cells}
    chosen = set()
    for word in ids:
        if word.lower() not in known:
            raise UsageError(
                f"--cells: the matrix has no cell {word!r} under these options and the config's "
                f"exclusions; {suggestion(word, [cell.id for cell in cells])}"
            )
        chosen.add(word if word in exact else known[word.lower()])
    return [cell for cell in cells if cell.id in chosen or not ids]


def whole_matrix(
    project: Project, arguments: argparse.Namespace, *, portable: bool = False
) -> list[Cell]:
    """The cells before --cells narrows them."""
    if arguments.language:
        project.override_language(arguments.language)
    axes: dict[str, list[str]] = {}
    for name, values in arguments.axis:
        axes.setdefault(name, []).extend(values)
    overrides = Overrides(
        targets=arguments.targets,
        modes=arguments.modes,
        drivers=arguments.drivers,
        codegen=arguments.codegen,
        toolchains=arguments.toolchain,
        fat=arguments.fat,
        axes=axes,
    )
    return expand(project, overrides, portable=portable)


def chosen_build_folder(project: Project, arguments: argparse.Namespace) -> Path:
    folder: Path = (arguments.build_dir or project.folder / "build").expanduser().resolve()
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file; name a folder with --build-dir")
    return folder


def chosen_settings(arguments: argparse.Namespace) -> _core.Settings:
    return settings_maker(arguments)()


def settings_maker(arguments: argparse.Namespace) -> Callable[..., _core.Settings]:
    """It can be sent to a worker, where that machine's variables fill in the rest."""
    return functools.partial(
        _core.Settings,
        cache=False if arguments.no_cache else None,
        exact=arguments.exact or None,
        jobs=arguments.jobs,
        time_limit=arguments.time_limit,
    )


def _list(text: str) -> Sequence[str]:
    if Path(text).is_absolute() and Path(text).exists():
        return [text]  # A compiler's path may hold a comma.
    if words := [word.strip() for word in text.split(",") if word.strip()]:
        return words
    raise argparse.ArgumentTypeError("the list is empty; give at least one value")


def _axis(text: str) -> tuple[str, Sequence[str]]:
    name, equals, values = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} has no values; write it like math=fast,precise")
    return name.strip(), _list(values)


def job_count(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,3}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to 9999")
    return int(text)


def seconds(text: str) -> float:
    units = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}
    match = re.fullmatch(r"([0-9]{0,9}\.?[0-9]{1,9}) *(s|m|min|h|)", text.strip().lower())
    if not match or not float(match[1]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time; write it like 90s, 5m or 1h")
    return float(match[1]) * units[match[2]]
