import json
import subprocess
from pathlib import Path

import pytest

from offloadkit.debug import reader
from offloadkit.debug.images import extract
from offloadkit.debug.lint import lint

CASES = Path(__file__).parents[2] / "cases"
NVPTX = 'target triple = "nvptx64-nvidia-cuda"\n'
SPIR = 'target triple = "spir64-unknown-unknown"\n'
NEWER = '!llvm.ident = !{!99}\n!99 = !{!"clang version 99.0.0"}\n'
UNDOMINATED = "define i32 @early() {\n  %a = add i32 %b, 1\n  %b = add i32 1, 1\n  ret i32 %a\n}\n"

HEALTHY = """
#include <cassert>
#include <cmath>
#include <sycl/sycl.hpp>

void smooth(sycl::queue &queue, float *values) {
  queue.parallel_for<class Smooth>(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> item) {
    float value = values[item.get_global_id(0)];
    assert(value >= 0);
    *values = sycl::reduce_over_group(item.get_group(), std::erf(value) + sycl::sin(value),
                                      sycl::plus<>());
  });
}
"""


@pytest.fixture
def module(tmp_path):
    def write(text):
        file = tmp_path / f"{len([*tmp_path.iterdir()])}.ll"
        file.write_text(text)
        return file

    return write


def faults(*files, **options):
    report = lint(files, **options)
    assert (report.errors, report.not_checked) == ((), ())
    return [(finding.rule, finding.symbol) for finding in report.findings]


def calling(symbol, target=NVPTX):
    return (
        f"{target}declare void @{symbol}()\n"
        f"define void @caller() {{\n  call void @{symbol}()\n  ret void\n}}\n"
    )


def assemble(toolchain, text_file):
    """Bitcode of a module as it stands, which takes some coaxing: llvm-link would repair it too."""
    real, disguise = b"nvvm.annotations", b"nvvm.annotationz"
    flags = ["-disable-verify", "-disable-auto-upgrade-debug-info"]
    text = text_file.read_bytes().replace(real, disguise)
    data = subprocess.check_output(
        [toolchain.archiver.with_name("llvm-link"), *flags, "-"], input=text
    )
    # A name in bitcode need not start on a byte.
    stream = bits(data).replace(bits(disguise), bits(real))
    bitcode = text_file.with_suffix(".bc")
    bitcode.write_bytes(int(stream, 2).to_bytes(len(data), "little"))
    return bitcode


def bits(data):
    return "".join(f"{byte:08b}" for byte in reversed(data))


@pytest.mark.parametrize("saved_as", ["plain", "crlf and bom", "bitcode"])
@pytest.mark.parametrize(
    ("case", "fault"),
    [
        ("duplicate_annotation.ll", ("duplicate-annotation", "reverse")),
        ("shared_subprogram.ll", ("shared-subprogram", "fill_with_offset")),
    ],
)
def test_faults_that_llvm_repairs_while_loading_are_found(toolchain, module, case, fault, saved_as):
    text = (CASES / case).read_text()
    if saved_as == "crlf and bom":
        file = module("\ufeff" + text.replace("\n", "\r\n"))
    elif saved_as == "bitcode":
        file = assemble(toolchain, module(text))
    else:
        file = module(text)
    assert faults(file) == [fault]


@pytest.mark.parametrize(
    ("case", "fault"),
    [
        ("dotted_symbol.cpp", ("ptx-name", "lookup.table")),
        ("undefined_device_function.cpp", ("undefined-symbol", "_Z6weighti")),
    ],
)
def test_faults_are_found_in_the_compilers_own_ir(sycl, case, fault):
    assert faults(sycl("nvptx", "-fsycl-device-only", source=CASES / case)) == [fault]


@pytest.mark.parametrize("mode", [("-O0", "-g"), ("-O2",)])
def test_healthy_ir_has_no_finding_at_any_stage(sycl, tmp_path, mode):
    targets = "nvptx amdgcn spir64"
    compiled = sycl(targets, *mode, "-c", "-fPIC", source=HEALTHY)
    folder = sycl(targets, *mode, "-shared", "-save-temps", source=compiled).parent
    linked = [file for file in folder.glob("*.bc") if file.read_bytes().startswith(b"BC")]
    split = [*folder.glob("*_[0-9].bc")]
    assert len(linked) > len(split) >= 3
    for file in (*extract(compiled, tmp_path), *linked):
        assert faults(file) == []
    for file in split:
        assert faults(file, linking="libraries") == []


def test_the_verifier_names_each_broken_function(module):
    report = lint([module(UNDOMINATED + UNDOMINATED.replace("early", "late"))])
    assert [(f.rule, f.symbol) for f in report.findings] == [
        ("verifier", "early"),
        ("verifier", "late"),
    ]
    assert report.findings[0].message == "Instruction does not dominate all uses!"


def test_the_verifier_names_a_broken_variable(module):
    assert faults(module("@count = common global i32 1\n")) == [("verifier", "count")]


def test_broken_debug_info_is_a_finding(module):
    text = (CASES / "shared_subprogram.ll").read_text().replace("offset() !dbg !4", "offset()")
    assert faults(module(text)) == []
    [(rule, _)] = faults(module(text.replace(", unit: !0", "")))
    assert rule == "debug-info"


@pytest.mark.parametrize(
    ("text", "symbols"),
    [
        (
            NVPTX + '@"a.b" = global i32 0\n@"1a" = global i32 0\n@_ = global i32 0',
            ["a.b", "1a", "_"],
        ),
        (NVPTX + '@"a.b" = internal global i32 0\n@"$a_1" = global i32 0', []),
        (SPIR + '@"a.b" = global i32 0', []),
    ],
)
def test_only_names_that_reach_ptx_must_be_spelt_for_it(module, text, symbols):
    assert faults(module(text)) == [("ptx-name", symbol) for symbol in symbols]


def test_undefined_symbols_are_judged_over_all_modules_of_a_target(module):
    user, definition = module(calling("weight")), "define void @weight() {\n  ret void\n}\n"
    undefined = [("undefined-symbol", "weight")]
    assert faults(user) == undefined
    assert faults(user, module(NVPTX + definition)) == []
    assert faults(user, module(SPIR + definition)) == undefined
    assert (
        faults(user, module(NVPTX + definition.replace("void @", "internal void @"))) == undefined
    )
    assert faults(user, linking="none") == []


@pytest.mark.parametrize(
    "text",
    [
        *map(
            calling, ["vprintf", "__nv_sinf", "_Z15__spirv_ocl_sinf", "cexpf", "omp_get_team_num"]
        ),
        *(
            calling(symbol, SPIR)
            for symbol in ["_Z13get_global_idj", "_Z3sinf", "_Z10atomic_incPi"]
        ),
        calling("weight", 'target triple = "x86_64-unknown-linux-gnu"\n'),
        calling("weight").replace("declare", "declare extern_weak"),
        NVPTX + "declare void @unused()",
        NVPTX + "@tile = external addrspace(3) global [0 x i8]\n@p = global ptr addrspace(3) @tile",
    ],
)
def test_what_needs_no_definition_is_no_finding(module, text):
    assert faults(module(text)) == []


def test_a_library_function_is_undefined_once_the_libraries_are_linked(module):
    file = module(calling("__assert_fail"))
    assert faults(file) == []
    assert faults(file, linking="libraries") == [("undefined-symbol", "__assert_fail")]


@pytest.mark.parametrize("text", ["define void @f() {\n  teleport\n}\n", UNDOMINATED])
def test_ir_from_a_newer_compiler_is_not_checked_and_may_define_anything(module, text):
    report = lint([module(calling("weight")), module(NVPTX + text + NEWER)])
    assert (report.findings, report.errors) == ((), ())
    assert "clang version 99" in report.not_checked[0].reason


def test_a_crash_of_the_reader_is_an_error_for_that_file_alone(module, tmp_path, monkeypatch):
    files = [module(UNDOMINATED) for _ in range(3)]
    crashing = tmp_path / "reader"
    crashing.write_text(
        f'#!/bin/sh\nshift\nfor file; do\n  [ "$file" != "{files[1]}" ] || kill -SEGV $$\n'
        f'  "{reader.PROGRAM}" lint "$file"\ndone\n'
    )
    crashing.chmod(0o755)
    monkeypatch.setattr(reader, "PROGRAM", crashing)
    report = lint(files)
    assert [finding.file for finding in report.findings] == [files[0], files[2]]
    assert [error.file for error in report.errors] == [files[1]]
    assert "Segmentation fault" in report.errors[0].reason


def test_the_command_writes_findings_as_json(command):
    file = CASES / "duplicate_annotation.ll"
    result = command("lint", file, "--json", "-")
    [finding] = json.loads(result.stdout)["findings"]
    assert (result.returncode, finding["file"], finding["symbol"]) == (1, str(file), "reverse")
    assert f"{file}: {finding['message']} [{finding['rule']}]" in result.stderr


def test_the_command_passes_what_is_healthy_unlinked_or_too_new(command, module):
    assert command("lint", "--unlinked", module(calling("weight"))).returncode == 0
    result = command("lint", module("teleport\n" + NEWER))
    assert result.returncode == 0
    assert "not checked" in result.stdout


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "empty"),
        (b"\0" * 64, "neither"),
        (b"\ndefine void", "line 2"),
        (b"BC\xc0\xde" + b"\x35\x14\0\0" * 9, "damaged or cut short"),
    ],
)
def test_the_command_refuses_what_is_not_ir(command, tmp_path, contents, cause):
    (tmp_path / "bad.bc").write_bytes(contents)
    result = command("lint", "bad.bc")
    assert result.returncode == 2
    assert result.stderr.startswith("offloadkit: error: bad.bc: ")
    assert cause in result.stderr
