"""A report as one HTML page that loads nothing else.

The results go in as JSON, and the script shows a screenful at a time, so the page stays quick
however many there are. Where scripts are blocked, it shows the terminal's text.
"""

import base64
import hashlib
from importlib import resources

import jinja2

from offloadkit.report.changes import Changes
from offloadkit.report.entry import LOOKS, Report, tally
from offloadkit.report.groups import verdict_of
from offloadkit.report.page.data import page_data
from offloadkit.report.terminal import terminal
from offloadkit.report.text import printable

_SCRIPTS = ("elements.js", "details.js", "grid.js", "sections.js", "main.js")


def page(report: Report, changes: Changes | None = None, title: str | None = None) -> str:
    def read(name: str) -> str:
        return (resources.files(__name__) / name).read_text("utf-8")

    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"digest": _digest, "printable": printable}
    return environment.from_string(read("page.html")).render(
        title=title or "offloadkit report",
        report=report,
        verdict=verdict_of(report),
        counts=tally(report.entries),
        looks=LOOKS,
        changes=changes,
        compilers=[*dict.fromkeys(entry.compiler for entry in report.entries if entry.compiler)],
        plain=terminal(report, changes, lambda text, _: text),
        data=page_data(report, changes),
        style=read("page.css"),
        script="\n".join(['"use strict";', *map(read, _SCRIPTS)]),
    )


def _digest(text: str) -> str:
    """Names a style or script to the content security policy, which refuses all others."""
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
