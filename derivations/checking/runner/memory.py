"""Keeping a worker small. Caches are bounded by their entries, but an entry can be large."""

from __future__ import annotations

import gc
import sys
from functools import lru_cache

# Most garbage dies young, and is cheapest to collect while it is in the processor's cache.
# Searching older objects is what costs, so that waits until the caches are emptied.
_COLLECTION_THRESHOLDS = (5_000, 1_000)
# About 70 MB. Counting the blocks takes a while, so it is done after every few steps.
_SPARE_BLOCKS, _STEPS_A_COUNT = 600_000, 32
# A block can be a long text, so past this size any further growth counts too. In kilobytes.
_LARGE, _SPARE_SIZE = 190_000, 10_000


class Housekeeping:
    """Made once the checker is imported, so that it finds the caches of SymPy and our own."""

    def __init__(self) -> None:
        kind = type(lru_cache(len))
        found = (own for own in gc.get_objects() if type(own) is kind)
        self._caches = [own for own in found if own.cache_parameters()["maxsize"]]
        self._steps = 0
        self._measure()
        gc.freeze()  # SymPy's own objects need not be searched for garbage again and again
        gc.set_threshold(*_COLLECTION_THRESHOLDS)
        gc.enable()

    def between_steps(self) -> None:
        self._steps += 1
        if _peak_size() > self._size or (self._steps % _STEPS_A_COUNT == 0 and self._has_grown(1)):
            self._empty_caches()

    def while_idle(self) -> None:
        """Earlier versions of a document are garbage. The next edit should not wait for that."""
        if self._has_grown(0.6):
            gc.collect()
        if self._has_grown(0.6):
            self._empty_caches()

    def _has_grown(self, share: float) -> bool:
        return sys.getallocatedblocks() > self._needed + share * _SPARE_BLOCKS

    def _empty_caches(self) -> None:
        for cache in self._caches:
            cache.cache_clear()
        gc.collect()
        self._measure()

    def _measure(self) -> None:
        """A process starts with its parent's peak, so only growth beyond the peak counts."""
        self._needed = sys.getallocatedblocks()
        self._size = max(_LARGE, _peak_size() + _SPARE_SIZE)


def _peak_size() -> int:
    if sys.platform != "linux":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def limit_memory(megabytes: int) -> None:
    if sys.platform == "linux":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        wanted = int(megabytes * 2**20)
        soft = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
