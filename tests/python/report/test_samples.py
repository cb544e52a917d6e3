"""Results that users have stored must open in every later release.

The files in schema-1 come from real builds, with paths shortened. Never change one; add others.
"""

from collections import Counter

import pytest

SAMPLES = {
    "earlier-build.json": {"passed": 13, "failed": 2, "xfailed": 1},
    "fewest-fields-build.json": {"passed": 1, "failed": 1},
    "fewest-fields-test.json": {"built": 3, "failed": 1},
    "merged.json": {"passed": 2, "xfailed": 1, "missing": 13, "built": 3, "failed": 1},
    "shards/build-amdgcn.json": {"passed": 4, "failed": 4, "missing": 8},
    "shards/build-intel.json": {"passed": 2, "xfailed": 1, "missing": 13},
    "shards/build-nvptx.json": {"passed": 4, "missing": 12},
    "shards/test.json": {"built": 28, "failed": 2, "unsupported": 2},
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_opens_in_every_form_and_as_a_baseline(desk, name):
    sample = desk.samples / name
    forms = ("--html", "r.html", "--markdown", "r.md", "--junit", "r.xml")
    outcome = desk.report(sample, "--baseline", sample, *forms)
    assert Counter(outcome.statuses.values()) == SAMPLES[name]
    assert outcome.document["changes"] == {"verdicts": [], "growths": []}
    assert list(outcome.gaps) == (["absent.json"] if name == "merged.json" else [])


def test_builds_and_tests_with_one_signature_are_one_failure(desk):
    text = desk.report(desk.samples / "shards").text
    assert text.count("failed: fatal-error in lld: Cannot select") == 1
    assert "  in        amdgcn-gfx900-debug-old\n" in text
    assert "            tests/dot.cpp [amdgcn-gfx900-release-new]\n" in text
    assert "fails only with arch=gfx900" in text
    rows = [line.split() for line in text.splitlines() if line.startswith("spir64_gen:pvc")]
    assert rows[0][1:] == ["passed", "xfailed", "passed", "missing"]
    assert rows[1][1:] == ["34.9", "KiB", "6.5", "KiB"]
    assert text.endswith("6 failed, 1 missing, 1 xfailed, 10 passed, 28 built, 2 unsupported\n")


def test_the_samples_tell_what_broke_what_was_fixed_and_what_grew(desk):
    builds = sorted(desk.samples.glob("shards/build-*"))
    outcome = desk.report(*builds, "--baseline", desk.samples / "earlier-build.json")
    changes = outcome.document["changes"]
    assert Counter((c["change"], c["cell"].split("-")[1]) for c in changes["verdicts"]) == {
        ("newly failing", "gfx900"): 4,
        ("fixed", "sm_90"): 2,
    }
    assert "blur(float*)::Blur [amdgcn-gfx90a-release-old]: registers 7 → 11" in outcome.text
    assert "blur(float*)::Blur [nvptx-sm_90-debug-old]: stack 48 → 80" in outcome.text
