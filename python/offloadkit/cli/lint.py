"""Checks LLVM IR for the faults that crash back ends."""

import argparse
import sys
import textwrap
from dataclasses import asdict
from pathlib import Path

from offloadkit.cli.json_output import add_json_option, json_output
from offloadkit.debug.lint import Finding, Unread, lint


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="IR", help="LLVM bitcode or text")
    parser.set_defaults(linking="program")
    linking = parser.add_mutually_exclusive_group()
    linking.add_argument(
        "--unlinked",
        dest="linking",
        action="store_const",
        const="none",
        help="the files are only part of a program: do not report undefined symbols",
    )
    linking.add_argument(
        "--linked",
        dest="linking",
        action="store_const",
        const="libraries",
        help="the device libraries are linked in already: report their symbols too if undefined",
    )
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> int:
    with json_output(arguments.json) as write_json:
        report = lint(arguments.files, arguments.linking)
        for finding in report.findings:
            print(f"{finding.file}: {finding.message} [{finding.rule}]")
            if finding.rule == "verifier" and finding.symbol:
                print(f"  in {finding.symbol}")
            if values := (finding.detail or "").removeprefix(finding.message).strip("\n"):
                print(textwrap.indent(values, "    "))
        for unread in report.not_checked:
            print(f"{unread.file}: not checked: {unread.reason}")
        for unread in report.errors:
            print(f"offloadkit: error: {unread.file}: {unread.reason}", file=sys.stderr)
        unread_count = len(report.not_checked) + len(report.errors)
        checked = len(set(arguments.files)) - unread_count
        if checked and unread_count and arguments.linking != "none":
            print("Undefined symbols were not checked, since a file could not be read.")
        if checked:
            print(f"Files checked: {checked}, findings: {len(report.findings) or 'none'}")
        write_json({name: [*map(_record, entries)] for name, entries in vars(report).items()})
    return 2 if report.errors else 1 if report.findings else 0


def _record(entry: Finding | Unread) -> dict[str, object]:
    return asdict(entry) | {"file": str(entry.file)}
