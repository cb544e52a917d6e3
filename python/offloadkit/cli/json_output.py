"""The option `--json FILE`, where "-" is standard output."""

import argparse
import contextlib
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from offloadkit.errors import UsageError

SCHEMA = 1
_INPUT_SUFFIXES = (
    *(".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".h", ".hpp"),
    *(".py", ".test", ".ll", ".bc", ".a", ".log"),
)


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--json", metavar="FILE", help='write the result as JSON; "-" is standard output'
    )


@contextlib.contextmanager
def json_output(destination: str | None) -> Iterator[Callable[[Mapping[str, object]], None]]:
    """Gives a function that writes a document, with its "schema", to `destination` if there is one.

        with json_output(arguments.json) as write_json:
            print("for people")
            write_json({"images": [...]})

    With "-", whatever else is printed inside the block goes to standard error.
    """
    stdout = sys.stdout
    if destination and destination != "-":
        check_destination(destination, "--json")

    def write(document: Mapping[str, object]) -> None:
        if destination is None:
            return
        # Indenting takes ten times as long, so it is for people only.
        indent = 2 if destination == "-" and stdout.isatty() else None
        text = json_text({"schema": SCHEMA, **document}, indent) + "\n"
        if destination == "-":
            stdout.write(text)
        else:
            Path(destination).write_text(text, encoding="utf-8")

    with contextlib.redirect_stdout(sys.stderr if destination == "-" else stdout):
        yield write


def json_text(document: Mapping[str, object], indent: int | None = None) -> str:
    """Spells `##[` with an escape, since a GitHub runner looks for it in every line of a log."""
    return json.dumps(document, indent=indent).replace("##[", r"##\u005b")


def check_destination(file: str, option: str) -> None:
    """Refuses a file that cannot be written, or should not be, before the work starts."""
    path = Path(file)
    if path.is_dir():
        raise UsageError(f"{option}: {file} is a folder; name a file")
    if not path.parent.is_dir():
        raise UsageError(f"{option}: there is no folder {path.parent}; make it first")
    if path.is_file():
        with path.open("rb") as stream:
            start = stream.read(4)
        # As after `lint --json a.ll b.ll`, where the option was taken for a switch.
        is_input = path.suffix.lower() in _INPUT_SUFFIXES or start == b"\x7fELF"
        if is_input and start[:1] not in (b"", b"{", b"<"):
            raise UsageError(f"{option} would overwrite {file}; name the file to write after it")
