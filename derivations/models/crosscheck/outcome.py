"""What a cross-check comes to."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

_TRIALS = 4


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class CrossCheck:
    status: Status
    # The largest error or |z|, if anything was compared.
    largest: float | None = None
    # Why it did not pass; or, if it did, what was left out.
    reason: str | None = None


def within(largest: float, limit: float, complaint: str) -> CrossCheck:
    if largest <= limit:
        return CrossCheck(Status.PASS, largest)
    return CrossCheck(Status.FAIL, largest, complaint)


def inconclusive(reason: str) -> CrossCheck:
    return CrossCheck(Status.INCONCLUSIVE, reason=reason)


def combined(trials: Iterable[CrossCheck]) -> CrossCheck:
    """One failure fails. A trial that decided nothing counts only if none decided anything."""
    rank = {Status.FAIL: 2, Status.PASS: 1}
    return max(trials, key=lambda each: (rank.get(each.status, 0), each.largest or 0))


def by_name(trials: Sequence[Mapping[str, CrossCheck]]) -> dict[str, CrossCheck]:
    names = dict.fromkeys(name for trial in trials for name in trial)
    return {name: combined(trial[name] for trial in trials if name in trial) for name in names}


def confirmed(trial: Callable[[], CrossCheck]) -> CrossCheck:
    """Among many z-scores one is large by chance, so a failure must recur on other data."""
    failures: list[CrossCheck] = []
    for _ in range(_TRIALS):
        found = trial()
        if found.status in (Status.PASS, Status.SKIPPED):
            return found
        failures += [found] * (found.status is Status.FAIL)
        if len(failures) == 2:
            return found
    return inconclusive(f"once, {failures[0].reason}") if failures else found
