"""lit tests on a cluster."""

import json
import re
import shutil

KERNEL = """
// RUN: %{build} -shared -fPIC -o %t.so
// RUN: %{run} test -f %t.so
template <class Name, class Body> [[clang::sycl_kernel]] void launch(const Body &body) { body(); }
void scale(int *values) { launch<class Scale>([=] { *values *= 78; }); }
"""


def test_results_are_those_of_a_local_run(workspace, pair):
    workspace.write(
        {
            "t/kernel.cpp": KERNEL,
            "t/wrong.test": "RUN: %{run} false\n",
            "t/known.test": "XFAIL: *\nRUN: false\n",
            "t/gpu.test": "REQUIRES: gpu\nRUN: %{run} true\n",
        }
    )

    def results(*options):
        shutil.rmtree(workspace.folder / "build", ignore_errors=True)
        options += ("--targets", "spir64,nvptx", "--json", "-", "--junit", "junit.xml")
        done = workspace.offloadkit("test", "t", *options)
        assert done.returncode == 1, done.stderr
        texts = done.stdout, (workspace.folder / "junit.xml").read_text(), done.stderr
        times = r'(?<="seconds": )[\d.]+| time="[\d.]+"| in [\d.]+ s'
        document, junit, text = (re.sub(times, "0", text) for text in texts)
        return json.loads(document), junit, sorted(text.splitlines())

    remote = results(*pair.options)
    statuses = {test["status"] for test in remote[0]["tests"]}
    assert statuses == {"passed", "built", "failed", "xfailed", "unsupported"}
    again = workspace.offloadkit("test", "t", "--targets", "spir64,nvptx", "--failed", "--dry-run")
    assert re.findall(r"^\S+ \[\w+", again.stdout, re.MULTILINE) == ["t/wrong.test [spir64"]
    assert remote == results()


def test_run_lines_go_to_the_worker_with_the_device_which_the_client_need_not_have(workspace, pair):
    line = "RUN: %{run} printenv OFFLOADKIT_WORKER > %s.ran\n"
    workspace.write({f"t/{number}.test": line for number in range(6)})
    env = {"SYCL_DEVICE_ALLOWLIST": "BackendName:cuda", "OFFLOADKIT_WORKER": "client"}
    options = ("--targets", "spir64", "--workers", 2, *pair.options)
    done = workspace.offloadkit("test", "t", *options, env=env)
    assert "6 passed" in done.stdout, done.stdout + done.stderr
    assert [file.read_text() for file in workspace.folder.glob("t/*.ran")] == ["rich\n"] * 6


def test_a_test_waits_for_a_successor_with_the_device_and_finished_ones_stand(workspace, site):
    script = "touch begun; until [ -e $0/gate ]; do sleep 0.1; done"
    workspace.write(
        {
            "t/a.test": "RUN: %{run} printenv OFFLOADKIT_WORKER >> %S/log\n",
            "t/b.test": f"RUN: %{{run}} sh -c '{script}' %S\n",
        }
    )
    site.add("doomed").add("poor", {"SYCL_DEVICE_ALLOWLIST": "BackendName:cuda"})
    options = ("--targets", "spir64", "--workers", 2, "-j", 2, "--worker-wait", "5m")
    client = workspace.start("test", "t", *options, *site.options)
    assert client.stdout.readline().startswith("passed      t/a.test")
    site.eventually(lambda: any(workspace.folder.rglob("begun")))
    site.processes["doomed"].kill()
    assert "lost worker doomed" in client.stderr.readline()
    (workspace.folder / "t/gate").touch()
    site.add("heir")
    assert "2 tests: 2 passed" in workspace.finish(client).stdout
    assert (workspace.folder / "t/log").read_text() == "doomed\n"
