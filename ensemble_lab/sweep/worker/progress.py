"""How far a sweep has come. A long job says so in a small file, which works on any machine."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from threading import Lock

from ensemble_lab.sweep.plan import PlannedJob

_FOLDER = "progress"
_REPORT_SECONDS = 0.5
_REDRAW_SECONDS = 0.2
_LOG_SECONDS = 60


class JobProgress:
    """The worker's side: writes the share of job `number` that is done, and calls `notify`."""

    def __init__(
        self, attempt: Path, number: int, job: PlannedJob, notify: Callable[[], None]
    ) -> None:
        self._path, self._job, self._notify = attempt / _FOLDER / str(number), job, notify
        self._next_done = self._share = 0.0
        self._written_at, self._has_file, self._lock = time.monotonic(), False, Lock()

    def begin_parts(self, done: int, beginning: int, total: int) -> None:
        """Note that `done` of the job's parts are done, and `beginning` more are under way."""
        self._share, self._next_done = done / total, (done + beginning) / total
        self._report()

    def count_fit(self) -> None:
        """Note one more fit within the parts that are under way, as when they tune a model."""
        with self._lock:
            self._share = min(self._share + 1 / max(self._job.fits, 1), self._next_done)
            self._report()

    def end(self) -> None:
        """Remove the file, since the executor now has the job's outcome."""
        if self._has_file:
            self._path.unlink(missing_ok=True)

    def _report(self) -> None:
        if time.monotonic() - self._written_at > _REPORT_SECONDS:
            self._written_at, self._has_file = time.monotonic(), True
            with suppress(OSError):  # The bar is not worth a failed fit.
                self._path.parent.mkdir(exist_ok=True)
                self._path.write_text(str(self._share))
            self._notify()


class SweepProgress:
    """The sweep's side: the fits that are done, and the time left."""

    def __init__(self, attempt: Path, jobs: Sequence[PlannedJob]) -> None:
        self.fits = 0.0
        self._folder, self._jobs = attempt / _FOLDER, jobs
        self._shares = [0.0] * len(jobs)
        self._work, self._all_work = 0.0, sum(job.seconds for job in jobs)
        self._first: tuple[float, float] | None = None

    def advance(self, number: int, share: float = 1.0) -> None:
        """Note that this `share` of job `number` is done."""
        gain = max(0.0, share - self._shares[number])
        self._shares[number] += gain
        self.fits += gain * self._jobs[number].fits
        self._work += gain * self._jobs[number].seconds

    def read(self) -> None:
        """Take in what the running jobs have written."""
        for path in self._folder.glob("*"):
            with suppress(OSError, ValueError):  # It is being written, or its job has just ended.
                self.advance(int(path.name), float(path.read_text()))

    def seconds_left(self, now: float) -> float | None:
        """At the pace since the first sign of progress, which leaves out any wait in a queue."""
        if self._work and self._first is None:
            self._first = now, self._work
        if self._first is None or self._work == self._first[1]:
            return None
        pace = (now - self._first[0]) / (self._work - self._first[1])
        return max(0.0, pace * (self._all_work - self._work))


@contextmanager
def progress_bar(
    attempt: Path, jobs: Sequence[PlannedJob], stored_fits: int
) -> Iterator[Callable[[int | None], None]]:
    """Show one bar, and give the function to call with each job that ends, or None while waiting.

    Where the bar cannot be redrawn, as in a log file, a line is written once a minute.
    """
    from rich import progress
    from rich.console import Console

    state, console = SweepProgress(attempt, jobs), Console(stderr=True, force_jupyter=False)
    total = stored_fits + round(sum(job.fits for job in jobs))
    # Without a refreshing thread, which could hold a lock at the moment that a worker forks.
    bar = progress.Progress(
        progress.BarColumn(),
        "{task.completed:,.0f}/{task.total:,} fits",
        progress.TimeElapsedColumn(),
        "{task.description}",
        console=console,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task("", total=total, completed=stored_fits)
    drawn_at = logged_at = time.monotonic()

    def update(ended: int | None) -> None:
        nonlocal drawn_at, logged_at
        if ended is not None:
            state.advance(ended)
        if (now := time.monotonic()) - drawn_at > _REDRAW_SECONDS:
            drawn_at = now
            state.read()
            seconds = state.seconds_left(now)
            left = "" if seconds is None else f"{timedelta(seconds=round(seconds))} left"
            bar.update(task, completed=stored_fits + state.fits, description=left, refresh=True)
            if not console.is_interactive and now - logged_at > _LOG_SECONDS:
                logged_at = now
                console.print(bar.get_renderable())

    with bar:
        try:
            yield update
        finally:
            bar.update(task, completed=round(stored_fits + state.fits), description="")
