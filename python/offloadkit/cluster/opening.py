"""Reaches a scheduler, or starts the config's cluster, within a bounded time."""

import asyncio
import contextlib
import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from offloadkit.cluster.connection import Connection
from offloadkit.config.cluster import Cluster, check_source
from offloadkit.config.origin import blame
from offloadkit.errors import UsageError

try:
    import dask
    import distributed
except ImportError:
    raise UsageError("a cluster needs Dask; run `pip install 'offloadkit[cluster]'`") from None

_SECONDS_TO_CONNECT = 10
# Workers that a batch system has yet to start take longer than those that should be there already.
_WAIT_AT_ADDRESS, _WAIT_FOR_CLUSTER = 30.0, 900.0
_BATCH_SYSTEMS = ("slurm", "pbs", "lsf", "sge", "oar", "moab", "htcondor", "local")
_dask: Any = distributed  # Its annotations are incomplete.


@contextlib.contextmanager
def connect(cluster: Cluster) -> Iterator[Connection]:
    """Closes, at the end, a cluster that it had the config's function make."""
    # They log with a traceback each failure that is reported here in a line.
    for name in ("distributed.client", "tornado.application", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with contextlib.ExitStack() as stack:
        stack.enter_context(dask.config.set(_configuration()))
        with blame(cluster.origin):
            source = _started(cluster.source, stack)
        wait = cluster.wait or (_WAIT_AT_ADDRESS if isinstance(source, str) else _WAIT_FOR_CLUSTER)
        timeout = min(wait, _SECONDS_TO_CONNECT)
        try:
            if isinstance(source, str):
                source = _address(source.strip())
                asyncio.run(asyncio.wait_for(_greet(source, timeout), timeout + 1))
            client = _dask.Client(source, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except UsageError:
            raise
        except Exception as error:
            cause = str(error.__cause__ or error).rpartition(">: ")[2] or "it does not answer"
            raise UsageError(
                f"cannot reach a Dask scheduler at {source} ({cause}); start one, or correct the "
                "address, which looks like tcp://127.0.0.1:8786"
            ) from None
        stack.callback(_close, client)
        yield Connection(client, wait)


def _configuration() -> dict[str, object]:
    # Left to itself, dask-jobqueue opens a dashboard to the whole network.
    keys = (f"jobqueue.{system}.scheduler-options" for system in _BATCH_SYSTEMS)
    loopback = {"dashboard_address": "127.0.0.1:0"}
    options = {key: loopback | (dask.config.get(key, None) or {}) for key in keys}
    return {**options, "distributed.admin.large-graph-warning-threshold": "1GB"}


def _started(source: Any, stack: contextlib.ExitStack) -> Any:
    if callable(source):
        check_source(source := source())
        if not isinstance(source, str):
            stack.callback(_close_cluster, source)
    if isinstance(source, distributed.SpecCluster):
        _dask.SpecCluster.sync(source, _submit_jobs, source)
    return source


async def _submit_jobs(cluster: Any) -> None:
    """Dask only logs that a batch system has turned a job down, and then waits for it."""
    await cluster
    try:
        for job in [*cluster.workers.values()]:
            await job
    except (RuntimeError, OSError) as error:
        raise UsageError(f"a worker cannot be started: {str(error).strip()}") from None


def _address(word: str) -> str:
    """Dask's own reading of a scheduler file would wait for ever for one that is missing."""
    file = Path(word).expanduser()
    if not file.is_file():
        if word.endswith(".json"):
            raise UsageError(f"there is no scheduler file {word}; start the scheduler first")
        return word
    try:
        return str(json.loads(file.read_bytes())["address"])
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"{word} is no scheduler file; `dask scheduler` writes one") from None


async def _greet(address: str, timeout: float) -> None:
    """A client's own time limit does not cover the wait for the other side's greeting."""
    arguments = _dask.Security().get_connection_args("client")
    await (await _dask.comm.connect(address, timeout, **arguments)).close()


def _close_cluster(cluster: Any) -> None:
    # Having cancelled the jobs, Dask asserts that each of them had started.
    with contextlib.suppress(AssertionError):
        cluster.close()


def _close(client: Any) -> None:
    with contextlib.suppress(OSError):
        client.close(timeout=_SECONDS_TO_CONNECT)
