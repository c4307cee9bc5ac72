"""How one document uses its letters: which are sequences, indices or functions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from derivations.checking.latex.commands import ACCENTS
from derivations.checking.latex.rows import Formula
from derivations.checking.latex.tree import EMPTY, Node, spell
from derivations.checking.notation import arms, binders, syntax
from derivations.checking.notation.syntax import big_operator, brackets, split_name, use_key
from derivations.checking.terms.names import is_bold, is_capital, letter, plain
from derivations.checking.terms.trees import MOMENTS

_OF_MOMENTS = ("E", "Var", "Cov", r"\langle", r"\int")
_REAL_SPACE = re.compile(r"\\math\w+\{R\}\^\{?[A-Za-z2-9](?:\+1)?\}?")
_OTHER_NORM = re.compile(r"(?:\\ell|[lL])[_^]\{(?:1|p|\\infty)\}")
_COMPLEMENT = re.compile(r"\+1-([A-Z])_\{[ij]\}")
_LAYERS = ("l", "L", r"\ell")
_TRANSPOSING = re.compile(r"(?:-|\*|\(\w\))T")
_PI, _E = Node("name", r"\pi"), Node("name", "e")
_USUALLY_RANDOM = ("X", "Y", "Z", "S", "T", r"\xi", r"\eta", r"\hat")
_COEFFICIENTS = (r"\beta", r"\gamma", r"\theta")


@dataclass
class Vocabulary:
    sequences: set[str] = field(default_factory=set)
    # How many indices a sequence was seen with.
    arities: set[tuple[str, int]] = field(default_factory=set)
    indices: set[str] = field(default_factory=lambda: set("ijk"))
    # The ranges that each index is summed over, and the letters that end them.
    ranges: dict[str, dict[tuple[Node, Node], None]] = field(default_factory=dict)
    counts: set[str] = field(default_factory=set)
    # Letters with the subscript t, which are sequences once t is known to be an index.
    in_time: set[str] = field(default_factory=set)
    # Which of i to l and the digits each letter has as a subscript. With two it is a sequence.
    subscripts: dict[str, dict[str, None]] = field(default_factory=dict)
    # Sequences with a place, and their number of places, where an index runs from 0.
    from_zero: set[tuple[str, int, int]] = field(default_factory=set)
    # Letters whose formula holds their own subscript 0, and those with a subscript such as t − 1.
    updated: set[str] = field(default_factory=set)
    shifted: set[str] = field(default_factory=set)
    # Names such as `I_n` that stand for an integral or a sum.
    totals: set[str] = field(default_factory=set)
    applied: set[str] = field(default_factory=set)
    defined_functions: set[str] = field(default_factory=set)
    # Those whose formula holds their argument, as that of a moment does not.
    true_functions: set[str] = field(default_factory=set)
    # The f of `f: X → Y`.
    maps: set[str] = field(default_factory=set)
    before_brackets: set[str] = field(default_factory=set)
    # Signs such as `*` to which the document gives a meaning of its own.
    defined_operators: set[str] = field(default_factory=set)
    complex_names: set[str] = field(default_factory=set)
    # Letters that end a product somewhere, as an operator cannot.
    values: set[str] = field(default_factory=set)
    # Letters and subscripts of the variables of derivatives.
    differentiated: set[tuple[str, str]] = field(default_factory=set)
    # The w of `∇_w` and of `∇f(w)`.
    gradient_variables: set[str] = field(default_factory=set)
    # Letters that stand alone somewhere, and those that the document gives a meaning or domain.
    alone: set[str] = field(default_factory=set)
    introduced: set[str] = field(default_factory=set)
    # Letters that the prose names by themselves.
    named: set[str] = field(default_factory=set)
    differentials: set[str] = field(default_factory=set)
    # Whether δ is a quantity of the document's own, and not Kronecker's.
    has_own_delta: bool = False
    # How often a factor with `^T` has another factor after it.
    raised_to_t: int = 0
    # Whether it is once used as only a transpose is, as in `X^T X`.
    has_squared_t: bool = False
    # How often a prime is used as only a transpose is, as in `X'X`, and how often `^\top` is.
    primed_squares: int = 0
    transposes: int = 0
    # How often `^t` is used so, and whether some superscript such as `t + 1` shows it is a number.
    lower_t_squares: int = 0
    has_power_of_t: bool = False
    # Letters whose superscript counts the rounds of an update, as in `θ^{t+1} = θ^t − …`.
    iterated: set[str] = field(default_factory=set)
    # Letters at which 0 and 1 name the arms of a trial, as in `Y¹ − Y⁰` and `y(1) − y(0)`.
    with_arms: set[str] = field(default_factory=set)
    # Capitals with an index that are taken from 1, as in `1 − Dᵢ`.
    complemented: set[str] = field(default_factory=set)
    # Whether the spread of some normal distribution is written as a square.
    has_squared_spread: bool = False
    # Whether the prose says that it is a standard deviation.
    spread_is_deviation: bool = False
    # Whether a plain V or D is applied to a random variable, as in `V(X)`.
    plain_variances: dict[str, bool] = field(default_factory=dict)
    # Whether a plain E stands before one, as in `EX`.
    has_bare_mean: bool = False
    # Letters, with or without a subscript, that lie in ℝⁿ or have a norm.
    vectors: set[tuple[str, bool]] = field(default_factory=set)
    # Whether e is a quantity of the document's own, such as a residual.
    has_own_e: bool = False
    # Whether a norm with no subscript is not Euclid's, and whether `‖·‖` was the last formula.
    has_own_norm: bool = False
    is_after_norm: bool = False
    has_sum_sign: bool = False
    # Whether `f(x | y)` stands somewhere, so that f may be any density.
    has_conditional_f: bool = False
    # Whether the prose speaks of a transition matrix.
    has_transitions: bool = False
    # Superscripts that name a layer, as that of `∂w^l` does.
    layers: set[str] = field(default_factory=set)
    # Whether some integral comes with a `+ C`.
    has_plus_c: bool = False
    # The base that the prose gives `log`, and whether it only speaks of bits.
    log_base: str = ""
    may_be_base_two: bool = False

    @property
    def primes_transpose(self) -> bool:
        return self.primed_squares > self.transposes

    @property
    def sigma_sums(self) -> bool:
        """Whether a bare Σ is written for ∑, as it can be nothing else."""
        is_matrix = self.transposes or self.primed_squares or r"\Sigma" in self.values | self.named
        return not (is_matrix or self.has_sum_sign)

    def is_count(self, index: str) -> bool:
        """Whether an index's capital is a number, which the index may then run up to."""
        capital = index.upper()
        if any(last.text == capital for _, last in self.ranges.get(index, ())):
            return True
        return index in "kn" and capital in self.values | self.named and index not in self.ranges

    def counts_from_zero(self, stem: str, place: int, arity: int) -> bool:
        """Whether a 0 in a subscript is an index, and no mark of a prior or an intercept."""
        is_member = arity == 1 and (stem not in self.updated or stem in self.shifted)
        return is_member or (stem, place, arity) in self.from_zero

    def learn(self, formula: Formula, is_display: bool) -> None:
        trees = [side.tree for own in formula.statements for side in own.sides if side.tree]
        nodes = [node for tree in trees for node in tree.walk()]
        bound = {name for node in _operators(nodes) for name in self._bound_by(node)}
        if any(node.text == r"\int" for node in nodes):
            self.has_plus_c |= any(own.kind == "sum" and own[-1][0].text == "C" for own in trees)
        has_dots = any(node.text == r"\dots" for node in nodes)
        for statement in formula.statements:
            first = statement.sides[0].tree
            if first and statement.relations:
                self._introduce(first, statement.relations[0].text)
                if statement.sides[1].tree and statement.relations[0].text in ("=", ":="):
                    self._define(first, statement.sides[1].tree)
                if has_dots and first.kind == "name" and statement.sides[1].text in ("0", "1"):
                    bound.add(first.text)
        for name, spaces in pairwise(formula.statements):
            if [token.text for token in spaces.relations] == [r"\to"] and not name.relations:
                self.maps.add(name.sides[0].text)
        self.indices |= bound
        self._norm(trees, formula)
        self.with_arms.update(stem for tree in trees for stem in arms.stems_in(tree))
        for vector in filter(None, map(split_name, _vectors(formula, nodes))):
            self.vectors.add((vector[0], vector[1] != EMPTY))
        # The T of `^{-T}` and `^{(i)T}` is no number.
        uppers = (node[2] for node in nodes if node.kind == "script" and node[2].children)
        marks = {
            id(part)
            for upper in uppers
            if _TRANSPOSING.fullmatch(spell(upper))
            for part in upper.walk()
        }
        for node in nodes:
            if node.kind == "script" and node[1] != EMPTY and not big_operator(node):
                self._subscript(node, bound, has_dots)
            if id(node) not in marks:
                self._uses(node)
            self._special_letters(node)
        for stem, index in self.differentiated:
            if index in ("i", "j", "k") and any(node.text == stem for node in _bare(nodes)):
                # In ∂(wᵀx)/∂wⱼ the subscript picks an entry.
                bound.add(index)
                for node in (node for node in nodes if syntax.scripts_of(node)[0].text == index):
                    self._subscript(node, bound, has_dots)
        self.indices.update(index for stem, index in self.differentiated if stem in self.sequences)
        for statement in formula.statements:
            relations = {token.text for token in statement.relations}
            is_bounded = {"<", r"\le"} & relations and [own.text for own in statement.sides][
                1:
            ] == [r"\pi", "1"]
            if is_bounded:
                self.introduced.add(r"\pi")
        if "t" in self.indices:
            self.sequences |= self.in_time
            self.arities.update((own, 1) for own in self.in_time)
        # In "let $f$ be a function", f is only named.
        is_named = not is_display and not any(own.relations for own in formula.statements)
        if is_named and len(trees) == 1:
            self.with_arms.update(arms.stem_named(trees[0]))
        keys = (key for tree in trees if (key := use_key(tree)))
        for key in keys:
            (self.named if is_named else self.alone).add(key)
            self.values.update(() if is_named else [key])

    def _norm(self, trees: Sequence[Node], formula: Formula) -> None:
        """`‖x‖ = ∑ |xᵢ|`, or "‖·‖ is the ℓ₁ norm"."""
        first = trees[0] if trees else EMPTY
        self.has_own_norm |= self.is_after_norm and _OTHER_NORM.fullmatch(spell(first)) is not None
        self.is_after_norm = any(own.sides[0].text == r"\|\cdot\|" for own in formula.statements)
        if first.text == r"\|" and first[0].kind == "name" and len(trees) > 1:
            signs = {node.text for node in trees[1].walk()}
            self.has_own_norm |= "|" in signs and signs.isdisjoint([r"\sqrt", r"\|", "2"])

    def _special_letters(self, node: Node) -> None:
        """A π that has a density, or is taken from 1, is a probability. δ̂ is no Kronecker's δ."""
        if node.kind == "sum" and (dummy := _COMPLEMENT.fullmatch(spell(node))):
            self.complemented.add(dummy[1])
        self.has_sum_sign |= node.text == r"\sum"
        if node.kind == "script" and node[0].text == r"\Sigma" and node[2].kind == "sum":
            self.values.update([r"\Sigma"] if node[1] == EMPTY else ())
        if node.children and node[0].text == "e" and node.kind in ("script", "command"):
            is_marked = node.kind == "script" and (
                node[1] != EMPTY or node[2].text in ("'", r"\top")
            )
            self.has_own_e |= is_marked or node.text in ACCENTS
        if node.kind == "script" and node[2].text == "'" and node[0].text == "(":
            factors = [use_key(factor) or "" for factor in node[0][0].children]
            is_product = node[0][0].kind == "run" and all(factors)
            self.primed_squares += is_product and sum(map(is_capital, factors)) > 1
        if node.kind == "command" and node.text in ACCENTS and node[0].text == r"\delta":
            self.has_own_delta = True
        elif node.kind == "sum" and _PI.key in node.key and spell(node) == r"+1-\pi":
            self.introduced.add(r"\pi")
        elif node.kind == "sum" and node[-1][0] == _E:
            self.has_own_e |= any(term[0].kind == "run" for term in node.children)
        elif node.kind == "run":
            for head, after in pairwise(node.children):
                if letter(use_key(head) or "") in ("N", "Normal") and after.kind == "group":
                    spread = syntax.parts_of(after[0])[-1].walk()
                    self.has_squared_spread |= any(
                        syntax.scripts_of(part)[1].text == "2" for part in spread
                    )
                if head.text == "f" and after.kind == "group":
                    self.has_conditional_f |= any(
                        sign.text == "|" for sign in syntax.parts_of(after[0])
                    )
                self._moment(head, after)
                inside = after[0] if after.kind == "group" and head.text == "p" else EMPTY
                self.has_own_e |= any(part.text == "e" for part in syntax.parts_of(inside))
                if _PI in (inside, *inside.children) and inside.kind in ("name", "list"):
                    self.introduced.add(r"\pi")

    def _moment(self, head: Node, after: Node) -> None:
        """V(X) is a variance, and an e that is averaged with no exponent is an error term."""
        inside = after[0] if after.kind == "group" else after
        if head.text in ("V", "D", "E") and inside.kind != "list":
            if any(part.text in _USUALLY_RANDOM for part in after.walk()):
                self.has_bare_mean |= head.text == "E" and syntax.base_of(after).isupper()
                self.plain_variances.setdefault(head.text, True)
            elif head.text == "D" and inside is not after and inside.text not in ("c", "C"):
                self.plain_variances["D"] = False  # As a deviance or a discriminator is.
        if after.kind == "group" and plain(head.text) in MOMENTS:
            holders = (part for part in after.walk() if part.kind != "script")
            self.introduced.update("e" for holder in holders if _E in holder.children)

    def _introduce(self, left: Node, relation: str) -> None:
        if left.kind == "name" and relation in ("=", ":=", r"\in", r"\sim", ">"):
            self.introduced.add(left.text)
        is_applied = left.kind == "run" and len(left.children) == 2 and _is_simple_argument(left[1])
        if is_applied and relation in ("=", ":=") and (key := use_key(left[0])):
            self.defined_functions.add(key)

    def _define(self, left: Node, right: Node) -> None:
        items = syntax.items_of(left)
        stem, lower, upper = split_name(left) or ("", EMPTY, EMPTY)
        if lower.kind == "name" and f"{stem}_{{0}}" in map(use_key, right.walk()):
            self.updated.add(stem)
        if _is_shifted(upper) and upper[0][0].text in "tk" and letter(stem) != "e":
            letters = {node.text for node in right.walk() if node.kind == "name"} - {"t", "k"}
            is_update = upper[0][0].text == "t" or (
                right.kind == "sum" and right[0][0].kind == "script"
            )
            if is_update and letters > {letter(stem)}:
                self.iterated.add(stem)
        if left.kind == "script" and any(node.text in (r"\int", r"\sum") for node in right.walk()):
            self.totals.add((split_name(left) or [""])[0])
        if len(items) == 3 and items[1].text == "*" and items[0].kind == items[2].kind == "name":
            if {items[0].text, items[2].text} <= binders.free_letters(right):
                self.defined_operators.add("*")
        elif len(items) == 2 and (group := brackets(items[1])) and (key := use_key(items[0])):
            argument = use_key(group[0]) or ""
            is_moment = any(plain(node.text) in _OF_MOMENTS for node in right.walk())
            is_held = argument in binders.free_letters(right) and use_key(right) != argument
            if is_held and not is_moment and letter(argument).islower() and group.text == "(":
                self.true_functions.add(key)
        elif (key := use_key(left)) and right.kind == "sum":
            terms = (syntax.items_of(term[0]) for term in right.children)
            has_unit = any(plain(item.text) == "i" for items in terms for item in items)
            if has_unit and "i" not in binders.context_of((left, right)).indices:
                self.complex_names.add(key)

    def _bound_by(self, operator: Node) -> Iterable[str]:
        signed = binders.under(operator)
        if ends := binders.written_ends(signed):
            for index in signed.letters:
                self.ranges.setdefault(index, {})[ends] = None
            self.counts.update(node.text for node in ends[1].walk() if node.kind == "name")
        letters = signed.letters if signed.subjects else ["i"]
        return (name for name in letters if "_" not in name)

    def _subscript(self, node: Node, bound: set[str], has_dots: bool) -> None:
        parts = split_name(node)
        letters = [own.text for own in node[1].walk() if own.kind == "name" and own.text.isalpha()]
        if parts and node[1].kind == "sum":
            self.shifted.add(parts[0])
        if parts and node[1].text == "t":
            self.in_time.add(parts[0])
        if parts and node[1].text in ("i", "j", "k", "l", "1", "2"):
            seen = self.subscripts.setdefault(parts[0], {})
            seen[node[1].text.replace("2", "1")] = None
            if len(seen) > 1:
                self.indices.update({"l"} & seen.keys())
                self.sequences.add(parts[0])
                self.arities.add((parts[0], 1))
        if parts and not bound.isdisjoint(letters):
            self.sequences.add(parts[0])
            self.arities.add((parts[0], len(letters) if node[1].kind != "sum" else 1))
            self.counts.update(set(letters) - self.indices if has_dots else ())
            for (_, place), index in binders.slots(node):
                if index in bound and any(
                    first.text == "0" for first, _ in self.ranges.get(index, ())
                ):
                    self.from_zero.add((parts[0], place, len(letters)))
        elif parts and _is_worked_pair(node[1]):
            self.sequences.add(parts[0])
            self.arities.add((parts[0], 2))
        elif parts and _is_shifted(node[1]):
            self.sequences.add(parts[0])
            self.arities.add((parts[0], 1))
            self.indices.add(letters[0])
        elif parts and has_dots and len(letters) == 1 and node[1].kind in ("name", "sum"):
            self.sequences.add(parts[0])
            self.arities.add((parts[0], 1))
            self.counts.add(letters[0])
        elif parts and has_dots and node[1].kind == "number" and node[1].text not in "012":
            if len(node[1].text) == 1 or node[1].text.endswith("0"):
                self.sequences.add(parts[0])
                self.arities.add((parts[0], 1))
        elif parts and has_dots and letters and node[1].kind in ("run", "list"):
            self.sequences.add(parts[0])
            self.arities.update((parts[0], count) for count in {len(letters), 2})
            self.counts.update(letters)

    def _uses(self, node: Node) -> None:
        if node.kind == "command" and node.text in ACCENTS:
            return
        children = node.children[:1] if node.kind == "script" else node.children
        if node.kind == "script":
            is_worked = _is_shifted(node[2]) and node[2][0][0].text == "t"
            self.has_power_of_t |= is_worked and not syntax.big_operator(node)
            children = tuple(child for child in node.children[2:] if child.text != "T")
        for child, after in zip(children, (*children[1:], EMPTY), strict=False):
            key = use_key(child)
            if (
                node.kind == "run"
                and after != EMPTY
                and child.kind == "script"
                and not big_operator(child)
            ):
                self.raised_to_t += child[2].text == "T" and child[0].text != r"\int"
                self.has_squared_t |= child[2].text == "T" and _is_squared(child, children)
                self.transposes += plain(child[2].text) in ("T", r"\top")
                self.primed_squares += child[2].text == "'" and (
                    _is_squared(child, children) or _is_inner_product(child, after)
                )
                self.lower_t_squares += child[2].text == "t" and _is_squared(child, children)
            if key and (after == EMPTY or node.kind != "run" or after.text in ("/", r"\cdot")):
                self.values.add(key)
            if key and key.startswith(r"\nabla"):
                self._gradient(child, children[children.index(child) + 1 :])
            if key == r"\partial" and (name := split_name(after)) and name[2].text in _LAYERS:
                self.layers.add(name[2].text)
            if key == r"\partial" and (name := split_name(after)) and name[1].text.isalpha():
                self.differentiated.add((name[0], name[1].text))
            if node.kind == "run" and key in ("d", r"\mathrm{d}") and use_key(after):
                self.differentials.add(spell(after))
            if key and node.kind == "run" and brackets(after):
                self.before_brackets.add(key)
                if _is_simple_argument(after):
                    self.applied.add(key)
            elif key:
                self.alone.add(key)

    def _gradient(self, sign: Node, after: Sequence[Node]) -> None:
        variable = syntax.scripts_of(sign)[0]
        if variable == EMPTY and len(after) > 1 and split_name(after[0]) and after[1].text == "(":
            variable = after[1][0]
        if variable.kind == "name":
            self.gradient_variables.add(variable.text)


def _bare(nodes: Iterable[Node]) -> Iterator[Node]:
    """The factors of products, without a transpose."""
    for factor in (factor for node in nodes if node.kind == "run" for factor in node.children):
        yield factor[0] if factor.kind == "script" and factor[1] == EMPTY else factor


def _vectors(formula: Formula, nodes: Iterable[Node]) -> Iterator[Node]:
    yield from (node[0] for node in nodes if (node.kind, node.text) == ("group", r"\|"))
    listed: list[Node] = []
    for statement in formula.statements:
        first, last = statement.sides[0].tree, statement.sides[-1]
        listed += [first] if first else []
        if statement.relations:
            if statement.relations[-1].text == r"\in" and _REAL_SPACE.fullmatch(last.text):
                yield from listed
            listed = []


def _operators(nodes: Iterable[Node]) -> Iterable[Node]:
    """Sums and products, each once: with its scripts if it has any."""
    previous = EMPTY
    for node in nodes:
        if big_operator(node) and not (previous.kind == "script" and previous[0] is node):
            yield node
        previous = node


def _is_squared(primed: Node, items: Sequence[Node]) -> bool:
    """Whether a primed factor meets itself again in its product, as in `X'X` and `z'Wz`."""
    bare = (
        primed[0]
        if primed[1] == EMPTY
        else primed.become("script", "", *primed.children[:2], EMPTY)
    )
    later = items[items.index(primed) + 1 :]
    if bare not in later:
        return False
    is_applied = any(map(brackets, later[later.index(bare) + 1 :][:1]))
    if (
        bare.kind != "group"
        and brackets(later[0])
        and (is_applied or _is_simple_argument(later[0]))
    ):
        return False
    letters = (node.text for item in (bare, *later[: later.index(bare)]) for node in item.walk())
    return any(is_bold(name) or letter(name).lstrip("\\")[:1].isupper() for name in letters)


def _is_inner_product(primed: Node, after: Node) -> bool:
    """`𝐱'𝐲` and `x'β`, where the prime can hardly mark another x."""
    left, right = use_key(primed) or "", use_key(after) or ""
    if is_bold(left):
        return is_bold(right) and not is_capital(left)
    return letter(left) in ("x", "X", "z", "Z") and letter(right) in _COEFFICIENTS


def _is_shifted(lower: Node) -> bool:
    """Whether a subscript is like the `t - 1` of a sequence in time."""
    if lower.kind != "sum" or len(lower.children) != 2:
        return False
    return lower[0][0].text in ("t", "k", "i", "j") and lower[1][0].kind == "number"


def _is_worked_pair(lower: Node) -> bool:
    """Whether a subscript is like the `i, 2j + 1` of a table."""
    places = lower.children[::2] if lower.kind == "list" and lower[1].text == "," else ()
    are_indices = all(set(syntax.letters_of(place)) & set("ijk") for place in places)
    return len(places) == 2 and are_indices and any(place.children for place in places)


def _is_simple_argument(node: Node) -> bool:
    """Nobody brackets a lone letter or a list to multiply by it."""
    group = brackets(node)
    if group is None:
        return False
    name = split_name(group[0])
    if name and node.kind == "script" and is_capital(name[0]) and node[2].kind != "number":
        return False  # As in `A (B)^{-1}`.
    if name and node.kind == "script" and name[2] != EMPTY:
        return False  # The brackets of `λ (c^{[m]})²` only part two superscripts.
    return group[0].kind in ("list", "number") or bool(name and name[2].kind != "sum")
