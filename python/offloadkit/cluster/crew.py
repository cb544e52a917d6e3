"""Which of a scheduler's workers may work for us. Each is surveyed once, whenever it joins."""

import sys
import time
from typing import Any

from offloadkit.cluster.connection import Connection, Lost, Refused, Worker
from offloadkit.cluster.request import Variables
from offloadkit.cluster.survey import Answer, Survey, difference

_SECONDS_BETWEEN_ROLL_CALLS = 0.25
_SECONDS_FOR_STRAGGLERS = 60


class Crew:
    """`admitted` has the answer of each usable worker, and `refused` why the others are not."""

    def __init__(self, connection: Connection, survey: Survey, variables: Variables) -> None:
        self._connection, self._survey = connection, survey
        self._request = variables.request(survey.answer)
        self._asked: dict[Worker, Any] = {}
        self._own_view: dict[str, str] | None = None
        self._start, self._last_roll_call = time.monotonic(), float("-inf")
        self.admitted: dict[Worker, Answer] = {}
        self.refused: dict[Worker, str] = {}

    def update(self) -> None:
        if time.monotonic() - self._last_roll_call > _SECONDS_BETWEEN_ROLL_CALLS:
            self._call_roll()
        # Workers are at their survey meanwhile.
        if self._own_view is None:
            self._own_view = self._survey.view()
        for worker in [worker for worker, future in self._asked.items() if future.done()]:
            try:
                self._admit(worker, self._connection.answer(self._asked.pop(worker)))
            except Refused as reason:
                self.refuse(worker, str(reason))
            except Lost:
                pass  # If it is still there, it is asked again.

    def is_assembled(self, count: int) -> bool:
        """Whether `count` are admitted, and the others have had their time to answer."""
        patient = time.monotonic() - self._start < min(
            _SECONDS_FOR_STRAGGLERS, self._connection.wait / 2
        )
        return len(self.admitted) >= count and not (self._asked and patient)

    @property
    def expected(self) -> int:
        """How many workers there are, or will be once a batch system has started them."""
        return max(len(self.admitted), self._connection.planned_workers() - len(self.refused))

    @property
    def is_hopeless(self) -> bool:
        """Whether every worker that the config's cluster will ever have is refused."""
        planned = self._connection.planned_workers()
        return 0 < planned <= len(self.refused) and not self.admitted and not self._asked

    def cores_of(self, worker: Worker) -> int:
        """The threads of all workers that run on the same cores, which they share."""
        cores = self.admitted[worker].cores
        return sum(each.threads for each, answer in self.admitted.items() if answer.cores == cores)

    def refuse(self, worker: Worker, reason: str) -> None:
        self.admitted.pop(worker, None)
        self.refused[worker] = reason
        print(f"offloadkit: refused worker {worker}: {reason}", file=sys.stderr, flush=True)

    def describe(self) -> list[str]:
        """A line for each worker that has been seen."""
        states = dict.fromkeys(self.admitted, "is usable")
        states |= dict.fromkeys(self._asked, "is busy, or does not answer")
        states |= {worker: f"was refused: {reason}" for worker, reason in self.refused.items()}
        return [f"{worker} {state}" for worker, state in states.items()]

    def _call_roll(self) -> None:
        present = self._connection.workers()
        self._last_roll_call = time.monotonic()
        self.admitted = {w: answer for w, answer in self.admitted.items() if w in present}
        self._asked = {w: future for w, future in self._asked.items() if w in present}
        for worker in sorted(present - {*self.admitted, *self._asked, *self.refused}, key=str):
            self._asked[worker] = self._connection.submit(self._request, worker)

    def _admit(self, worker: Worker, answer: Answer) -> None:
        if answer.view != self._own_view:
            # A file may have been edited since the client looked.
            self._own_view = self._survey.view()
            if reason := difference(self._own_view, answer.view):
                raise Refused(reason)
        self.admitted[worker] = answer
