"""`offloadkit report`: merges stored results, and shows them or compares them with earlier ones."""

import argparse
import json
import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

from offloadkit.build.folder import RESULT_FILE
from offloadkit.build.image_documents import image_documents
from offloadkit.cli import on_github
from offloadkit.cli.json_output import check_destination, json_text
from offloadkit.errors import UsageError
from offloadkit.report.changes import Changes, changes_since
from offloadkit.report.entry import Report
from offloadkit.report.junit import junit
from offloadkit.report.markdown import markdown
from offloadkit.report.merge import merge, report_document
from offloadkit.report.sources import read_sources
from offloadkit.report.stored import Shard, read_shard
from offloadkit.report.style import paint
from offloadkit.report.terminal import terminal

_FORMS = {
    "html": "one page that needs no other file",
    "markdown": "Markdown that fits a step summary on GitHub",
    "junit": "JUnit XML",
    "json": "the merged result, which can be a RESULT again",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "results",
        nargs="*",
        metavar="RESULT",
        help="the JSON of a build or of tests, or a folder or zip file with such; without any, "
        "the last build",
    )
    add(
        "--baseline",
        metavar="RESULT",
        action="append",
        default=[],
        help="an earlier result to compare with; repeatable",
    )
    add("--partial", action="store_true", help="do not look for the cells that --cells left out")
    add("--title", metavar="TEXT", help="the heading of the page and of the Markdown")
    add(
        "-C",
        dest="folder",
        metavar="DIR",
        type=Path,
        help="the project's folder, for the last build",
    )
    add("--build-dir", metavar="DIR", type=Path, help="default: build in the project's folder")
    add = parser.add_argument_group("files to write", '"-" is standard output.').add_argument
    for form, description in _FORMS.items():
        add(f"--{form}", metavar="FILE", help=description)


def run(arguments: argparse.Namespace) -> int:
    files = {form: file for form in _FORMS if (file := getattr(arguments, form))}
    _check_destinations(files, arguments)
    report, changes = _read(arguments, files)
    writers: dict[str, Callable[[], str]] = {
        "html": lambda: _page(report, changes, arguments.title),
        "markdown": lambda: markdown(report, changes, arguments.title),
        "junit": lambda: junit(report),
        "json": lambda: _json(report, changes),
    }
    for form, file in files.items():
        write = sys.stdout.buffer.write if file == "-" else Path(file).write_bytes
        write(writers[form]().encode())
    with redirect_stdout(sys.stderr if "-" in files.values() else sys.stdout):
        print(terminal(report, changes, paint))
    on_github.report(report, changes, arguments.title)
    return 0 if report.as_expected else 1


def _check_destinations(files: Mapping[str, str], arguments: argparse.Namespace) -> None:
    taken = {Path(name).resolve(): "a result" for name in arguments.results if name != "-"}
    baselines = {Path(name).resolve() for name in arguments.baseline if name != "-"}
    for form, file in files.items():
        if file != "-":
            check_destination(file, f"--{form}")
        path = Path(file).resolve()
        # Only the merged result can be the next run's baseline.
        if use := taken.get(path, "a baseline" if path in baselines and form != "json" else None):
            raise UsageError(f"--{form}: {file} is already {use}; name another file")
        taken[path] = f"the place for --{form}"


def _read(arguments: argparse.Namespace, files: Mapping[str, str]) -> tuple[Report, Changes | None]:
    if arguments.results and (arguments.folder or arguments.build_dir):
        raise UsageError("-C and --build-dir find the last build; leave them out, or the results")
    # A folder of results often holds the baseline too, and what an earlier report wrote.
    others = {Path(name).resolve() for name in [*files.values(), *arguments.baseline]}
    shards = read_sources(arguments.results, others) or _last_build(arguments)
    partial = arguments.partial or not arguments.results
    report = merge(shards, partial=partial)
    if not arguments.baseline:
        return report, None
    results = {Path(name).resolve() for name in arguments.results}
    baseline = merge(read_sources(arguments.baseline, results))
    gaps = [f"the baseline {gap.source} {gap.cause}" for gap in baseline.gaps]
    if not baseline.entries:
        raise UsageError(f"{gaps[0]}; name another, or leave --baseline out")
    report = replace(report, notes=[*report.notes, *gaps])
    return report, changes_since(baseline, report, partial=partial)


def _last_build(arguments: argparse.Namespace) -> list[Shard]:
    folder = (arguments.build_dir or (arguments.folder or Path()) / "build").expanduser()
    if not (file := folder / RESULT_FILE).is_file():
        raise UsageError(
            f"nothing was built in {folder}; run `offloadkit build`, or name results or --build-dir"
        )
    [shard] = read_sources([str(file)])
    if not shard.entries:
        return [shard]
    # The saved result has no images, but its binaries are here.
    document = json.loads(file.read_bytes())
    for cell in document["cells"]:
        if Path(cell["folder"]).is_dir():
            cell["images"] = image_documents(Path(cell["folder"]), cell["outputs"])
    return [read_shard(document, str(file))]


def _page(report: Report, changes: Changes | None, title: str | None) -> str:
    from offloadkit.report.page import page

    return page(report, changes, title)


def _json(report: Report, changes: Changes | None) -> str:
    return json_text(report_document(report) | {"changes": changes and changes.to_json()}) + "\n"
