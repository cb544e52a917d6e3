"""Results of tests as JSON and as JUnit XML."""

from collections.abc import Sequence

from offloadkit.build.documents import bounded_log, matrix_fields
from offloadkit.config import Cell
from offloadkit.testing.execution import LOG_FILE
from offloadkit.testing.job import Result


def tests_document(results: Sequence[Result], cells: Sequence[Cell]) -> dict[str, object]:
    """`cells` are those of the matrix that this run took up."""
    return {**matrix_fields(cells), "tests": [_test_document(result) for result in results]}


def _test_document(result: Result) -> dict[str, object]:
    job, verdict = result.job, result.verdict
    needs_log = verdict.failure or verdict.status == "xpassed"
    return {
        "name": job.name,
        "cell": job.cell,
        "axes": job.axes,
        "status": verdict.status,
        "failure": verdict.failure and verdict.failure.to_json(),
        "reason": verdict.reason,
        "command": verdict.command or None,
        "log": str(job.folder / LOG_FILE) if verdict.log else None,
        "log_text": bounded_log(verdict.log) if needs_log else None,
        "seconds": round(verdict.seconds, 3),
        "attempts": verdict.attempts,
    }


def junit_document(results: Sequence[Result]) -> bytes:
    from offloadkit.report.entry import Report
    from offloadkit.report.junit import junit
    from offloadkit.report.stored import read_shard

    shard = read_shard({"tests": [*map(_test_document, results)]})
    return junit(Report(shard.entries)).encode()
