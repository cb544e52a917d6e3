"""Gets ocloc from Debian unstable, without root and without changing the system.

apt runs on a private state in which nothing is installed, so it brings everything that ocloc
loads, libc included. ocloc then starts through the dynamic loader of that libc.
"""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from offloadkit.errors import UsageError

_PACKAGES = ("intel-ocloc", "libigc2", "libigdfcl2")
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_CURE = (
    "install your distribution's or Intel's ocloc package, or set OFFLOADKIT_DEBIAN_MIRROR "
    "where apt and debian-archive-keyring are installed"
)


def fill_with_ocloc(prefix: Path) -> None:
    if not (shutil.which("apt-get") and _KEYRING.exists()):
        raise UsageError(f"this machine lacks apt or Debian's signing keys; {_CURE}")
    mirror = os.environ.get("OFFLOADKIT_DEBIAN_MIRROR") or _machines_mirror()
    with tempfile.TemporaryDirectory(dir=prefix) as state:
        for archive in _download(mirror, Path(state)):
            subprocess.run(["dpkg-deb", "--extract", archive, prefix], check=True)
    _write_wrapper(prefix)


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


def _download(mirror: str, state: Path) -> list[Path]:
    for folder in ("lists/partial", "archives/partial", "empty"):
        (state / folder).mkdir(parents=True)
    # Not /dev/null: apt makes its lock files beside this one.
    (state / "status").touch()
    (state / "sources.list").write_text(f"deb [signed-by={_KEYRING}] {mirror} unstable main\n")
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
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": state / "empty",
        "Dir::Etc::Preferences": os.devnull,
        "Dir::Etc::PreferencesParts": state / "empty",
        "APT::Install-Recommends": "false",
        "APT::Update::Error-Mode": "any",
        "Acquire::Languages": "none",
    }
    apt = ["apt-get", "--config-file", str(state / "apt.conf")]
    apt += [f"-o{name}={value}" for name, value in options.items()]
    subprocess.run([*apt, "-qq", "update"], check=True)
    subprocess.run([*apt, "-q", "install", "--download-only", "--yes", *_PACKAGES], check=True)
    return sorted(state.glob("archives/*.deb"))


def _write_wrapper(prefix: Path) -> None:
    libraries = prefix / "usr/lib/x86_64-linux-gnu"
    command = [
        str(libraries / "ld-linux-x86-64.so.2"),
        "--library-path",
        f"{libraries}:{libraries / 'intel-opencl'}",
        str(max(prefix.glob("usr/bin/ocloc*"))),
    ]
    wrapper = prefix / "bin/ocloc"
    wrapper.parent.mkdir(exist_ok=True)
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    wrapper.chmod(0o755)
    subprocess.run([wrapper, "--version"], check=True, stdout=subprocess.DEVNULL)
