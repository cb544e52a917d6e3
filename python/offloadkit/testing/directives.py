"""What a test file says about itself. lit does the parsing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from lit import TestRunner

from offloadkit.config.cell import Condition
from offloadkit.config.project import ExpectedFailure
from offloadkit.errors import UsageError

_DRIVER, _KIND, _SIGNATURE = "REQUIRES-INTEL-DRIVER:", "XFAIL-KIND:", "XFAIL-SIGNATURE:"
_ANY_FAILURE = ExpectedFailure(Condition({}), None, None, "")


@dataclass(frozen=True)
class Xfail:
    """One XFAIL line, narrowed by the XFAIL-KIND and XFAIL-SIGNATURE lines that follow it."""

    text: str
    failure: ExpectedFailure = _ANY_FAILURE

    @property
    def expressions(self) -> list[str]:
        return [part.strip() for part in self.text.split(",") if part.strip()]


@dataclass(frozen=True)
class Directives:
    """`script` has lit's RUN, DEFINE and REDEFINE directives."""

    script: Sequence[Any]
    requires: Sequence[str]
    unsupported: Sequence[str]
    xfails: Sequence[Xfail]
    retries: int | None
    intel_driver: int


def read_directives(file: str) -> Directives:
    """Raises ValueError for a file that is no well-formed test."""
    driver = TestRunner.IntegratedTestKeywordParser(_DRIVER, TestRunner.ParserKind.LIST)
    parsed = TestRunner._parseKeywords(file, [driver])
    builds = re.findall(r"lin: *(\d+)", " ".join(parsed[_DRIVER] or ()))
    return Directives(
        script=parsed["RUN:"],
        requires=parsed["REQUIRES:"] or (),
        unsupported=parsed["UNSUPPORTED:"] or (),
        xfails=_xfails(file),
        retries=(parsed["ALLOW_RETRIES:"] or [None])[0],
        intel_driver=max(map(int, builds), default=0),
    )


def _xfails(file: str) -> list[Xfail]:
    xfails: list[Xfail] = []
    keywords = ["XFAIL:", _KIND, _SIGNATURE, "END."]
    for number, keyword, text in TestRunner.parseIntegratedTestScriptCommands(file, keywords):
        text = text.strip()
        if keyword == "END.":
            if not text:
                break
        elif keyword == "XFAIL:":
            continued = xfails and xfails[-1].text.endswith("\\")
            xfails.append(Xfail(xfails.pop().text[:-1] + text if continued else text))
        elif not xfails:
            raise ValueError(f"line {number}: put {keyword} after the XFAIL line that it narrows")
        else:
            old = xfails[-1].failure
            kind, signature = (text, old.signature) if keyword == _KIND else (old.kind, text)
            try:
                failure = ExpectedFailure.parse(old.condition, kind, signature, "")
            except UsageError as error:
                raise ValueError(f"line {number}: {error}") from None
            xfails[-1] = replace(xfails[-1], failure=failure)
    return xfails
