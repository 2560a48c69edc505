"""Spread work over cores."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from fragwi.errors import SettingsError
from fragwi.parallel.blas import serial_blas

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, int, int], None]
"""Called with the name of a stage, the items done and their total."""

_ITEMS_TO_A_FORK = 4


@dataclass(frozen=True)
class Workers:
    """How a job is run. Results never depend on it.

    Parameters
    ----------
    jobs
        How many items are worked on at once; None is all cores.
    progress
        Told about each finished item.
    scheduler
        The address of a Dask scheduler, whose workers then read and encode the pages. They need
        the same fragwi, and the pages under the same absolute paths.
    fork
        Work on pages in forked processes and not in threads, which is faster. It takes effect
        where it is safe: on Linux, in a process that has no other threads.
    """

    jobs: int | None = None
    progress: Progress | None = None
    scheduler: str | None = None
    fork: bool = False

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise SettingsError(f"jobs must be at least 1, not {self.jobs}.")

    def map(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        stage: str = "Working",
        *,
        pure: bool = False,
        portable: bool = False,
    ) -> Generator[Result, None, None]:
        """Yield ``function(item)`` for each item, in order. Closing this stops the work.

        Only `pure` work may go to a fork: it changes nothing but what it returns, and that can be
        pickled. For the scheduler it must be `portable` too: its function can be pickled.
        """
        if portable and self.scheduler and len(items):
            from fragwi.parallel.remote import cluster_pool

            results = _through_joblib(cluster_pool(self.scheduler, function), items)
        else:
            results = self._on_this_machine(function, items, fork=self.fork and pure)
        with closing(results):
            for done, result in enumerate(results, 1):
                if self.progress:
                    self.progress(stage, done, len(items))
                yield result

    def _on_this_machine(
        self, function: Callable[[Item], Result], items: Sequence[Item], *, fork: bool
    ) -> Generator[Result, None, None]:
        from joblib import cpu_count

        jobs = max(min(self.jobs or cpu_count(), len(items)), 1)
        # Several BLAS threads would compete with the workers, and round sums differently.
        with serial_blas():
            if fork and min(jobs, forks := len(items) // _ITEMS_TO_A_FORK) > 1:
                from fragwi.parallel.forking import can_fork, map_in_forks

                # The first item loads the code that the others need, once for all forks.
                yield function(items[0])
                items = items[1:]
                if can_fork():
                    yield from map_in_forks(function, items, min(jobs, forks))
                    return
            yield from _through_joblib(_thread_pool(function, jobs), items)


@contextmanager
def _thread_pool(function: Callable[[Any], Any], jobs: int) -> Iterator[tuple[Any, Any]]:
    from joblib import Parallel, delayed

    with Parallel(jobs, prefer="threads", return_as="generator") as pool:
        yield pool, delayed(function)


def _through_joblib(
    place: AbstractContextManager[tuple[Any, Any]], items: Sequence[Any]
) -> Generator[Any, None, None]:
    with place as (pool, task):
        results = pool(task(item) for item in items)
        try:
            for result in results:  # noqa: UP028  # "yield from" would close it, with a warning
                yield result
        finally:
            # joblib warns about results that are dropped, but not if an error ends them.
            with suppress(_Abandoned):
                results.throw(_Abandoned)


class _Abandoned(Exception):
    pass


ALL_CORES = Workers()
