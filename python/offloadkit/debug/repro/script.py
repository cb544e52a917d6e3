"""replay.sh: its text, and running it to see which failure it gives."""

import os
import re
import shlex
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from offloadkit.debug import Failure
from offloadkit.debug.processes import Processes, diagnose_status, time_limited
from offloadkit.debug.repro.reproducer import FORMAT, INPUTS, Replay, Reproducer, write_inputs

SCRIPT = "replay.sh"
_NOT_REACHED = 125
_WIDTH = 100


def script(reproducer: Reproducer) -> str:
    headline = " ".join(reproducer.failure.describe()[0].split())
    return f"""#!/bin/sh
# {headline}
#
# Usage: replay.sh [FOLDER]. It works on a copy of {INPUTS}/, in FOLDER if that is given.
# The status is that of the last program, or {_NOT_REACHED} if that could not be started.
# Written by offloadkit (reproducer format {FORMAT}), which it does not need.
if [ $# -gt 0 ]; then
  work=$1
else
  work=$(mktemp -d) || exit {_NOT_REACHED}
  trap 'rm -rf -- "$work"' EXIT
fi
mkdir -p -- "$work" && cp -R -- "$(dirname -- "$0")/{INPUTS}" "$work/" || exit {_NOT_REACHED}
CDPATH= cd -- "$work" || exit {_NOT_REACHED}
work=$PWD

{body(reproducer.replay)}"""


def body(replay: Replay) -> str:
    """The part of the script that runs the programs in the current folder."""
    lines = ["# Set these to absolute paths where the tools are elsewhere."]
    for name, default in replay.places.items():
        lines.append(f'[ "${{{name}:-}}" ] || {name}={shlex.quote(default)}')
    variables = (quote(f"{name}={value}") for name, value in replay.env.items())
    limit = time_limited(replay.time_limit)
    lines.append(f"""
run() {{
  if ! command -v "$1" >/dev/null; then
    echo "{SCRIPT}: there is no $1; set {" or ".join(replay.places)}" >&2
    exit {_NOT_REACHED}
  fi
  {" ".join([*limit, "env", "-i", *variables])} "$@"
}}
""")
    for program in replay.programs:
        ending = [] if program is replay.programs[-1] else [f"|| exit {_NOT_REACHED}"]
        lines += [f"# {program.kind}", wrap(["run", *map(quote, program.argv), *ending])]
    return "\n".join(lines) + "\n"


def quote(template: str) -> str:
    """The template as one word of shell."""
    # Splitting leaves the places at the odd positions.
    parts = re.split(r"(\$\$|\$\{\w+\})", template)
    words = (
        ("\\$" if part == "$$" else f'"${part[2:-1]}"') if position % 2 else shlex.quote(part)
        for position, part in enumerate(parts)
        if part
    )
    return "".join(words) or "''"


def wrap(words: Iterable[str]) -> str:
    lines: list[str] = []
    for word in words:
        if lines and len(lines[-1]) + len(word) < _WIDTH - 4:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return " \\\n  ".join(lines)


@dataclass(frozen=True)
class Ending:
    """`failure` is None unless it was the last program that failed."""

    status: int
    output: bytes
    failure: Failure | None = None

    def has(self, failure: Failure) -> bool:
        return self.failure is not None and self.failure.signature == failure.signature

    def __str__(self) -> str:
        if self.failure:
            return f"gives {self.failure.describe()[0]}"
        last_words = self.output.decode(errors="replace").strip().rpartition("\n")[2][:300]
        return f"stops too early ({last_words})" if self.status else "does not fail"


def run_replay(
    replay: Replay, inputs: Mapping[str, bytes], processes: Processes | None = None
) -> Ending:
    """Runs what replay.sh would, in a folder of its own."""
    with tempfile.TemporaryDirectory(prefix="offloadkit-replay-") as name:
        folder = Path(name)
        write_inputs(folder, inputs)
        (folder / SCRIPT).write_bytes(os.fsencode(f"ulimit -c 0\n{body(replay)}"))
        status, output = (processes or Processes()).run(["sh", SCRIPT], folder)
    if status <= 0 or status == _NOT_REACHED:
        return Ending(status, output)
    last = replay.programs[-1]
    failure = diagnose_status(last.kind, last.tool, folder, status, output, replay.time_limit)
    return Ending(status, output, failure)
