"""Failures of real commands that run through the engine, beside the plain driver's log."""

import subprocess

import pytest

from offloadkit import _core
from offloadkit.debug import diagnose, triage

HIP = ["-x", "hip", "--offload-arch=gfx900", "-nogpuinc", "-nogpulib", "--offload-device-only"]
KERNEL = "__attribute__((global)) void fill(int *p) { %s }\n"

# name: (flags, source, kind, tool, symbol)
FAULTS = {
    "source": (["-c"], "int x = y;", "source-error", "clang", None),
    "crash": (["-c"], "#pragma clang __debug crash\n", "signal", "clang", None),
    "host link": (
        [],
        "int f(int); int main() { return f(1); }",
        "undefined-symbol",
        "ld",
        "f(int)",
    ),
    "device link": (
        [*HIP, "-c"],
        "__attribute__((device)) int f(int);" + KERNEL % "*p = f(1);",
        "undefined-symbol",
        "lld",
        "f(int)",
    ),
    "stack": (
        [*HIP, "-c"],
        KERNEL % "volatile int all[1 << 18]; all[*p] = 1;",
        "resource-limit",
        "clang",
        "fill(int*)",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_has_one_signature_in_a_build_and_in_a_log(clang, tmp_path, fault):
    flags, source, *expected = FAULTS[fault]
    (tmp_path / "a.cpp").write_text(source)
    argv = [str(clang), *flags, "-fno-crash-diagnostics", "a.cpp", "-o", "a.out"]

    failure = diagnose(_core.run(argv, tmp_path, {}, _core.Settings()))
    plain = subprocess.run(argv, cwd=tmp_path, capture_output=True, check=False)

    assert [failure.kind, failure.tool, failure.symbol] == expected
    assert [each.signature for each in triage([[plain.stderr]]).failures] == [failure.signature]


def test_a_program_that_is_not_there_is_a_missing_tool(tmp_path):
    failure = diagnose(_core.run([str(tmp_path / "cc"), "a.c"], tmp_path, {}, _core.Settings()))
    assert (failure.kind, failure.tool) == ("missing-tool", "cc")
