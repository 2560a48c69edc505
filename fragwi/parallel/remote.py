"""Run a function over many items on a Dask cluster, through joblib."""

import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any

from joblib import Parallel, delayed

from fragwi.errors import FragwiError, MissingExtraError, SettingsError
from fragwi.parallel.blas import serial_blas
from fragwi.version import __version__

try:
    import dask
    import distributed
except ImportError as error:
    raise MissingExtraError.of("dask", "A scheduler") from error

from joblib._dask import DaskDistributedBackend

_CONNECT_SECONDS = 10
_RESULT_SECONDS = 900


class _Backend(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        # Given a cluster of one thread, joblib would run the tasks here instead.
        return max(super().effective_n_jobs(n_jobs), 2)

    def submit(self, func: Any, callback: Any = None) -> Future:
        # joblib waits for ever on a task that Dask itself failed, as when it kills every worker.
        future = super().submit(func, callback)
        future.add_done_callback(lambda done: done.exception() and callback(done.exception()))
        return future


@contextmanager
def cluster_pool(address: str, function: Callable[[Any], Any]) -> Iterator[tuple[Parallel, Any]]:
    """A joblib pool on the scheduler's workers, and what turns an item into a task for it."""
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise SettingsError(f"{address!r} is not the address of a Dask scheduler.") from error
    except OSError as error:
        raise FragwiError(f"No Dask scheduler answers at {address}.") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            # The model travels once, and as a task: scattered data would die with its worker.
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "4GB"}):
                shared = client.submit(pickle.loads, pickle.dumps(function), pure=False)
            call = partial(delayed(_call), __version__, shared)
            backend = _Backend(client=client)
            with Parallel(-1, backend, return_as="generator", timeout=_RESULT_SECONDS) as pool:
                # joblib would scatter a large item too, unless it is plain bytes.
                yield pool, lambda item: call(pickle.dumps(item))
        except FragwiError:
            raise
        except Exception as error:
            cause = str(error) or type(error).__name__
            raise FragwiError(f"The Dask cluster at {address} failed: {cause}") from error


def _call(version: str, function: Callable[[Any], Any], item: bytes) -> Any:
    if version != __version__:
        raise FragwiError(f"A Dask worker runs fragwi {__version__}, not {version}.")
    with serial_blas():
        return function(pickle.loads(item))
