"""The programs and flags that a test of either kind gets in a cell."""

from offloadkit.config import Cell, Project
from offloadkit.config.axes import MODES
from offloadkit.config.flags import compile_flags, linker_only_flags, without_sycl
from offloadkit.debug import reader

LIBEXEC = reader.PROGRAM.parent


def compiler_flags(project: Project, cell: Cell, *, with_mode: bool) -> list[str]:
    """Those of the cell and the project, but for the one that would turn off a test's asserts."""
    own = cell.flags[len(MODES[cell.mode]) :]
    mode = [flag for flag in MODES[cell.mode] if with_mode and flag != "-DNDEBUG"]
    recipe = project.recipe
    includes = [f"-I{project.folder / flag.removeprefix('-I')}" for flag in recipe.includes(cell)]
    flags = [*mode, *own, *includes, *recipe.defines(cell), *recipe.flags(cell)]
    flags = [flag for flag in flags if flag.partition("=")[0] != "-DNDEBUG"]
    flags = compile_flags([*flags, *project.last_flags], for_c=False)
    return flags if cell.language == "sycl" else without_sycl(flags)


def linker_flags(project: Project, cell: Cell) -> list[str]:
    flags = [*cell.flags, *project.recipe.flags(cell), *project.last_flags]
    return [*linker_only_flags(flags), *project.recipe.link_flags(cell)]
