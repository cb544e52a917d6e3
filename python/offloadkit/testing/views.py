"""The outputs of a build's stages as text, for FileCheck.

    python -m offloadkit.testing.views VIEW LAUNCHER COMPILER ARGUMENT...

is what %{show:VIEW} and %{limit:...} run.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from offloadkit import _core
from offloadkit.debug import reader
from offloadkit.debug.images import RESOURCES, Image, inspect
from offloadkit.debug.lint import is_bitcode
from offloadkit.errors import UsageError, suggestion

# view: the kind of stage, the tool if it matters, and whether the view is of what the stage reads
_VIEWS = {
    "device-ir": ("device-compile", None, False),
    "linked-ir": ("post-link", None, True),
    "ptx": ("device-assemble", "ptxas", True),
    "amdgcn": ("device-codegen", "lld", False),
    "spirv": ("device-codegen", "llvm-spirv", False),
}
_TO_ASSEMBLY = ("--lto-emit-asm", "--lto-partitions=1")
_PTXAS_SPILLS = re.compile(r"Function properties for (\S+)\n.*?(\d+) bytes spill stores")
_SPIRV = b"\x03\x02\x23\x07"


class StageFailed(Exception):
    def __init__(self, record: _core.Record) -> None:
        culprit = record.culprit or record
        super().__init__(culprit.stdout + culprit.stderr)
        self.record = record


def show(plan: _core.Plan, view: str) -> str:
    """The text of a view, or of the outputs of all stages of the kind `view`."""
    kind, tool, of_inputs = _VIEWS.get(view, (view, None, False))
    texts = []
    for stage in _front_ends(plan, view) or _of_tool(plan, view, kind, tool):
        record = stage()
        files = stage.inputs if of_inputs else record.outputs
        # What a stage reads is worth seeing even if the stage then fails.
        if not record.ok and not (of_inputs and files and all(map(Path.exists, files))):
            raise StageFailed(record)
        # Beside its IR, the device compile writes headers for the host compile.
        files = files[:1] if view == "device-ir" else files
        texts += [_as_text(file, plan) for file in files if file.suffix != ".table"]
    if not texts:
        kinds = dict.fromkeys(stage.kind for stage in _walk(plan))
        raise UsageError(f"this build has no {view}; its stages are {', '.join(kinds)}")
    return "".join(texts)


def _front_ends(plan: _core.Plan, view: str) -> list[_core.Stage]:
    """Those of CUDA and HIP, which can go all the way to machine code, stopped at the view."""
    compiles = (stage for stage in plan.outline if stage.kind == "device-compile")
    stages = [stage for stage in compiles if "-fsycl-is-device" not in stage.argv]
    if view == "amdgcn":
        return [stage.with_arguments("-S") for stage in stages if "-emit-obj" in stage.argv]
    return [stage.with_arguments("-emit-llvm") for stage in stages if view == "device-ir"]


def _of_tool(plan: _core.Plan, view: str, kind: str, tool: str | None) -> list[_core.Stage]:
    stages = [stage for stage in _stages(plan, kind) if tool in (None, stage.tool)]
    return [s.with_arguments(*_TO_ASSEMBLY) for s in stages] if view == "amdgcn" else stages


def list_images(images: Iterable[Image]) -> str:
    lines = []
    for image in images:
        lines.append(f"image {image.kind}\n")
        for kernel in image.kernels:
            known = (f" {name}={kernel[name]}" for name in RESOURCES if kernel[name] is not None)
            lines.append(f"  kernel {kernel.demangled}{''.join(known)}\n")
    return "".join(lines)


def exceeded(images: Sequence[Image], bounds: str) -> list[str]:
    """What goes beyond bounds such as "kernel=Dot,registers=32,spills=0"."""
    limits = dict(bound.partition("=")[::2] for bound in bounds.split(","))
    part = limits.pop("kernel", "")
    kernels = [k for image in images for k in image.kernels if part in f"{k.name} {k.demangled}"]
    if not kernels or not limits:
        raise UsageError(f"{bounds} bounds nothing; name a kernel of this build, and a resource")
    excesses = []
    for name, limit in limits.items():
        if name not in (known := (*RESOURCES, "spills")):
            raise UsageError(f"unknown resource {name!r}; {suggestion(name, known)}")
        if not limit.isdecimal():
            raise UsageError(f"the bound on {name} is {limit!r}; give a whole number")
        fields = ("spilled_registers", "spilled_bytes") if name == "spills" else (name,)
        # PTX and SPIR-V state nothing, but machine code for the same kernel may lie beside them.
        stated = [(k, k[field]) for k in kernels for field in fields if k[field] is not None]
        if silent := {k.demangled for k in kernels} - {k.demangled for k, _ in stated}:
            raise UsageError(f"no image states the {name} of {min(silent)}")
        excesses += [
            f"{kernel.demangled} has {name}={used}, and the bound is {limit}"
            for kernel, used in stated
            if used > int(limit)
        ]
    return excesses


def _with_spills(images: Sequence[Image], plan: _core.Plan) -> list[Image]:
    """A cubin does not say what was spilled, but ptxas does."""
    stages = (stage for stage in _stages(plan, "device-assemble") if stage.tool == "ptxas")
    said = "".join(stage.with_arguments("-v")().stderr for stage in stages)
    spills: dict[str, int] = {}
    for name, size in _PTXAS_SPILLS.findall(said):
        spills[name] = max(int(size), spills.get(name, 0))

    def complete(image: Image) -> Image:
        kernels = (replace(k, spilled_bytes=spills.get(k.name)) for k in image.kernels)
        return replace(image, kernels=tuple(kernels)) if image.format == "cubin" else image

    return list(map(complete, images))


def _stages(plan: _core.Plan, kind: str) -> list[_core.Stage]:
    """Runs no more than it must to find them."""
    listed = [stage for stage in plan.outline if stage.kind == kind]
    if not listed:
        return [stage for stage in _walk(plan) if stage.kind == kind] or _raise_failure(plan)
    if any(stage.per_image for stage in listed):
        return [stage for stage in plan if stage.kind == kind]
    return listed


def _raise_failure(plan: _core.Plan) -> list[_core.Stage]:
    """A stage may be absent only because one before it failed."""
    for stage in plan:
        if not (record := stage()).ok:
            raise StageFailed(record)
    return []


def _walk(stages: Iterable[_core.Stage]) -> Iterator[_core.Stage]:
    for stage in stages:
        yield stage
        yield from _walk(stage.children())


def _as_text(file: Path, plan: _core.Plan) -> str:
    data = file.read_bytes()
    if is_bitcode(data):
        [answer] = reader.read(["text"], [file])
        if "text" not in answer:
            raise UsageError(f"the IR cannot be read: {' '.join(answer.values())}")
        return str(answer["text"])
    if data.startswith(_SPIRV):
        translator = next(stage.argv[0] for stage in _walk(plan) if stage.tool == "llvm-spirv")
        command = [translator, "--to-text", str(file), "-o", "-"]
        data = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    if b"\0" in data:
        raise UsageError(f"this output is not text; show one of {', '.join(_VIEWS)} or images")
    return data.decode(errors="replace")


def _answer(view: str, argv: Sequence[str]) -> str:
    if view != "images" and not view.startswith("limit:"):
        return show(_core.Plan(argv), view)
    if not (record := _core.run(argv, ".", {}, _core.Settings())).ok:
        raise StageFailed(record)
    images: Sequence[Image] = inspect(argv[-1])
    if view == "images":
        return list_images(images)
    if "spill" in view and any(image.format == "cubin" for image in images):
        images = _with_spills(images, _core.Plan(argv))
    if excesses := exceeded(images, view.removeprefix("limit:")):
        sys.exit("\n".join(f"error: resource-limit: {excess}" for excess in excesses))
    return ""


def main(view: str, launcher: str, *command: str) -> None:
    with tempfile.TemporaryDirectory(dir=".") as folder:
        # A file of kernels needs no main().
        argv = [*command, "-Wl,--unresolved-symbols=ignore-all", "-o", f"{folder}/program"]
        try:
            sys.stdout.buffer.write(os.fsencode(_answer(view, argv)))
        except StageFailed as failure:
            # The test learns of the stage from the record that a launcher leaves.
            subprocess.run([launcher, *argv], capture_output=True)
            sys.exit(str(failure))
        except (UsageError, _core.EngineError) as error:
            sys.exit(f"error: other: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
