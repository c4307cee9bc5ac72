"""The document's equations, filed by the names that they speak of."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from derivations.latex.tree import Node, spanning
from derivations.reading.context import prose
from derivations.reading.context.chains import EQUALS, Chain, applied_to, density_in, exponential
from derivations.reading.context.conventions import Conventions
from derivations.reading.context.history import History
from derivations.reading.context.rules import (
    Rule,
    conditions_of,
    index_key,
    is_density_name,
    is_name,
    name_of,
    root,
)
from derivations.reading.notation import densities
from derivations.reading.notation.terms import (
    kinds,
    names,
    symbol,
)
from derivations.reading.notation.vocabulary import Vocabulary, components_name

# How many of a name's latest rules a step may look at.
_RECENT = 10
# For how many more displays a case holds, after the next one.
_CASE_REACH = 1


class Equations:
    def __init__(self, chains: Sequence[Chain], vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._conventions = Conventions(vocabulary)
        self._definitions: History[Rule] = History()
        self._others: History[Rule] = History()
        # Statements that say something of a name which no rule captures.
        self._mentions: History[Chain] = History()
        self._labelled: dict[str, list[Rule]] = {}
        self.own_functions: set[str] = set()
        # Equations such as y = Xβ + ε, which describe data and define nothing.
        self.models: set[Chain] = set()
        for chain, following in zip(chains, [*chains[1:], None], strict=False):
            beside = following if following and following.item is chain.item else None
            if beside and beside.rows[0].side.text == r"\dots":
                continue
            if beside and any(own.text == r"\sim" for own in beside.relations):
                self.models.add(chain)
            self._file(chain)

    def _file(self, chain: Chain) -> None:
        order, rules = chain.item.order, list(self._rules(chain))
        for rule in reversed(rules):
            if rule.is_definition:
                self._definitions.add(index_key(name_of(rule.pattern)), order, rule)
                if rule.pattern.kind == "function" and rule.parameters and _defines_family(rule):
                    self.own_functions.add(rule.pattern.text)
            else:
                for name in names(rule.pattern) - rule.parameters:
                    self._others.add(index_key(name), order, rule)
        for label in _labels(chain):
            self._labelled.setdefault(label, []).extend(rules)
        is_unread = any(row.term is None for row in chain.rows)
        if any(
            own.text == r"\sim" or (is_unread and own.text in EQUALS) for own in chain.relations
        ):
            trees = (row.side.tree for row in chain.rows if row.side.tree)
            letters = {node.text for tree in trees for node in tree.walk() if node.kind == "name"}
            first = chain.rows[0].term
            is_data = len(chain.rows) == 2 and chain.rows[1].side.text.startswith(r"\{")
            for name in () if is_data else names(first) if first and not is_unread else letters:
                self._mentions.add(name, order, chain)

    def _rules(self, chain: Chain) -> Iterator[Rule]:
        """The most useful first: a chain says above all that its head equals its end."""
        runs: list[list[Node]] = [[]]
        for token, row in zip((None, *chain.relations), chain.rows, strict=True):
            if (token and token.text not in EQUALS) or row.has_constant:
                runs.append([])
            if row.term and not row.has_constant:
                runs[-1].append(row.term)
        if chain.continues and chain.head and runs[0] and density_in(chain.head) is None:
            runs[0].insert(0, chain.head)
        yield from self._loose(chain)
        for terms in (run for run in runs if len(run) > 1):
            pairs = [(terms[0], terms[-1]), (terms[0], terms[1])]
            pairs += [pair for pair in pairwise(terms) if is_name(pair[0])]
            pairs += [(terms[0], term) for term in terms[2:-1][-2:]]
            for left, right in dict.fromkeys(pairs):
                if left != right and names(left):
                    yield from self._oriented(left, right, chain)
            backward = [(terms[-1], terms[0]), (terms[-1], terms[-2])]
            backward += [(after, before) for before, after in pairwise(terms) if is_name(after)]
            for left, right in dict.fromkeys(backward):
                if left != right and names(left):
                    yield Rule(left, right, chain, self._free_indices(left), is_reversed=True)
        if chain.relations and chain.relations[0].text == r"\sim" and chain.head:
            if chain.head.kind in ("symbol", "element") and (
                law := applied_to(chain.head, chain.rows[1].term)
            ):
                yield from self._moments(law, chain)

    def _moments(self, law: Node, chain: Chain) -> Iterator[Rule]:
        family = densities.family_of(law.text)
        if family and family.name == "Normal" and len(law.children) == 3:
            for moment, value in zip(("E", "Var"), law.children[1:], strict=True):
                yield from self._oriented(spanning("call", moment, law[0]), value, chain)

    def _loose(self, chain: Chain) -> Iterator[Rule]:
        density, last = density_in(chain.head), chain.rows[-1].term
        relations = {token.text for token in chain.relations}
        is_loose = r"\propto" in relations or any(row.has_constant for row in chain.rows)
        if density and last and is_loose and relations <= {*EQUALS, r"\propto"}:
            if density is chain.head or r"\propto" not in relations:
                value = last if density is chain.head else exponential(last)
                yield Rule(density, value, chain, is_loose=True)

    def _oriented(self, left: Node, right: Node, chain: Chain) -> Iterator[Rule]:
        if (left.kind, left.text) == ("call", "log") and is_name(left[0]):
            left, right = left[0], exponential(right)
        elif left.kind == "power" and is_name(left[0]) and not names(left[1]):
            if name_of(left[0]) not in names(right) and left[0].kind != "density":
                yield Rule(left, right, chain, self._parameters(left[0], right))
                left, right = left[0], root(right, left[1])
        parameters = self._parameters(left, right)
        yield Rule(left, right, chain, parameters)
        if left.kind == "function" and all(own.kind == "symbol" for own in left.children):
            if parameters and left.text.startswith(r"{\mathrm") and "|" not in left.text:
                yield Rule(symbol(left.text[1:-1]), right, chain)
        if left.kind == "density" and (right.kind, right.text) == ("ranged", "prod"):
            yield from _one_observation(left, right, chain)

    def _free_indices(self, pattern: Node) -> frozenset[str]:
        elements = (node for node in pattern.walk() if node.kind == "element")
        indices = {own.text for node in elements for own in node.children}
        counts = self._vocabulary.counts - self._vocabulary.ranges.keys()
        return (names(pattern) & indices) - counts

    def _parameters(self, pattern: Node, value: Node) -> frozenset[str]:
        """Free indices stand for any index, and a function's arguments for any value."""
        found = self._free_indices(pattern)
        if pattern.kind in ("function", "density"):
            given = (
                pattern.children
                if pattern.kind == "function"
                else [own[0] for part in pattern.children for own in part.children]
            )
            bases = [own[0] if own.kind == "power" else own for own in given]
            letters = {own.text for own in bases if own.kind == "symbol"}
            used = {own for own in letters if {own, components_name(own)} & names(value)}
            found |= letters if "|" in pattern.text and used else used
        return frozenset(found)

    def _visible(self, history: History[Rule], name: str, chain: Chain) -> list[Rule]:
        """The "where" clause first, then what came before, the latest first."""
        item = chain.item
        count = _RECENT + 6 * (item.reach - item.order)
        found = history.until(
            index_key(name), item.reach, count * (5 if is_density_name(name) else 1)
        )
        fitting = (
            rule
            for rule in found
            if not is_name(rule.pattern)
            or conditions_of(name_of(rule.pattern)) <= conditions_of(name)
        )
        usable = [rule for rule in fitting if rule.chain and may_use(chain, rule.chain)][:count]
        later = [rule for rule in usable if rule.chain and rule.chain.order > chain.order]
        return sorted(later, key=lambda rule: rule.chain.order) + [
            rule for rule in usable if rule not in later
        ]  # type: ignore[union-attr]

    def definitions(self, name: str, chain: Chain) -> list[Rule]:
        return self._visible(self._definitions, name, chain) or self._conventions.definitions(name)

    def others(self, name: str, chain: Chain) -> list[Rule]:
        return self._visible(self._others, name, chain) + self._conventions.others(name)

    def announced(self, name: str, chain: Chain) -> list[Rule]:
        """The next definition, for a result that is stated before its parameters are found."""
        found = self._definitions.after(name, chain.item.order, 4)
        nearest = [
            rule for rule in found if rule.chain and rule.chain.item.section == chain.item.section
        ]
        return [rule for rule in nearest if rule.chain is nearest[0].chain][::-1][:1]

    def cited(self, labels: Iterable[str], chain: Chain) -> list[Rule]:
        rules = (rule for label in labels for rule in self._labelled.get(label, ()))
        return [
            rule
            for rule in rules
            if rule.chain and rule.chain.order < chain.order and may_use(chain, rule.chain)
        ]

    def mentions(self, name: str, chain: Chain) -> list[Chain]:
        found = self._mentions.until(name, chain.item.reach, 3)
        return [own for own in found if own is not chain and own.item.section == chain.item.section]


def may_use(chain: Chain, source: Chain) -> bool:
    """Whether a step of `chain` may rest on `source`."""
    if source is chain or source is chain.continues:
        return False
    if source.item.is_assertion and source.item.theorem == chain.item.theorem:
        return False
    if _is_case(source) and chain.item.displays_before > source.item.displays_before + _CASE_REACH:
        return False
    if source.order < chain.order or source.item is not chain.item:
        return True
    # Later rows of a display explain its names, unless they go on to solve it.
    lead = source.statement.lead
    if r"\implies" in lead or r"\iff" in lead or source.head == chain.head:
        return False
    return (
        bool(lead.strip("\\ "))
        or density_in(chain.head) is not None
        or (
            chain.head is not None
            and is_name(chain.head)
            and source.head is not None
            and is_name(source.head)
        )
    )


def _is_case(chain: Chain) -> bool:
    """Whether a chain is the "n = 1" of "if n = 1"."""
    value = chain.rows[-1].term
    return bool(
        value
        and not names(value)
        and not chain.item.is_display
        and not chain.item.is_premise
        and prose.CASE.search(chain.item.sentence)
    )


def _labels(chain: Chain) -> list[str]:
    return [label.text for label in chain.item.formula.labels]


def _defines_family(rule: Rule) -> bool:
    return len(rule.parameters) == len(rule.pattern.children) and "density" not in kinds(rule.value)


def _one_observation(joint: Node, product: Node, chain: Chain) -> Iterator[Rule]:
    """If p(D | θ) = ∏ f(xₙ), then p(xₙ | θ) = f(xₙ)."""
    body, index = product[0], product[1]
    elements = {
        node for node in body.walk() if node.kind == "element" and node.children == (index,)
    }
    if len(elements) == 1 and "density" not in kinds(body):
        (element,) = elements
        variable = Node("variable", f"{element.text}_{{{index.text}}}", (element,))
        single = Node("density", joint.text, (Node("variables", "", (variable,)), joint[1]))
        yield Rule(single, body, chain, frozenset([index.text]))
