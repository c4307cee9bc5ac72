"""A count of the kernel's work, by which a caller bounds many claims at once without a clock.

A unit is about one term that is looked at or evaluated. What is remembered is charged again in
full, so the count does not depend on what was decided before.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from math import inf
from typing import Any, TypeVar

from derivations.errors import OutOfTime

Result = TypeVar("Result")

# What all the claims of one step may take: a few seconds.
FOR_A_STEP = 400_000


class OutOfEffort(OutOfTime):
    """Unlike a lack of time, this would happen again."""


class _Meter(threading.local):
    allowance: float = inf
    spent = 0


_meter = _Meter()


@contextmanager
def allowance(units: int) -> Iterator[None]:
    """`OutOfEffort` is raised each time that this much is spent. An outer count stands still."""
    outer = _meter.allowance, _meter.spent
    _meter.allowance, _meter.spent = units, 0
    try:
        yield
    finally:
        _meter.allowance, _meter.spent = outer


def spent() -> int:
    """Since the innermost allowance began."""
    return _meter.spent


def spend(units: int) -> None:
    _meter.spent += units
    if _meter.spent > _meter.allowance:
        _meter.spent = 0
        raise OutOfEffort("past a limit: the work that one step may take")


def remembered(function: Callable[..., Result]) -> Callable[..., Result]:
    @lru_cache(maxsize=1024)
    def with_cost(*arguments: Any, **options: Any) -> tuple[Result, int]:
        before = _meter.spent
        result = function(*arguments, **options)
        cost, _meter.spent = _meter.spent - before, before
        return result, cost

    @wraps(function)
    def charged(*arguments: Any, **options: Any) -> Result:
        result, cost = with_cost(*arguments, **options)
        spend(cost)
        return result

    return charged
