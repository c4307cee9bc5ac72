"""The ruling on each step of a document, in reading order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from derivations.kernel.claim import LimitExceeded, Outcome, Relation, Verdict
from derivations.latex.tree import Node
from derivations.printing import pretty
from derivations.reading.context import prose
from derivations.reading.context.chains import Chain, Row, read_row
from derivations.reading.context.rules import is_name, name_of
from derivations.reading.context.scope import Scope
from derivations.reading.notation import densities
from derivations.reading.notation.terms import kinds, names, size
from derivations.reading.steps import blame, edits
from derivations.reading.steps.claims import Claims, Decision, Reading, is_costly
from derivations.reading.steps.model import Model, stated_density
from derivations.reading.steps.results import StatedResult, is_parameter
from derivations.reading.steps.rulings import Fix, Ruling, given, ruled, unknown
from derivations.reading.steps.search import Result, Search
from derivations.reading.steps.variables import varying_choices
from derivations.reading.steps.wording import settling

# How many rewritings are screened for a row that continues a chain, and for its first step.
_BUDGET, _FIRST_STEP_BUDGET = 9, 4
_MAX_AMBIGUITIES = 4


class Judge:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.model = scope, Model()
        self.rulings: dict[tuple[Chain, int], Ruling] = {}
        # The last chain of each proof that starts with a given term.
        self.conclusions = {
            (chain.item.theorem, chain.head): chain
            for chain in scope.chains
            if chain.item.theorem and chain.item.is_display and not chain.item.is_assertion
            if chain.relations and all(token.text == "=" for token in chain.relations)
        }

    def take_in(self, chain: Chain) -> None:
        """Note what a chain adds to the model, once its steps are ruled on."""
        rulings = [self.rulings.get((chain, at)) for at in range(len(chain.relations))]
        if rulings and all(own and own.accepted for own in rulings):
            self.scope.settled.add(chain)
        if chain.relations and chain.relations[0].text == r"\sim":
            self.model.draw(chain)
        elif (stated := stated_density(chain)) and chain.item.is_display | (
            not self.model.factors.keys() & names(stated[0])
        ):
            if not self.model.is_result(*stated) and not chain.item.is_assertion:
                self.model.add(*stated, chain)

    def rule(self, chain: Chain, at: int) -> Ruling:
        if (chain, at) not in self.rulings:
            try:
                self.rulings[chain, at] = _Step(self, chain, at).ruling()
            except LimitExceeded as error:
                self.rulings[chain, at] = unknown(f"past a limit: {error}")
        return self.rulings[chain, at]


def _named(term: Node | None) -> Node | None:
    """The name that a side consists of, be it squared or under a logarithm."""
    if (term and (term.kind, term.text) == ("call", "log")) or (
        term and term.kind == "power" and not names(term[1])
    ):
        term = term[0]
    return term if term and is_name(term) else None


class _Step:
    def __init__(self, judge: Judge, chain: Chain, at: int) -> None:
        self.judge, self.scope, self.chain, self.at = judge, judge.scope, chain, at
        self.left, self.right = chain.rows[at : at + 2]
        self.token = chain.relations[at]
        self.is_first = not chain.continues and (at == 0 or chain.relations[at - 1].text == r"\sim")
        self.previous = judge.rulings.get((chain, at - 1))
        self.claims = Claims(self.scope, chain)
        labels = prose.references(
            f"{self.token.note} {self.right.side.remark} {chain.item.sentence}"
        )
        self.search = Search(self.claims, self.scope.equations.cited(labels, chain))

    def ruling(self) -> Ruling:
        if (
            self.token.text in (":=", "=:")
            or "def" in self.token.note.replace("eq:", "#").partition("#")[0]
        ):
            return given("a definition")
        if self.is_first and (found := self._stated_result()):
            return found
        name = _named(self.left.term)
        if self.is_first and name and self._is_new(name) and not self.chain.item.is_assertion:
            return given("a definition")
        readings = list(self._readings(self.left, self.right))
        if not readings:
            return self._unread()
        result = self.search.run(readings, _FIRST_STEP_BUDGET if self.is_first else _BUDGET)
        if result.accepted:
            return ruled(result.accepted, warning=self._missing_constant(result.accepted))
        if isinstance(self.claims.obstacle, LimitExceeded):
            raise self.claims.obstacle
        if lenient := self._with_lost_constant(readings):
            return lenient
        return self._first_step(result) if self.is_first else self._later_step(result)

    def _is_new(self, name: Node) -> bool:
        """Whether the step can only be introducing this name."""
        right = self.right.term
        if name.kind == "density" and right and "density" in kinds(right):
            return False
        if self.scope.lowering(self.chain).is_standard(name) or (
            right and name_of(name) in names(right)
        ):
            return False
        rules = self.search.definitions(name_of(name))
        earlier = [rule for rule in rules if rule.chain and rule.chain.order < self.chain.order]
        others = self.scope.equations.others(name_of(name), self.chain)
        is_solved = any(rule.chain and rule.chain.order == self.chain.order - 1 for rule in others)
        return not is_solved and all(rule(name) == name for rule in earlier)

    def _stated_result(self) -> Ruling | None:
        stated = stated_density(self.chain)
        ruling = stated and StatedResult(self.claims, self.judge.model, *stated).ruling()
        if not ruling or not ruling.decision:
            return ruling
        sound = ruling.fix.decision if ruling.fix else ruling.decision
        for rule in sound.reading.rules if sound.outcome.accepted else ():
            if (rule.chain and is_parameter(rule, self.chain)) or (
                rule.chain and ruling.fix and ruling.fix.row is rule.chain.rows[-1]
            ):
                if ruling.fix and ruling.fix.row is rule.chain.rows[-1]:
                    self.judge.rulings[rule.chain, 0] = replace(ruling, cause=ruling)
                elif rule.chain.item is self.chain.item:
                    self.judge.rulings[rule.chain, 0] = ruled(sound, against=ruling.against)
        return ruling

    def _readings(self, left: Row, right: Row) -> Iterator[Reading]:
        """The usual reading, then one for each ambiguity read the other way."""
        if self.token.text == r"\propto":
            relation = Relation.PROPORTIONAL
        else:
            relation = (
                Relation.UP_TO_CONSTANT
                if left.has_constant or right.has_constant
                else Relation.EQUAL
            )
        pairs: list[tuple[Row, Row, frozenset[str]]] = [(left, right, frozenset())]
        for ambiguity in sorted(left.ambiguities | right.ambiguities)[:_MAX_AMBIGUITIES]:
            others = frozenset([ambiguity])
            one, other = (
                read_row(row.item, row.side, self.scope.vocabulary, others)
                if ambiguity in row.ambiguities
                else row
                for row in (left, right)
            )
            pairs += [(one, other, others), (one, right, others), (left, other, others)]
        if any(
            node.kind == "function"
            and (family := densities.family_of(node.text))
            and densities.has_open_convention(family)
            for row in (left, right)
            if row.term
            for node in row.term.walk()
        ):
            pairs.append((left, right, frozenset([densities.SCALE_READING])))
        choices = self._varying() if relation is not Relation.EQUAL else [frozenset()]
        for one, other, others in pairs:
            for varying in choices if one.term and other.term else ():
                yield Reading(one.term, other.term, relation, varying, others=others)  # type: ignore[arg-type]

    def _varying(self) -> list[frozenset[str]]:
        """A chain keeps to the variables with which its earlier steps were accepted."""
        for at in range(self.at):
            earlier = self.judge.rulings.get((self.chain, at))
            if (
                earlier
                and earlier.accepted
                and earlier.decision
                and earlier.decision.reading.varying
            ):
                return [earlier.decision.reading.varying]
        return varying_choices(self.scope, self.chain)

    def _unread(self) -> Ruling:
        for row in (self.left, self.right):
            if (
                row.error
                and not str(row.error).startswith("past")
                and self.is_first
                and _named(self.left.term)
            ):
                return given("a definition that was not read")
            if row.error:
                place = row.item.place(row.error.offset or row.side.start)
                return unknown(f"not read at line {place.line}, column {place.column}: {row.error}")
        if self.left.term is None or self.right.term is None:
            return unknown("one side is missing, or is in words")
        return unknown(
            "it is not said what the constant is free of: write “as a function of $x$” before it"
        )

    def _missing_constant(self, decision: Decision) -> tuple[str, str] | None:
        if decision.reading.relation is Relation.UP_TO_CONSTANT and not self.right.has_constant:
            return "missing-const", "`+ const.` is missing from this row"
        return None

    def _with_lost_constant(self, readings: Sequence[Reading]) -> Ruling | None:
        """In a chain that works up to a constant, a row may only have forgotten to say so."""
        if readings[0].relation is not Relation.EQUAL or not any(
            row.has_constant for row in self.chain.rows
        ):
            return None
        loose = [
            replace(readings[0], relation=Relation.UP_TO_CONSTANT, varying=own)
            for own in self._varying()
        ]
        self.search = Search(self.claims, self.search.cited, looks_ahead=self.is_first)
        decision = self.search.run(loose, _FIRST_STEP_BUDGET).accepted if loose else None
        return decision and ruled(decision, warning=self._missing_constant(decision))

    def _first_step(self, result: Result) -> Ruling:
        item, name = self.chain.item, _named(self.left.term)
        if item.is_assertion:
            return self._assertion(result)
        if (
            name
            and name.kind != "density"
            and not self.scope.lowering(self.chain).is_standard(name)
        ):
            restated = [own for own in blame.closest(result) if self._restates(own, name)]
            return self._slip(restated, evidence_only=True) or given(
                "a new definition, or a further property"
            )
        if name and name.kind == "density":
            return self._about_density(result)
        is_derived = any(lead in self.chain.statement.lead for lead in (r"\implies", r"\iff"))
        if is_derived:
            follows = [
                own
                for own in result.failed
                if any(
                    rule.chain and rule.chain.order == self.chain.order - 1
                    for rule in own.equations
                )
            ]
            return self._slip(follows[:1], evidence_only=True) or given("an equation")
        several = (
            sum(bool(own.relations) for own in item.formula.statements) > 1
            and len(self.chain.relations) == 1
        )
        if several or prose.IMPOSING.search(
            item.sentence.rpartition("□")[2] if "let" in item.sentence.lower() else item.sentence
        ):
            if len(self.chain.relations) == 1:
                return given("an equation that is imposed or being solved")
        plain = [own for own in blame.closest(result) if not own.unmatched and not own.equations]
        if len(self.chain.relations) > 1 or (
            (plain and len(plain[0].names) > 1) or size(self.left.term) > 6
        ):  # type: ignore[arg-type]
            if found := self._slip(plain[:2], evidence_only=True):
                return found
            if (
                plain
                and self._looks_like_identity(plain[0])
                and (found := self._unexplained_or_refuted(result)).verdict is Verdict.REFUTED
            ):
                return found
        if (
            result.failed
            and self.chain.head
            and kinds(self.chain.head).isdisjoint(["int", "derivative", "ranged", "limit"])
        ):
            return given("an equation that is no identity")
        return self._undecided(result)

    def _looks_like_identity(self, reading: Reading) -> bool:
        return len(self.chain.relations) > 1 or len(reading.names) > 1

    def _restates(self, reading: Reading, name: Node) -> bool:
        """Whether the reading holds the name against its latest value, with no sign of a new one."""
        rules = self.search.definitions(name_of(name))
        source = rules[0].chain if rules else None
        if (
            not source
            or not reading.rules
            or reading.rules[0].chain is not source
            or reading.unmatched
        ):
            return False
        item = self.chain.item
        is_near = source.item.section == item.section and source.item is not item
        is_new = prose.DEFINING.search(item.sentence) or prose.IMPOSING.search(item.sentence)
        return is_near and size(reading.right) > 8 and (len(self.chain.relations) > 1 or not is_new)

    def _about_density(self, result: Result) -> Ruling:
        right = self.right.term
        if right is None or "density" not in kinds(right):
            if self.token.text == "=" and not self.right.has_constant:
                return given("part of the model")
            return (
                self._undecided(result)
                if result.unfolded and result.unfolded.rules
                else given("a density, up to a constant")
            )
        found = [
            node
            for side in (self.left.term, right)
            for node in side.walk()
            if node.kind == "density"
        ]  # type: ignore[union-attr]
        named = {own.text for node in found for part in node.children for own in part.children}
        is_bayes = right.kind == "quotient" and kinds(right) <= {
            "quotient",
            "product",
            "density",
            "variables",
            "variable",
            "symbol",
        }
        if (
            is_bayes
            and len(named) == 2
            and len({node.text for node in found}) == 1
            and result.failed
        ):
            if names(right) <= names(self.left.term) | set(
                map(name_of, found)
            ) and not prose.APPEALING.search(
                self.chain.item.sentence.replace("by", "").replace("from", "")
            ):  # type: ignore[arg-type]
                return self._refuted(result.failed[0], None) or self._undecided(result)
        return (
            given("a factorisation that the model assumes")
            if right.kind == "product"
            else self._undecided(result)
        )

    def _assertion(self, result: Result) -> Ruling:
        """A theorem's statement is held against its premises and against the end of its proof."""
        defined = [own for own in blame.closest(result) if own.rules and not own.unmatched]
        if _named(self.left.term) and (found := self._slip(defined[:1], evidence_only=True)):
            return found
        end = self.judge.conclusions.get((self.chain.item.theorem, self.chain.head))
        last = end.rows[-1] if end and end.order > self.chain.order else None
        if (
            last is None
            or last.term is None
            or self.right.term is None
            or len(self.chain.relations) > 1
        ):
            return given("what a theorem asserts")
        claims = Claims(self.scope, end)  # type: ignore[arg-type]
        held = Search(claims).run([Reading(last.term, self.right.term)], _FIRST_STEP_BUDGET)
        against = f"the end of the proof (line {last.place.line})"
        if held.accepted:
            return given(f"what a theorem asserts; it agrees with {against}")
        near = [own for own in held.failed[:1] if names(own.sides[1]) <= names(own.sides[0])]
        fix = blame.find_fix(claims, near, (None, self.right), edits.slips)
        is_slip = fix or blame.find_fix(claims, near, (last, None), edits.omissions)
        if is_slip and (decision := claims.refute(near[0])):
            return ruled(decision, fix=fix, against=against)
        return unknown(f"it was not shown to agree with {against}")

    def _later_step(self, result: Result) -> Ruling:
        previous = self.previous
        if previous and previous.verdict is Verdict.REFUTED and result.failed:
            cause = previous.cause or previous
            mended = (
                replace(self.left, term=cause.fix.edit.term)
                if cause.fix and cause.fix.row is self.left
                else self.chain.rows[self.at - 1]
            )
            if self._agree(mended, self.right) and (
                decision := self.claims.refute(blame.closest(result)[0])
            ):
                return ruled(decision, cause=cause)
        for row in (self.left, self.right):
            name = _named(row.term)
            if (
                name
                and not self.search.definitions(name_of(name))
                and not self.scope.lowering(self.chain).is_standard(name)
            ):
                other = self.right if row is self.left else self.left
                if other.term and name_of(name) not in names(other.term) and name.kind != "density":
                    if row is self.left or all(
                        name_of(name) not in names(own.term)
                        for own in self.chain.rows[: self.at]
                        if own.term
                    ):
                        return (
                            given("a definition") if row is self.left else self._undecided(result)
                        )
        return self._slip(
            blame.closest(result), evidence_only=False
        ) or self._unexplained_or_refuted(result)

    def _agree(self, left: Row, right: Row) -> Decision | None:
        readings = list(self._readings(left, right))
        return self.search.run(readings, _FIRST_STEP_BUDGET).accepted if readings else None

    def _editable(self) -> tuple[Row | None, Row]:
        is_sound = self.previous is not None and self.previous.accepted
        return None if is_sound or self.left.item is not self.chain.item else self.left, self.right

    def _slip(self, readings: Sequence[Reading], evidence_only: bool) -> Ruling | None:
        """Strong evidence: one small edit mends the step, or the rows around this one agree."""
        readings = [
            own
            for own in readings
            if not (
                names(own.sides[0]) - names(own.sides[1])
                and names(own.sides[1]) - names(own.sides[0])
            )
        ]
        if not readings:
            return None
        rows = self._editable()
        fix = blame.find_fix(self.claims, readings, rows, edits.slips)
        if not fix and not evidence_only:
            fix = blame.find_fix(
                self.claims, readings[:1], (None, self.right), blame.mistyped_letters(readings[0])
            )
        if fix:
            return self._refuted(fix.reading, fix)
        following = self.chain.relations[self.at + 1 : self.at + 2]
        if following and following[0].text == self.token.text and not evidence_only:
            left, right = map(names, readings[0].sides)
            if (
                right <= left
                and self._is_transparent(readings[0])
                and self._agree(self.left, self.chain.rows[self.at + 2])
            ):
                return self._refuted(readings[0], None)
        return None

    def _is_transparent(self, reading: Reading) -> bool:
        """Whether the middle row could not merely be the same thing in other words."""
        lower = self.claims.lowering(reading)
        opaque = [
            {
                node
                for node in side.walk()
                if node.kind in ("function", "density", "total") and not lower.is_standard(node)
            }
            for side in reading.sides
        ]
        return opaque[1] <= opaque[0] and not self.token.note

    def _refuted(self, reading: Reading, fix: Fix | None) -> Ruling | None:
        decision = self.claims.refute(reading)
        return decision and ruled(
            decision, fix=fix or blame.find_repair(self.claims, reading, self._editable())
        )

    def _unexplained_or_refuted(self, result: Result) -> Ruling:
        reading = result.unfolded
        if reading is None or (
            reading not in result.failed
            and not any(own.sides == reading.sides for own in result.failed)
        ):
            return self._undecided(result)
        if result.undecided or self.search.circle:
            return self._undecided(result)
        if blame.missing_fact(self.search, reading, self.at):
            return self._undecided(result)
        return self._refuted(reading, None) or self._undecided(result)

    def _undecided(self, result: Result) -> Ruling:
        if self.search.circle:
            return unknown(
                f"past a limit: definitions that run in a circle through {blame.shown([self.search.circle])}"
            )
        if decision := result.undecided:
            needs = ", ".join(map(pretty, decision.outcome.needs))
            return unknown(
                decision.outcome.method + (f"; it would be accepted if {needs}" if needs else ""),
                decision,
            )
        if result.failed:
            reading = blame.closest(result)[0]
            sign = (
                blame.missing_fact(self.search, reading, self.at)
                or "it may be meant as a condition"
            )
            claim = self.claims.build(reading)[0]
            return unknown(
                f"it is no identity as it stands, and {sign}" + settling(claim)
                if not is_costly(claim)
                else f"it was not proved, and {sign}",
                Decision(reading, claim, Outcome(Verdict.UNKNOWN, "the sides differ")),
            )
        return unknown(f"not read: {self.claims.obstacle or 'no rule applies'}")
