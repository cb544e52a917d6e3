"""Where a shared cache's files lie: in a folder, or in whatever fsspec reaches.

The engine checks all that it reads, so a store need not write atomically. A library's messages may
quote credentials, so none is passed on.
"""

import contextlib
import functools
import json
import os
import re
import secrets
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, Protocol

from offloadkit.sharing import OPTIONS, STORE

LARGEST_FILE = 600 << 20
_SCHEME = re.compile(r"([a-z][a-z0-9+]*::)*[a-z][a-z0-9+]*://", re.IGNORECASE)


class Unusable(Exception):
    """Its text is our own, and safe to show."""


class Store(Protocol):
    def get(self, name: str) -> bytes | None: ...
    def put(self, name: str, data: bytes) -> None: ...


class Folder:
    """What it makes gets the permissions of the top folder, whatever each user's umask is."""

    def __init__(self, top: Path, read_only: bool) -> None:
        self.top = top
        if read_only:
            top.stat()

    def get(self, name: str) -> bytes | None:
        try:
            with (self.top / _place(name)).open("rb") as file:
                size = os.fstat(file.fileno()).st_size
                return file.read(size) if size <= LARGEST_FILE else None
        except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError):
            # One bad file is a miss, but a folder that cannot be entered is worth a message.
            with contextlib.suppress(FileNotFoundError):
                os.stat(f"{self.top}/.")  # noqa: PTH116
            return None

    def put(self, name: str, data: bytes) -> None:
        path = self.top / _place(name)
        self.top.mkdir(parents=True, exist_ok=True)
        mode = stat.S_IMODE(self.top.stat().st_mode) & ~stat.S_ISVTX
        with contextlib.suppress(FileExistsError):
            path.parent.mkdir()
            _try_to_set_mode(path.parent, mode)
        partial = path.with_suffix(f".part{secrets.token_hex(8)}")
        try:
            partial.write_bytes(data)
            _try_to_set_mode(partial, mode & 0o666)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


class Remote:
    def __init__(self, system: Any, top: str) -> None:
        self.system, self.top = system, top.rstrip("/")

    def get(self, name: str) -> bytes | None:
        try:
            data: bytes = self.system.cat_file(f"{self.top}/{_place(name)}")
        except FileNotFoundError:
            return None
        return data if len(data) <= LARGEST_FILE else None

    def put(self, name: str, data: bytes) -> None:
        path = f"{self.top}/{_place(name)}"
        try:
            self.system.pipe_file(path, data)
        except FileNotFoundError:
            # Some stores have real folders. In others this would make a bucket of a typing error.
            if not self.system.exists(self.top):
                raise
            self.system.makedirs(path.rpartition("/")[0], exist_ok=True)
            self.system.pipe_file(path, data)


def prepare(location: str, options: str, read_only: bool = False) -> Callable[[], Store]:
    """Imports what the store needs. Only the function that it gives touches it, or raises."""
    try:
        return _opener(location, options, read_only)
    except Exception as error:
        return functools.partial(_raise, error)


def _raise(error: Exception) -> NoReturn:
    raise error


def _opener(location: str, options: str, read_only: bool) -> Callable[[], Store]:
    if location.startswith(("/", "file:///")):
        return functools.partial(Folder, Path(location.removeprefix("file://")), read_only)
    if not (scheme := _SCHEME.match(location)):
        raise Unusable(f"{STORE} is neither a folder nor a URL such as s3://bucket/folder")
    try:
        keywords = dict(json.loads(options.strip() or "{}"))
    except (ValueError, TypeError):
        raise Unusable(f'{OPTIONS} is not a JSON object such as {{"anon": true}}') from None
    protocols = scheme[0].lower().removesuffix("://").split("::")
    try:
        import fsspec

        for protocol in protocols:
            fsspec.get_filesystem_class(protocol)
    except ImportError:
        raise Unusable(
            f"install offloadkit[shared] and fsspec's package for {protocols[-1]}; "
            "offloadkit[s3] has both for S3"
        ) from None
    except ValueError:
        raise Unusable("fsspec knows no such protocol") from None
    if protocols == ["s3"] and "config_kwargs" not in fsspec.config.conf.get("s3", {}):
        keywords.setdefault("config_kwargs", {"max_pool_connections": 64})
    url = scheme[0].lower() + location[scheme.end() :]
    return lambda: Remote(*fsspec.url_to_fs(url, **keywords))


def public_name(location: str) -> str:
    """A folder's path. Of a URL only the host or bucket, as any other part may be secret."""
    if location.startswith("/"):
        return location
    if not (scheme := _SCHEME.match(location)):
        return f"${STORE}"
    rest = location[scheme.end() :]
    # A password may hold any character, so with a later "@" there is no telling where the host is.
    plain = re.fullmatch(r"(?:[^/?#;]*@)?([\w.-]*(?::\d+)?)([/?#;][^@]*)?", rest)
    return scheme[0] + (plain[1] if plain else "...")


def cause(error: BaseException) -> str:
    if isinstance(error, Unusable):
        return str(error)
    number = getattr(error, "errno", None)
    return os.strerror(number) if isinstance(number, int) and number > 0 else type(error).__name__


def _place(name: str) -> str:
    return f"{name[:2]}/{name}"


def _try_to_set_mode(path: Path, mode: int) -> None:
    # Some network file systems have no modes.
    with contextlib.suppress(OSError):
        path.chmod(mode)
