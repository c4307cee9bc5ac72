"""Atoms, and rational functions of them on FLINT's polynomials."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import compress
from typing import Any, Generic, TypeVar

import sympy
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from derivations.kernel import effort
from derivations.kernel.claim import LimitExceeded, Undefined, Unsupported

MAX_TERMS = 20_000
MAX_EXPONENT = 2_000
MAX_STEPS = 150_000
# Looking at a term takes longer in a ring with more generators.
_GENERATORS_A_STEP, _EFFORT_A_STEP = 64, 6

# A sign is the set of signs that a value may have, as bits.
NEGATIVE, ZERO, POSITIVE = 1, 2, 4
NONPOSITIVE, NONZERO, NONNEGATIVE, ANY = 3, 5, 6, 7

# As a set of atoms: one that has to be read from the polynomials. Any union with it is itself.
_UNREAD = -1
_NOTHING: frozenset[Any] = frozenset()

Value = TypeVar("Value")
Powers = tuple[tuple["Atom", int], ...]


class OutOfGenerators(Exception):
    """The ring has more atoms than its polynomials have variables: start again in a larger one."""


@dataclass(frozen=True, eq=False)
class Kind:
    """What a theory knows about one kind of atom. Each function takes the atom's arguments."""

    name: str
    # The normal form for new arguments; None if the atom is a variable.
    build: Callable[..., Any] | None
    show: Callable[..., sympy.Expr]
    sign: Callable[..., int] = lambda *_: ANY
    is_integer: Callable[..., bool] = lambda *_: False
    # The derivative, given a function that differentiates the arguments.
    derive: Callable[..., Any] | None = None
    # Whether the arguments are `(variables, body)`.
    binds: bool = False
    is_continuous: bool = True
    is_indicator: bool = False
    # Whether it is the indicator of its argument being positive.
    is_step: bool = False
    # Whether it gathers many values into one, as a sum or an expectation does.
    is_average: bool = False
    # Whether it is an expectation, whose last argument is what is given.
    is_mean: bool = False
    # Whether the value is free to choose at each argument, as a sequence's or a function's is.
    is_data: bool = False
    # Of data: whether the claim takes it to be smooth, and to die out where it is summed.
    is_regular: Callable[..., bool] = lambda *_: False
    # Of letters: the transpose, if it is no new letter; and the weight in the order of words.
    transpose: Callable[..., Any] = lambda *_: None
    weight: int = 1
    # Of letters: whether it is diagonal if its argument is.
    keeps_diagonal: bool = False
    # Of letters: the entry at a row and a column, if it is no new atom.
    entry: Callable[..., Any] | None = None


@dataclass(eq=False)
class Atom:
    ring: Ring
    kind: Kind
    args: tuple[Any, ...]
    order: int
    # The leaves and bound variables that the atom depends on.
    free: frozenset[Any]
    # Rows and columns, if the atom is a letter of matrix words.
    shape: tuple[Scalar, Scalar] | None = None
    value: Scalar = field(init=False, repr=False)

    def __repr__(self) -> str:
        return str(show(self))

    @property
    def is_regular(self) -> bool:
        return self.kind.is_regular(*self.args)


class Ring:
    """The atoms of one proof, and what is known about them."""

    def __init__(
        self,
        size: int,
        closed_forms: Mapping[str | None, Sequence[Callable[..., Any]]],
        change_along: Callable[..., Scalar],
    ) -> None:
        # By measure, with None for totals: ways to do better than an atom for a single term.
        self.closed_forms = closed_forms
        # The chain rule for an unknown function of a matrix, which needs the theory of matrices.
        self.change_along = change_along
        self.context = fmpq_mpoly_ctx.get(("g", size), "lex")
        self.size = size
        self.unit = self.context.constant(1)
        self._whole: dict[int, Scalar] = {}
        self._monomials: dict[Powers, Scalar] = {}
        self.atoms_by_bits: dict[int, tuple[Atom, ...]] = {}
        self.zero, self.one = self.number(0), self.number(1)
        self.interned: dict[tuple[Any, ...], Atom] = {}
        self.generators: list[Atom] = []
        self.bits: list[int] = []
        self.steps, self.max_steps, self.max_terms = 0, MAX_STEPS, MAX_TERMS
        # Atoms that equations eliminate, and leading words that matrix relations rewrite.
        self.eliminated: dict[Atom, Scalar] = {}
        self.word_rules: dict[tuple[Atom, ...], Any] = {}
        # Polynomials of known sign, and sign(p) in terms of other signs.
        self.facts: dict[Scalar, int] = {}
        self.has_signed_products = False
        self.signums: dict[Scalar, Scalar] = {}
        self.sign_cache: dict[Scalar, int] = {}
        self.memo: dict[tuple[Any, ...], Any] = {}
        # What the expression needs to be defined; and what a rule needed, such as convergence.
        self.conditions: list[sympy.Basic] = []
        self.provisos: list[sympy.Basic] = []
        self.integers: set[Any] = set()
        self.random: set[Any] = set()
        self.independent: list[frozenset[Any]] = []
        self.regular: frozenset[str] = frozenset()
        # The space that a density's variable, or a free index, was taken to lie in.
        self.spaces: dict[Any, Any] = {}
        self.on_new_element: Callable[[Any, tuple[Scalar, ...]], None] = lambda *_: None
        self.cuts_ranges = self.evaluates_integrals = False
        # Whether products are written out in entries. If not, sums of entries become products.
        self.uses_entries = False
        # The length of each one-hot vector, by leaf and outer indices; and whether it is used.
        self.one_hot: dict[tuple[Any, ...], Scalar] = {}
        self.uses_one_hot = False
        self.diagonals: list[Atom] = []

    def number(self, value: int | fmpq) -> Scalar:
        if not isinstance(value, int):
            return Scalar(self, self.context.constant(value), self.unit, 0)
        if value not in self._whole:
            self._whole[value] = Scalar(self, self.context.constant(value), self.unit, 0)
        return self._whole[value]

    def spend(self, steps: int = 1) -> None:
        """A step is a rewriting, or a look at one term. No proof is bounded by a clock."""
        self.steps += steps
        effort.spend(steps * _EFFORT_A_STEP)
        if self.steps > self.max_steps:
            raise LimitExceeded(f"more than {self.max_steps} steps of algebra")

    def intern(self, kind: Kind, *args: Any, leaf: Any = None, shape: Any = None) -> Atom:
        if (atom := self.interned.get((kind, *args))) is not None:
            return atom
        free = free_in(args) | free_in(shape)
        if kind.binds:
            free -= set(args[0])
        atom = Atom(self, kind, args, len(self.interned), free, shape)
        if leaf is not None or kind.build is None:
            atom.free |= {atom if leaf is None else leaf}
        if shape is None:
            if len(self.generators) == self.size:
                raise OutOfGenerators
            place = len(self.generators)
            atom.value = Scalar(self, self.context.gen(place), self.unit, 1 << place)
            self.generators.append(atom)
            self.bits.append(atom.value.bits)
        self.interned[kind, *args] = atom
        return atom

    def atom(self, kind: Kind, *args: Any, leaf: Any = None) -> Scalar:
        """The value of an atom whose arguments are already canonical."""
        atom = self.intern(kind, *args, leaf=leaf)
        return self.eliminated.get(atom, atom.value)

    def times(self, left: fmpq_mpoly, right: fmpq_mpoly) -> fmpq_mpoly:
        most = self.max_terms
        if len(left) * len(right) > 50 * most or len(product := left * right) > most:
            raise LimitExceeded(f"a polynomial of more than {most} terms")
        return product

    def power(self, base: fmpq_mpoly, exponent: int) -> fmpq_mpoly:
        if len(base) < 2 or exponent < 2:
            return base**exponent
        half = self.power(base, exponent // 2)
        square = self.times(half, half)
        return self.times(square, base) if exponent % 2 else square

    def product(self, factors: Iterable[Scalar]) -> Scalar:
        result = self.one
        for factor in factors:
            result = result * factor
        return result

    def sum(self, terms: Iterable[Scalar]) -> Scalar:
        """Adds over each denominator first, which saves most of the gcds."""
        groups: list[list[Scalar]] = []
        for term in terms:
            for group in groups:
                if group[0].den == term.den:
                    group.append(term)
                    break
            else:
                groups.append([term])
        result = self.zero
        for group in groups:
            total = reduce(Scalar.over_same_denominator, group)
            result += _reduced(self, total.num, total.den, total.bits) if group[1:] else total
        return result

    def monomial(self, powers: Iterable[tuple[Atom, int]]) -> Scalar:
        if (known := self._monomials.get(key := tuple(powers))) is None:
            known = self._monomials[key] = self.product(atom.value**power for atom, power in key)
        return known


class once(Generic[Value]):
    """`cached_property` without the lock that makes it slow before Python 3.12."""

    def __init__(self, function: Callable[[Any], Value]) -> None:
        self.function, self.name = function, function.__name__

    def __get__(self, instance: Any, owner: type) -> Value:
        setattr(instance, self.name, value := self.function(instance))
        return value


class Scalar:
    """A fraction in lowest terms with a monic denominator. Equal fractions compare equal."""

    def __init__(self, ring: Ring, num: fmpq_mpoly, den: fmpq_mpoly, bits: int = _UNREAD) -> None:
        # A bit for each generator in it. Arithmetic passes these on: FLINT is slow to tell them.
        self.ring, self.num, self.den, self.bits = ring, num, den, bits

    def _lift(self, other: Scalar | int | fmpq) -> Scalar:
        return other if isinstance(other, Scalar) else self.ring.number(other)

    def over_same_denominator(self, other: Scalar) -> Scalar:
        """The sum, which may not be in lowest terms."""
        num = self.num + other.num
        is_whole = len(num) == len(self.num) + len(other.num)
        return Scalar(self.ring, num, self.den, self.bits | other.bits if is_whole else _UNREAD)

    def __add__(self, other: Scalar | int | fmpq) -> Scalar:
        other = self._lift(other)
        if self.num.is_zero():
            return other
        if self.den == other.den:
            total = self.over_same_denominator(other)
            return total if self.den.is_one() else _reduced(self.ring, total.num, self.den)
        if other.den.is_one():
            return Scalar(self.ring, self.num + self.ring.times(other.num, self.den), self.den)
        shared = self.den.gcd(other.den)
        mine, theirs = self.den / shared, other.den / shared
        num = self.ring.times(self.num, theirs) + self.ring.times(other.num, mine)
        return _reduced(self.ring, num, self.ring.times(self.den, theirs))

    def __mul__(self, other: Scalar | int | fmpq) -> Scalar:
        ring = self.ring
        if not isinstance(other, Scalar):
            if other == 1:
                return self
            return Scalar(ring, self.num * other, self.den, self.bits) if other else ring.zero
        if self is ring.one or other is ring.one:
            return other if self is ring.one else self
        if (num := ring.times(self.num, other.num)).is_zero():
            return ring.zero
        bits = self.bits | other.bits
        if other.den.is_one() and (self.den.is_one() or other.num.is_constant()):
            return Scalar(ring, num, self.den, bits)
        return _reduced(ring, num, ring.times(self.den, other.den), bits)

    def __truediv__(self, other: Scalar | int | fmpq) -> Scalar:
        ring, other = self.ring, self._lift(other)
        if not other:
            raise Undefined("division by zero")
        if other.constant is not None:
            return self if other is ring.one else self * (1 / other.constant)
        num, den = ring.times(self.num, other.den), ring.times(self.den, other.num)
        return _reduced(ring, num, den, self.bits | other.bits)

    def __pow__(self, exponent: int) -> Scalar:
        ring = self.ring
        if exponent < 0:
            return (ring.one / self) ** -exponent
        if exponent > MAX_EXPONENT:
            raise LimitExceeded(f"an exponent above {MAX_EXPONENT}")
        if exponent < 2:
            return self if exponent else ring.one
        num, den = ring.power(self.num, exponent), ring.power(self.den, exponent)
        return Scalar(ring, num, den, self.bits)

    def __neg__(self) -> Scalar:
        return Scalar(self.ring, -self.num, self.den, self.bits)

    def __sub__(self, other: Scalar | int | fmpq) -> Scalar:
        return self + -other

    def __bool__(self) -> bool:
        return not self.num.is_zero()

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Scalar):
            return bool(self.num == other.num and self.den == other.den)
        return isinstance(other, (int, fmpq)) and self.constant == other

    def __hash__(self) -> int:
        return self.fingerprint

    def __repr__(self) -> str:
        return str(show(self))

    @once
    def fingerprint(self) -> int:
        """Not from a polynomial's text: python-flint never frees that."""
        last = self.num.coefficient(len(self.num) - 1) if self else fmpq(0)
        return hash((self.atoms, len(self.num), len(self.den), int(last.p), int(last.q)))

    @property
    def key(self) -> list[Any]:
        """For a canonical choice among several forms."""
        return [
            [
                ([(atom.order, power) for atom, power in powers], number)
                for number, powers in own.terms
            ]
            for own in (self, self.denominator)
        ]

    @once
    def constant(self) -> fmpq | None:
        if not (self.num.is_constant() and self.den.is_one()):
            return None
        return self.num.leading_coefficient() if self else fmpq(0)

    @property
    def integer(self) -> int | None:
        value = self.constant
        return int(value.p) if value is not None and value.q == 1 else None

    @property
    def numerator(self) -> Scalar:
        return self if self.den.is_one() else Scalar(self.ring, self.num, self.ring.unit)

    @property
    def denominator(self) -> Scalar:
        return self.ring.one if self.den.is_one() else Scalar(self.ring, self.den, self.ring.unit)

    @property
    def constant_term(self) -> fmpq:
        """Rises by c when c is added, which is all that a canonical shift needs."""
        whole = self.num if self.den.is_one() else self.num // self.den
        if whole.is_zero() or any(whole.monomial(len(whole) - 1)):
            return fmpq(0)
        return whole.coefficient(len(whole) - 1)

    @once
    def atoms(self) -> tuple[Atom, ...]:
        ring = self.ring
        if self.num.is_constant() and self.den.is_one():
            self.bits = 0
            return ()
        ring.spend(ring.size // _GENERATORS_A_STEP + 1)
        if self.bits == _UNREAD:
            self.bits = sum(compress(ring.bits, self.num.degrees()))
            self.bits |= 0 if self.den.is_one() else sum(compress(ring.bits, self.den.degrees()))
        if (known := ring.atoms_by_bits.get(self.bits)) is None:
            digits = map(int, reversed(f"{self.bits:b}"))
            known = ring.atoms_by_bits[self.bits] = tuple(compress(ring.generators, digits))
        return known

    @once
    def free(self) -> frozenset[Any]:
        return frozenset().union(*(atom.free for atom in self.atoms))

    @property
    def as_atom(self) -> Atom | None:
        return self.atoms[0] if len(self.atoms) == 1 and self == self.atoms[0].value else None

    @once
    def terms(self) -> tuple[tuple[fmpq, Powers], ...]:
        """The terms of the numerator."""
        atoms = self.ring.generators
        if len(self.num) == 1 and self.den.is_one():
            degree, count = int(self.num.total_degree()), len(self.atoms)
            if count in (1, degree):
                powers = tuple((atom, degree // count) for atom in self.atoms)
                return ((self.num.leading_coefficient(), powers),)
        self.ring.spend(len(self.num) * (self.ring.size // _GENERATORS_A_STEP + 1))
        return tuple(
            (
                number,
                tuple(zip(compress(atoms, powers), map(int, filter(None, powers)), strict=True)),
            )
            for powers, number in self.num.terms()
        )

    def factors(self) -> tuple[fmpq, list[tuple[Scalar, int]]]:
        """A number and irreducible monic polynomials; those below the line have negative powers."""
        if (known := self.ring.memo.get(("factors", self))) is None:
            number, above = _factor(self.numerator)
            below = [] if self.den.is_one() else self.denominator.factors()[1]
            below = [(factor, -power) for factor, power in below]
            known = self.ring.memo["factors", self] = number, above + below
        return known

    def partial(self, atom: Atom) -> Scalar:
        """The derivative in one atom, the others held fixed."""
        index = self.ring.generators.index(atom)
        num = self.num.derivative(index) * self.den - self.num * self.den.derivative(index)
        return _reduced(self.ring, num, self.den * self.den)

    def coefficients(self, atom: Atom) -> list[Scalar] | None:
        """The coefficients of 1, atom, atom², ...; None if the denominator has the atom."""
        if atom in self.denominator.atoms:
            return None
        found, rest = [], self.num
        while not rest.is_zero():
            rest, lowest = divmod(rest, atom.value.num)
            found.append(_reduced(self.ring, lowest, self.den))
        return found

    def replace(self, values: dict[Atom, Scalar]) -> Scalar:
        """Put in values for atoms, without looking inside other atoms."""
        ring = self.ring

        def evaluate(polynomial: Scalar) -> Scalar:
            return ring.sum(
                ring.product(values.get(atom, atom.value) ** k for atom, k in powers) * number
                for number, powers in polynomial.terms
            )

        if not values:
            return self
        return evaluate(self) if self.den.is_one() else evaluate(self) / evaluate(self.denominator)


def _reduced(ring: Ring, num: fmpq_mpoly, den: fmpq_mpoly, bits: int = _UNREAD) -> Scalar:
    if num.is_zero():
        return ring.zero
    if den.is_one():
        return Scalar(ring, num, den, bits)
    if not (shared := num.gcd(den)).is_one():
        num, den, bits = num / shared, den / shared, _UNREAD
    lead = den.leading_coefficient()
    if lead != 1:
        num, den = num / lead, den / lead
    return Scalar(ring, num, den, bits)


def _factor(polynomial: Scalar) -> tuple[fmpq, list[tuple[Scalar, int]]]:
    ring, num = polynomial.ring, polynomial.num
    if polynomial.constant is not None:
        return polynomial.constant, []
    lead = num.leading_coefficient()
    if len(num) == 1:
        return lead, [(atom.value, power) for atom, power in polynomial.terms[0][1]]
    if _has_lone_atom(polynomial):
        return lead, [(polynomial / lead, 1)]
    found = num.factor()[1]
    return lead, [(Scalar(ring, p / p.leading_coefficient(), ring.unit), int(k)) for p, k in found]


def _has_lone_atom(polynomial: Scalar) -> bool:
    """mx + p has no factors, if p is free of x and no atom of the monomial m divides it."""
    counts = Counter(atom for _, powers in polynomial.terms for atom, _ in powers)
    return len(polynomial.terms) not in counts.values() and any(
        power == counts[atom] == 1 for _, powers in polynomial.terms for atom, power in powers
    )


def free_in(item: Any) -> frozenset[Any]:
    if isinstance(item, tuple):
        return _NOTHING.union(*map(free_in, item))
    return getattr(item, "free", _NOTHING)


def atoms_within(item: Any) -> Iterator[Atom]:
    """The atoms of a form, and those inside them."""
    if isinstance(item, Atom):
        yield item
        item = item.args
    for part in item if isinstance(item, tuple) else atoms_of(item):
        yield from atoms_within(part)


def atoms_of(item: Any) -> tuple[Atom, ...]:
    return () if isinstance(item, sympy.Basic | type) else getattr(item, "atoms", ())


def show(item: Any) -> Any:
    """A form as a SymPy expression."""
    match item:
        case Atom():
            return item.kind.show(*item.args)
        case Scalar():
            top = sympy.Add(
                *(
                    sympy.Mul(rational(number), *(show(atom) ** k for atom, k in powers))
                    for number, powers in item.terms
                )
            )
            return top if item.den.is_one() else top / show(item.denominator)
    return item.shown() if hasattr(item, "shown") else item


def rational(number: fmpq) -> sympy.Rational:
    return sympy.Rational(int(number.p), int(number.q))


def derivative_of(atom: Atom, derive: Callable[[Any], Any]) -> Any:
    if atom.kind.derive is None:
        raise Unsupported(f"the derivative of {atom.kind.name}")
    return atom.kind.derive(derive, *atom.args)
