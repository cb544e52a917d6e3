"""Shows which targets build and which devices run, and the cure for each that does not."""

import argparse
import sys
import textwrap
from collections.abc import Iterable, Sequence

from offloadkit.config.checks import choice
from offloadkit.report.style import WIDTH, wrapped
from offloadkit.toolchains import Target, find_toolchain, parse_target
from offloadkit.toolchains.checkup import (
    Device,
    Trial,
    find_mismatches,
    list_devices,
    try_targets,
)
from offloadkit.toolchains.language import Language
from offloadkit.toolchains.languages import LANGUAGES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--toolchain", help="an installed name or a compiler's path")
    parser.add_argument(
        "--language", default="sycl", help="sycl, cuda or hip, separated by commas (default: sycl)"
    )
    parser.add_argument("--targets", help="separated by commas (default: all of the language's)")
    parser.add_argument(
        "--drivers",
        type=lambda text: ",".join(sorted(text.lower().replace(",", " ").split(), reverse=True)),
        choices=("old", "new", "old,new"),
        default="old,new",
        metavar="DRIVERS",
        help="old, new or both (default: old,new)",
    )


def run(arguments: argparse.Namespace) -> int:
    names = arguments.language.replace(",", " ").split() or ["sycl"]
    languages = [LANGUAGES[choice("language", name, LANGUAGES)] for name in names]
    return max(_examine(language, arguments) for language in languages)


def _examine(language: Language, arguments: argparse.Namespace) -> int:
    words = arguments.targets.strip(", ").split(",") if arguments.targets else language.parts
    targets = list(dict.fromkeys(map(parse_target, words)))
    drivers = arguments.drivers.split(",")
    toolchain = find_toolchain(arguments.toolchain, language.name)
    if not toolchain.absent:
        about = [str(toolchain.compiler), toolchain.version]
        about.append(f"default offload driver: {toolchain.default_driver}")
        _section(f"Toolchain {toolchain.name}, for {language.title}", about)
    cells = [(target, driver) for target in targets for driver in drivers]
    devices = list_devices(toolchain)
    trials = try_targets(toolchain, cells, devices, _show_progress)
    if sys.stderr.isatty():
        print("\r\033[K", end="", file=sys.stderr, flush=True)

    _table(trials, drivers)
    _section("Devices", _device_lines(language, devices, trials))
    _section("Problems", (line for trial in trials for line in _problem_lines(trial)))
    _section("Found, but not used", find_mismatches(toolchain, targets))
    _section(
        "Workarounds in force (OFFLOADKIT_NO_WORKAROUNDS=NAME turns one off)",
        (f"{each.name}: {each.fault}" for trial in trials for each in trial.workarounds),
    )
    anything_built = any(trial.verdict == "builds" for trial in trials)
    return 0 if anything_built and all(trial.ok for trial in trials) else 1


def _show_progress(target: Target, driver: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[Ktried {target}, {driver} driver", end="", file=sys.stderr, flush=True)


def _table(trials: Sequence[Trial], drivers: Sequence[str]) -> None:
    rows = {"Target": [f"{driver} driver" for driver in drivers]}
    for trial in trials:
        runs = ", runs" if any(run.problem is None for run in trial.runs) else ""
        rows.setdefault(f"  {trial.target}", []).append(trial.verdict + runs)
    width = max(map(len, rows)) + 3
    for label, verdicts in rows.items():
        print(f"{label:{width}}{''.join(f'{verdict:16}' for verdict in verdicts)}".rstrip())
    print()


def _device_lines(
    language: Language, devices: Sequence[Device], trials: Sequence[Trial]
) -> Iterable[str]:
    yield from (f"{device.selector}  {device.name}" for device in devices)
    for trial in trials:
        if trial.verdict == "builds" and not trial.runs:
            cure = language.cure(trial.target)
            yield wrapped(f"none for {trial.target.name}: {cure}", 0, WIDTH - 4)


def _problem_lines(trial: Trial) -> Iterable[str]:
    cell = f"{trial.target}, {trial.driver} driver"
    if trial.problem:
        yield f"{cell}: {trial.problem}" + (f"\ncure: {trial.cure}" if trial.cure else "")
    for run in trial.runs:
        if run.problem:
            yield f"{cell}, on {run.device.selector}: {run.problem}\ncure: {run.cure}"


def _section(title: str, entries: Iterable[str]) -> None:
    """Prints each entry once, and nothing if there are none."""
    lines = [entry.replace("\n", "\n  ") for entry in dict.fromkeys(entries)]
    if lines:
        print(title, textwrap.indent("\n".join(lines), "  "), "", sep="\n", flush=True)
