"""The table of offload languages. Where a project has several, the first decides its toolchain."""

from offloadkit.toolchains.cuda import CUDA
from offloadkit.toolchains.hip import HIP
from offloadkit.toolchains.sycl import SYCL

LANGUAGES = {language.name: language for language in (SYCL, CUDA, HIP)}
BY_SUFFIX = {suffix: name for name, each in LANGUAGES.items() for suffix in each.suffixes}
# One of each name; SYCL's are those that the others adapt.
PARTS = tuple(
    {
        part.name: part
        for language in LANGUAGES.values()
        for parts in language.parts.values()
        for part in parts
    }.values()
)
