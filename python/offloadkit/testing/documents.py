"""Results of tests as JSON and as JUnit XML."""

import re
from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree

from offloadkit.build.documents import bounded_log, matrix_fields
from offloadkit.config import Cell
from offloadkit.testing.execution import LOG_FILE
from offloadkit.testing.job import BAD_STATUSES, Result

_NOT_IN_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def tests_document(results: Sequence[Result], cells: Sequence[Cell]) -> dict[str, object]:
    """`cells` are those of the matrix that this run took up."""
    return {**matrix_fields(cells), "tests": [_test_document(result) for result in results]}


def _test_document(result: Result) -> dict[str, object]:
    job, verdict = result.job, result.verdict
    return {
        "name": job.name,
        "cell": job.cell,
        "axes": job.axes,
        "status": verdict.status,
        "failure": verdict.failure and verdict.failure.to_json(),
        "reason": verdict.reason,
        "command": verdict.command or None,
        "log": str(job.folder / LOG_FILE) if verdict.log else None,
        "log_text": bounded_log(verdict.log) if verdict.failure else None,
        "seconds": round(verdict.seconds, 3),
        "attempts": verdict.attempts,
    }


def junit_document(results: Sequence[Result]) -> bytes:
    """A suite for each cell. A test that was only built counts as skipped, never as a success."""
    cells: dict[str, list[Result]] = {}
    for result in results:
        cells.setdefault(result.job.cell, []).append(result)
    root = ElementTree.Element("testsuites", _counts(results))
    for cell, members in cells.items():
        suite = _element(root, "testsuite", name=cell, **_counts(members))
        for result in members:
            verdict = result.verdict
            time = f"{verdict.seconds:.3f}"
            case = _element(suite, "testcase", classname=cell, name=result.job.name, time=time)
            message = f"{verdict.status}: {verdict.reason}"
            if verdict.status in BAD_STATUSES:
                failure = verdict.failure
                kind = failure.kind if failure else verdict.status
                message = failure.describe()[0] if failure else message
                _element(case, "failure", verdict.log, type=kind, message=message)
            elif verdict.status != "passed":
                _element(case, "skipped", message=message)
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document


def _counts(results: Sequence[Result]) -> dict[str, str]:
    tally = Counter[str](result.verdict.status for result in results)
    failures = sum(tally[status] for status in BAD_STATUSES)
    return {
        "tests": str(len(results)),
        "failures": str(failures),
        "errors": "0",
        "skipped": str(len(results) - failures - tally["passed"]),
        "time": f"{sum(result.verdict.seconds for result in results):.3f}",
    }


def _element(
    parent: ElementTree.Element, tag: str, text: str = "", /, **attributes: str
) -> ElementTree.Element:
    legal = {name: _NOT_IN_XML.sub("\ufffd", value) for name, value in attributes.items()}
    element = ElementTree.SubElement(parent, tag, legal)
    element.text = _NOT_IN_XML.sub("\ufffd", text) or None
    return element
