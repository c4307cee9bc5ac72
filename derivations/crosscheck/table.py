"""Verifications, for people and for programs."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence

from derivations.crosscheck.outcome import CrossCheck, Status
from derivations.crosscheck.verify import Verification
from derivations.fitting.grid import aligned
from derivations.report.result import counted


def as_text(results: Sequence[Verification]) -> str:
    rows = [["model", "steps proved", "quadrature", "largest error", "HMC", "largest |z|"]]
    notes = []
    for each in results:
        rows.append(
            [
                each.name,
                f"{each.proved}/{each.steps}",
                *_cells(each.quadrature, ".0e"),
                *_cells(each.hmc, ".1f"),
            ]
        )
        remarks = {
            "not conjugate": each.obstacle,
            "steps": each.unproved,
            f"quadrature {each.quadrature.status}": each.quadrature.reason,
            f"HMC {each.hmc.status}": each.hmc.reason,
        }
        notes += [f"{each.name}: {topic}: {text}" for topic, text in remarks.items() if text]
    failed = sum(each.failed for each in results)
    passed = sum(
        each.proved == each.steps and each.quadrature.status is each.hmc.status is Status.PASS
        for each in results
    )
    counts = {"passed": passed, "failed": failed, "incomplete": len(results) - passed - failed}
    totals = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
    parts = aligned(rows), "\n".join(notes), f"{counted(len(results), 'model')}: {totals}"
    return "\n\n".join(filter(None, parts))


def _cells(check: CrossCheck, style: str) -> tuple[str, str]:
    return check.status, "" if check.largest is None else format(check.largest, style)


def as_json(results: Sequence[Verification]) -> str:
    def finite(value: float | None) -> float | None:
        return value if value is not None and math.isfinite(value) else None

    models = [
        {
            "name": each.name,
            "steps": each.steps,
            "proved": each.proved,
            "refuted": each.refuted,
            "conjugate": each.obstacle is None,
            "quadrature": each.quadrature.status,
            "quadrature_error": finite(each.quadrature.largest),
            "quadrature_reason": each.quadrature.reason,
            "hmc": each.hmc.status,
            "hmc_z": finite(each.hmc.largest),
            "hmc_reason": each.hmc.reason,
        }
        for each in results
    ]
    return json.dumps({"version": 1, "models": models}, indent=2, ensure_ascii=False)
