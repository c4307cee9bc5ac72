"""A repair in words."""

from __future__ import annotations

from derivations.checking.fixes.fixes import Repair


def advice(fix: Repair) -> str:
    source, verdict = fix.row.item.passage.text, fix.justification.outcome.verdict
    old = source[fix.edit.target.start : fix.edit.target.end]
    new = " ".join(fix.edit.written(source).split())
    change = f"with `{new}`" if new else f"without `{' '.join(old.split())}`"
    return f"{change} the step is {verdict}"
