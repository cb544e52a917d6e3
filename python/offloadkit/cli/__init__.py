"""The `offloadkit` command.

Each subcommand is a module `cli/NAME.py` with `add_arguments(parser)` and `run(arguments) -> int`.
Only the chosen one is imported. If its parser has a default for `compiler_flags`, that gets what
follows `--`.
"""

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Sequence

from offloadkit import _core
from offloadkit.errors import UsageError, suggestion

# name: (what it does, an example's arguments)
COMMANDS = {
    "build": ("build sources or a project in every cell", "saxpy.cpp --targets nvptx,amdgcn"),
    "test": ("run lit tests in every cell", "tests --targets spir64,nvptx --junit junit.xml"),
    "plan": ("print the stages of a build without running them", "saxpy.cpp --drivers old,new"),
    "triage": ("name the distinct failures in saved logs", "build.log --json failures.json"),
    "repro": ("pack the stage in which a cell failed", "amdgcn-gfx900-release-old -o bug"),
    "reduce": ("shrink a reproducer in place", "bug --budget 10m"),
    "bisect": ("find the toolchain, commit or pass that breaks a cell", "commits --good v1.2"),
    "inspect": ("list the device images and kernels in a binary", "app --extract images"),
    "lint": ("check LLVM IR for faults that crash back ends", "kernel.bc library.ll"),
    "cache": ("show the cache's statistics, prune it or clear it", "prune --size 2G"),
    "toolchain": ("install toolchains, or list those in sight", "install --yes"),
    "doctor": ("try each target and device, and say what to cure", "--targets nvptx,spir64"),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one subcommand and returns the exit status."""
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (UsageError, _core.EngineError) as error:
        print(f"offloadkit: error: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        print(f"offloadkit: error: {cause}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("offloadkit: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    return status


def _dispatch(words: list[str]) -> int:
    if not words or words[0] not in COMMANDS:
        return _answer_without_command(words)
    name, *words = words
    summary, example = COMMANDS[name]
    module = importlib.import_module(f"{__name__}.{name}")
    parser = argparse.ArgumentParser(
        prog=f"offloadkit {name}",
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"example: offloadkit {name} {example}",
        allow_abbrev=False,
    )
    module.add_arguments(parser)
    if parser.get_default("compiler_flags") is None:
        arguments = parser.parse_args(words)
    else:
        end = words.index("--") if "--" in words else len(words)
        arguments, unknown = parser.parse_known_intermixed_args(words[:end])
        if unknown:
            raise UsageError(
                f"unknown option {unknown[0]}; put compiler flags after --, or see "
                f"`offloadkit {name} --help`"
            )
        arguments.compiler_flags = words[end + 1 :]
    status: int = module.run(arguments)
    return status


def _answer_without_command(words: list[str]) -> int:
    if words and not words[0].startswith("-"):
        raise UsageError(f"unknown command {words[0]!r}; {suggestion(words[0], COMMANDS)}")
    parser = argparse.ArgumentParser(
        prog="offloadkit",
        description="Build, test and debug GPU offload code across vendors, modes and drivers.",
        epilog="`offloadkit COMMAND --help` has each command's options and an example.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, (summary, _) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    if not parser.parse_args(words).version:
        parser.print_help(sys.stderr)
        return 2
    from importlib.metadata import version

    print(f"offloadkit {version('offloadkit')}")
    return 0
