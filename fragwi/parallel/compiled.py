"""The one way in which inner loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with Numba on first use, keep the machine code, and release the GIL."""
    fast = {"reassoc", "contract", "nsz", "arcp"}
    kernel = njit(nogil=True, fastmath=fast, error_model="numpy")(function)
    with suppress(RuntimeError):  # with no folder to write in, it is compiled in every run
        kernel.enable_caching()
    return cast(Function, kernel)
