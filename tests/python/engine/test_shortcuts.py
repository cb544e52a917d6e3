"""No shortcut changes a verdict, a diagnostic, a device image, a global symbol or a behaviour."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from offloadkit import _core
from offloadkit.debug import images

AWKWARD = Path(__file__).parents[2] / "awkward"


def global_symbols(path):
    listing = subprocess.check_output(["nm", "--extern-only", "--format=posix", path], text=True)
    # Each run of the plain driver makes up another prefix for internal names.
    return sorted(
        re.sub(r"uid[0-9a-f]+", "", " ".join(line.split()[:2])) for line in listing.splitlines()
    )


def unnamed(diagnostics):
    return re.sub(r"/\S+-footer-\w+\.h|uid[0-9a-f]+", "", diagnostics)


def device_images(library, folder):
    images.extract(library, folder)
    return sorted(path.read_bytes() for path in folder.iterdir())


def test_awkward_sources_give_the_same_program(sycl, toolchain):
    project = sycl("spir64", "new")
    shutil.copytree(AWKWARD, project.root, dirs_exist_ok=True)
    project.sources = ["main.cpp", "constants.cpp", "switch.cpp"]
    project.flags += ["-Wall"]
    project.link_flags.remove("-shared")
    records = project.build()
    assert [stage.kind for stage in project.stages(records)].count("preamble") == 1
    hosts = [stage for stage in project.stages(records) if stage.kind == "host-compile"]
    assert [stage.shortcut for stage in hosts] == ["preamble", "preamble", ""]
    program = project.root / "first-folder/library.so"
    printed = subprocess.check_output([program], env=os.environ | toolchain.run_env, text=True)
    assert printed == "4321109\n"

    endings, files = project.plain("first-folder")
    assert "unused variable" in endings[0][1]
    for record, (status, said) in zip(records, endings, strict=True):
        assert (record.exit_code, unnamed(record.stderr)) == (status, unnamed(said))
    for name, content in files.items():
        (project.root / "plain").write_bytes(content)
        assert global_symbols(program.with_name(name)) == global_symbols(project.root / "plain")

    project.sources = ["main.cpp"]
    project.flags += ["-Werror"]
    failed = project.build()[0]
    assert (failed.exit_code, failed.stderr) == project.plain("first-folder")[0][0]


def test_the_preamble_leaves_images_and_symbols_alone(sycl, monkeypatch):
    project = sycl("nvptx")
    monkeypatch.setenv("OFFLOADKIT_PEERS", "2")
    shutil.copytree(AWKWARD, project.root, dirs_exist_ok=True)
    project.write(
        "main.cpp", '#include "kernels.hpp"\ntemplate void multiply<5>(sycl::queue &, int *);\n'
    )
    project.flags += ["-MD", "-MP"]
    compiled = project.build()[0]
    assert [stage.shortcut for stage in compiled.children if stage.kind == "host-compile"] == [
        "preamble"
    ]
    plain = project.root / "plain.so"
    files = project.plain("first-folder")[1]
    assert project.files()["main.d"] == files["main.d"]
    plain.write_bytes(files["library.so"])
    ours = project.root / "first-folder/library.so"
    assert global_symbols(ours) == global_symbols(plain)
    assert device_images(ours, project.root / "ours") == device_images(
        plain, project.root / "theirs"
    )
    assert b"AddOne" in ours.read_bytes()


@pytest.mark.parametrize("mode", [["-O2"], ["-O0", "-g"]], ids=["release", "debug"])
@pytest.mark.parametrize("target", ["nvptx", "amdgcn"])
def test_the_two_drivers_share_both_front_ends(sycl, target, mode):
    project, new = sycl(target, "old"), sycl(target, "new")
    project.flags += mode
    project.commands = lambda folder, whole=project.commands: whole(folder)[:1]
    project.build()
    project.flags, project.env = [*new.flags, *mode], new.env
    assert project.stages_run("second-folder") == ["bundle"]
    project.settings = {"exact": True}
    assert {"device-compile", "host-compile"} <= set(project.stages_run("third-folder"))


def test_the_targets_share_the_host_back_end(sycl):
    project, other = sycl("nvptx"), sycl("amdgcn")
    project.build()
    project.flags, project.link_flags, project.env = other.flags, other.link_flags, other.env
    stages = project.stages(project.check("second-folder"))
    reused = {stage.kind: stage.reused for stage in stages}
    assert (reused["host-compile"], reused["host-codegen"]) == (False, True)


def test_a_warning_of_the_host_back_end_keeps_its_place_in_the_source(sycl):
    project = sycl("spir64")
    loop = '_Pragma("clang loop vectorize(enable)") while (next(n)) {}'
    warned = '[[gnu::warning("mind")]] void old();'
    project.write("main.cpp", f"int next(int); {warned} void f(int n) {{ old(); {loop} }}\n")
    assert "main.cpp:1:" in project.check()[0].stderr


def test_tuning_reaches_compilers_and_nothing_else(project):
    project.write("bin/ld", '#!/bin/sh\necho "[$GLIBC_TUNABLES]" >&2\n: >"$OUTPUT"\n', True)
    project.env = {"OUTPUT": "first-folder/library.so"}
    project.link_flags += [f"--ld-path={project.root}/bin/ld"]
    assert project.build()[-1].stderr == "[]\n"
    assert not {"GLIBC_TUNABLES", "LD_PRELOAD", "LD_AUDIT"} & os.environ.keys()


def test_launchers_share_a_preamble_from_its_second_use_and_mend_a_damaged_one(sycl, own_cache):
    project = sycl("spir64")
    # A header of this name is all that it takes, and a short one spares the parsing.
    header = "#pragma once\ninline int seven() { return 7; }\n"
    project.write("system/sycl/sycl.hpp", header)
    flags = [*project.flags, "-Xclang", "-isystem", "-Xclang", "system", "-c"]

    def shortcut(number):
        source = project.write(f"{number}.cpp", "#include <sycl/sycl.hpp>\nint n = seven();\n")
        argv = [project.compiler, *flags, source.name]
        record = _core.run(argv, project.root, {}, _core.Settings(jobs=1))
        assert record.ok, record.stderr
        return [stage.shortcut or stage.kind for stage in record.children if not stage.reused]

    assert "preamble" not in shortcut(1)
    assert [shortcut(number).count("preamble") for number in (2, 3)] == [2, 1]
    (blob,) = (path for path in own_cache.rglob("*.blob") if b"sycl.hpp" in _if_preamble(path))
    blob.write_bytes(blob.read_bytes()[:-9] + b"\0" * 9)
    assert shortcut(4).count("preamble") == 2


def _if_preamble(path):
    content = path.read_bytes()
    return content if content.startswith(b"CPCH") else b""
