"""Verifications, for people and for programs."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence
from itertools import chain

from derivations.checking.report.result import counted
from derivations.checking.report.text import printable
from derivations.models.crosscheck.by_hmc import MAX_Z
from derivations.models.crosscheck.by_quadrature import TOLERANCE
from derivations.models.crosscheck.outcome import CrossCheck, Status
from derivations.models.crosscheck.verify import Verification
from derivations.models.fitting.grid import aligned

_LEGEND = f"""\
error: relative, of the posterior, predictive and evidence against integrals (limit {TOLERANCE:.0e})
|z|: standard errors between the closed forms' moments and the sampler's (limit {MAX_Z:g})"""


def as_text(results: Sequence[Verification]) -> str:
    notes = "\n".join(note for each in results for note in _notes(each))
    parts = *_closed_forms(results), _methods(results), notes, _totals(results)
    return "\n".join(map(printable, "\n\n".join(filter(None, parts)).splitlines()))


def _closed_forms(results: Sequence[Verification]) -> Iterator[str]:
    rows = [["model", "steps proved", "quadrature", "largest error", "HMC", "largest |z|"]]
    shown = [each for each in results if each.has_one_plate]
    for each in shown:
        checks = *_cells(each.quadrature, ".0e"), *_cells(each.hmc, ".1f")
        rows.append([each.name, f"{each.proved}/{each.steps}", *checks])
    if shown:
        yield aligned(rows)
        yield _LEGEND * any(each.steps for each in shown)


def _methods(results: Sequence[Verification]) -> str:
    rows, outcomes = [["model", "steps proved", "method"]], ["checks"]
    for each in results:
        for at, (method, checks) in enumerate(each.methods.items()):
            rows.append(
                ["", "", method] if at else [each.name, f"{each.proved}/{each.steps}", method]
            )
            names = {s: [name for name in checks if checks[name].status is s] for s in Status}
            outcomes.append("; ".join(f"{s}: {', '.join(names[s])}" for s in Status if names[s]))
    lines = zip(aligned(rows).splitlines(), outcomes, strict=True)
    return "\n".join(map("  ".join, lines)) if rows[1:] else ""


def _notes(result: Verification) -> Iterator[str]:
    if result.obstacle and result.has_one_plate and not result.methods:
        yield result.obstacle
        if not result.steps:
            yield f"{result.name}: nothing has a closed form to check; `fit --hmc` can sample it"
            return
        yield f"{result.name}: its full conditionals were checked instead"
    if result.unproved:
        yield f"{result.name}: a step is {result.unproved}"
    checks = {"quadrature": result.quadrature, "HMC": result.hmc} if result.has_one_plate else {}
    for name, check in chain(checks.items(), *(each.items() for each in result.methods.values())):
        if check.reason:
            yield f"{result.name}: {name} ({check.status}): {check.reason}"


def _totals(results: Sequence[Verification]) -> str:
    failed = sum(each.failed for each in results)
    passed = sum(each.passed for each in results)
    counts = {"passed": passed, "failed": failed, "incomplete": len(results) - passed - failed}
    totals = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
    proved, steps = sum(each.proved for each in results), sum(each.steps for each in results)
    return f"{counted(len(results), 'model')}: {totals}. Steps proved: {proved} of {steps}."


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
            "passed": each.passed,
            "methods": {
                method: {
                    name: {"status": c.status, "largest": finite(c.largest), "reason": c.reason}
                    for name, c in checks.items()
                }
                for method, checks in each.methods.items()
            },
        }
        for each in results
    ]
    return json.dumps({"version": 1, "models": models}, indent=2, ensure_ascii=False)
