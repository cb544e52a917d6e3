"""`offloadkit reduce`: the chain from a build to a small reproducer."""

import json
import shutil
import signal
import time
from pathlib import Path

import pytest

from offloadkit.debug.minimal import minimal
from offloadkit.debug.reduce.reduction import Reduction

CASES = Path(__file__).parents[2] / "cases"
TWO_ERRORS = """
#include "spare.hpp"
int healthy(int x) { return x + 1; }
int first() { return nowhere; }
int second() { return elsewhere; }
"""


def total(inputs):
    return sum(map(len, inputs.values()))


def pack_source(desk):
    desk.write("spare.hpp", "inline int spare() { return 4; }\n")
    desk.write("main.cpp", TWO_ERRORS)
    return desk.pack("main.cpp", "--targets", "spir64")


@pytest.mark.parametrize(
    ("target", "driver", "kernel", "kept", "option"),
    [
        ("amdgcn:gfx900", "old", "dot(int*)::Dot", "@llvm.amdgcn.sdot4", "mcpu=gfx900"),
        ("nvptx", "new", "look(int*)::LookUp", "@lookup.table", "sm_90"),
        ("spir64_gen:dg2", "old", "damp(double*)::Damp", "double", "dg2"),
    ],
)
def test_each_vendors_failure_shrinks_to_its_kernel(desk, target, driver, kernel, kept, option):
    failure = desk.pack_fault(target, driver)
    original, script = desk.inputs(), (desk.bug / "replay.sh").read_text()
    result = desk.json("reduce", desk.bug)
    assert result["before"] == total(original)
    assert result["after"] == total(desk.inputs()) < 4000
    assert (result["signature"], result["kernels"]) == (failure["signature"], [kernel])
    assert desk.signatures() == [failure["signature"]]
    listing = (desk.bug / "reduced.ll").read_text()
    assert kept in listing
    assert "Scale" not in listing
    assert listing.strip() in (desk.bug / "report.md").read_text()
    assert option in (desk.bug / "replay.sh").read_text()
    assert (desk.bug / "replay.sh").stat().st_size < len(script)
    assert desk.inputs(desk.bug / "original") == original
    assert desk.signatures(desk.bug / "original") == [failure["signature"]]


@pytest.mark.long
@pytest.mark.parametrize(
    ("case", "cell"),
    [
        ("unselectable_intrinsic", "amdgcn:gfx900 relwithdebinfo new"),
        ("oversized_stack", "amdgcn release old"),
        ("device_assert", "nvptx debug new"),
        ("dotted_symbol", "nvptx release old"),
        ("double_precision", "spir64_gen:dg2 release new"),
    ],
)
def test_the_cases_shrink(desk, case, cell):
    target, mode, driver = cell.split()
    options = ("--targets", target, "--modes", mode, "--drivers", driver)
    failure = desk.pack(CASES / f"{case}.cpp", "--shared", *options)
    result = desk.json("reduce", desk.bug)
    assert result["after"] < 4000
    assert len(result["kernels"]) == 1
    assert desk.signatures() == [failure["signature"]]


def test_no_kernel_is_blamed_for_a_bad_option(desk):
    desk.write("faults.cpp", desk.faults)
    cell = ("--targets", "spir64_gen", "--modes", "debug", "--drivers", "new")
    assert desk.pack("faults.cpp", "--shared", *cell)["kind"] == "bad-option"
    assert desk.json("reduce", desk.bug)["kernels"] == []
    assert "-cl-opt-disable" in (desk.bug / "replay.sh").read_text()


@pytest.mark.long
def test_an_llvm_reduce_that_is_newer_than_the_toolchain_serves(desk):
    desk.write("faults.cpp", desk.faults)
    cell = ("--targets", "amdgcn:gfx900", "--modes", "relwithdebinfo")
    failure = desk.pack("faults.cpp", "--shared", *cell)
    env = {"OFFLOADKIT_TOOLCHAIN_DIR": str(desk.root / "tools")}
    desk.offloadkit("toolchain", "install", "--yes", "llvm-reduce-22", env=env)
    assert desk.json("reduce", desk.bug, env=env)["after"] < 4000
    assert desk.signatures() == [failure["signature"]]


def test_a_candidate_that_fails_in_another_way_is_refused(desk):
    pack_source(desk)
    reduction = Reduction(desk.bug, jobs=1)
    reduction.begin()
    assert not reduction.offer_file("inputs/main.cpp", b"int f() { return elsewhere; }")
    assert b"nowhere" in desk.inputs()["main.cpp"]


@pytest.mark.long
def test_source_shrinks_with_cvise(desk):
    failure = pack_source(desk)
    assert desk.json("reduce", desk.bug)["after"] < 40
    assert desk.signatures()[0] == failure["signature"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_best_result_outlives_an_interruption(desk, stop):
    failure = pack_source(desk)
    with desk.start("reduce", desk.bug) as process:
        # No step before C-Vise removes a function of the main file.
        while b"second" in (desk.bug / "inputs/main.cpp").read_bytes():
            assert process.poll() is None, process.communicate()
            time.sleep(0.01)
        assert "being reduced" in desk.offloadkit("reduce", desk.bug, status=2).stderr
        process.send_signal(stop)
        process.communicate()
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert desk.signatures()[0] == failure["signature"]
    assert b"second" in desk.inputs(desk.bug / "original")["main.cpp"]


def test_a_budget_ends_it_with_a_reproducer_that_works(desk):
    failure = pack_source(desk)
    assert not desk.json("reduce", desk.bug, "--budget", "0.3s")["finished"]
    assert desk.signatures()[0] == failure["signature"]


def test_without_a_reducer_the_rest_is_done_and_the_cure_named(desk):
    pack_source(desk)
    tools = desk.root / "tools"
    tools.mkdir()
    for name in ("sh", "env", "timeout"):
        (tools / name).symlink_to(shutil.which(name))
    env = {"PATH": str(tools), "OFFLOADKIT_TOOLCHAIN_DIR": str(tools)}
    assert "install cvise" in desk.offloadkit("reduce", desk.bug, status=2, env=env).stderr
    assert b"return 4" not in desk.inputs()["main.cpp"]


def test_what_is_no_sound_reproducer_is_refused_untouched(desk):
    def refusal():
        return desk.offloadkit("reduce", desk.bug, status=2).stderr

    pack_source(desk)
    (desk.bug / "inputs/main.cpp").write_text("int mended;")
    assert "does not fail" in refusal()
    manifest = desk.bug / "reproducer.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 2}))
    assert "has format 2" in refusal()
    manifest.write_text("[")
    assert "is damaged" in refusal()
    manifest.unlink()
    assert "has no reproducer.json" in refusal()
    assert desk.inputs() == {"main.cpp": b"int mended;"}


@pytest.mark.parametrize("jobs", [1, 4])
def test_minimal_keeps_what_is_needed_in_few_tries(jobs):
    tries = []

    def suffices(kept):
        tries.append(kept)
        return {17, 900} <= set(kept) and (1 in kept or 600 in kept)

    assert minimal(range(1000), suffices, jobs) in ([1, 17, 900], [17, 600, 900])
    assert len(tries) < 100
