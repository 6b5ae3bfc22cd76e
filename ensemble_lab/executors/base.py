"""What an executor is given, and what it must provide. It knows nothing of cells or fits."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple, Protocol


class Job(Protocol):
    """What one worker does in one go, with a guess at its `seconds` on one core and its bytes."""

    @property
    def seconds(self) -> float: ...

    @property
    def memory(self) -> float: ...


class Work(Protocol):
    """Jobs, named by their positions. It is pickled to reach a process that is not forked."""

    @property
    def jobs(self) -> Sequence[Job]: ...

    def warm_up(self, numbers: Sequence[int]) -> None:
        """Do, before workers are forked, what each would otherwise repeat for these jobs."""

    def run(self, number: int, threads: int) -> Any:
        """Do one job, and say how it went in a form that JSON can hold.

        It does not raise, and a job that is run again repeats nothing that it had finished.
        """


class Ended(NamedTuple):
    """What a job's `Work.run` said; or, if it never returned, the cause and any detail."""

    number: int
    answer: Any = None
    cause: str = ""
    detail: str = ""


class Executor(Protocol):
    """A place where jobs run.

    Attributes
    ----------
    workers
        How many jobs can run at once.
    least_seconds
        Work is not worth dividing into jobs that are shorter than this.
    memory
        The most bytes that one job can have; infinite where that is not known.
    """

    @property
    def workers(self) -> int: ...

    @property
    def least_seconds(self) -> float: ...

    @property
    def memory(self) -> float: ...

    def running(self, work: Work, folder: Path) -> AbstractContextManager[Iterator[Ended | None]]:
        """Start all the jobs, and give their endings, with None every second or so meanwhile.

        Leaving the block stops whatever still runs. `folder` is for the executor's own files.
        """
