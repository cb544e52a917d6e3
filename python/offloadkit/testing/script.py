"""Expands a test's RUN lines, and picks those that this run can carry out."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lit import TestRunner

from offloadkit.config.languages import naming
from offloadkit.errors import UsageError
from offloadkit.testing import shell
from offloadkit.testing.devices import Device
from offloadkit.testing.dialect import CELLS_TARGETS
from offloadkit.testing.directives import Directives
from offloadkit.testing.job import Line
from offloadkit.testing.options import Phase
from offloadkit.toolchains import Target, parse_target
from offloadkit.toolchains.targets import BACKENDS

_RUN_LINE = re.compile(r"%{run(-aux|-unfiltered-devices)?}|%if run-mode")
_ANY_DEVICE = re.compile(r"%{run(-unfiltered-devices)?}")
_DEVICE_VARIABLES = {
    "cuda": "UR_CUDA_ENABLE_IMAGE_SUPPORT=1",
    "hip": "UR_HIP_ENABLE_IMAGE_SUPPORT=1",
}
_ARCHS = re.compile(r"(?:-device |--offload-arch=|--cuda-gpu-arch=)([^\s'\"]+)")
# Without these, the compile on a later run line would lack its folder or its files.
_PREPARING = ("cd", "mkdir", "rm", "split-file", "export")


class Expander:
    """Substitutes into one test's lines. Raises ValueError for a malformed one."""

    def __init__(self, test: Any, directives: Directives, folder: Path) -> None:
        self._config, self._script = test.config, directives.script
        every = TestRunner.getDefaultSubstitutions(test, str(folder), str(folder / folder.name))
        paths = every[len(self._config.substitutions) :]
        self._substitutions = [
            *self._config.substitutions,
            *((pattern, shell.hide(path)) for pattern, path in paths),
            ("%T", shell.hide(folder)),
            *self._config.building_substitutions,
            ("%{as-language}", " ".join(naming(test.getSourcePath(), self._config.language))),
        ]
        self._expanded: dict[tuple[Device, ...], list[Line]] = {}

    def lines(self, devices: Sequence[Device]) -> list[Line]:
        """A line with %{run} comes once for each device, or once with none."""
        if (key := tuple(devices)) not in self._expanded:
            self._expanded[key] = self._expand(key)
        return self._expanded[key]

    def _expand(self, devices: Sequence[Device]) -> list[Line]:
        substitutions, lines = list(self._substitutions), []
        for directive in self._script:
            if not isinstance(directive, TestRunner.CommandDirective):
                directive.adjust_substitutions(substitutions)
                continue
            text = re.sub(r"^%dbg\([^)]*\)", "", directive.command)
            # DEFINE and lit.local.cfg can put %{run} inside another substitution.
            spelt_out = text + self._spelt_out(text, substitutions, devices)
            is_run_line = bool(_RUN_LINE.search(spelt_out))
            each = [[device] for device in devices] if "%{run}" in spelt_out else []
            for some in each or [list(devices)]:
                running = self._running(some)
                expanded = self._apply(text, running + substitutions, some if is_run_line else ())
                used = some if _ANY_DEVICE.search(spelt_out) else ()
                lines.append(Line(directive.start_line_number, expanded, is_run_line, used))
        return lines

    def _spelt_out(self, text: str, substitutions: list[Any], devices: Sequence[Device]) -> str:
        if not any(_RUN_LINE.search(str(value)) for _, value in substitutions):
            return ""
        return self._apply(text, [s for s in substitutions if s[0] != "%{run-aux}"], devices)

    def _running(self, devices: Sequence[Device]) -> list[tuple[str, str]]:
        variables = sorted({_DEVICE_VARIABLES.get(device.runtime, "") for device in devices})
        env, launcher = " ".join(filter(None, ["env", *variables])), self._config.run_launcher
        selector = devices[0].selector if devices else ""
        return [
            ("%{run}", f"{env} ONEAPI_DEVICE_SELECTOR={selector} {launcher}"),
            ("%{run-unfiltered-devices}", f"{'' if env == 'env' else env} {launcher}"),
        ]

    def _apply(self, text: str, substitutions: list[Any], devices: Sequence[Device]) -> str:
        features = set(self._config.available_features)
        if devices:
            features |= frozenset.intersection(*(device.features for device in devices))
        limit = self._config.recursiveExpansionLimit
        expanded: str = TestRunner.applySubstitutions([text], substitutions, features, limit)[0]
        return expanded


def own_targets(lines: Sequence[Line]) -> tuple[Target, ...]:
    """The targets that a test builds for, if none of its commands takes those of the cell."""
    archs: dict[str, dict[str, None]] = {}
    for line in filter(lambda line: "-fsycl" in line.text, lines):
        for command in filter(shell.compiles, shell.commands(shell.parse(line.text))):
            words = shell.words_of(command)
            named = [word.partition("=")[2] for word in words if word.startswith("-fsycl-targets=")]
            if not named and not {"-fsycl", "-fsycl-device-only"} & set(words):
                continue
            triples = (named or ["spir64"])[-1]
            if CELLS_TARGETS in triples:
                return ()
            for triple in triples.split(","):
                try:
                    target = _target(triple, words)
                except UsageError:
                    return ()  # No cell can be named after it.
                archs.setdefault(target.name, {}).update(dict.fromkeys(target.archs))
    return tuple(Target(name, tuple(listed)) for name, listed in archs.items())


def _target(triple: str, words: Sequence[str]) -> Target:
    target = parse_target(triple)
    backend = BACKENDS[target.name]
    if not backend.arch_alias or triple.startswith(backend.arch_alias):
        return target
    listed = [arch for found in _ARCHS.findall(" ".join(words)) for arch in found.split(",")]
    others = [BACKENDS[name] for name in ("nvptx", "amdgcn") if name != target.name]
    own = (a for a in listed if backend.accepts(a) and not any(o.accepts(a) for o in others))
    return Target(target.name, tuple(own))


def for_phase(lines: Sequence[Line], phase: Phase, devices: Sequence[Device]) -> list[Line]:
    chosen = []
    for line in lines:
        line = replace(line, text=line.text.replace(CELLS_TARGETS, ""))
        if not line.text or not (devices if line.is_run_line else phase != "run-only"):
            continue
        if line.is_run_line and devices[0].assumed:
            chosen += [replace(line, text=text, devices=()) for text in _compiling(line.text)]
        else:
            chosen.append(line)
    return chosen


def _compiling(text: str) -> list[str]:
    """The parts of a run line that need no device."""
    kept = []
    for pipeline in shell.pipelines(shell.parse(text)):
        first = pipeline.commands[0]
        if shell.compiles(first) or shell.program_of(first) in _PREPARING:
            kept.append(shell.unparse(pipeline))
    return kept
