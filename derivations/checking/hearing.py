"""Checking one formula: a verdict for every step, and a diagnostic for every wrong row."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from derivations.checking import explanations
from derivations.checking.document import Passage, Place
from derivations.checking.facts.chains import Chain, is_step
from derivations.checking.facts.items import place_in
from derivations.checking.facts.scope import Scope
from derivations.checking.findings import Decided, Diagnostic, Standing, Step
from derivations.checking.options import Options, Watch
from derivations.checking.policy.judge import Judge
from derivations.checking.results.stages import ResultIndex, Results
from derivations.checking.rulings import Ruling, unknown
from derivations.errors import OutOfTime
from derivations.kernel import effort
from derivations.kernel.claim import Verdict


class Docket:
    """All that the hearing of a formula may learn of the rest of its document."""

    def __init__(self, scope: Scope, standing_of: Callable[[Chain], Standing]) -> None:
        self.scope, self.results, self._standing_of = scope, ResultIndex(scope), standing_of

    def standing_of(self, chain: Chain) -> Standing:
        return self._standing_of(chain)


class Hearing:
    """`chains` are those of the formula."""

    def __init__(
        self, docket: Docket, chains: Sequence[Chain], options: Options, watch: Watch
    ) -> None:
        self._docket, self._chains, self._options, self._watch = docket, chains, options, watch
        self._judge = Judge(
            docket.scope, Results(docket.results), self._standing_of, self._before_step
        )
        self._steps: list[Step] = []
        self._warnings: list[Diagnostic] = []
        # By the identity of the ruling that found the fault.
        self._errors: dict[int, Diagnostic] = {}
        self._needed: set[Passage] = set()
        self._has_given_up = False

    def decided(self) -> Decided:
        item = self._chains[0].item
        for chain in self._chains:
            for at in range(len(chain.relations)):
                if is_step(chain, at):
                    self._step(chain, at)
        was_interrupted = self._watch(None)
        for token in item.formula.misspelt_constants:
            message = f"`{token.text}` was read as `const.`"
            self._warn("misspelt-const", message, item.place(token.start, token.end))
        for token in item.formula.repairs if item.is_display else ():
            self._warn("unbalanced-bracket", token.text, item.place(token.start, token.end))
        for ignore in (own for own in item.ignores if own not in self._needed):
            place = place_in(ignore, len(ignore.text) - len(ignore.text.lstrip()), len(ignore.text))
            self._warn("unused-ignore", "this `ignore` is no longer needed", place)
        return Decided(
            tuple(sorted(self._steps, key=lambda step: (step.place.line, step.place.column))),
            (*self._warnings, *self._errors.values()),
            tuple(map(self._judge.standing, self._chains)),
            not (was_interrupted or self._has_given_up),
        )

    def _standing_of(self, chain: Chain) -> Standing:
        is_here = chain.item is self._chains[0].item
        return self._judge.standing(chain) if is_here else self._docket.standing_of(chain)

    def _before_step(self, place: Place) -> str | None:
        if place in self._options.give_up:
            self._has_given_up = True
        else:
            self._watch(place)
        return self._options.give_up.get(place)

    def _step(self, chain: Chain, at: int) -> None:
        ruling, ignore = self._judge.rule(chain, at), _ignore_for(chain, at)
        is_listed = chain.item.is_display and chain.relations[at].text != r"\sim"
        if not (is_listed or ruling.accepted or ruling.verdict is Verdict.REFUTED):
            return
        if ignore and (ruling.warning or ruling.verdict in (Verdict.REFUTED, Verdict.UNKNOWN)):
            self._needed.add(ignore)
            ruling = replace(unknown("ignored: " + " ".join(ignore.text.split()[1:])), why=None)
        if ruling.verdict is Verdict.REFUTED:
            self._watch(chain.step_place(at))  # The search for a fix may have left no time.
        try:
            with effort.allowance(effort.FOR_A_STEP):
                self._record(chain, at, ruling)
        except OutOfTime as limit:
            self._record_briefly(chain, at, ruling, str(limit))

    def _record(self, chain: Chain, at: int, ruling: Ruling) -> None:
        is_explained = chain.step_place(at).line == self._options.explain
        step = explanations.step_of(self._judge.scope, chain, at, ruling, is_explained)
        if ruling.verdict is Verdict.UNKNOWN and ruling.fix:
            self._warnings.append(explanations.suspicion_of(chain, at, ruling, ruling.fix))
        if ruling.warning:
            self._warn(*ruling.warning, step.place)
        if ruling.verdict is Verdict.REFUTED and (found := ruling.justification):
            self._account(
                ruling, step.place, lambda: explanations.error_of(chain, at, ruling, found, ())
            )
        elif ruling.misfit:
            self._account(ruling, step.place, lambda: explanations.misfit_of(chain, at, ruling))
        self._steps.append(step)

    def _record_briefly(self, chain: Chain, at: int, ruling: Ruling, limit: str) -> None:
        """A refutation stands without its account. No other verdict does."""
        place, brief = chain.step_place(at), unknown(limit, why="lost")
        if ruling.verdict is Verdict.REFUTED:
            brief = Ruling(ruling.verdict, ruling.reason)
            code = "wrong-result" if ruling.against else "wrong-step"
            note = f"there is a counterexample, but writing it out went {limit}"
            error = Diagnostic("error", code, "this step is false", place, notes=(note,))
            self._account(ruling, place, lambda: error)
        self._steps.append(explanations.step_of(self._judge.scope, chain, at, brief, False))

    def _account(self, ruling: Ruling, place: Place, explain: Callable[[], Diagnostic]) -> None:
        fault = id(ruling.cause or ruling)
        error = self._errors.get(fault) or explain()
        self._errors[fault] = replace(error, steps=(*error.steps, place))

    def _warn(self, code: str, message: str, place: Place) -> None:
        self._warnings.append(Diagnostic("warning", code, message, place))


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
