"""Bound the memory of decoding, however many workers there are."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any


class PixelBudget:
    """Lets workers decode side by side while their pages fit; a larger page is decoded alone."""

    def __init__(self, pixels: int) -> None:
        self._total = pixels
        # The lock keeps small pages from overtaking a large one for ever.
        self._state: tuple[Any, ...] = (
            threading.Lock(),
            threading.Condition(),
            SimpleNamespace(value=pixels),
        )

    @contextmanager
    def reserve(self, pixels: int) -> Iterator[None]:
        share, (queue, freed, free) = min(pixels, self._total), self._state
        with queue, freed:
            freed.wait_for(lambda: free.value >= share)
            free.value -= share
        try:
            yield
        finally:
            with freed:
                free.value += share
                freed.notify_all()

    @contextmanager
    def shared(self, context: Any) -> Iterator[None]:
        """One budget for all the processes that a `multiprocessing` context forks meanwhile."""
        own = self._state
        self._state = context.Lock(), context.Condition(), context.RawValue("q", self._total)
        try:
            yield
        finally:
            self._state = own


# The hungriest decoders take about 20 bytes a pixel.
DECODING = PixelBudget(120_000_000)
