"""Gets programs through apt, without root and without changing the system.

ocloc comes from Debian unstable. apt runs on a private state in which nothing is installed, so it
brings everything that ocloc loads, libc included, and ocloc starts through that libc's loader.
HIP's headers, which conda-forge's runtime lacks, come from there too.
C-Vise comes from the machine's own release, with only those packages that the machine lacks.
"""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from offloadkit.errors import UsageError

_PACKAGES = ("intel-ocloc", "libigc2", "libigdfcl2")
LIBRARIES = "usr/lib/x86_64-linux-gnu"
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_CURE = (
    "install your distribution's or the vendor's package, or set OFFLOADKIT_DEBIAN_MIRROR "
    "where apt and debian-archive-keyring are installed"
)
# A wrapper without its own path is the same file on every machine, as the shared cache needs.
_FIND_TOP = """#!/bin/sh
self=$0
if [ -L "$self" ]; then self=$(readlink -f "$self"); fi
top=${self%/*}/..
"""


def _unstable() -> str:
    if not (shutil.which("apt-get") and _KEYRING.exists()):
        raise UsageError(f"this machine lacks apt or Debian's signing keys; {_CURE}")
    mirror = os.environ.get("OFFLOADKIT_DEBIAN_MIRROR") or _machines_mirror()
    return f"deb [signed-by={_KEYRING}] {mirror} unstable main"


def add_hip_headers(prefix: Path) -> None:
    with tempfile.TemporaryDirectory(dir=prefix) as folder:
        unpack(["libamdhip64-dev"], Path(folder), _unstable(), alone=True)
        for name in ("include/hip", "share/hip"):
            shutil.copytree(Path(folder, "usr", name), prefix / name, dirs_exist_ok=True)


def fill_with_ocloc(prefix: Path) -> None:
    unpack(_PACKAGES, prefix, _unstable())
    libraries = prefix / LIBRARIES
    command = [
        str(libraries / "ld-linux-x86-64.so.2"),
        "--library-path",
        f"{libraries}:{libraries / 'intel-opencl'}",
        str(max(prefix.glob("usr/bin/ocloc*"))),
    ]
    write_wrapper(prefix / "bin/ocloc", command)


def fill_with_cvise(prefix: Path) -> None:
    if not shutil.which("apt-get"):
        raise UsageError("this machine lacks apt; install your distribution's cvise package")
    unpack(["cvise"], prefix)
    command = [
        "env",
        f"DESTDIR={prefix}",
        f"PATH={prefix}/usr/bin:/usr/bin:/bin",
        f"PYTHONPATH={prefix}/usr/lib/python3/dist-packages:{prefix}/usr/share",
        f"LD_LIBRARY_PATH={prefix / LIBRARIES}",
        "python3",
        # A machine that has the package already is given none of it.
        shutil.which(f"{prefix}/usr/bin/cvise") or "/usr/bin/cvise",
    ]
    write_wrapper(prefix / "bin/cvise", command)


def unpack(
    packages: Sequence[str], prefix: Path, source: str | None = None, *, alone: bool = False
) -> None:
    with tempfile.TemporaryDirectory(dir=prefix) as state:
        for archive in _download(packages, source, Path(state), alone):
            subprocess.run(["dpkg-deb", "--extract", archive, prefix], check=True)


def _machines_mirror() -> str:
    listing = subprocess.run(
        ["apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"],
        check=True,
        capture_output=True,
        text=True,
    )
    sources = [line.partition(" ") for line in listing.stdout.splitlines()]
    for release, _, uri in sources:
        # Other people's repositories borrow Debian's release names, but not its -updates suites.
        if release.endswith("-updates") or release in ("sid", "unstable", "testing"):
            return uri
    raise UsageError(f"no Debian mirror is among apt's sources; {_CURE}")


def _download(packages: Sequence[str], source: str | None, state: Path, alone: bool) -> list[Path]:
    """Takes all from `source`, or else what is missing from the machine's own sources.

    With `alone`, what the packages depend on is left out.
    """
    for folder in ("lists/partial", "archives/partial", "empty"):
        (state / folder).mkdir(parents=True)
    # A file of our own, since apt makes its lock files beside it.
    (state / "status").write_bytes(b"" if source else Path("/var/lib/dpkg/status").read_bytes())
    # The machine's settings hold its proxy, but also hooks that would act on the system.
    (state / "apt.conf").write_text(
        "#clear APT::Update::Pre-Invoke;\n#clear APT::Update::Post-Invoke;\n"
        "#clear APT::Update::Post-Invoke-Success;\n#clear APT::Default-Release;\n"
    )
    options = {
        "Dir::State": state,
        "Dir::State::Lists": state / "lists",
        "Dir::State::Status": state / "status",
        "Dir::Cache": state,
        "Dir::Etc::Preferences": os.devnull,
        "Dir::Etc::PreferencesParts": state / "empty",
        "APT::Install-Recommends": "false",
        "APT::Update::Error-Mode": "any",
        "Acquire::Languages": "none",
    }
    if source:
        (state / "sources.list").write_text(f"{source}\n")
        options["Dir::Etc::SourceList"] = state / "sources.list"
        options["Dir::Etc::SourceParts"] = state / "empty"
    apt = ["apt-get", "--config-file", str(state / "apt.conf")]
    apt += [f"-o{name}={value}" for name, value in options.items()]
    subprocess.run([*apt, "-qq", "update"], check=True)
    action = ["download"] if alone else ["install", "--download-only", "--yes"]
    subprocess.run([*apt, "-q", *action, *packages], cwd=state / "archives", check=True)
    return sorted(state.glob("archives/*.deb"))


def write_wrapper(wrapper: Path, command: Sequence[str]) -> None:
    wrapper.parent.mkdir(exist_ok=True)
    prefix = str(wrapper.parents[1])
    words = [
        '"$top"'.join(shlex.quote(part) if part else "" for part in word.split(prefix))
        for word in command
    ]
    wrapper.write_text(f'{_FIND_TOP}exec {" ".join(words)} "$@"\n')
    wrapper.chmod(0o755)
    subprocess.run([wrapper, "--version"], check=True, stdout=subprocess.DEVNULL)
