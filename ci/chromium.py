"""Prints the path of a Chromium for the tests of the report's page.

That is the machine's own, or else Debian's, which is unpacked into the user's cache without root.
"""

import os
import shutil
import sys
from pathlib import Path

from offloadkit.toolchains import debian, prefix


def fill(folder: Path) -> None:
    if not shutil.which("apt-get"):
        sys.exit("the tests need chromium or google-chrome on PATH; install either")
    debian.unpack(["chromium-headless-shell", "fonts-dejavu-core"], folder)
    fonts = folder / "fonts.conf"
    fonts.write_text(
        '<fontconfig><include ignore_missing="yes">/etc/fonts/fonts.conf</include>'
        '<dir prefix="relative">usr/share/fonts</dir><dir>/usr/share/fonts</dir></fontconfig>\n'
    )
    libraries = folder / debian.LIBRARIES
    command = [
        "env",
        f"FONTCONFIG_FILE={fonts}",
        f"LD_LIBRARY_PATH={libraries}:{libraries}/pulseaudio",
        str(folder / "usr/lib/chromium/chromium-headless-shell"),
    ]
    debian.write_wrapper(folder / "bin/chromium", command)


def chromium() -> str:
    for name in ("chromium-headless-shell", "google-chrome", "chromium"):
        if own := shutil.which(name):
            return own
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "offloadkit-build/chromium"
    prefix.create(folder, fill)
    return str(folder / "bin/chromium")


if __name__ == "__main__":
    # apt reports its progress on standard output, where only the path belongs.
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    with answer:
        print(chromium(), file=answer)
