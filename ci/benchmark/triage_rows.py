"""A gibibyte of log through `offloadkit triage`, and a tenth of that to show how time grows."""

import os
import subprocess
import time

LOGS = {
    "Build noise": b"[12/900] Building CXX object src/CMakeFiles/kernels.dir/finder.cpp.o\n",
    "One line": b"x",
}


def read(line, mebibytes):
    chunk = line * ((1 << 20) // len(line))
    start = time.perf_counter()
    triage = subprocess.Popen(
        ["offloadkit", "triage", "-"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
    )
    with triage.stdin:
        for _ in range(mebibytes):
            triage.stdin.write(chunk)
    _, status, usage = os.wait4(triage.pid, 0)
    assert status == 0
    return f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss >> 10} MB"


print("\n| Log | 100 MiB | 1 GiB |\n|---|---|---|")
for name, line in LOGS.items():
    print(f"| {name} | {read(line, 100)} | {read(line, 1024)} |")
