"""Which job starts next on one machine, and with how many threads."""

from collections import deque
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ensemble_lab.executors.base import Job


class Admitted(NamedTuple):
    """The job of this `number`, with its share of the cores."""

    number: int
    threads: int


class Queue:
    """The waiting jobs, of which no more run at once than `cores` and `memory` allow.

    Where memory is the limit, the jobs that do run share the cores as threads.
    """

    def __init__(
        self, jobs: Sequence[Job], numbers: Sequence[int], cores: int, memory: float
    ) -> None:
        self._jobs, self._cores, self._memory = jobs, cores, max(memory, 0)
        self._waiting = deque(map(Admitted, numbers, share_cores(len(numbers), cores)))
        self._most_at_once = cores

    def __len__(self) -> int:
        return len(self._waiting)

    def admit(self, running: Collection[Admitted]) -> Admitted | None:
        """Take the next job, if there is room for it beside those `running`, or if none runs."""
        if not self._waiting:
            return None
        number, threads = self._waiting[0]
        at_once = int(self._memory // max(self._jobs[number].memory, 1))
        job = Admitted(
            number, max(threads, self._cores // max(1, min(at_once, self._most_at_once)))
        )
        if running and not self._have_room([job, *running]):
            return None
        self._waiting.popleft()
        return job

    def retry_with_fewer(self, job: Admitted, at_once: int) -> None:
        """Put back a job for which memory ran out while `at_once` were running."""
        self._most_at_once = min(self._most_at_once, at_once // 2)
        self._waiting.appendleft(job)

    def _have_room(self, jobs: list[Admitted]) -> bool:
        return (
            len(jobs) <= self._most_at_once
            and sum(job.threads for job in jobs) <= self._cores
            and sum(self._jobs[job.number].memory for job in jobs) <= self._memory
        )


def share_cores(jobs: int, cores: int) -> list[int]:
    """The threads of each job.

    Jobs that do not fill a whole round of cores run first, with several threads each.

    Examples
    --------
    >>> share_cores(3, 2), share_cores(3, 8)
    ([2, 1, 1], [3, 3, 2])
    """
    odd = jobs % cores
    return [cores // odd + (place < cores % odd) for place in range(odd)] + [1] * (jobs - odd)
