"""The dialect of intel/llvm's sycl/test-e2e: one cell's substitutions, features and environment."""

import os
import re
import shutil
import sys
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lit.TestingConfig import SubstituteCaptures

from offloadkit import sharing
from offloadkit.config import Cell
from offloadkit.testing import shell, tools
from offloadkit.testing.devices import Device, suited
from offloadkit.testing.features import cell_features, fleet_features
from offloadkit.testing.options import DEFAULT_TIMEOUT, Options
from offloadkit.toolchains import Invocation, MissingPart, Target, Unsupported
from offloadkit.toolchains.backend import quietly
from offloadkit.toolchains.languages import BY_SUFFIX
from offloadkit.toolchains.targets import BACKENDS

# Marks the cell's targets in a line, which tells them from targets that the test names itself.
CELLS_TARGETS = "\U000f0000"

_FIXED = {
    "%{run-aux}": "",
    "%{l0_leak_check}": "env UR_L0_LEAKS_DEBUG=1",
    "%O0": "-O0",
    "%debug_option": "-g",
    "%include_option": "-include",
    "%cxx_std_option": "-std=",
    "%fp-model-": "-ffp-model=",
    "%fPIC": "-fPIC",
    "%shared_lib": "-shared",
    "%obj_ext": ".o",
    "%threads_lib": "-lpthread",
    "%level_zero_options": "",
    "%cuda_options": "",
    "%hip_options": "",
}
_FIRST_OF_FAMILY = {"dg2": "dg2-g10", "bmg": "bmg-g21", "mtl": "mtl-u", "lnl": "lnl-m"}
_FLAG_PARAMETERS = (
    *("enable-perf-tests", "igc-dev", "ze_debug", "spirv-backend"),
    *("gpu-intel-gen11", "gpu-intel-gen12", "gpu-intel-dg2", "gpu-intel-pvc-vg"),
)
_PASSED_ON = (
    *("OFFLOADKIT_", "OCL_ICD_", "XDG_", "PYTHONPATH", "ROCM_PATH", "CUDA_PATH", "LANG", "LC_"),
    *("CUDA_VISIBLE_", "HIP_VISIBLE_", "ROCR_VISIBLE_", "ZE_AFFINITY_", "CL_CONFIG_"),
    *("SYCL_DEVICE_ALLOWLIST", "SYCL_CONFIG_FILE_NAME", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"),
)


@dataclass(frozen=True)
class Place:
    """A cell on this machine. With `own_targets`, it is one that a test chose for itself."""

    cell: Cell
    own_targets: bool
    devices: Sequence[Device]
    invocation: Invocation
    obstacle: Unsupported | MissingPart | None

    @staticmethod
    def of(cell: Cell, options: Options, *, own_targets: bool) -> "Place":
        devices = suited(options.assumed, cell)
        if not devices and options.phase != "build-only":
            devices = suited(options.chosen_devices(cell.toolchain), cell)
        try:
            flags = tools.compiler_flags(options.project, cell, with_mode=False)
            invocation = cell.invocation(flags)
        except (MissingPart, Unsupported) as obstacle:
            # A machine that only runs needs neither CUDA nor ROCm nor ocloc.
            harmless = options.phase == "run-only" and isinstance(obstacle, MissingPart)
            empty = Invocation((), (), {})
            return Place(cell, own_targets, devices, empty, None if harmless else obstacle)
        return Place(cell, own_targets, devices, invocation, None)


def add_defaults(config: Any) -> None:
    """What any lit.local.cfg may count on, even before there is a cell."""
    config.suffixes = set(config.suffixes) or {".cpp", ".test", *BY_SUFFIX}
    config.excludes = {*config.excludes, "Inputs"}
    config.recursiveExpansionLimit = config.recursiveExpansionLimit or 10
    defaults: dict[str, object] = {"required_features": [], "unsupported_features": []}
    defaults |= {"sycl_devices": [], "sycl_dev_features": {}, "sycl_build_targets": set()}
    defaults |= {"test_mode": "full", "cxx_flags": "", "run_launcher": ""}
    for name, value in defaults.items():
        vars(config).setdefault(name, value)


def speak(config: Any, place: Place, options: Options) -> None:
    """Fills in a suite's config for one cell. What the suite's own lit.cfg defines comes first."""
    cell, params = place.cell, options.params
    config.environment = _environment(config.environment, place, options)
    config.available_features |= _features(place, options, config.environment["PATH"])
    config.substitutions += _substitutions(place, options)
    config.building_substitutions = _building(place, options)
    config.cxx_flags = params.get("cxx_flags", config.cxx_flags)
    config.test_mode = options.phase
    config.language = cell.language
    config.dpcpp_compiler = str(cell.toolchain.compiler)
    config.sycl_libs_dir = str(cell.toolchain.probe.libraries)
    config.run_launcher = params.get("run_launcher", config.run_launcher)
    config.sycl_build_targets = {f for f in config.available_features if f.startswith("target-")}
    config.sycl_dev_features = {
        f"{device.runtime}:{device.kind}": config.available_features | device.features
        for device in place.devices
    }
    config.sycl_devices = list(config.sycl_dev_features)


def _features(place: Place, options: Options, path: str) -> set[str]:
    features = cell_features(place.cell) | fleet_features(place.devices)
    if not options.with_mode:
        features -= {"release", "mode-release"}
    if options.phase != "run-only":
        features.add("build-mode")
    if place.devices:
        features |= {"run-mode", *(["build-and-run-mode"] if "build-mode" in features else [])}
    programs = ("ocloc", "opencl-aot", "llvm-spirv", "llvm-link", "sycl-ls")
    features |= {program for program in programs if shutil.which(program, path=path)}
    libraries = place.cell.toolchain.probe.libraries
    for feature, file in {
        "opencl-cpu-rt": "libintelocl.so",
        "opencl_icd": "libOpenCL.so",
        "preview-breaking-changes-supported": "libsycl-preview.so",
    }.items():
        if (libraries / file).exists():
            features.add(feature)
    if os.getuid():
        features.add("non-root-user")
    if options.is_on("test-preview-mode"):
        features.add("preview-mode")
        features.discard("preview-breaking-changes-supported")
    features |= set(filter(options.is_on, _FLAG_PARAMETERS))
    return features | set(options.listed("features"))


def passed_on(named: Container[str]) -> dict[str, str]:
    """The variables that tests get beside those which lit passes on."""
    env = {k: v for k, v in os.environ.items() if k.startswith(_PASSED_ON) or k in named}
    # The store's credentials stay with the carrier: see variables_for_tests.
    env = {k: v for k, v in env.items() if not k.startswith(sharing.STORE)}
    if cache := env.get("OFFLOADKIT_CACHE_DIR"):
        env["OFFLOADKIT_CACHE_DIR"] = str(Path(cache).expanduser().absolute())
    return env


def _environment(base: dict[str, str], place: Place, options: Options) -> dict[str, str]:
    toolchain = place.cell.toolchain
    passed = passed_on(options.listed("extra_system_environment"))
    env = passed | base | toolchain.run_env | {**place.invocation.env, **options.engine_env}
    env.setdefault("OFFLOADKIT_TIME_LIMIT", str(DEFAULT_TIMEOUT))
    # lit turns off the stack dumps in which a compiler names the pass that crashed.
    env.pop("LLVM_DISABLE_CRASH_REPORT", None)
    own = toolchain.probe.libraries.parent / "bin"
    first = [str(tools.LIBEXEC), *options.ocloc_folder(toolchain), str(own / "compiler")]
    folders = [*first, *base["PATH"].split(os.pathsep), str(own)]
    env["PATH"] = os.pathsep.join(dict.fromkeys(folders))
    env["UR_LOG_CALLBACK"] = "disabled"
    for assignment in options.listed("extra_environment"):
        name, _, env[name] = assignment.partition("=")
    return env


def _building(place: Place, options: Options) -> list[tuple[str, Any]]:
    """What builds for the cell. These follow all others, so a lit.local.cfg can reach into them."""
    cell = place.cell
    targeting, _ = _split(place.invocation.compile_flags)
    triples = ",".join(dict.fromkeys(BACKENDS[target.name].triple for target in cell.targets))
    if place.own_targets:
        triples, targeting = "spir64", []
    if options.is_on("spirv-backend") and "spir" in triples:
        targeting.append("-fsycl-use-spirv-backend-for-spirv-gen")
    libraries = [*tools.linker_flags(options.project, cell), *place.invocation.libraries]
    source = "-fsycl %{sycl_target_opts} %verbose_print %s"
    if cell.language != "sycl":
        source = "%verbose_print %{as-language} %s"
    return [
        (r"%{show:([\w-]+)}", SubstituteCaptures(r"%{offloadkit-view} \1 %{build}")),
        (r"%{limit:([^{}\s]+)}", SubstituteCaptures(r"%{offloadkit-view} 'limit:\1' %{build}")),
        ("%{offloadkit-view}", shell.join([sys.executable, "-P", "-m", shell.VIEWER])),
        ("%{build}", f"%clangxx {source} %{{libraries}}"),
        ("%{libraries}", shell.join(quietly(libraries))),
        # A bare triple would lose the cell's arch, unless the line names one itself.
        (
            r"-fsycl-targets=%{sycl_triple}(?!\S)(?!.*-Xsycl-target-backend)",
            "%{sycl_target_opts}",
        ),
        ("%{sycl_target_opts}", f"-fsycl-targets={CELLS_TARGETS}{triples} {shell.join(targeting)}"),
        ("%{sycl_triple}", CELLS_TARGETS + triples),
    ]


def _substitutions(place: Place, options: Options) -> list[tuple[str, Any]]:
    cell, params, toolchain = place.cell, options.params, place.cell.toolchain
    _, flags = _split(place.invocation.compile_flags)
    if cell.language != "sycl":
        flags = [flag for flag in place.invocation.link_flags if "-no-unused-arguments" not in flag]
    flags += tools.compiler_flags(options.project, cell, with_mode=options.with_mode)
    # Each test has a folder of its own, whose name in debug info would keep it from sharing stages.
    flags.append("-ffile-compilation-dir=.")
    if options.is_on("test-preview-mode"):
        flags.append("-fpreview-breaking-changes")
    compiler = [options.launcher, str(toolchain.compiler)]
    gpus = _archs("spir64_gen", cell, options)
    aliases = ",".join(f"intel_gpu_{_FIRST_OF_FAMILY.get(gpu, gpu)}" for gpu in gpus)
    lib = shell.hide(toolchain.probe.libraries)
    include = shell.hide(toolchain.probe.libraries.parent / "include")
    return [
        ("%clangxx", f"{shell.join([*compiler, *quietly(flags)])} {params.get('cxx_flags', '')}"),
        (r"%clang\b", shell.join([*compiler, "--driver-mode=gcc"])),
        ("%sycl_triple", "%{sycl_triple}"),
        ("%amd_arch_options", "%{hip_arch_opts}"),
        ("%{hip_arch_opts}", "-Xsycl-target-backend=amdgcn-amd-amdhsa --offload-arch=%{amd_arch}"),
        ("%{amd_arch}", params.get("amd_arch") or _archs("amdgcn", cell, options)[0]),
        ("%gpu_aot_target_opts", params.get("gpu_aot_target_opts", f"'-device {','.join(gpus)}'")),
        ("%aot_options", "-fsycl-targets=%{gpu_aot_target}"),
        ("%{gpu_aot_target}", params.get("gpu_aot_target", re.sub("[-.]", "_", aliases))),
        ("%verbose_print", "-DVERBOSE_PRINT" if "verbose-print" in params else ""),
        ("%sycl_(static_)?libs_dir", lib),
        ("%sycl_include", f"-isystem {include}"),
        ("%sycl_options", f"-lsycl -isystem {include} -isystem {include}/sycl -L{lib}"),
        ("%opencl_lib", f"-L{lib} -lOpenCL"),
        ("%opencl_include_dir", include),
        ("%{cell}", shell.hide(cell.id)),
        ("%{offloadkit}", "%{python} -P -m offloadkit"),
        ("%{python}", shell.hide(sys.executable)),
        *_FIXED.items(),
    ]


def _split(flags: Sequence[str]) -> tuple[list[str], list[str]]:
    """An invocation's flags that name archs, and those that any SYCL command of the cell needs."""
    targeting: list[str] = []
    supporting: list[str] = []
    words = iter(flags)
    for word in words:
        if word.startswith("-Xsycl-target-backend"):
            targeting += [word, next(words)]
        elif word.partition("=")[0] not in ("-fsycl", "-fsycl-targets"):
            supporting.append(word)
    return targeting, supporting


def _archs(name: str, cell: Cell, options: Options) -> tuple[str, ...]:
    """The archs of a target: in this cell, or else in the matrix, or else by default."""
    everywhere: list[Target] = [t for each in (cell, *options.cells) for t in each.targets]
    named = (target.archs for target in everywhere if target.name == name and target.archs)
    return next(named, BACKENDS[name].default_archs)
