"""Checking one document: a verdict for every step, and a diagnostic for every wrong row."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from derivations.checking import explanations
from derivations.checking.document import Document, Passage, Place
from derivations.checking.facts.chains import Chain, is_step
from derivations.checking.facts.items import place_in
from derivations.checking.facts.outline import outline_of
from derivations.checking.facts.scope import Scope
from derivations.checking.findings import Diagnostic, Findings, Step
from derivations.checking.options import Options
from derivations.checking.policy.judge import Judge
from derivations.checking.rulings import unknown
from derivations.kernel.claim import Verdict

__all__ = ["Options", "check_document"]


def check_document(
    document: Document,
    options: Options,
    *,
    watch: Callable[[Place], object] | None = None,
    memo: dict[Any, Any] | None = None,
) -> Findings:
    """`watch` is told the place of each step before work on it starts.

    Raises `InputError` if a setting in `options` cannot be read.
    """

    def before_step(place: Place) -> str | None:
        if watch and place not in options.give_up:
            watch(place)
        return options.give_up.get(place)

    outline = outline_of(document, options)
    run = _Run(Judge(Scope(outline.items), before_step), options)
    for _, chains in groupby(run.judge.scope.chains, key=lambda chain: chain.item.order):
        run.read(list(chains))
    diagnostics = sorted([*outline.problems, *run.diagnostics()], key=_position)
    return Findings(document.path, tuple(run.steps), tuple(diagnostics))


def _position(diagnostic: Diagnostic) -> tuple[str, int, int, int]:
    place = diagnostic.place
    return place.path, place.cell or 0, place.line, place.column


class _Run:
    def __init__(self, judge: Judge, options: Options) -> None:
        self.judge, self.options = judge, options
        self.steps: list[Step] = []
        self._warnings: list[Diagnostic] = []
        # By the identity of the ruling that found the fault.
        self._errors: dict[int, Diagnostic] = {}
        self._accounts: dict[int, list[Place]] = {}

    def read(self, chains: list[Chain]) -> None:
        item = chains[0].item
        needed: set[Passage] = set()
        first = len(self.steps)
        for chain in chains:
            for at in range(len(chain.relations)):
                if is_step(chain, at):
                    self._step(chain, at, needed)
        self.steps[first:] = sorted(
            self.steps[first:], key=lambda step: (step.place.line, step.place.column)
        )
        for token in item.formula.misspelt_constants:
            message = f"`{token.text}` was read as `const.`"
            self._warn("misspelt-const", message, item.place(token.start, token.end))
        for token in item.formula.repairs if item.is_display else ():
            self._warn("unbalanced-bracket", token.text, item.place(token.start, token.end))
        for ignore in (own for own in item.ignores if own not in needed):
            place = place_in(ignore, len(ignore.text) - len(ignore.text.lstrip()), len(ignore.text))
            self._warn("unused-ignore", "this `ignore` is no longer needed", place)

    def _step(self, chain: Chain, at: int, needed: set[Passage]) -> None:
        place = chain.step_place(at)
        ignore = _ignore_for(chain, at)
        ruling = self.judge.rule(chain, at)
        is_listed = chain.item.is_display and chain.relations[at].text != r"\sim"
        if not (is_listed or ruling.accepted or ruling.verdict is Verdict.REFUTED):
            return
        if ignore and (ruling.warning or ruling.verdict in (Verdict.REFUTED, Verdict.UNKNOWN)):
            needed.add(ignore)
            ruling = replace(unknown("ignored: " + " ".join(ignore.text.split()[1:])), why=None)
        is_explained = place.line == self.options.explain
        self.steps.append(explanations.step_of(self.judge.scope, chain, at, ruling, is_explained))
        if ruling.verdict is Verdict.UNKNOWN and ruling.fix:
            self._warnings.append(explanations.suspicion_of(chain, at, ruling, ruling.fix))
        if ruling.warning:
            self._warn(*ruling.warning, place)
        if ruling.verdict is Verdict.REFUTED and ruling.justification:
            fault = id(ruling.cause or ruling)
            self._accounts.setdefault(fault, []).append(place)
            if fault not in self._errors:
                self._errors[fault] = explanations.error_of(
                    chain, at, ruling, ruling.justification, ()
                )

    def _warn(self, code: str, message: str, place: Place) -> None:
        self._warnings.append(Diagnostic("warning", code, message, place))

    def diagnostics(self) -> Iterator[Diagnostic]:
        yield from self._warnings
        for fault, error in self._errors.items():
            yield replace(error, steps=tuple(self._accounts[fault]))


def _ignore_for(chain: Chain, at: int) -> Passage | None:
    """An `ignore` before a display covers all of it; one inside covers the row that it ends."""
    item = chain.item
    for ignore in item.ignores:
        offset = ignore.start - item.passage.start
        if ignore.source is not item.passage.source or offset < 0:
            return ignore
        starts = sorted(token.start for own in item.formula.statements for token in own.relations)
        line = place_in(ignore, 0).line
        on_line = [start for start in starts if item.place(start).line == line]
        covered = on_line or [start for start in starts if start > offset][:1]
        # The step out of an ignored row rests on it too.
        if any(token.start in covered for token in chain.relations[max(at - 1, 0) : at + 1]):
            return ignore
    return None
