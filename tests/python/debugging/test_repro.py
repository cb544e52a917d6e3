"""`offloadkit repro` on failures of the real compilers."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from offloadkit.debug.repro.layout import escape
from offloadkit.debug.repro.script import quote
from offloadkit.toolchains.languages import PARTS

HOST = ("--targets", "spir64", "--drivers", "old")


@pytest.mark.parametrize("driver", ["old", "new"])
@pytest.mark.parametrize("target", ["nvptx", "amdgcn:gfx900", "spir64_gen:dg2"])
def test_a_back_ends_failure_replays_from_its_ir_once_all_else_is_gone(desk, target, driver):
    failure = desk.pack_fault(target, driver)
    shutil.rmtree(desk.project)
    moved = desk.bug.rename(desk.root / "it's moved")
    assert desk.signatures(moved) == [failure["signature"]]
    [bitcode] = desk.inputs(moved).values()
    assert bitcode.startswith(b"BC\xc0\xde")
    assert "/offloadkit-" not in (moved / "replay.sh").read_text()


def test_a_failed_build_prints_a_repro_command_that_works(desk):
    desk.write("main.cpp", "int main() { return nowhere; }")
    output = desk.offloadkit("build", "main.cpp", *HOST, "--build-dir", "my build", status=1).stdout
    [command] = re.findall(r"(?m)^  repro +offloadkit (.*)", output)
    desk.offloadkit(*shlex.split(command))
    assert b"nowhere" in desk.replay(desk.project / shlex.split(command)[-1]).stdout


def test_the_toolchains_place_can_be_overridden(desk, toolchain):
    failure = desk.pack_fault("amdgcn:gfx900")
    elsewhere = desk.root / "other toolchain"
    absent = desk.replay(REPLAY_TOOLCHAIN=elsewhere)
    assert absent.returncode == 125
    assert b"set REPLAY_TOOLCHAIN" in absent.stdout
    elsewhere.symlink_to(toolchain.compiler.parents[1])
    assert desk.signatures(REPLAY_TOOLCHAIN=elsewhere) == [failure["signature"]]


def test_the_report_says_what_fails_where_and_what_passes(desk, toolchain):
    desk.write("faults.cpp", desk.faults)
    build = ("build", "faults.cpp", "--shared", "--targets", "amdgcn:gfx900,amdgcn:gfx90a")
    desk.offloadkit(*build, "--drivers", "old", status=1)
    assert "contains your code" in desk.offloadkit("repro", "GFX900", "-o", desk.bug).stdout
    report = (desk.bug / "report.md").read_text()
    assert "Cannot select: intrinsic %llvm.amdgcn.sdot4" in report
    assert "| `amdgcn-gfx900-release-old` | `fails in this way` |" in report
    assert "| `amdgcn-gfx90a-release-old` | `passes` |" in report
    assert toolchain.version in report
    assert "-plugin-opt=mcpu=gfx900" in report

    for cell, message in [("amdgcn-gfx90a-release-old", "did not fail"), ("nvptx", "no cell")]:
        assert message in desk.offloadkit("repro", cell, "-o", "other", status=2).stderr
    assert "already exists" in desk.offloadkit("repro", "gfx900", "-o", desk.bug, status=2).stderr
    desk.write("faults.cpp", "")
    assert "no longer fails" in desk.offloadkit("repro", "gfx900", "-o", "other", status=2).stderr


def test_only_the_variables_that_the_failure_needs_are_kept(desk):
    real = next(part for part in PARTS if part.name == "ocloc").installed()
    script = f'#!/bin/sh\n[ "$MOOD" != "so $o" ] || kill -SEGV $$\nexec "{real}" "$@"\n'
    ocloc = desk.write("../tools/ocloc", script.replace("$o", r"\$o"), executable=True).resolve()
    desk.write("faults.cpp", desk.faults)
    env = {"OFFLOADKIT_OCLOC": str(ocloc), "MOOD": "so $o", "API_TOKEN": "hunter2"}
    failure = desk.pack("faults.cpp", "--shared", "--targets", "spir64_gen", env=env)
    assert (failure["kind"], failure["tool"]) == ("signal", "ocloc")
    assert desk.replay().returncode == 128 + 11
    assert json.loads((desk.bug / "reproducer.json").read_text())["replay"]["env"].keys() == {
        "MOOD",
        "PATH",
    }
    assert not [p for p in desk.bug.rglob("*") if p.is_file() and b"hunter2" in p.read_bytes()]


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("static_assert(RATE == 2);", "source-error"),
        ("#if RATE && __SYCL_DEVICE_ONLY__\n#pragma clang __debug parser_crash\n#endif", "signal"),
        ("#if RATE && !__SYCL_DEVICE_ONLY__\n#pragma clang __debug parser_crash\n#endif", "signal"),
    ],
)
def test_a_front_ends_failure_is_one_preprocessed_file(desk, fault, kind):
    desk.write("include/rate.hpp", "#define RATE BASE\n")
    desk.write("src/main.cpp", f'#include "rate.hpp"\n{desk.launch}\n{fault}\nint main() {{}}\n')
    failure = desk.pack("src/main.cpp", *HOST, "--", "-Iinclude", "-DBASE=1")
    shutil.rmtree(desk.project)
    assert failure["kind"] == kind
    assert [*desk.inputs()] == ["main.cpp"]
    assert desk.signatures() == [failure["signature"]]


def test_a_crash_of_the_preprocessor_takes_along_the_files_that_were_read(desk):
    desk.write("include/crash.hpp", "#pragma clang __debug crash\n")
    desk.write("include/unused.hpp", "")
    desk.write("src/main.cpp", '#include "crash.hpp"\n')
    failure = desk.pack("src/main.cpp", *HOST, "--", "-Iinclude")
    shutil.rmtree(desk.project)
    assert sorted(desk.inputs()) == ["include/crash.hpp", "src/main.cpp"]
    assert desk.signatures() == [failure["signature"]]


@pytest.mark.long
def test_a_stage_that_hangs_replays_with_its_time_limit(desk):
    ocloc = desk.write("ocloc", '#!/bin/sh\n[ "$1" = --version ] || exec sleep 600\n', True)
    desk.write("faults.cpp", desk.faults)
    env = {"OFFLOADKIT_OCLOC": str(ocloc)}
    build = ("build", "faults.cpp", "--shared", "--targets", "spir64_gen", "--time-limit", "3")
    desk.offloadkit(*build, status=1, env=env)
    desk.offloadkit("repro", "spir64_gen", "-o", desk.bug, "--time-limit", "3", env=env)
    assert desk.replay().returncode == 124


@pytest.mark.parametrize("driver", ["old", "new"])
def test_a_device_link_holds_the_users_modules_and_none_of_the_toolchains(desk, driver):
    for name in "ab":
        kernel = f"void {name}(int *v) {{ launch<class {name.upper()}>([=] {{ *v = f(); }}); }}"
        twice = "__attribute__((sycl_device, noinline)) int f() { return 1; }"
        desk.write(f"{name}.cpp", f"{desk.launch}{twice}\n{kernel}")
    failure = desk.pack("a.cpp", "b.cpp", "--shared", "--targets", "spir64", "--drivers", driver)
    shutil.rmtree(desk.project)
    assert failure["tool"] == "llvm-link"
    assert len(desk.inputs()) == 2
    assert desk.signatures() == [failure["signature"]]


@pytest.mark.parametrize("inside", [True, False])
def test_a_host_link_takes_along_the_libraries_that_it_searched_for(desk, toolchain, inside):
    folder = "lib" if inside else str(desk.root / "outside")
    source = desk.write(f"{folder}/one.c", "int absent(void); int one(void) { return absent(); }")
    subprocess.run(["cc", "-c", "one.c"], cwd=source.parent, check=True)
    subprocess.run(["ar", "rc", "libone.a", "one.o"], cwd=source.parent, check=True)
    desk.write("main.cpp", 'extern "C" int one(); int main() { return one(); }')
    failure = desk.pack("main.cpp", *HOST, "--", f"-L{folder}", "-lone")
    shutil.rmtree(source.parent)
    shutil.rmtree(desk.project)
    assert (failure["kind"], failure["symbol"]) == ("undefined-symbol", "absent")
    assert desk.signatures() == [failure["signature"]]
    assert not [name for name in desk.inputs() if name.endswith((".c", ".so"))]


def test_the_wrappers_own_failure_is_packed_with_the_objects_that_it_names(desk):
    desk.write("faults.cpp", desk.faults)
    cell = ("--targets", "spir64", "--drivers", "new")
    failure = desk.pack("faults.cpp", "--shared", *cell, "--", "-lnowhere")
    shutil.rmtree(desk.project)
    assert failure["tool"] == "clang-linker-wrapper"
    assert [name.rpartition("/")[2] for name in desk.inputs()] == ["faults.cpp.o"]
    assert b"unable to find library -lnowhere" in desk.replay().stdout


def test_a_folder_without_a_build_is_named(desk):
    assert "holds no build" in desk.offloadkit("repro", "nvptx", "-o", "bug", status=2).stderr
    desk.write("build/offloadkit-result.json", '{"cells": [{')
    assert "is damaged" in desk.offloadkit("repro", "nvptx", "-o", "bug", status=2).stderr


@pytest.mark.parametrize("text", ["", "a b", "$HOME", "${HOME}", "$$", "`id`'\"\\", "a\nb", "*"])
def test_an_argument_reaches_the_program_as_it_is(text):
    line = f"PLACE='x y'; printf '[%s]' {quote(escape(text))} {quote('${PLACE}' + escape(text))}"
    assert subprocess.check_output(["sh", "-c", line], text=True) == f"[{text}][x y{text}]"
