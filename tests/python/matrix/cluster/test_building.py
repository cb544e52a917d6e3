"""A build on a cluster is a local build, done elsewhere."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

KERNEL = """
template <class Name, class Body> [[clang::sycl_kernel]] void launch(const Body &body) { body(); }
#warning mind the gap
void scale(int *values) {
  launch<class Scale>([=] {
#if defined(__SYCL_DEVICE_ONLY__) && defined(__NVPTX__) && !defined(NDEBUG)
    asm volatile("no.such.instruction;");
#endif
    *values *= 77;
  });
}
"""


def without_measures(document):
    measures = ("seconds", "saved_seconds", "stages")
    if isinstance(document, dict):
        return {k: without_measures(v) for k, v in document.items() if k not in measures}
    if isinstance(document, list):
        return [*map(without_measures, document)]
    return without_temporaries(document) if isinstance(document, str) else document


def without_temporaries(text):
    return re.sub(r"\S*/offloadkit-\d+/tmp-\S*", "TEMPORARY", text)


def lines_of(text):
    """Steps end in any order, and their times and the counts of shared stages vary."""
    text = re.sub(r" \((reused|[\d.]+ s)\)| in [\d.]+ s;.*|(?<=ed) +\d+ +\d+", "", text)
    return sorted(without_temporaries(text).splitlines())


def test_output_json_binaries_and_reproducer_are_those_of_a_local_build(workspace, pair):
    workspace.write({"my sources é/k.cpp": KERNEL})
    workspace.configure(
        'project.shared_library("k", sources=["my*/*.cpp"])',
        '["nvptx", "amdgcn"], modes=["debug", "release"], drivers=["old"]',
    )

    def binaries(build):
        files = (file for cell in build.cells.values() for file in cell["outputs"])
        return {file: Path(file).read_bytes() for file in files}

    remote = workspace.build(*pair.options, "--verify", "--trace", "trace.json", status=1)
    made = binaries(remote)
    assert len(made) == 3
    assert remote.cells["nvptx-sm_90-debug-old"]["failure"]["tool"] == "ptxas"
    assert "mind the gap" in remote.text
    assert '"device-compile"' in (workspace.folder / "trace.json").read_text()
    assert workspace.offloadkit("repro", "nvptx", "-o", "bug").returncode == 0
    replay = subprocess.run([workspace.folder / "bug/replay.sh"], capture_output=True, text=True)
    assert replay.returncode and "ptxas" in replay.stderr + replay.stdout
    files = sorted((workspace.folder / "build").rglob("*"))

    shutil.rmtree(workspace.folder / "build")
    own_cache = {"OFFLOADKIT_CACHE_DIR": str(workspace.folder / "cache")}
    local = workspace.build("--verify", status=1, env=own_cache)
    assert binaries(local) == made
    for name, cell in local.cells.items():
        assert without_measures(cell) == without_measures(remote.cells[name])
    assert without_measures(local.document) == without_measures(remote.document)
    assert lines_of(local.text) == lines_of(remote.text)
    assert sorted((workspace.folder / "build").rglob("*")) == files


def test_a_cmake_project_is_built_with_what_the_configs_functions_say(workspace, pair):
    lists = (
        "cmake_minimum_required(VERSION 3.20)\nproject(k CXX)\nadd_library(${NAME} SHARED k.cpp)"
    )
    workspace.write({"k/k.cpp": KERNEL, "k/CMakeLists.txt": lists})
    workspace.configure(
        'project.cmake("k", options=lambda cell: {"NAME": cell.target})',
        '["nvptx", "amdgcn"], drivers=["old"]',
    )
    remote = workspace.build(*pair.options)
    names = [Path(file).name for cell in remote.cells.values() for file in cell["outputs"]]
    assert names == ["libnvptx.so", "libamdgcn.so"]
    assert "configure k" in remote.text
    assert workspace.build().document["stages"]["run"] == 0
    refused = workspace.offloadkit("test", *pair.options)
    assert refused.returncode == 2
    assert "CTest does not run on a cluster" in refused.stderr


def test_workers_fill_the_clients_shared_folder_unless_it_is_read_only(faked, pair, tmp_path):
    env = {"OFFLOADKIT_SHARED_CACHE": "store"}
    (tmp_path / "store").mkdir()
    faked(["a"]).build(*pair.options, env=env | {"OFFLOADKIT_SHARED_CACHE_READ_ONLY": "1"})
    assert not any(path.is_file() for path in (tmp_path / "store").rglob("*"))
    faked(["b"]).build(*pair.options, env=env)
    assert any(path.is_file() for path in (tmp_path / "store").rglob("*"))


def test_shards_run_at_once_and_either_side_finds_the_others_work_done(faked, pair, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    workspace = faked([f"touch {first}\nawait {second}"], [f"touch {second}\nawait {first}", "b"])

    def taken_up(*options):
        text = workspace.build("--no-cache", *options).text
        return re.findall(r": (compile \S+|link)", text)

    assert len(taken_up(*pair.options, "--workers", 2, "--time-limit", "1m")) == 5
    assert taken_up() == []
    workspace.write({"1/1.cpp": "edited here"})
    assert taken_up() == ["compile 1/1.cpp", "link"]
    workspace.write({"0/0.cpp": "edited for the cluster"})
    assert taken_up("--scheduler", pair.file) == ["compile 0/0.cpp", "link"]
    assert taken_up() == []


def test_a_local_build_waits_for_the_cluster_to_leave_the_folder(faked, pair, tmp_path):
    log, gate = tmp_path / "log", tmp_path / "gate"
    workspace = faked([f"log {log}\nawait {gate}"])
    remote = workspace.start("build", "--no-cache", *pair.options)
    pair.eventually(log.exists)
    local = workspace.start("build", "--no-cache")
    lock = str(tmp_path / "build/.offloadkit-lock")
    descriptors = Path(f"/proc/{local.pid}/fd")
    pair.eventually(lambda: any(str(file.resolve()) == lock for file in descriptors.iterdir()))
    gate.touch()
    assert [workspace.finish(each).returncode for each in (remote, local)] == [0, 0]
    assert log.read_text() == "start\nend\n"


def test_a_shards_process_starts_without_dask():
    code = "import sys, offloadkit.cluster.{}; sys.exit('dask' in sys.modules)"
    for module in ("building", "testing"):
        subprocess.run([sys.executable, "-c", code.format(module)], check=True)


def test_without_a_cluster_dask_is_not_imported_and_with_one_its_absence_is_explained(faked):
    workspace = faked(["a"])

    def without_dask(*arguments):
        code = (
            "import sys; sys.modules['dask'] = sys.modules['distributed'] = None\n"
            "from offloadkit.cli import main; sys.exit(main())"
        )
        argv = [sys.executable, "-c", code, *arguments]
        return subprocess.run(argv, cwd=workspace.folder, capture_output=True, text=True)

    assert json.loads(without_dask("build", "--json", "-").stdout)["cells"][0]["status"] == "passed"
    refused = without_dask("build", "--scheduler", "tcp://127.0.0.1:1")
    assert refused.returncode == 2
    assert "offloadkit[cluster]" in refused.stderr
