"""The names of Intel's GPUs. A binary gives only an IP version, such as 12.60.7."""

import re

# As `ocloc ids NAME` gives them, less the stepping. The first name is the one shown.
RELEASES = {
    "12.0": ("tgllp", "tgl"),
    "12.1": ("rkl",),
    "12.2": ("adl-s", "rpl-s"),
    "12.3": ("adl-p", "rpl-p"),
    "12.4": ("adl-n",),
    "12.10": ("dg1",),
    "12.55": ("dg2", "dg2-g10", "acm-g10", "ats-m150"),
    "12.56": ("dg2-g11", "acm-g11", "ats-m75"),
    "12.57": ("dg2-g12", "acm-g12"),
    "12.60": ("pvc", "pvc-sdv", "pvc-xl", "pvc-xt"),
    "12.61": ("pvc-vg",),
    "12.70": ("mtl", "mtl-u", "mtl-m", "mtl-s", "arl-s", "arl-u"),
    "12.71": ("mtl-h", "mtl-p"),
    "12.74": ("arl-h",),
    "20.1": ("bmg", "bmg-g21"),
    "20.2": ("bmg-g31",),
    "20.4": ("lnl-m", "lnl"),
    "30.0": ("ptl", "ptl-h"),
    "30.1": ("ptl-u",),
    "30.3": ("wcl",),
    "30.4": ("nvl-s", "nvl-hx", "nvl-ul"),
    "30.5": ("nvl-u", "nvl-h"),
    "35.10": ("nvl-p",),
    "35.11": ("cri",),
}
_RELEASE_OF = {name: release for release, names in RELEASES.items() for name in names}


def release_of(arch: str) -> str | None:
    """The release, as "12.60", of a name or an IP version. None for a family or an unknown name."""
    if version := re.fullmatch(r"(\d+\.\d+)\.\d+", arch):
        return version[1]
    return _RELEASE_OF.get(re.sub(r"-[a-c]\dp?$", "", arch.replace("_", "-")))


def mistyped(arch: str) -> str | None:
    """The name that has two of `arch`'s letters swapped. Other unknown names may be new GPUs."""
    swaps = (arch[:i] + arch[i + 1] + arch[i] + arch[i + 2 :] for i in range(len(arch) - 1))
    return None if release_of(arch) else next(filter(_RELEASE_OF.__contains__, swaps), None)


def name_of(arch: str) -> str:
    """The usual name for `arch`, or `arch` itself where there is none."""
    return RELEASES.get(release_of(arch) or "", (arch,))[0]
