"""The rulings on a stated distribution and on the definitions of its parameters."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from derivations.checking.facts.chains import Chain, Row
from derivations.checking.facts.fact import named
from derivations.checking.fixes.choice import best_among, suspects_among
from derivations.checking.fixes.edits import TWO
from derivations.checking.fixes.fixes import Suspect
from derivations.checking.latex.tree import Node
from derivations.checking.notation.densities import count_of_covariances
from derivations.checking.results.densities import StatedResult, truncated
from derivations.checking.results.kernels import parameters_in
from derivations.checking.results.laws import Law
from derivations.checking.results.model import Model
from derivations.checking.results.shared import accepted, hesitation
from derivations.checking.rulings import Ruling, ruled, unknown
from derivations.checking.search.claims import Claims
from derivations.checking.search.ledger import Ledger
from derivations.checking.search.readings import Reading
from derivations.checking.search.search import ProofSearch
from derivations.checking.terms.trees import MINUS_ONE, names
from derivations.kernel.claim import Relation, Unsupported, Verdict


class StatedLaw:
    """A law is checked once, whichever of its steps is asked about first."""

    def __init__(self, ledger: Ledger, model: Model, law: Law) -> None:
        self._law, self._model, self._ledger = law, model, ledger
        stated = replace(law.chain.rows[-1], term=law.value)
        derived = [replace(stated, term=law.kernel.value)] if law.kernel else []
        self._claims = Claims(ledger, law.chain, [stated, *derived])

    def of_statement(self) -> Ruling | None:
        """A slip in a parameter is reported where that is defined."""
        ruling, blamed = self._whole, self._blamed
        if blamed and blamed[0].item is not self._law.chain.item:
            return unknown(f"it rests on line {blamed[0].line}, where a step fails")
        if ruling and ruling.accepted:
            return ruling
        found = self._arguments
        is_complete = found and len(found) == len(self._law.value.children) - 1
        if is_complete and all(own.accepted for own in found):
            return found[0]
        wrong = [own for own in (*found, ruling) if own and own.verdict is Verdict.REFUTED]
        return min(wrong, key=lambda own: own.fix is None, default=ruling)

    def of_parameter(self, chain: Chain) -> Ruling | None:
        whole, blamed = self._whole, self._blamed
        if blamed and blamed[0] is chain:
            is_shared = self._law.has_step and chain.item is self._law.chain.item
            cause = self.of_statement() if is_shared else None
            return replace(blamed[1], cause=cause)
        for ruling in (whole, *self._arguments) if whole else self._arguments:
            # The other parameters are right if mending one definition makes the whole law so.
            mended = ruling.fix if ruling.fix and self._defining(ruling.fix.row) else None
            sound = mended.justification if mended else ruling.justification
            if not (sound and sound.outcome.accepted) or ruling.verdict is Verdict.UNKNOWN:
                continue
            if any(fact.chain is chain for fact in sound.reading.facts):
                return ruled(sound, against=ruling.against)
        return None

    @cached_property
    def _whole(self) -> Ruling | None:
        law = self._law
        if law.is_in_words or self._has_precisions:
            return None
        ruling = StatedResult(self._claims, self._model, law).ruling()
        if ruling and ruling.verdict is Verdict.REFUTED and not law.has_step:
            # With no step of its own, it can only be wrong in a parameter.
            return ruling if ruling.fix and self._defining(ruling.fix.row) else None
        return ruling

    @cached_property
    def _has_precisions(self) -> bool:
        """Whether the text calls a precision what was read as the variance of a normal law."""
        scope, item = self._ledger.scope, self._law.chain.item
        values = (self._law.value, *(own.value for own in self._model.factors.values()))
        nodes = (node for value in values for node in value.walk() if node.kind == "function")
        spreads = [node[-1] for node in nodes if count_of_covariances(node) == 1]
        return any(
            scope.usage.says("second-is-precision", item)
            or scope.declarations.has(spread.text, "precision", item)
            for spread in spreads
            if spread.kind == "symbol"
        )

    @cached_property
    def _blamed(self) -> tuple[Chain, Ruling] | None:
        whole = self._whole
        if whole and whole.accepted:
            return None
        for ruling in (*self._arguments, *([whole] if whole else [])):
            if ruling.verdict is not Verdict.REFUTED or ruling.justification is None:
                continue
            if ruling.fix and (chain := self._defining(ruling.fix.row)):
                return chain, ruling
            used = [fact.chain for fact in ruling.justification.reading.facts]
            suspects = [chain for chain in self._law.parameters if chain in used]
            if not ruling.fix and len(suspects) == 1 and ruling is not whole:
                return suspects[0], ruling
        return None

    def _defining(self, row: Row) -> Chain | None:
        return next((own for own in self._law.parameters if own.rows[1] is row), None)

    @cached_property
    def _arguments(self) -> list[Ruling]:
        """Each argument of the law against the one that the kernel has, where both are known."""
        law, whole = self._law, self._whole
        if law.kernel is None or (whole and whole.accepted) or law.value.kind != "function":
            return []
        if self._ledger.is_faulty(law.kernel.chain) or law.chain.item.cue("other-model"):
            return []
        if truncated(self._claims, law) or self._has_precisions:
            return []
        search = ProofSearch(self._claims, law.definitions, looks_ahead=True)
        variables = frozenset([(named(law.value[0]) or law.value).text])
        plain = Reading(law.kernel.value, law.value, Relation.PROPORTIONAL, variables)
        try:
            kernel = search.unfolded(replace(plain, right=law.value[0]))
            derived = parameters_in(self._claims, kernel, law.value) or []
            found = (
                self._held(search, kernel, Reading(*pair))
                for pair in zip(derived, law.value.children[1:], strict=False)
            )
            held = list(filter(None, found))
            # An edit to one argument does not mend a law that is wrong in two.
            wrong = [own for own in held if own.fix and own.fix.row in law.chain.rows]
            return [replace(own, fix=None) for own in held] if wrong[1:] else held
        except Unsupported:
            return []

    def _held(self, search: ProofSearch, kernel: Reading, reading: Reading) -> Ruling | None:
        law, claims = self._law, self._claims
        reading = search.unfolded(reading)
        if law.kernel is None or not reading.names <= names(kernel.sides[0]):
            return None
        against = f"the kernel on line {law.kernel.chain.line}"
        if found := accepted(claims, reading):
            return ruled(found, against)
        is_example = names(reading.sides[0]) and not names(reading.sides[1])
        if is_example or hesitation(law.chain.item) or self._is_another_convention(reading):
            return None
        if (failure := claims.refute(reading)) is None:
            return None
        fix = best_among(suspects_among(claims, reading, law.facts_in(reading)))
        if fix is None and law.has_step and not law.facts_in(reading):
            fix = best_among([self._in_statement(reading)])
        if (law.is_in_words and fix is None) or (fix and fix.may_be_misread):
            return None
        return replace(ruled(failure, against), fix=fix, rule="wrong-parameter")

    def _in_statement(self, reading: Reading) -> Suspect:
        """The argument as a part of the row that states the law."""
        row, at = self._law.chain.rows[1], self._law.value.children.index(reading.right)
        at -= len(self._law.value.children)
        term = row.term or self._law.value
        return Suspect(
            self._claims,
            reading,
            row,
            term,
            reading.left,
            lambda edited: (
                reading.between(reading.left, edited[at])
                if len(edited.children) == len(term.children) and edited.kind == term.kind
                else reading
            ),
        )

    def _is_another_convention(self, reading: Reading) -> bool:
        """The last argument may be a scale, a precision or a standard deviation."""
        if reading.right is not self._law.value[-1] or self._law.is_in_words:
            return False
        others = (Node("power", "", (reading.right, own)) for own in (MINUS_ONE, TWO))
        return any(self._claims.screen(reading.between(reading.left, own)) for own in others)
