"""The `offloadkit` command.

Each subcommand is a module `cli/NAME.py` with `add_arguments(parser)` and `run(arguments) -> int`.
Only the chosen one is imported. If its parser has a default for `compiler_flags`, that gets what
follows `--`.
"""

import argparse
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence

from offloadkit import _core, sharing
from offloadkit.errors import UsageError, suggestion

# name: (what it does, an example's arguments)
COMMANDS = {
    "init": ("write a first offloadfile.py from the sources in a folder", "--targets nvptx,amdgcn"),
    "build": ("build sources or a project in every cell", "saxpy.cpp --targets nvptx,amdgcn"),
    "test": ("run lit tests in every cell", "tests --targets spir64,nvptx --junit junit.xml"),
    "plan": ("print the stages of a build without running them", "saxpy.cpp --drivers old,new"),
    "report": ("merge results, and compare them with earlier ones", "results --html report.html"),
    "matrix": ("list the cells, or jobs for GitHub Actions", "--github --shards 4"),
    "triage": ("name the distinct failures in saved logs", "build.log --json failures.json"),
    "repro": ("pack the stage in which a cell failed", "amdgcn-gfx900-release-old -o bug"),
    "reduce": ("shrink a reproducer in place", "bug --budget 10m"),
    "bisect": ("find the toolchain, commit or pass that breaks a cell", "commits --good v1.2"),
    "inspect": ("list the device images and kernels in a binary", "app --extract images"),
    "lint": ("check LLVM IR for faults that crash back ends", "kernel.bc library.ll"),
    "stand-in": ("write one path that is a compiler behind the launcher", "icpx -o bin/"),
    "cache": ("show the cache's statistics, prune it or clear it", "prune --size 2G"),
    "toolchain": ("install toolchains, or list those in sight", "install --yes"),
    "doctor": ("try each target and device, and say what to cure", "--targets nvptx,spir64"),
    "completion": ("print a script with which a shell completes commands", "bash"),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one subcommand and returns the exit status."""
    if os.environ.get("GITHUB_ACTIONS") == "true" and os.environ.get("OFFLOADKIT_GITHUB") != "0":
        from offloadkit.report.github_log import guard

        guard()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Paths and compilers' output need not be text in the locale's encoding.
        sys.stdout.reconfigure(errors="surrogateescape")
    try:
        arguments = parse(sys.argv[1:] if argv is None else argv)
        with sharing.as_one_build():
            status: int = arguments.run(arguments)
            sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (UsageError, _core.EngineError) as error:
        from offloadkit.cli import on_github

        print(f"offloadkit: error: {error}", file=sys.stderr)
        on_github.error(str(error))
        return 2
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        print(f"offloadkit: error: {cause}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("offloadkit: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    return status


def parse(words: Sequence[str]) -> argparse.Namespace:
    """Reads the words after `offloadkit`. The result's `run(arguments)` carries them out."""
    if not words or words[0].startswith("-"):
        return main_parser().parse_args(words)
    name, *words = words
    if name == "help":
        return parse([*words, "--help"])
    if name not in COMMANDS:
        raise UsageError(f"unknown command {name!r}; {suggestion(name, COMMANDS)}")
    parser = _command_parser(name, argparse.ArgumentParser(prog=f"offloadkit {name}"))
    if parser.get_default("compiler_flags") is None:
        arguments, unknown = parser.parse_known_args(words)
    else:
        end = words.index("--") if "--" in words else len(words)
        arguments, unknown = parser.parse_known_intermixed_args(words[:end])
        arguments.compiler_flags = words[end + 1 :]
        arguments.words = words
    if unknown:
        raise UsageError(_describe_unknown(unknown[0], parser))
    return arguments


def main_parser(*, whole: bool = False) -> argparse.ArgumentParser:
    """Lists the commands. With `whole` it has their options too, which imports them all."""
    parser = argparse.ArgumentParser(
        prog="offloadkit",
        description="Build, test and debug GPU offload code across vendors, modes and drivers.",
        epilog="`offloadkit COMMAND --help` has each command's options and an example.",
    )
    parser.add_argument("-V", "--version", action="store_true", help="print the version")
    parser.set_defaults(run=_run_without_command)
    # argparse aligns the summaries by the width of this word, and not by that of the names.
    metavar = "COMMAND".ljust(max(map(len, COMMANDS)) + 2)
    commands = parser.add_subparsers(title="commands", metavar=metavar)
    parser.usage = "%(prog)s COMMAND [options]"
    for name, (summary, _) in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if whole:
            _command_parser(name, command)
    return parser


def _command_parser(name: str, parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    summary, example = COMMANDS[name]
    parser.description = f"{summary[0].upper()}{summary[1:]}."
    parser.epilog = f"example: offloadkit {name} {example}"
    parser.allow_abbrev = False
    module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
    module.add_arguments(parser)
    parser.set_defaults(run=module.run)
    return parser


def _describe_unknown(word: str, parser: argparse.ArgumentParser) -> str:
    import difflib

    options = [option for option in parser._option_string_actions if option.startswith("--")]
    if near := difflib.get_close_matches(word.partition("=")[0].lower(), options, 1, cutoff=0.8):
        cure = f"did you mean {near[0]}?"
    elif parser.get_default("compiler_flags") is None:
        cure = f"see `{parser.prog} --help`"
    else:
        cure = f"put compiler flags after --, or see `{parser.prog} --help`"
    return f"{'unknown option' if word.startswith('-') else 'unexpected argument'} {word}; {cure}"


def _run_without_command(arguments: argparse.Namespace) -> int:
    if not arguments.version:
        main_parser().print_help(sys.stderr)
        return 2
    from importlib.metadata import version

    print(f"offloadkit {version('offloadkit')}")
    return 0
