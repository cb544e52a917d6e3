"""Runs offloadkit-image, which reads binaries and IR where a crash of LLVM can do no harm."""

import json
import os
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from offloadkit import _core

PROGRAM = Path(_core.__file__).parent / "libexec" / "offloadkit-image"


def read(command: Sequence[str | Path], files: Sequence[Path]) -> list[dict[str, Any]]:
    """The program's answer for each file. That of a file it cannot read has the key "error".

    One process reads them all, unless a file kills it: then another goes on after that file.
    """
    answers: list[dict[str, Any]] = []
    while len(answers) < len(files):
        process = subprocess.run([PROGRAM, *command, *files[len(answers) :]], capture_output=True)
        *whole_lines, _ = process.stdout.split(b"\n")
        answers += map(json.loads, whole_lines)
        if len(answers) < len(files):
            answers.append({"error": _cause_of_death(process)})
    return answers


def _cause_of_death(process: subprocess.CompletedProcess[bytes]) -> str:
    status = process.returncode
    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    last_words = os.fsdecode(process.stderr).strip().rpartition("\n")[2][:200]
    return f"probably damaged: reading it stopped LLVM ({last_words or cause})"
