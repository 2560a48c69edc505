"""Work in copies of this process.

Threads lose about a fifth of two cores in waiting for the GIL, and more of many. A fork starts in
milliseconds with the model and the compiled code in place, so only its results have to travel.
"""

import os
import signal
import sys
from collections.abc import Callable, Generator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from multiprocessing import get_context, parent_process
from pathlib import Path
from threading import Thread
from typing import Any

from fragwi.errors import FragwiError
from fragwi.parallel.budget import DECODING

_MOST_ITEMS_A_MESSAGE = 4
_KEPT_BYTES = 31 << 20
_job: tuple[Callable[[Any], Any], Sequence[Any]]


def can_fork() -> bool:
    """Only with a single thread is it safe: a lock that another one holds would stay held."""
    if sys.platform != "linux" or parent_process() is not None:
        return False
    try:
        get_context("fork").Lock()  # some sandboxes have no shared memory
        return len(list(Path("/proc/self/task").iterdir())) == 1
    except OSError:
        return False


def map_in_forks(
    function: Callable[[Any], Any], items: Sequence[Any], jobs: int
) -> Generator[Any, None, None]:
    """Yield ``function(item)`` for each item, in order."""
    context = get_context("fork")
    together = min(len(items) // (16 * jobs) + 1, _MOST_ITEMS_A_MESSAGE)
    with DECODING.shared(context):
        pool = ProcessPoolExecutor(jobs, context, _start, (function, items))
        try:
            yield from pool.map(_work_on, range(len(items)), chunksize=together)
        except BrokenProcessPool as error:
            raise FragwiError(
                "A worker process was stopped, perhaps for lack of memory. Fewer --jobs need less."
            ) from error
        finally:
            pool.shutdown(cancel_futures=True)


def _start(function: Callable[[Any], Any], items: Sequence[Any]) -> None:
    global _job
    _job = function, items
    # Stopped in the middle of a message, a worker would leave its parent waiting for the rest.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Once it has freed so large a block, glibc keeps memory for the next page, and clears none.
    bytes(_KEPT_BYTES)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker that outlived a killed parent would keep its lock on the gallery."""
    if parent := parent_process():
        parent.join()
    os._exit(1)


def _work_on(place: int) -> Any:
    function, items = _job
    return function(items[place])
