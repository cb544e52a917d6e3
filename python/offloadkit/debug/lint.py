"""Checks LLVM IR, before LLVM repairs it, for what would crash a back end or fail a device link."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from offloadkit.debug import reader

Linking = Literal["none", "program", "libraries"]


@dataclass(frozen=True)
class Finding:
    """`message` is one line. `detail` is the verifier's own account, with the values at fault."""

    file: Path
    rule: str
    symbol: str | None
    message: str
    detail: str | None = None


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
