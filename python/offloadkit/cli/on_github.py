"""What commands do in addition when they run in GitHub Actions. Elsewhere, nothing is imported."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from offloadkit.report.github_log import is_guarded

if TYPE_CHECKING:
    from offloadkit.report.changes import Changes
    from offloadkit.report.entry import Report


def result(make_document: Callable[[], Mapping[str, object]], folder: Path) -> None:
    if is_guarded():
        from offloadkit.report.github import publish

        publish(make_document(), folder)


def report(merged: Report, changes: Changes | None, title: str | None) -> None:
    if is_guarded():
        from offloadkit.report.github import summarise

        summarise(merged, changes, title)


def error(message: str) -> None:
    if is_guarded():
        from offloadkit.report.github import publish_error

        publish_error(message)
