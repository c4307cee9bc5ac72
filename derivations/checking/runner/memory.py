"""Keeping a worker small. Caches are bounded by their entries, but an entry can be large."""

from __future__ import annotations

import gc
import sys
from functools import lru_cache

# Most garbage dies young, and is cheapest to collect while it is in the processor's cache.
# Searching older objects is what costs, so that waits until the caches are emptied.
_COLLECTION_THRESHOLDS = (5_000, 1_000)
# About 70 MB. Counting the blocks takes a while, so it is done after every few formulas.
_SPARE_BLOCKS, _FORMULAS_A_COUNT = 600_000, 16


class Housekeeping:
    """Made once the checker is imported, so that it finds the caches of SymPy and our own."""

    def __init__(self) -> None:
        kind = type(lru_cache(len))
        found = (own for own in gc.get_objects() if type(own) is kind)
        self._caches = [own for own in found if own.cache_parameters()["maxsize"]]
        self._needed, self._formulas = sys.getallocatedblocks(), 0
        gc.freeze()  # SymPy's own objects need not be searched for garbage again and again
        gc.set_threshold(*_COLLECTION_THRESHOLDS)
        gc.enable()

    def after_formula(self) -> None:
        self._formulas += 1
        if self._formulas % _FORMULAS_A_COUNT:
            return
        if sys.getallocatedblocks() > self._needed + _SPARE_BLOCKS:
            for cache in self._caches:
                cache.cache_clear()
            gc.collect()
            self._needed = sys.getallocatedblocks()


def limit_memory(megabytes: int) -> None:
    if sys.platform == "linux":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        wanted = int(megabytes * 2**20)
        soft = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
