"""Failures of real commands that run through the engine, beside the plain driver's log."""

import subprocess
from dataclasses import replace

import pytest

from offloadkit import _core
from offloadkit.debug import diagnose, triage
from offloadkit.debug.investigation import investigate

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


TRACE = "echo 'BISECT: running pass (9) Early CSE on function (_Z4fillPi)' >&2"
FATAL = "echo 'LLVM ERROR: no way' >&2; exit 1"
HINT = "(run again, it failed in or after the pass 'Early CSE' on fill(int*))"


@pytest.mark.parametrize(
    ("first", "second", "runs", "added"),
    [
        (FATAL, f"{TRACE}; {FATAL}", 2, (HINT,)),
        (FATAL, f"{TRACE}; echo 'LLVM ERROR: another way' >&2; exit 1", 2, ()),
        (FATAL, TRACE, 2, ()),
        (FATAL, f"{TRACE}; sleep 600", 2, ()),
        ("echo 'LLVM ERROR: out of memory' >&2; exit 1", TRACE, 1, ()),
        ("sleep 600", TRACE, 1, ()),
    ],
)
def test_a_second_run_adds_only_what_it_proves(tmp_path, first, second, runs, added):
    tool = tmp_path / "ld.lld"
    tool.write_text(
        f'#!/bin/sh\necho >>runs\ncase "$*" in *bisect*) {second};; *) {first};; esac\n'
    )
    tool.chmod(0o755)
    settings = _core.Settings(cache=False, time_limit=2)
    record = _core.run([str(tool), "-o", "out"], tmp_path, {}, settings)
    before, failure = (tmp_path / "runs").stat().st_size, diagnose(record)

    found = investigate(failure, record, {}, settings)

    assert found == replace(failure, lines=(*failure.lines, *added))
    assert (tmp_path / "runs").stat().st_size == before + runs - 1


def test_an_error_in_a_library_header_is_placed_at_the_users_line(tmp_path, clang):
    (tmp_path / "include/sycl").mkdir(parents=True)
    check = f'template <class T> void check() {{ static_assert(!sizeof(T), "{"long " * 99}"); }}'
    (tmp_path / "include/sycl/check.hpp").write_text(check)
    (tmp_path / "main.cpp").write_text("#include <sycl/check.hpp>\nvoid f() { check<int>(); }\n")
    argv = [str(clang), f"-I{tmp_path}/include", "-c", "main.cpp"]
    record = _core.run(argv, tmp_path, {}, _core.Settings())
    failure = investigate(diagnose(record), record, {}, _core.Settings())
    assert failure.location == "main.cpp:2:12"
    assert failure.signature == diagnose(record).signature
    assert len(failure.describe()[0]) < 250 < len(failure.message)
