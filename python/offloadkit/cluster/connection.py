"""A Dask client, reduced to what we ask of it. It opens no port."""

import contextlib
import operator
import pickle
import pkgutil
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from offloadkit.cluster.request import Request, installation
from offloadkit.errors import UsageError

_SECONDS_TO_ANSWER = 60


@dataclass(frozen=True)
class Worker:
    """`instance` tells it from a successor at the same address."""

    instance: str
    address: str
    name: str
    threads: int

    def __str__(self) -> str:
        return self.address if self.name == self.address else f"{self.name} ({self.address})"


class Refused(Exception):
    """A worker cannot do the work. The message says why."""


class Lost(Exception):
    """The work was cut short, and may well succeed next time."""


class Connection:
    """`wait` is how many seconds work may go without a usable worker."""

    def __init__(self, client: Any, wait: float) -> None:
        self._client, self.wait = client, wait
        self.address: str = client.scheduler.address

    def workers(self) -> set[Worker]:
        with self._answered():
            scheduler = self._client.sync(
                self._client.scheduler.identity, n_workers=-1, callback_timeout=_SECONDS_TO_ANSWER
            )
        return {
            Worker(str(about["id"]), address, str(about["name"]), about["nthreads"])
            for address, about in scheduler["workers"].items()
        }

    def planned_workers(self) -> int:
        return len(getattr(self._client.cluster, "plan", ()))

    def submit(self, request: Request, worker: Worker) -> Any:
        """Gives a future. The function goes by name, so the scheduler needs no offloadkit."""
        key = f"offloadkit-{uuid.uuid4().hex}"
        agent = (pkgutil.resolve_name, "offloadkit.cluster.agent:call")
        task = (operator.call, agent, installation(), pickle.dumps(request))
        with self._answered():
            return self._client.get({key: task}, key, workers=[worker.address], sync=False)

    def ask_for_workers(self) -> Any:
        """A task that no worker can take. While its future lives, an adaptive cluster has one."""
        return self._client.submit(int, pure=False, resources={"offloadkit-demand": 1})

    def answer(self, future: Any) -> Any:
        """What the request's function returned. Raises Refused or Lost."""
        try:
            status, answer, messages = future.result(timeout=_SECONDS_TO_ANSWER)
        except ImportError as error:
            raise Refused(f"it has no offloadkit that can serve a cluster ({error})") from None
        except Exception as error:
            if future.status == "error" and type(error).__name__ != "KilledWorker":
                raise Refused(f"{type(error).__name__}: {error}") from None
            raise Lost from None
        if status < 0:
            raise Lost
        if status:
            raise Refused(messages.strip().rpartition("\n")[2])
        return pickle.loads(answer)

    @contextlib.contextmanager
    def _answered(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError):
                raise
            raise UsageError(
                f"the scheduler at {self.address} is gone; start it and run this again"
            ) from None
