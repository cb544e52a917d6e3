"""The shared cache as Python sees it: whose build this is, and the process that moves the bytes.

What is shared, and whether it is valid, is decided in cxx/cache.
"""

import atexit
import contextlib
import os
from collections.abc import Iterator

from offloadkit import _core

STORE = "OFFLOADKIT_SHARED_CACHE"
OPTIONS, TIMEOUT, READ_ONLY = f"{STORE}_OPTIONS", f"{STORE}_TIMEOUT", f"{STORE}_READ_ONLY"
OWNER, CARRIER = f"{STORE}_OWNER", f"{STORE}_CARRIER"


def own_the_build() -> None:
    """Has all the processes below this one use its carrier, and leave the one message to it."""
    if os.environ.get(STORE):
        # They may work in other folders, so a relative path becomes absolute.
        os.environ.update({STORE: _core.shared_store()[0], OWNER: str(os.getpid())})


@contextlib.contextmanager
def as_one_build() -> Iterator[None]:
    """Owns the build, and awaits its uploads unless it is interrupted."""
    own_the_build()
    try:
        yield
    except KeyboardInterrupt:
        atexit.unregister(_core.finish_sharing)
        raise
    _core.finish_sharing()


def variables_for_tests() -> dict[str, str]:
    """With these a launcher shares through this build's carrier, and sees no credentials."""
    store, read_only = _core.shared_store()
    return {CARRIER: _core.start_carrier(), READ_ONLY: str(int(read_only))} if store else {}
