"""REQUIRES, UNSUPPORTED and XFAIL, and the devices that they are judged on."""

import subprocess
import sys

import pytest

from offloadkit.errors import UsageError
from offloadkit.testing import devices
from offloadkit.testing.features import Features
from offloadkit.toolchains import Toolchain, checkup, parse_target


@pytest.mark.parametrize(
    ("expression", "answer"),
    [
        ("linux", True),
        ("windows", False),
        ("made-up", False),
        ("gpu", None),
        ("!gpu", None),
        ("!!aspect-fp64", None),
        ("linux && sg-16", None),
        ("windows && sg-16", False),
        ("sg-16 && windows", False),
        ("linux || cuda", True),
        ("windows || cuda", None),
        ("!(windows || arch-intel_gpu_pvc)", None),
        ("linux && !(windows && hip)", True),
        ("arch-sm_80", False),
        ("{{lin.*}}", True),
    ],
)
def test_without_a_device_its_features_are_unknown(expression, answer):
    assert Features.on(None, {"linux"}).evaluate(expression) is answer


def test_an_assumed_device_has_a_known_arch_and_unknown_aspects():
    features = Features.on(devices.assume("DG2"), set())
    assert features.evaluate("gpu && level_zero && gpu-intel-dg2 && arch-intel_gpu_acm_g10")
    assert features.evaluate("cpu || opencl || arch-intel_gpu_pvc") is False
    assert features.evaluate("aspect-fp64") is None


@pytest.mark.parametrize(
    ("device", "runs", "does_not_run"),
    [
        ("pvc", "spir64 spir64_gen:pvc spir64_gen:dg2/pvc", "spir64_gen:dg2 spir64_x86_64 nvptx"),
        ("opencl:arch-intel_gpu_acm_g11", "spir64_gen:dg2", "spir64_gen:pvc"),
        ("sm_90", "nvptx:sm_80 nvptx:sm_90 nvptx:sm_90a", "nvptx:sm_100 spir64 amdgcn"),
        ("sm_100", "nvptx:sm_90", "nvptx:sm_90a"),
        ("gfx90a", "amdgcn:gfx90a amdgcn:gfx90a:xnack+", "amdgcn:gfx900 nvptx"),
        ("cpu", "spir64 spir64_x86_64", "spir64_gen"),
    ],
)
def test_a_device_runs_only_what_was_built_for_it(device, runs, does_not_run):
    for target in (*runs.split(), *does_not_run.split()):
        assert devices.assume(device).runs(parse_target(target)) == (target in runs.split()), target


@pytest.mark.parametrize("name", ["h100", "vulkan:pvc", "gpu"])
def test_an_unknown_device_is_refused(name):
    with pytest.raises(UsageError, match="unknown"):
        devices.assume(name)


def test_equal_gpus_count_once_and_keep_their_own_details(monkeypatch, tmp_path):
    def gpu(number, arch):
        details = f"  Driver : 1.6.33276\n  Aspects : gpu fp64\n  Architecture: intel_gpu_{arch}\n"
        listing = f"[level_zero:gpu][level_zero:{number}] Intel(R) Level-Zero"
        return checkup.Device(f"level_zero:{number}", "", listing, details)

    listed = [gpu(0, "pvc"), gpu(1, "pvc"), gpu(2, "bmg_g21")]
    monkeypatch.setattr(checkup, "list_devices", lambda _: listed)
    found = devices.discover(Toolchain("many-gpus", tmp_path))
    assert {(device.selector, device.driver) for device in found} == {
        ("level_zero:0", 33276),
        ("level_zero:2", 33276),
    }
    assert all("aspect-fp64" in device.features for device in found)


def test_a_gpu_serves_one_test_at_a_time_across_processes(tmp_path):
    program = f"""
import pathlib, time
from offloadkit.testing import devices
with devices.turn_on([devices.assume("gfx906")], cpu_places=8):
    inside = pathlib.Path({str(tmp_path / "inside")!r})
    inside.mkdir()
    time.sleep(0.4)
    inside.rmdir()
"""
    processes = [subprocess.Popen([sys.executable, "-c", program]) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]


def test_directives_are_judged_on_the_real_device(folder):
    expected = {
        "REQUIRES: cpu, opencl, aspect-fp64, sg-8, target-spir, any-target-is-spir": "passed",
        "REQUIRES: ocloc, opencl-aot, run-mode, build-mode, linux, any-device-is-cpu": "passed",
        "REQUIRES: mode-debug, driver-new, new-offload-model, codegen-jit, spir64": "passed",
        "REQUIRES: gpu || target-nvidia || aspect-made_up": "unsupported",
        "UNSUPPORTED: opencl && cpu": "unsupported",
        "UNSUPPORTED: cuda, mode-release\nUNSUPPORTED-TRACKER: none": "passed",
        "XFAIL: cuda": "passed",
        "XFAIL: cuda, \\\nXFAIL: cpu": "xpassed",
        "XFAIL: *\nRUN: false": "xfailed",
        "REQUIRES: cpu &&": "failed",
        "XFAIL-KIND: runtime": "failed",
        "XFAIL: *\nXFAIL-KIND: sad\nRUN: false": "failed",
    }
    folder.write({f"{n}.test": f"{text}\nRUN: true\n" for n, text in enumerate(expected)})
    outcome = folder.test(".", "--modes", "debug", "--drivers", "new", status=1)
    assert {text: outcome[f"{n}.test"]["status"] for n, text in enumerate(expected)} == expected
    assert "unknown kind of failure 'sad'" in outcome.text


def test_an_expected_failure_can_name_its_kind_or_signature(folder):
    crash = "RUN: %{run} sh -c 'kill -SEGV $$'\n"
    folder.write({"plain.test": crash})
    signature = folder.test(".", status=1)["plain.test"]["failure"]["signature"]
    folder.write(
        {
            "kind.test": f"XFAIL: *\nXFAIL-KIND: signal\n{crash}",
            "other_kind.test": f"XFAIL: *\nXFAIL-KIND: verifier\n{crash}",
            "signature.test": f"XFAIL: cpu\nXFAIL-SIGNATURE: {signature}\n{crash}",
            "other_signature.test": f"XFAIL: cpu\nXFAIL-SIGNATURE: {'0' * 12}\n{crash}",
            "other_line.test": "XFAIL: gpu\nXFAIL-KIND: signal\n"
            f"XFAIL: cpu\nXFAIL-KIND: other\n{crash}",
        }
    )
    outcome = folder.test(".", "--filter-out", "plain", status=1)
    assert outcome.statuses == {
        "kind.test": "xfailed",
        "other_kind.test": "failed",
        "signature.test": "xfailed",
        "other_signature.test": "failed",
        "other_line.test": "failed",
    }
    assert outcome["other_kind.test"]["reason"] == "the expected failure is verifier"
