"""The command line that runs one test again in one cell."""

import argparse
import re
import shlex
from pathlib import Path

from offloadkit.config import Cell
from offloadkit.report.style import short_path
from offloadkit.testing.job import Job
from offloadkit.testing.options import DEFAULT_TIMEOUT, Options


def repeating_command(job: Job, cell: Cell, options: Options, arguments: argparse.Namespace) -> str:
    """`cell` is that of the matrix which led to the job."""
    elsewhere = arguments.folder != Path()
    words = ["offloadkit", "test", str(job.source) if elsewhere else short_path(job.source)]
    if options.project.external and job.source == options.project.external.source:
        cmake = ["--cmake", str(arguments.cmake)] if arguments.cmake else []
        words[2:] = [*cmake, f"--filter=^{re.escape(job.name)}$"]
    words += ["--targets", ",".join(map(str, cell.targets)), "--drivers", cell.driver]
    named_codegen = arguments.codegen or options.project.matrix.codegen
    several = len(cell.targets) > 1
    toolchain = arguments.toolchain or "toolchain" in cell.choices
    values = {
        "-C": [arguments.folder] if elsewhere else [],
        "--build-dir": filter(None, [arguments.build_dir]),
        "--modes": [cell.mode] if options.with_mode else [],
        "--codegen": [cell.codegen] if named_codegen and not several else [],
        "--toolchain": [cell.toolchain.compiler] if toolchain else [],
        "--language": [",".join(arguments.language)] if arguments.language else [],
        "--axis": [f"{axis}={v}" for axis, v in cell.choices.items() if axis != "toolchain"],
        "--assume-device": arguments.assume_device,
        "--param": arguments.param,
        "--timeout": [f"{arguments.timeout:g}"] if arguments.timeout != DEFAULT_TIMEOUT else [],
    }
    words += [word for name, each in values.items() for v in each for word in (name, str(v))]
    switches = {"--fat": several, "--exact": arguments.exact, f"--{job.phase}": arguments.phase}
    words += [name for name, on in switches.items() if on]
    flags = ["--", *arguments.compiler_flags] if arguments.compiler_flags else []
    return shlex.join([*words, *flags])
