"""Odd paths, and files as Windows saves them, through one command after another."""

import json
import os
import subprocess
import sys

import pytest

ODD = "l'été $HOME: 1"


def save_on_windows(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")


def test_a_whole_job_works_in_odd_folders_on_files_from_windows(desk):
    project, build, cache, temporary, bug = (
        desk.root / f"{name} {ODD}" for name in ("project", "build", "cache", "temporary", "bug")
    )
    temporary.mkdir()
    env = {"OFFLOADKIT_CACHE_DIR": str(cache), "TMPDIR": str(temporary)}
    source, where = project / f"{ODD}.cpp", ("-C", project, "--build-dir", build)

    def run(*arguments, status=0):
        return json.loads(desk.offloadkit(*arguments, "--json=-", status=status, env=env).stdout)

    save_on_windows(source, '#include "faults.hpp"\nstatic_assert(RATE == 3);')
    save_on_windows(project / f"include {ODD}/faults.hpp", desk.faults)
    (project / "flags").write_bytes(b"-DRATE=3\r\n-g\r\n")  # icpx itself refuses a BOM here.
    save_on_windows(project / f"tests/{ODD}.cpp", "// RUN: %{build} -c -o %t.o\nint x = RATE;\n")
    desk.offloadkit("init", "-C", project, "--targets=amdgcn:gfx900,amdgcn:gfx90a", env=env)
    config, flags = project / "offloadfile.py", f"@{project}/flags"
    save_on_windows(config, config.read_text() + f"project.append_flags([{flags!r}])\n")

    assert [len(cell["commands"]) for cell in run("plan", *where)["cells"]] == [2, 2]
    assert [test["status"] for test in run("test", *where)["tests"]] == ["built", "built"]
    broken, sound = run("build", *where, status=1)["cells"]
    assert broken["failure"]["location"].startswith(f"{project}/include {ODD}/faults.hpp:")

    files = run("inspect", *sound["outputs"], "--extract", build / "images")["extracted"]
    assert files and all(map(os.path.getsize, files))
    log = build / broken["id"] / "failure.log"
    save_on_windows(log, log.read_text())
    (logged,) = run("triage", log, status=1)["failures"]
    assert logged["signature"] == broken["failure"]["signature"]

    desk.offloadkit("repro", "gfx900", *where, "-o", bug, env=env)
    replayed = subprocess.run([bug / "replay.sh"], env=os.environ | env, capture_output=True)
    assert b"Cannot select" in replayed.stderr
    assert run("reduce", bug, "--budget=1s")["signature"] == logged["signature"]
    assert run("cache", "clear")["folder"] == str(cache)


@pytest.mark.parametrize(
    ("source", "folder", "cure"),
    [
        ("a.cpp", "feature%2Fx", "use a build folder without one"),
        ("a,b.cpp", "build", "rename a,b.cpp"),
    ],
)
def test_a_name_that_the_compiler_misreads_is_named_as_the_cause(desk, source, folder, cure):
    desk.write(source, f"{desk.launch} void f(int *v) {{ launch<class F>([=] {{ ++*v; }}); }}")
    driver = "new" if "," in source else "old"
    options = ("--shared", "--targets=spir64", "--drivers", driver, "--build-dir", folder)
    assert cure in " ".join(desk.offloadkit("build", source, *options, status=1).stdout.split())


def test_ir_from_windows_under_a_name_that_is_not_utf_8_is_linted(tmp_path):
    name = b"caf\xe9.ll"
    text = 'target triple = "nvptx64-nvidia-cuda"\ndeclare void @g()\n'
    save_on_windows(
        tmp_path / os.fsdecode(name), text + "define void @f() {\n  call void @g()\n  ret void\n}\n"
    )
    done = subprocess.run(
        [sys.executable, "-m", "offloadkit", "lint", name],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "utf-8:strict"},
        capture_output=True,
    )
    assert done.stdout.startswith(name + b": nothing defines g")
