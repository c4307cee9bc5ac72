"""What a cross-check comes to."""

from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class CrossCheck:
    status: Status
    # The largest relative error (quadrature) or |z| (HMC), if anything was compared.
    largest: float | None = None
    # Why it did not pass; or, if it did, what was left out.
    reason: str | None = None
