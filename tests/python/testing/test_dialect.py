"""What RUN lines expand to."""

import shlex

BUILD_AND_RUN = "// RUN: %{build} -o %t.out\n// RUN: %{run} %t.out\n"


def test_a_test_gets_optimisation_flags_only_from_a_mode_and_never_ndebug(folder):
    folder.write({"a.cpp": BUILD_AND_RUN})
    [(build, run)] = folder.expand("a.cpp", "--targets", "spir64").values()
    assert not [word for word in build.split() if word.startswith(("-O", "-g", "-D"))]
    assert f"-fsycl -fsycl-targets=spir64 {folder.path}/a.cpp -o " in build
    assert run.startswith("env ONEAPI_DEVICE_SELECTOR=opencl:")

    lines = folder.expand("a.cpp", "--targets", "spir64", "--modes", "debug,release")
    debug, release = (set(build.split()) for build, _ in lines.values())
    assert {"-O0", "-g"} <= debug
    assert "-O2" in release
    assert "-DNDEBUG" not in release


def test_the_config_gives_the_tests_the_matrix_and_the_flags(folder):
    config = """
        from offloadkit import Matrix, Project
        matrix = Matrix(["amdgcn:gfx900"], axes={"math": {"fast": ["-ffast-math"], "exact": []}})
        project = Project(matrix, includes=["include"], defines=["NDEBUG", "N=2"], flags=["-lm"])
        project.tests("tests")
    """
    test = "// UNSUPPORTED: math-exact\n" + BUILD_AND_RUN
    folder.write({"offloadfile.py": config, "tests/a.cpp": test, "tests/Inputs/b.cpp": ""})
    fast, exact = folder.expand().items()
    assert exact[0].endswith("math_exact]: unsupported: UNSUPPORTED: math-exact")
    assert fast[0] == "tests/a.cpp [amdgcn-gfx900-release-old-math_fast]"
    [words] = map(shlex.split, fast[1])
    assert {"-ffast-math", "--offload-arch=gfx900", f"-I{folder.path}/include", "-DN=2"} <= {*words}
    assert "-DNDEBUG" not in words
    assert words.index("-lm") > words.index(str(folder.path / "tests/a.cpp"))


def test_substitutions_mean_what_they_do_in_intel_llvm(folder):
    test = """
        DEFINE: %{opt} = %if cl_options %{/Od%} %else %{%O0%}
        DEFINE: %{go} = %{run} program
        RUN: echo %{opt} %debug_option %fPIC %shared_lib x%obj_ext %cxx_std_optionc++20 100%%
        REDEFINE: %{opt} = -O3
        RUN: echo %{opt} %gpu_aot_target_opts %{sycl_triple} %aot_options %threads_lib
        RUN: %{run-aux} echo aux %if cpu %{cpu%}
        RUN: %{run-unfiltered-devices} sycl-ls
        RUN: %if gpu %{ %{run} absent %}
        RUN: echo %if cpu %{device%} %else %{build%} %if any-device-is-cpu %{for-cpu%}
        RUN: %{go}
    """
    folder.write({"a.test": test})
    on_cpu, without_device = folder.expand("a.test", "--targets", "spir64,spir64_gen:dg2").values()
    assert on_cpu == [
        "echo -O0 -g -fPIC -shared x.o -std=c++20 100%",
        "echo -O3 '-device dg2' spir64 -fsycl-targets=intel_gpu_dg2_g10 -lpthread",
        "echo aux cpu",
        "sycl-ls",
        "echo build for-cpu",
        "env ONEAPI_DEVICE_SELECTOR=opencl:0 program",
    ]
    assert without_device == [on_cpu[0], on_cpu[1].replace("spir64", "spir64_gen"), "echo build"]


def test_local_configs_see_each_cell_and_the_parameters(folder):
    local = """
        clangxx = dict(config.substitutions)["%clangxx"]
        config.substitutions.insert(0, ("%clangxx", clangxx + " -DLOCAL"))
        config.substitutions.append(("%size", lit_config.params["size"]))
        config.unsupported_features += ["target-amd"]
        config.unsupported = "target-nvidia" in config.available_features
    """
    folder.write(
        {
            "lit.cfg.py": "raise RuntimeError('this is for another harness')",
            "outer/lit.local.cfg": local,
            "outer/inner/a.cpp": "// RUN: %{build} -DSIZE=%size",
        }
    )
    lines = folder.expand("outer/inner/a.cpp", "-D", "size=7", "--param", "cxx_flags=-Werror")
    nvidia, amd, intel = lines
    assert nvidia.endswith("lit.local.cfg rules it out")
    assert amd.endswith("UNSUPPORTED: target-amd")
    assert {"-DLOCAL", "-DSIZE=7", "-Werror"} <= set(lines[intel][0].split())


def test_a_test_with_its_own_targets_is_reported_under_them_once(folder):
    gen = "-fsycl-targets=spir64_gen -Xsycl-target-backend=spir64_gen '-device pvc,dg2'"
    folder.write(
        {
            "gen.cpp": f"// RUN: %{{build}} {gen}",
            "default.cpp": "// RUN: %clangxx -fsycl %s",
            "fat.cpp": "// RUN: %clangxx -fsycl -fsycl-targets=nvidia_gpu_sm_80,spir64 %s",
            "mixed.cpp": "// RUN: %{build}\n// RUN: %clangxx -fsycl %s",
        }
    )
    lines = folder.expand(".", "--targets", "nvptx,amdgcn")
    assert list(lines) == [
        "default.cpp [spir64-release-old]",
        "fat.cpp [fat-release-old]",
        "gen.cpp [spir64_gen-pvc+dg2-release-old]",
        "mixed.cpp [nvptx-sm_90-release-old]",
        "mixed.cpp [amdgcn-gfx90a-release-old]",
    ]
    assert lines["gen.cpp [spir64_gen-pvc+dg2-release-old]"][0].count("-device") == 1


def test_an_assumed_device_keeps_only_the_compiles_of_run_lines(folder):
    test = """
        // REQUIRES: gpu && level_zero, arch-intel_gpu_pvc
        // RUN: %{run-aux} mkdir out && %{build} -o out/a 2>&1 | count 0 && out/a
        // RUN: %{run} out/a
    """
    folder.write({"a.cpp": test})
    assert list(folder.expand("a.cpp", "--targets", "spir64_gen").values()) == [[]]
    [lines] = folder.expand("a.cpp", "--targets", "spir64_gen", "--assume-device", "pvc").values()
    assert lines[0] == "mkdir out"
    assert lines[1].endswith("a.cpp -o out/a 2>&1 | count 0")
    assert len(lines) == 2
    [title] = folder.expand("a.cpp", "--targets", "spir64_gen:dg2", "--assume-device", "dg2")
    assert title.endswith("unsupported: REQUIRES: arch-intel_gpu_pvc")
