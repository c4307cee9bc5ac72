"""The plates of each name, and the size of its values.

Each index, each sequence and each side of a vector or matrix is an axis. Two axes are one if the
statements say so: `rate[z[n]]` joins z's categories to the plate of `rate`, and `A*z` joins the
columns of A to the length of z. What no index letter names gets a free letter.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_lowercase

from sympy import Basic, Expr, Symbol

from derivations.families import FAMILIES
from derivations.families.domains import Domain, Kind
from derivations.kernel.matrices import MatrixSymbol
from derivations.models.bayes.model import Plate
from derivations.models.bayes.names import unused
from derivations.models.bayes.statements.inference import IDENTITY
from derivations.models.bayes.statements.structure import DIMENSION, is_size_name
from derivations.models.bayes.statements.syntax import Line, Tree

MAX_SIZE = 1_000_000
_RANKS = {Kind.SCALAR: 0, Kind.SEQUENCE: 1, Kind.VECTOR: 1, Kind.MATRIX: 2}

# An index letter, or a name with the role that the axis has for it.
_Axis = str | tuple[str, str]
# The rows and columns of a part of an argument. None stands for a side of length 1.
_Sides = tuple[_Axis | None, _Axis | None]
_NUMBER: _Sides = (None, None)


@dataclass(frozen=True)
class Axes:
    """Each mapping goes by the name of a variable."""

    domains: Mapping[str, Domain]
    plates: Mapping[str, tuple[Plate, ...]]
    shapes: Mapping[str, tuple[Expr, ...]]
    choices: Mapping[str, Plate]
    # The size of the distribution that a name is drawn from.
    lengths: Mapping[str, Expr | None]
    every_plate: tuple[Plate, ...]
    first: Plate
    dimension: Expr | None
    # The sizes that an argument may mention, and those that are given a value.
    named_sizes: dict[str, Expr] = field(default_factory=dict)
    values: Mapping[Symbol, int] = field(default_factory=dict)


def flat_axes(
    statements: Sequence[Line],
    domains: Mapping[str, Domain],
    own_leaves: Mapping[str, Basic],
    size: Symbol | None,
) -> Axes:
    """With no `observed` line there is one plate, of size N, and one dimension."""
    letter = next(line.target.parts[0].text for line in statements if line.target.parts)
    index = _positive(unused([letter] * (len(letter) == 1) + [*"nij"], domains))
    plate = Plate(index, size or Symbol(unused("NMT", domains), integer=True, nonnegative=True))
    dimension = _one_dimension(domains, own_leaves)
    categories = Plate(_positive(unused("kjl", {*domains, index.name})), dimension)
    has_sequences = any(domain.kind is Kind.SEQUENCE for domain in domains.values())
    names = [name for line in statements for name in (line.target, *line.mentions)]
    return Axes(
        domains,
        {name.text: (plate,) * len(name.parts) for name in names},
        {name: (dimension,) * _RANKS[domain.kind] for name, domain in domains.items()},
        {line.target.text: categories for line in statements if _is_category(line)},
        {line.target.text: dimension for line in statements},
        (plate, categories) if has_sequences else (plate,),
        plate,
        dimension,
    )


def _one_dimension(domains: Mapping[str, Domain], own_leaves: Mapping[str, Basic]) -> Expr | None:
    kinds = {domain.kind for domain in domains.values()} - {Kind.SCALAR}
    for leaf in own_leaves.values():
        if isinstance(leaf, MatrixSymbol) and leaf.args[1].is_Symbol:
            return leaf.args[1]
    letters = "KJL" if kinds == {Kind.SEQUENCE} else "DPQ"
    return _positive(unused(letters, domains)) if kinds else None


def inferred_axes(
    statements: Sequence[Line],
    defaults: Mapping[str, Line],
    domains: Mapping[str, Domain],
    observed: Collection[str],
) -> Axes:
    """Each index letter is a plate whose size is its capital."""
    # What is observed comes first, so that its vectors have the length D.
    lines = sorted(statements, key=lambda line: line.target.text not in observed)
    joins = _Joins(lines, domains)
    sizes = _Sizes(joins, lines, defaults, observed)

    def plate(axis: _Axis) -> Plate:
        return sizes.plates[joins.root(axis)]

    def size(axis: _Axis) -> Symbol:
        return sizes.symbols[joins.root(axis)]

    names = joins.domains
    vectors = [size(axis) for axis in joins.sides]
    sequences = [size(joins.shape(n)[0]) for n in names if names[n].kind is Kind.SEQUENCE]
    first = next((plate(t.parts[0].text) for t in (ln.target for ln in lines) if t.parts), None)
    return Axes(
        names,
        {name: tuple(map(plate, joins.indices(name))) for name in names},
        {name: tuple(map(size, joins.shape(name))) for name in names},
        {name: plate((name, "choices")) for name in joins.pointers},
        {line.target.text: size(axis) if (axis := _length(line)) else None for line in lines},
        tuple(sizes.plates.values()),
        first or Plate(_positive("n"), Symbol("N", integer=True, nonnegative=True)),
        next(iter(vectors + sequences), None),
        {name: size(letter) for letter in joins.letters if (name := letter.upper()) != IDENTITY},
        sizes.values,
    )


class _Joins:
    """Which axes are one, by union and find."""

    def __init__(self, lines: Sequence[Line], domains: Mapping[str, Domain]) -> None:
        self.parents: dict[_Axis, _Axis] = {}
        self.letters = list(dict.fromkeys(i.text for line in lines for i in line.target.parts))
        capitals = {letter.upper() for letter in self.letters} - {IDENTITY}
        self.domains = {name: domain for name, domain in domains.items() if name not in capitals}
        self.drawn = {line.target.text: line for line in lines}
        self.ranks = {n.text: len(n.parts) for ln in lines for n in (ln.target, *ln.mentions)}
        self.pointers = [line.target.text for line in lines if _is_category(line)]
        for line in lines:
            self._check_letters(line, domains)
            self._join_indices(line, line.target)
        for line in lines:
            for name in line.mentions:
                self._join_indices(line, name)
        for line in lines:
            self._join_arguments(line)
        self._join_concentrations(lines)

    def root(self, axis: _Axis) -> _Axis:
        while axis in self.parents:
            axis = self.parents[axis]
        return axis

    def indices(self, name: str) -> list[_Axis]:
        return [(name, f"index {at}") for at in range(self.ranks[name])]

    def shape(self, name: str) -> list[_Axis]:
        domain = self.domains[name]
        columns = "columns" if domain is Domain.MATRIX else "rows"
        return [(name, side) for side in ("rows", columns)[: _RANKS[domain.kind]]]

    @property
    def sides(self) -> list[_Axis]:
        """The axes of vectors and matrices, with those of the statements' left sides first."""
        names = dict.fromkeys([*self.drawn, *self.domains])
        shaped = (n for n in names if self.domains[n].kind in (Kind.VECTOR, Kind.MATRIX))
        return [axis for name in shaped for axis in self.shape(name)]

    def _join(self, line: Line, one: _Axis, other: _Axis, subject: str) -> None:
        one, other = self.root(one), self.root(other)
        if one == other:
            return
        if isinstance(one, str) and isinstance(other, str):
            line.fail(
                f"{subject} would run over both the plate {one} and the plate {other}. Use one "
                "letter for one plate; pairs from one plate, as in a network, are out of reach"
            )
        child, parent = (other, one) if isinstance(one, str) else (one, other)
        self.parents[child] = parent

    def _check_letters(self, line: Line, domains: Mapping[str, Domain]) -> None:
        for letter in (index.text for index in line.target.parts):
            size = letter.upper()
            if len(letter) > 1 or letter not in ascii_lowercase:
                line.fail(f"an index is one small letter, such as `n` or `k`, unlike `{letter}`")
            if letter in domains:
                line.fail(f"`{letter}` is an index, so it cannot also be a name; rename one")
            is_other = size in self.drawn or self.ranks.get(size)
            if is_other or domains.get(size, Domain.REAL).kind in (Kind.VECTOR, Kind.MATRIX):
                line.fail(f"`{size}` is the size of the plate {letter}; give the other a new name")

    def _join_indices(self, line: Line, name: Tree) -> None:
        for axis, index in zip(self.indices(name.text), name.parts, strict=True):
            if not index.parts:
                self._join(line, axis, index.text, f"`{name.text}`")
                continue
            if index.text in self.drawn and not _is_category(self.drawn[index.text]):
                line.fail(
                    f"`{index.text}` is an index in `{name.shown}`, so it must be a known column "
                    "or be drawn from Categorical, whose values start at 1"
                )
            self.pointers.append(index.text)
            self._join(line, axis, (index.text, "choices"), f"`{index.text}`")

    def _join_arguments(self, line: Line) -> None:
        if (length := _length(line)) is None:
            for _, tree in line.arguments:
                self._sides(line, tree)
            return
        for name, tree in line.arguments:
            sides: Sequence[_Axis | None] = self._sides(line, tree)
            if FAMILIES[line.family].parameter(name).domain.kind is Kind.SEQUENCE:
                names = (n.text for n in tree.names() if not self._is_concentration(n.text))
                sides = [self.shape(n)[0] for n in names if self._kind(n) is Kind.SEQUENCE]
            for side in filter(None, sides):
                self._join(line, length, side, f"the components of `{line.target.text}`")

    def _is_concentration(self, name: str) -> bool:
        return self.domains.get(name) is Domain.POSITIVES and name not in self.drawn

    def _join_concentrations(self, lines: Sequence[Line]) -> None:
        """A constant that serves lists of different lengths is one number for every component."""
        for name in filter(self._is_concentration, list(self.domains)):
            users = [line for line in lines if any(n.text == name for n in line.mentions)]
            lengths = {self.root(length) for line in users if (length := _length(line))}
            if len(lengths) == 1:
                self._join(users[0], (name, "rows"), lengths.pop(), f"`{name}`")
            else:
                self.domains[name] = Domain.POSITIVE

    def _kind(self, name: str) -> Kind:
        return self.domains.get(name, Domain.REAL).kind

    def _sides(self, line: Line, tree: Tree) -> _Sides:
        if tree.kind in ("name", "element"):
            if self._kind(tree.text) not in (Kind.VECTOR, Kind.MATRIX):
                return _NUMBER
            rows, *columns = self.shape(tree.text)
            return rows, next(iter(columns), None)
        parts = [sides for part in tree.parts if (sides := self._sides(line, part)) != _NUMBER]
        if len(parts) < 2:
            sides = parts[0] if parts else _NUMBER
            return sides[::-1] if tree.kind == "'" else sides
        left, right = parts[:2]
        if tree.kind in ("+", "-"):
            pairs, sides = list(zip(left, right, strict=True)), left
        else:
            # Two vectors make their inner product.
            left = left[::-1] if left[1] is None and right[0] else left
            pairs, sides = [(left[1], right[0])], (left[0], right[1])
        for one, other in pairs:
            if one and other:
                self._join(line, one, other, "a vector")
        return sides


class _Sizes:
    """A symbol for the size of each axis, and an index for each that sums run over."""

    def __init__(
        self,
        joins: _Joins,
        lines: Sequence[Line],
        defaults: Mapping[str, Line],
        observed: Collection[str],
    ) -> None:
        self.symbols: dict[_Axis, Symbol] = {}
        self.plates: dict[_Axis, Plate] = {}
        self.taken = {*joins.domains, *joins.letters, *(n.upper() for n in joins.letters)}
        self.given = {
            n: ln for n, ln in defaults.items() if is_size_name(n) and n not in joins.domains
        }
        sequences = (n for n, domain in joins.domains.items() if domain.kind is Kind.SEQUENCE)
        counted: list[_Axis] = [(name, "choices") for name in joins.pointers]
        counted += [joins.shape(name)[0] for name in sequences]
        picked = {joins.root(axis) for axis in counted}
        for at, letter in enumerate(joins.letters):
            # There may be no observations, but there is always something to pick.
            sign = "nonnegative" if at == 0 and letter not in picked else "positive"
            self._add(letter, letter, Symbol(letter.upper(), integer=True, **{sign: True}))
        seen = [
            length for line in lines if line.target.text in observed if (length := _length(line))
        ]
        self._name_the_rest(
            [axis for axis in dict.fromkeys(map(joins.root, counted)) if axis not in self.symbols],
            list(dict.fromkeys(map(joins.root, joins.sides))),
            {joins.root(axis) for axis in seen},
        )
        self.values = dict(self._values())

    def _add(self, axis: _Axis, letter: str | None, size: Symbol) -> None:
        self.symbols[axis] = size
        self.taken |= {size.name, size.name.lower() if letter else size.name}
        if letter:
            self.plates[axis] = Plate(_positive(letter), size)

    def _name_the_rest(
        self, categories: list[_Axis], sides: list[_Axis], seen: Collection[_Axis]
    ) -> None:
        wishes = dict.fromkeys(categories, "KVCLJ") | dict.fromkeys(sides, "DMLPQ")
        letters: dict[_Axis, str] = {}
        for axis, usual in wishes.items():
            taken = {*self.taken, *letters.values()}
            taken |= {name.upper() for name in taken} if axis in categories else set()
            letters[axis] = unused(usual, taken)
        # `L = 2` names the one size that is open: first of all, one that no data can show.
        spare = [name for name in self.given if name not in {*self.taken, *letters.values()}]
        open_ = [axis for axis in letters if letters[axis] not in self.given]
        open_ = [axis for axis in open_ if axis not in seen] or open_
        if len(spare) == len(open_) == 1 and spare[0] != DIMENSION:
            letters[open_[0]] = spare[0]
        elif spare == [DIMENSION] and len(open_) == 1:
            self.given[letters[open_[0]]] = self.given.pop(DIMENSION)
        for axis, name in letters.items():
            index = unused([name.lower(), *"vclj"], self.taken) if axis in categories else None
            self._add(axis, index, _positive(name))

    def _values(self) -> Iterator[tuple[Symbol, int]]:
        by_name = {symbol.name: symbol for symbol in self.symbols.values()}
        for name, line in self.given.items():
            if name not in by_name:
                sizes = f"; the sizes are {', '.join(by_name)}" * bool(by_name)
                line.fail(f"`{name}` is given a value but never used{sizes}")
            digits = line.value.text if line.value and line.value.kind == "number" else ""
            if not (digits.isdigit() and 1 <= int(digits) <= MAX_SIZE):
                line.fail(f"the size `{name}` must be a whole number from 1 to {MAX_SIZE:,}")
            yield by_name[name], int(digits)


def _is_category(line: Line) -> bool:
    """Whether the value is a whole number from 1 to the size of the distribution."""
    family = FAMILIES[line.family]
    return family.sized and family.domain.kind is Kind.SCALAR


def _length(line: Line) -> _Axis | None:
    if not FAMILIES[line.family].sized:
        return None
    return line.target.text, "choices" if _is_category(line) else "rows"


def _positive(name: str) -> Symbol:
    return Symbol(name, integer=True, positive=True)
