"""Shows a result on GitHub: failures as annotations on the source, and the step's summary."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from offloadkit.config.sources import SOURCE_SUFFIXES
from offloadkit.debug import Failure
from offloadkit.report import github_log
from offloadkit.report.changes import Changes
from offloadkit.report.entry import Entry, Report
from offloadkit.report.groups import Group, groups_of
from offloadkit.report.markdown import markdown
from offloadkit.report.merge import merge
from offloadkit.report.stored import read_shard
from offloadkit.report.text import first_few

# The runner drops a step's further annotations of one level, and the whole of a longer summary.
MOST_ANNOTATIONS = 10
MOST_SUMMARY_BYTES = 1 << 20
# For the sentence with which a summary that is cut short ends.
_CLOSING_BYTES = 200
_MOST_CELLS_NAMED = 8
_LEVELS = {"failed": "error", "xpassed": "error", "warning": "warning"}
_PLACE = r"(?P<file>[^\n]{1,1000}?):(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?"
# lit puts "# | " before a command's output.
_DIAGNOSTIC = re.compile(
    rf"^(?:# \| )?(?:In file included from )?{_PLACE}:(?: (?:fatal )?error: (?P<error>.*))?",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Place:
    """`file` is relative to the workspace, which is how GitHub finds it in the repository."""

    file: str | None = None
    line: int | None = None
    column: int | None = None


@dataclass(frozen=True)
class Annotation:
    level: str
    title: str
    message: str
    place: Place = Place()

    def send(self) -> None:
        where = {"file": self.place.file, "line": self.place.line, "col": self.place.column}
        github_log.send(self.level, self.message, **where, title=self.title)


def publish(document: Mapping[str, Any], folder: Path) -> None:
    """`document` is the result of a build or of tests in the project's `folder`."""
    report = merge([read_shard(document)], partial=True)
    found = annotations(report, folder)
    for level in dict.fromkeys(_LEVELS.values()):
        shown = [annotation for annotation in found if annotation.level == level]
        if (excess := len(shown) - MOST_ANNOTATIONS + 1) > 1:
            rest = Annotation(level, "offloadkit", f"{excess:,} more are in the summary")
            shown[MOST_ANNOTATIONS - 1 :] = [rest]
        for annotation in shown:
            annotation.send()
    if report.is_idle and report.entries:
        Annotation("notice", "offloadkit", f"Unsupported: {report.entries[0].reason}").send()
    summarise(report)


def publish_error(message: str) -> None:
    """An error in a config starts with its place. One that follows a result only repeats it."""
    if not github_log.has_sent():
        place = _place(re.match(rf"{_PLACE}: ", message), Path())
        Annotation("error", "offloadkit", message, place or Place()).send()


def summarise(report: Report, changes: Changes | None = None, title: str | None = None) -> None:
    """Adds to what earlier commands of the step have written, as far as there is room."""
    if file := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(file).open("ab") as summary:
            room = MOST_SUMMARY_BYTES - summary.tell()
            text = f"\n{markdown(report, changes, title, room - _CLOSING_BYTES)}".encode()
            summary.write(text if len(text) <= room else b"")


def annotations(report: Report, folder: Path) -> list[Annotation]:
    """One for each signature and place, however many cells have it; then the compilers' others."""
    found = []
    for group in (group for group in groups_of(report) if group.status in _LEVELS):
        places: dict[Place, list[Entry]] = {}
        for entry in group.entries:
            places.setdefault(next(_candidates(group, entry, folder), Place()), []).append(entry)
        for place, entries in places.items():
            found.append(_annotation(replace(group, entries=entries), place))

    further: dict[Place, Annotation] = {}
    for entry in (entry for entry in report.entries if entry.status == "failed"):
        for match in _DIAGNOSTIC.finditer(entry.log or ""):
            if match["error"] and (line := _place(match, _cwd(entry, folder))):
                message = f"{match['error']}\nin {entry.title}"
                further.setdefault(line, Annotation("error", "source-error", message, line))
    taken = {(annotation.place.file, annotation.place.line) for annotation in found}
    return found + [a for place, a in further.items() if (place.file, place.line) not in taken]


def _annotation(group: Group, place: Place) -> Annotation:
    own = _failure_in(group, group.entries[0])
    group = replace(group, failure=own)
    cells = ", ".join(first_few(group.places, _MOST_CELLS_NAMED))
    facts = (line.removeprefix("  ") for line in group.facts)
    title = f"{own.kind} in {own.tool or 'offloadkit'}" if own else group.label
    message = "\n".join([own.message if own else group.headline, f"in {cells}", *facts])
    return Annotation(_LEVELS[group.status], title, message, place)


def _failure_in(group: Group, entry: Entry) -> Failure | None:
    """One signature can have other words and another place in each entry."""
    signature = group.failure and group.failure.signature
    own = (failure for failure in (entry.failure, *entry.warnings) if failure)
    return next((failure for failure in own if failure.signature == signature), None)


def _candidates(group: Group, entry: Entry, folder: Path) -> Iterator[Place]:
    """Places in the repository, the best first.

    A failure may lie in a system header, or in the compiler's own source. Then the log often says
    what led there, and failing that, the test or the file that was being compiled is known.
    """
    failure, folder = _failure_in(group, entry), _cwd(entry, folder)
    matches = [re.fullmatch(_PLACE, failure.location or "")] if failure else []
    if group.status == "failed":
        # An include leads to a header, but a note to the very line that uses it.
        diagnostics = _DIAGNOSTIC.finditer(entry.log or "")
        matches += sorted(diagnostics, key=lambda match: "included from" in match[0])
    yield from filter(None, (_place(match, folder) for match in matches))

    if entry.kind == "test":
        lines = re.findall(r"^# RUN: at line (\d+)$", entry.log or "", re.MULTILINE)
        files, line = [entry.name], int(lines[-1]) if lines and failure else None
    else:
        words = shlex.split(entry.command or "")
        files, line = [word for word in words if word.endswith(SOURCE_SUFFIXES)], None
    yield from (Place(name, line) for file in files if (name := _in_workspace(folder / file)))


def _cwd(entry: Entry, folder: Path) -> Path:
    """A build's command starts with `cd FOLDER`."""
    return (
        Path(shlex.split(entry.command)[1]) if entry.kind == "build" and entry.command else folder
    )


def _place(match: re.Match[str] | None, folder: Path) -> Place | None:
    if not match or not (file := _in_workspace(folder / match["file"])):
        return None
    return Place(file, int(match["line"]) or None, int(match["column"] or 0) or None)


def _in_workspace(path: Path) -> str | None:
    workspace = Path(os.environ.get("GITHUB_WORKSPACE", "")).resolve()
    # Unlike Path.is_file, this takes any text, however long.
    if os.path.isfile(path) and (real := path.resolve()).is_relative_to(workspace):  # noqa: PTH113
        return str(real.relative_to(workspace))
    return None
