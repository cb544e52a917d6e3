"""Finds results in files, folders and zip archives. What should be one and is not is a gap."""

import json
import sys
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO, NoReturn, TypeAlias

from offloadkit.build.documents import SCHEMA
from offloadkit.errors import UsageError
from offloadkit.report.entry import Gap
from offloadkit.report.stored import Shard, is_result, read_shard, refuse_newer
from offloadkit.report.style import size

MOST_BYTES = 512 << 20
_NO_RESULT = "holds no result of a build or of tests"

_Opener: TypeAlias = Callable[[], IO[bytes]]


def read_sources(names: Sequence[str], ignored: Collection[Path] = ()) -> list[Shard]:
    """At least one shard for each name. `ignored` are resolved paths that no folder contributes."""
    return [shard for name in dict.fromkeys(names) for shard in _read_source(name, ignored)]


def _read_source(name: str, ignored: Collection[Path]) -> list[Shard]:
    path = Path(name)
    if name == "-":
        found = [*_parse("standard input", lambda: sys.stdin.buffer)]
    elif path.is_dir():
        found = [shard for file in _files(path, ignored) for shard in _read(file)]
    elif path.exists():
        found = [*_read(path)]
    else:
        return [_gap(name, "does not exist")]
    return found or [_gap(name, _NO_RESULT)]


def _files(folder: Path, ignored: Collection[Path]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.resolve() in ignored:
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _files(path, ignored)
        elif path.suffix.lower() in (".json", ".zip") and path.is_file():
            yield path


def _read(file: Path) -> Iterator[Shard]:
    if file.suffix.lower() != ".zip":
        yield from _parse(str(file), lambda: file.open("rb"))
        return
    try:
        with zipfile.ZipFile(file) as archive:
            for member in sorted(archive.namelist()):
                if member.lower().endswith(".json"):
                    yield from _parse(f"{file}/{member}", partial(archive.open, member))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        yield _gap(str(file), f"is cut short or damaged ({error})")


def _parse(source: str, open_file: _Opener) -> Iterator[Shard]:
    """Gives nothing for sound JSON of another kind, such as compile_commands.json."""
    if _is_finder_data(source):
        return
    with open_file() as file:
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise UsageError(f"{source} is larger than {size(MOST_BYTES)}; split the run into shards")
    try:
        document = json.loads(data, parse_constant=_refuse_constant)
        refuse_newer(document, source)
        if not is_result(document):
            return
        if document["schema"] != SCHEMA:
            raise ValueError(f"its schema is {document['schema']!r}")
        shard = read_shard(document, source)
    except (ValueError, RecursionError) as error:
        cause = f"is cut short or damaged ({error})" if data.strip() else "is empty"
        yield _gap(source, cause)
    else:
        yield shard if shard.entries or shard.gaps else _gap(source, _NO_RESULT)


def _is_finder_data(source: str) -> bool:
    """macOS packs a binary `._NAME` beside each file of an archive."""
    return source.rpartition("/")[2].startswith("._")


def _refuse_constant(word: str) -> NoReturn:
    raise ValueError(f"{word} is no JSON")


def _gap(source: str, cause: str) -> Shard:
    return Shard((), gaps=[Gap(source, cause)])
