"""Sorts a user's flags into those of the compile and those of the link.

One list of flags serves both, as it would in a single `c++ main.cpp FLAGS`. Split naively, `-lm`
would draw a warning from each compile, and a changed `-D` would repeat each link.
"""

import re
from collections.abc import Iterator, Sequence

from offloadkit.config.checks import strings
from offloadkit.errors import UsageError

# Options whose value is the next word, whatever that looks like. In -XsFOO it is joined.
_TAKES_VALUE = re.compile(
    r"-X(?!s(?!ycl|pirv|$))\S+|-[DUILlxzuT]|-mllvm|-i(nclude|macros|system|quote|dirafter)|-include-pch"
    r"|-M[FTQ]|-rpath"
)
_LINK_ONLY = re.compile(
    r"-[lL].*|-Wl,.*|-Xlinker|-Xoffload-linker.*|-Xsycl-target-linker.*|-[zuTs]|-rpath|-rdynamic"
    r"|-static-lib(gcc|stdc\+\+)|-(no-)?pie|-fuse-ld=.*|--ld-path=.*|[^-@].*\.(o|a|so[.\d]*)"
)
_COMPILE_ONLY = re.compile(
    r"-[DUIx].*|-i(nclude|macros|system|quote|dirafter).*|-M(M?D|P|[FTQ].*)|-std=.*"
)
_CXX_ONLY = re.compile(r"-std=\w+\+\+.*|-f(no-)?sycl.*")
_SYCL_ONLY = re.compile(r"-f(no-)?sycl.*|-Xs.*")
_RELOCATABLE = re.compile(r"-f(no-)?(gpu|cuda)-rdc")
_C_ONLY = re.compile(r"-std=[^+]*")
_RUN_TOGETHER = re.compile(r"-(?!X)[^\s=/]+\s+-")

# Flags that would make a cell differ from its name, and what to use instead.
_OURS = {
    "-fsycl-targets": "name targets with --targets or Matrix(targets=...)",
    "--offload-new-driver": "name the driver with --drivers or Matrix(drivers=...)",
    "--no-offload-new-driver": "name the driver with --drivers or Matrix(drivers=...)",
    "-shared": "ask for a library with --shared or project.shared_library",
    "-o": "outputs lie in each cell's folder, which --build-dir moves",
    "-c": "leave it out, since every build compiles and links",
}


def compile_flags(flags: Sequence[str], *, for_c: bool) -> list[str]:
    foreign = _CXX_ONLY if for_c else _C_ONLY
    return _without(flags, _LINK_ONLY, foreign)


def without_sycl(flags: Sequence[str]) -> list[str]:
    return _without(flags, _SYCL_ONLY)


def is_relocatable(flags: Sequence[str]) -> bool:
    """Whether CUDA or HIP kernels may call into other files."""
    last = next(filter(None, map(_RELOCATABLE.fullmatch, reversed(flags))), None)
    return bool(last and not last[1])


def link_flags(flags: Sequence[str]) -> list[str]:
    return _without(flags, _COMPILE_ONLY)


def linker_only_flags(flags: Sequence[str]) -> list[str]:
    """What a static library hands on to the link that takes it in."""
    return [
        word for option in _options(flags) if _LINK_ONLY.fullmatch(option[0]) for word in option
    ]


def checked_flags(what: str, values: object) -> tuple[str, ...]:
    flags = strings(what, values)
    for option, *_ in _options(flags):
        if cure := _OURS.get(option.partition("=")[0]):
            raise UsageError(f"offloadkit sets {option} itself; {cure}")
        if _RUN_TOGETHER.match(option):
            raise UsageError(f"{option!r} would be one argument; write {option.split()!r}")
    return flags


def _without(flags: Sequence[str], *unwanted: re.Pattern[str]) -> list[str]:
    return [
        word
        for option in _options(flags)
        if not any(pattern.fullmatch(option[0]) for pattern in unwanted)
        for word in option
    ]


def _options(flags: Sequence[str]) -> Iterator[tuple[str, ...]]:
    words = iter(flags)
    for word in words:
        if not _TAKES_VALUE.fullmatch(word):
            yield (word,)
        elif (value := next(words, None)) is not None:
            yield (word, value)
        else:
            raise UsageError(f"the flag {word} lacks its value; add it as the next word")
