"""What a client sends to a worker: a function, and as little of its environment as tools need."""

import functools
import hashlib
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import offloadkit
from offloadkit import _core, sharing

# What steers compilers, linkers, tests and the engine. Whatever tells of one machine, such as its
# devices or its cache, is not among them.
_STEERING = (
    *("PATH", "PWD", "LD_*", "LANG", "LANGUAGE", "LC_*", "NLSPATH", "TZ", "TERM", "NO_COLOR"),
    *("CPATH", "*_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH", "SOURCE_DATE_EPOCH", "GCC_*"),
    *("GNUTARGET", "LDEMULATION", "CCC_*", "CLANG_*", "LLVM_*", "LLD_*", "OFFLOAD_BUNDLER_*"),
    *("IGC_*", "INTEL_*", "__INTEL_*", "ICXCFG", "ICPXCFG", "NEO_OCLOC_*", "CL_CONFIG_*"),
    *("CUDA_PATH", "CUDA_HOME", "NVCC_*", "ROCM_PATH", "HIP_PATH", "HIP_DEVICE_LIB_PATH"),
    *("OCL_ICD_*", "*SAN_OPTIONS", "FILECHECK_OPTS"),
    *("OFFLOADKIT_NO_CACHE", "OFFLOADKIT_EXACT", "OFFLOADKIT_TIME_LIMIT"),
)
_SECRET = re.compile("TOKEN|SECRET|PASSW|CREDENTIAL|AUTH|KEY", re.IGNORECASE)


@dataclass(frozen=True)
class Variables:
    """Parts an environment into the client's share and each worker's own.

    `named` are the patterns that the user has added, which may match a secret.
    """

    named: Sequence[str]

    def travels(self, name: str) -> bool:
        if any(fnmatchcase(name, pattern) for pattern in self.named):
            return True
        return any(fnmatchcase(name, pattern) for pattern in _STEERING) and not _SECRET.search(name)

    def request(self, function: Callable[[], object]) -> "Request":
        values = {name: value for name, value in os.environ.items() if self.travels(name)}
        # Any other store comes with credentials, so the workers' own settings hold.
        if os.environ.get(sharing.STORE, "").startswith("/"):
            values[sharing.STORE] = os.environ[sharing.STORE]
        if _core.shared_store()[1]:
            values[sharing.READ_ONLY] = "1"
        os.umask(umask := os.umask(0o22))
        return Request(function, self, values, umask)


@dataclass(frozen=True)
class Request:
    function: Callable[[], object]
    variables: Variables
    values: Mapping[str, str]
    umask: int

    def serve(self) -> object:
        """Changes this process for good."""
        for name in [*filter(self.variables.travels, os.environ)]:
            del os.environ[name]
        os.environ.update(self.values)
        os.umask(self.umask)
        return self.function()


@functools.cache
def installation() -> str:
    """Tells this offloadkit from any other, even of the same version, wherever it is installed."""
    root = Path(offloadkit.__file__).parent
    files = sorted(
        os.path.join(folder, name)  # noqa: PTH118
        for folder, _, names in os.walk(root)
        if not folder.endswith("__pycache__")
        for name in names
    )
    digest = hashlib.blake2b("".join(_core.describe_files(files)).encode(), digest_size=6)
    return f"build {digest.hexdigest()}"
