"""Checks LLVM IR, before LLVM repairs it, for what would crash a back end or fail a device link."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from offloadkit import _core
from offloadkit.debug import reader

Linking = Literal["none", "program", "libraries"]
_MOST_SHOWN = 5


@dataclass(frozen=True)
class Finding:
    """`message` is one line. `detail` is the verifier's own account, with the values at fault."""

    file: Path
    rule: str
    symbol: str | None
    message: str
    detail: str | None = None

    def __str__(self) -> str:
        # The other rules name their symbol in the message.
        where = (
            f" in {_core.source_name(self.symbol)}"
            if self.rule == "verifier" and self.symbol
            else ""
        )
        return f"{self.message}{where} [{self.rule}]"


@dataclass(frozen=True)
class Unread:
    file: Path
    reason: str


@dataclass(frozen=True)
class Report:
    """`not_checked` are the files that are too new to read, `errors` those absent or damaged."""

    findings: tuple[Finding, ...]
    not_checked: tuple[Unread, ...]
    errors: tuple[Unread, ...]


def ir_among(files: Iterable[Path]) -> list[Path]:
    """Those that hold LLVM IR. Drivers also give the suffix .bc to tables, and .o to bitcode."""
    return [
        file
        for file in files
        if file.is_file() and (file.suffix == ".ll" or is_bitcode(_start(file)))
    ]


def is_bitcode(content: bytes) -> bool:
    return content.startswith((b"BC\xc0\xde", b"\xde\xc0\x17\x0b"))


def _start(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(4)


def summarize(findings: Sequence[object]) -> tuple[str, ...]:
    """A few lines, however many findings there are."""
    lines = [*dict.fromkeys(map(str, findings))]
    rest = len(lines) - _MOST_SHOWN
    return (*lines[:_MOST_SHOWN], f"and {rest:,} more") if rest > 1 else tuple(lines)


def lint(files: Iterable[str | os.PathLike[str]], linking: Linking = "program") -> Report:
    """Checks bitcode or text. `linking` says how much of the device link the files stand for:

    - "none": they are part of a program, so an undefined symbol is no finding.
    - "program": together they are all of the user's device code.
    - "libraries": the toolchain's device libraries are in them too, as after sycl-post-link.

    A file that cannot be read might define anything, so with one no symbol counts as undefined.
    """
    paths = list(dict.fromkeys(map(Path, files)))
    answers = reader.read(["lint-linked" if linking == "libraries" else "lint"], paths)
    judge_symbols = linking != "none" and all("findings" in answer for answer in answers)
    defined: dict[str | None, set[str]] = defaultdict(set)
    for answer in answers:
        defined[answer.get("target")].update(answer.get("defines", []))

    findings, not_checked, errors = [], [], []
    for path, answer in zip(paths, answers, strict=True):
        if "error" in answer:
            errors.append(Unread(path, answer["error"]))
        elif "not_checked" in answer:
            not_checked.append(Unread(path, answer["not_checked"]))
        else:
            findings += [Finding(path, **fields) for fields in answer["findings"]]
            findings += [
                Finding(path, "undefined-symbol", symbol, f"nothing defines {name}")
                for symbol, name in answer["needs"]
                if judge_symbols and symbol not in defined[answer["target"]]
            ]
    return Report(tuple(findings), tuple(not_checked), tuple(errors))
