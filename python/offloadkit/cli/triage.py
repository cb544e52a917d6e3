"""`offloadkit triage`: the distinct failures in saved logs."""

import argparse
import codecs
import contextlib
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from offloadkit.cli.json_output import add_json_option, json_output
from offloadkit.debug import Failure, Triage, triage
from offloadkit.errors import UsageError

CHUNK_SIZE = 1 << 18
MOST_SHOWN = 50

# Read as text, these would pass for a clean log.
UNREADABLE = {
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "is UTF-16; convert it with `iconv -f UTF-16`",
    (b"\x1f\x8b", b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh9"): (
        "is compressed; unpack it into `offloadkit triage -`"
    ),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", nargs="*", metavar="LOG", help='a log; "-" is standard input')
    parser.add_argument(
        "--last",
        action="store_true",
        help="no log, but what failed in the launcher under this folder and has not built since",
    )
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> int:
    if bool(arguments.logs) == arguments.last:
        raise UsageError('name the logs, or "-" for standard input, or else give --last')
    _refuse_to_overwrite(arguments.logs, arguments.json)
    with json_output(arguments.json) as write_json:
        result = _launched() if arguments.last else triage(map(_chunks, arguments.logs))
        write_json(
            {
                "failures": [_counted(failure) for failure in result.failures],
                "warnings": [_counted(warning) for warning in result.warnings],
                "omitted": result.omitted,
            }
        )
        _show(result)
    return 1 if result.failures else 0


def _launched() -> Triage:
    from offloadkit.build.launched import launched_failures

    failures = [cell.failure for cell in launched_failures(Path()) if cell.failure]
    counts = Counter(failure.signature for failure in failures)
    distinct = {each.signature: replace(each, count=counts[each.signature]) for each in failures}
    return Triage(tuple(distinct.values()), (), 0)


def _refuse_to_overwrite(logs: list[str], destination: str | None) -> None:
    if destination is None or destination == "-" or not Path(destination).is_file():
        return
    if any(log != "-" and Path(log).samefile(destination) for log in logs):
        raise UsageError(f"--json: {destination} is one of the logs; name another file")


def _chunks(log: str) -> Iterator[bytes]:
    with contextlib.nullcontext(sys.stdin.buffer) if log == "-" else Path(log).open("rb") as file:
        chunk = file.read(CHUNK_SIZE)
        for starts, cure in UNREADABLE.items():
            if chunk.startswith(starts):
                raise UsageError(f"{'standard input' if log == '-' else log} {cure}")
        while chunk:
            yield chunk
            chunk = file.read(CHUNK_SIZE)


def _counted(failure: Failure) -> dict[str, object]:
    return {**failure.to_json(), "count": failure.count}


def _show(result: Triage) -> None:
    for failure in result.failures[:MOST_SHOWN]:
        headline, *details = failure.describe()
        repeats = f" ({failure.count} times)" if failure.count > 1 else ""
        print(headline + repeats, *details, "", sep="\n")
    for warning in result.warnings[:MOST_SHOWN]:
        print(f"a kernel cannot run: {warning.kind}: {warning.symbol or warning.message}")
    total = len(result.failures)
    summary = f"{total} distinct failure{'' if total == 1 else 's'}" if total else "no failures"
    if total > MOST_SHOWN:
        summary += f", of which --json lists all and this the first {MOST_SHOWN}"
    if result.omitted:
        summary += f"; {result.omitted} later errors were counted but not kept"
    print(summary)
