"""A report as JUnit XML, for `report --junit` and `test --junit`."""

from collections.abc import Sequence
from xml.etree import ElementTree

from offloadkit.report.entry import LOOKS, Entry, Report
from offloadkit.report.text import printable

# A test that was only built counts as skipped, never as a success.
_TAGS = {"passed": None, "failed": "failure", "xpassed": "failure", "missing": "error"}


def junit(report: Report) -> str:
    """A suite for each cell, and one for whatever else keeps the report from being a success."""
    gaps = [(gap.source, f"{gap.source} {gap.cause}") for gap in report.gaps]
    if report.entries and report.is_idle and not gaps:
        gaps = [("report", "nothing was built or run")]
    entries = [
        *report.entries,
        *(Entry("test", name, "results", {}, "missing", reason) for name, reason in gaps),
    ]
    cells: dict[str, list[Entry]] = {}
    for entry in entries:
        cells.setdefault(entry.cell, []).append(entry)
    root = ElementTree.Element("testsuites", _counts(entries))
    for cell, members in cells.items():
        suite = _element(root, "testsuite", name=cell, **_counts(members))
        for entry in members:
            _add_case(suite, entry)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _add_case(suite: ElementTree.Element, entry: Entry) -> None:
    name = entry.name if entry.kind == "test" else f"build {entry.name}".rstrip()
    time = f"{entry.seconds or 0:.3f}"
    case = _element(suite, "testcase", classname=entry.cell, name=name, time=time)
    message = f"{entry.status}: {entry.reason or LOOKS[entry.status].meaning}"
    tag = _TAGS.get(entry.status, "skipped")
    if tag == "skipped":
        _element(case, tag, message=message)
    elif tag and entry.failure:
        headline, *details = entry.failure.describe()
        text = entry.log or "\n".join(details)
        _element(case, tag, text, type=entry.failure.kind, message=headline)
    elif tag:
        _element(case, tag, entry.log or "", type=entry.status, message=message)


def _counts(entries: Sequence[Entry]) -> dict[str, str]:
    tags = [_TAGS.get(entry.status, "skipped") for entry in entries]
    return {
        "tests": str(len(entries)),
        "failures": str(tags.count("failure")),
        "errors": str(tags.count("error")),
        "skipped": str(tags.count("skipped")),
        "time": f"{sum(entry.seconds or 0 for entry in entries):.3f}",
    }


def _element(
    parent: ElementTree.Element, tag: str, text: str = "", /, **attributes: str
) -> ElementTree.Element:
    legal = {name: printable(value) for name, value in attributes.items()}
    element = ElementTree.SubElement(parent, tag, legal)
    element.text = printable(text) or None
    return element
