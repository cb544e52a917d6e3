"""`offloadkit bisect`: finds the toolchain, commit or pass with which a failure starts."""

import argparse
import re
import sys
import tempfile
import textwrap
from pathlib import Path

from offloadkit.cli import matrix_options
from offloadkit.cli.json_output import add_json_option, json_output
from offloadkit.cli.toolchain import install_packages
from offloadkit.debug.bisect.commits import History, bisect_commits
from offloadkit.debug.bisect.passes import bisect_passes
from offloadkit.debug.bisect.search import Finding, Inconclusive
from offloadkit.debug.bisect.subject import Subject
from offloadkit.debug.bisect.toolchains import bisect_toolchains
from offloadkit.errors import UsageError
from offloadkit.report.style import WIDTH, paint
from offloadkit.toolchains import find_toolchain
from offloadkit.toolchains.discovery import all_toolchains
from offloadkit.toolchains.install import select_packages

_RELEASE = re.compile(r"dpcpp-(\d+)\.(\d+)\.(\d+)")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "over",
        choices=["toolchains", "commits", "passes"],
        type=str.lower,
        help="toolchains are those of --toolchain, good first, or else the installed releases",
    )
    matrix_options.add_project_options(parser)
    parser.usage = "%(prog)s toolchains|commits|passes [SOURCE...] [options]\n"
    parser.usage += f"{'[-- COMPILER FLAGS]':>44}"
    add_json_option(parser)
    parser.add_argument("-y", "--yes", action="store_true", help="install releases unasked")

    group = parser.add_argument_group("what fails", "By default, the build.")
    group.add_argument("--signature", help="the failure to follow (default: that of the bad end)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--test", action="store_true", help="the lit tests that are named in place of sources")
    add("--run", dest="check", action="store_const", const='"$PROGRAM"', help="the program")
    add("--check", metavar="COMMAND", help="this line of shell, given $PROGRAM and $CELL")

    add = parser.add_argument_group("commits").add_argument
    add("--good", metavar="COMMIT", help="one that passes")
    add("--bad", metavar="COMMIT", help="one that fails (default: HEAD)")
    add("--repository", metavar="DIR", type=Path, help="default: the project's")
    add("--build-command", metavar="COMMAND", help="shell to run in the worktree at each commit")
    add("--compiler", metavar="PATH", type=Path, help="what that builds, relative to the worktree")
    matrix_options.add_matrix_options(parser)
    matrix_options.add_engine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    for name in ("good", "bad", "repository", "build_command", "compiler"):
        if getattr(arguments, name) and arguments.over != "commits":
            raise UsageError(f"--{name.replace('_', '-')} is only for `offloadkit bisect commits`")
    if len(arguments.toolchain) > 1 and arguments.over != "toolchains":
        raise UsageError(f"{arguments.over} are bisected with one toolchain; name only one")
    if arguments.build_dir:
        arguments.build_dir.mkdir(parents=True, exist_ok=True)
    with (
        json_output(arguments.json) as write_json,
        tempfile.TemporaryDirectory(prefix="bisect-", dir=arguments.build_dir) as build_folder,
    ):
        try:
            finding = _bisect(_subject(arguments, Path(build_folder).resolve()), arguments)
        except Inconclusive as error:
            print(f"offloadkit: no answer: {error}", file=sys.stderr)
            return 1
        write_json(
            {
                "signature": finding.failure.signature,
                "first_bad": finding.first_bad,
                "last_good": finding.last_good,
                "skipped": finding.skipped,
                "differences": finding.differences,
            }
        )
        _print(finding)
    return 0


def _subject(arguments: argparse.Namespace, build_folder: Path) -> Subject:
    words = [*arguments.sources]
    for name in ("targets", "language", "modes", "drivers", "codegen", "cells"):
        words += [f"--{name}={value}" for value in getattr(arguments, name)]
    words += [f"--axis={name}={','.join(values)}" for name, values in arguments.axis]
    for name in ("shared", "fat", "no_cache", "exact", "jobs", "time_limit"):
        if value := getattr(arguments, name):
            words.append(f"--{name.replace('_', '-')}{'' if value is True else f'={value}'}")
    if arguments.fat is False:
        words.append("--no-fat")
    return Subject(
        arguments.folder.absolute(),
        build_folder,
        tuple(words),
        tuple(arguments.compiler_flags),
        next(iter(arguments.toolchain), None),
        arguments.test,
        arguments.check,
        arguments.time_limit,
    )


def _bisect(subject: Subject, arguments: argparse.Namespace) -> Finding:
    if arguments.over == "passes":
        settings = matrix_options.chosen_settings(arguments)
        return bisect_passes(subject, arguments.signature, settings)
    if arguments.over == "commits":
        if not arguments.good:
            raise UsageError("name a commit that passes with --good")
        history = History(
            (arguments.repository or arguments.folder).expanduser(),
            arguments.good,
            arguments.bad or "HEAD",
            arguments.build_command,
            arguments.compiler,
        )
        return bisect_commits(subject, history, arguments.signature)

    def provide(name: str) -> None:
        if _RELEASE.fullmatch(name.lower()) and not select_packages([name])[0].installed:
            install_packages(select_packages([name]), ask=not arguments.yes)

    return bisect_toolchains(subject, _toolchains(arguments), arguments.signature, provide)


def _toolchains(arguments: argparse.Namespace) -> list[str]:
    names: list[str] = arguments.toolchain
    for name in names:
        if not _RELEASE.fullmatch(name.lower()):
            find_toolchain(name)  # A misspelt one would only be skipped.
    if not names:
        releases = filter(None, (_RELEASE.fullmatch(each.name) for each in all_toolchains()))
        names = [m[0] for m in sorted(releases, key=lambda m: [*map(int, m.groups())])]
    if len(names) < 2:
        raise UsageError(
            "two toolchains or more are needed; list them, the good one first, as in "
            "--toolchain dpcpp-2025.1.0,dpcpp-2025.2.0,dpcpp-2025.3.2"
        )
    return names


def _print(finding: Finding) -> None:
    print(f"\n{finding.failure.describe()[0]}")
    print(f"  {'signature':<11}{finding.failure.signature}")
    print(f"  {'last good':<11}{finding.last_good}")
    for name in finding.skipped:
        print(f"  {'skipped':<11}{name}")
    print(f"  {'first bad':<11}{paint(finding.first_bad, 'bold')}")
    if finding.skipped:
        print("The failure may also start with a step that was skipped.")
    if not finding.differences:
        print("\nThe commands are the same on both sides.")
        return
    print("\nThe commands differ, so this step may only expose an older fault:")
    for line in finding.differences:
        print(
            textwrap.fill(
                line,
                WIDTH,
                subsequent_indent=" " * 6,
                max_lines=8,
                placeholder=" ... (more in --json)",
                break_long_words=False,
                break_on_hyphens=False,
            )
        )
