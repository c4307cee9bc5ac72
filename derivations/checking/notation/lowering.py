"""Terms to the kernel's expressions. Nothing that SymPy would choke on is ever built."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from functools import cache, cached_property, lru_cache, partial, reduce
from typing import Any

import sympy
from sympy import Expr, S
from sympy.core.symbol import Str

from derivations.checking.latex.tree import Node
from derivations.checking.notation import densities, events
from derivations.checking.notation.arrays import (
    A_NUMBER,
    FLIPPING,
    HADAMARD,
    SQUARED,
    Array,
    array_key,
    has_own_shape,
    holds,
    is_identity,
    is_labelled,
)
from derivations.checking.notation.functions import FUNCTIONS, Signature
from derivations.checking.notation.sizes import Sizes, shapes_of
from derivations.checking.terms.trees import (
    ELLIPSIS,
    IDENTITIES,
    MINUS_ONE,
    added,
    kinds,
    names,
    rebuilt,
    replaced,
    symbol,
)
from derivations.kernel import matrices, nodes
from derivations.kernel.claim import LimitExceeded, Unsupported
from derivations.kernel.matrices import ShapeError, matmul, shape, transpose
from derivations.kernel.trees import evaluated

MAX_DIGITS = 20_000
MAX_EXPONENT = 10_000
MAX_FACTORIAL = 5_000

_BARE_ONES = Node("ones")
_CONSTANTS = {"e": S.Exp1, "pi": S.Pi, "i": S.ImaginaryUnit, "oo": S.Infinity}
_LINEAR = frozenset(["number", "symbol", "sum", "term", "product"])
_CONNECTIVES = {"and": sympy.And, "or": sympy.Or, "not": partial(sympy.Not, evaluate=False)}
_OF_ARRAYS = (Signature.DIAGONAL, Signature.TO_COLUMN, Signature.TO_MATRIX)
_RANGED = {"sum": sympy.Sum, "prod": sympy.Product, "int": sympy.Integral}
RELATIONS = {"<": sympy.Lt, ">": sympy.Gt, r"\le": sympy.Le, r"\ge": sympy.Ge, r"\ne": sympy.Ne}


# One object for each name, which spares a comparison at each look-up. It is never forgotten.
@cache
def scalar(name: str) -> sympy.Symbol:
    return sympy.Symbol(name, real=True)


@cache
def _sequence(name: str) -> sympy.IndexedBase:
    return sympy.IndexedBase(name, real=True)


class Lowering:
    """`is_own` tells which functions the document defines, so that no standard meaning applies."""

    def __init__(
        self,
        arrays: Mapping[str, Array],
        is_own: Callable[[str], bool],
        by_scale: bool = False,
        known: list[Expr] | None = None,
    ) -> None:
        self.arrays, self.is_own, self.by_scale = arrays, is_own, by_scale
        self._done: dict[str, Expr] = {}
        # What was adopted, shared by the lowerings of one section.
        self._known = [] if known is None else known
        self._shapes = shapes_of(arrays)
        self._spelt: dict[tuple[Node, ...], list[Node]] = {}

    def __call__(self, term: Node) -> Expr:
        """Raises `Unsupported`, or its kinds `ShapeError` and `LimitExceeded`."""
        if (found := self._done.get(term.key)) is None:
            if self._is_unsized(term):
                return self(self._spelt_out((term,))[0])
            method = getattr(self, "_" + term.kind, None)
            if method is None:
                raise Unsupported(f"a {term.kind} here")
            if (found := method(term)) is S.NaN or found is S.ComplexInfinity:
                raise Unsupported("a term that has no value")
            self._done[term.key] = found
        return found

    @cached_property
    def with_scales(self) -> Lowering:
        """The same, but for the last parameter of a density that may be a rate or a scale."""
        return Lowering(self.arrays, self.is_own, by_scale=True, known=self._known)

    def sides(self, terms: Sequence[Node]) -> list[Expr]:
        """Terms that should be equal. What one leaves implied, such as a size, another may say."""
        if all("extremum" in kinds(term) for term in terms) and len(terms) > 1:
            terms = list(map(_over_any_domain, terms))
        if self.arrays or any("ones" in kinds(term) for term in terms):
            terms = self._spelt_out(tuple(terms))
        return list(map(self, terms))

    def _spelt_out(self, terms: tuple[Node, ...]) -> list[Node]:
        if terms not in self._spelt:
            self._spelt[terms] = Sizes(self._shapes, self.arrays).spelt_out(terms)
        return self._spelt[terms]

    def _is_unsized(self, term: Node) -> bool:
        if "ones" in kinds(term) and any(node == _BARE_ONES for node in term.walk()):
            return True
        if not self.arrays or IDENTITIES.isdisjoint(names(term)):
            return False
        return any(is_identity(node) and node.text not in self.arrays for node in term.walk())

    def fits(self, terms: Sequence[Node]) -> bool:
        """Whether terms that should be equal can have one shape."""
        try:
            values = self.sides(terms)
            return len({shape(value) for value in values if value is not S.Zero}) <= 1
        except Unsupported as error:
            return not isinstance(error, ShapeError)

    def adopt(self, value: Expr, leaves: Set[str]) -> Node:
        """A term that stands for an expression already at hand."""
        self._known.append(value)
        return Node("adopted", str(len(self._known) - 1), tuple(map(symbol, sorted(leaves))))

    def _adopted(self, term: Node) -> Expr:
        return self._known[int(term.text)]

    def number(self, term: Node) -> Expr:
        if not (value := self(term)).is_commutative:
            raise ShapeError("a matrix where a number must stand")
        return value

    def _number(self, term: Node) -> Expr:
        whole, _, decimals = term.text.partition(".")
        if len(term.text) > 4_000:
            raise LimitExceeded("a number written with more than 4000 digits")
        return sympy.Rational(int(whole + decimals), 10 ** len(decimals))

    def _constant(self, term: Node) -> Expr:
        if term.text not in _CONSTANTS:
            is_dots = term == ELLIPSIS
            raise Unsupported("dots that never end" if is_dots else "a `const.` inside a term")
        return _CONSTANTS[term.text]

    def _array(self, term: Node) -> Any:
        array = self.arrays.get(array_key(term))
        if array is None and term.kind == "function":
            array = self.arrays.get(term.text)  # A matrix that moves with t stays a matrix.
        if array is None or array == A_NUMBER or array.rows is None or array.columns is None:
            return None
        rows, columns = (
            scalar(size.text) if size.kind == "symbol" else self.number(size)
            for size in (array.rows, array.columns)
        )
        return matrices.matrix(term.text, rows, columns, array.structure)

    def _symbol(self, term: Node) -> Expr:
        return self._array(term) or scalar(term.text)

    def _element(self, term: Node) -> Expr:
        indices = [self.number(index) for index in term.children]
        if any(index.is_number and not index.is_Integer for index in indices):
            raise Unsupported("an index that is no integer")
        if (array := self._array(term)) is not None:
            return array(*indices)
        return _sequence(term.text)[tuple(indices)]

    def _identity(self, term: Node) -> Expr:
        return matrices.Identity(self.number(term[0]))

    def _ones(self, term: Node) -> Expr:
        sizes = [self.number(size) for size in term.children]
        return matrices.Ones(*[*sizes, S.One][:2])

    def _sum(self, term: Node) -> Expr:
        parts = [
            _times(term, S.NegativeOne, self(part[0])) if part.text == "-" else self(part[0])
            for part in term.children
        ]
        if all(part.is_commutative for part in parts):
            return sympy.Add(*parts, evaluate=_is_simple(term, parts))
        total = sympy.Add(*parts)
        shape(total)
        return total

    def _product(self, term: Node) -> Expr:
        factors = [self(factor) for factor in term.children]
        if all(factor.is_commutative for factor in factors):
            return _times(term, *factors)
        # From the left, so that the second x of yᵀxx is not taken for a square.
        return reduce(matmul, map(evaluated, factors))

    def _quotient(self, term: Node) -> Expr:
        below = self.number(term[1])
        inverse = sympy.Pow(below, S.NegativeOne, evaluate=below.is_Atom)
        return (
            inverse
            if term[0].text == "1" and term[0].kind == "number"
            else _times(term, self(term[0]), inverse)
        )

    def _power(self, term: Node) -> Expr:
        base, exponent = self(term[0]), self.number(term[1])
        _check_power(base, exponent)
        if base.is_commutative:
            return sympy.Pow(base, exponent, evaluate=base.is_Atom and exponent.is_Atom)
        if shape(base)[1] == 1 and is_labelled(term):
            return matrices.Applied(
                matrices.matrix(r"\mathrm{label}", *shape(base)), base, exponent
            )
        if shape(base)[0] != shape(base)[1]:
            raise ShapeError("a power of a matrix that is not square")
        if exponent.is_Rational and exponent.q == 2:
            base, exponent = matrices.MatrixRoot(base), exponent * 2
        if not exponent.is_number:
            return sympy.Pow(base, exponent)
        if not exponent.is_Integer:
            return matrices.Applied(
                matrices.matrix(r"\mathrm{power}", *shape(base)), base, exponent
            )
        return (matrices.inverse(base) if exponent < 0 else base) ** abs(exponent)

    def _transpose(self, term: Node) -> Expr:
        return transpose(self(term[0]))

    def _bars(self, term: Node) -> Expr:
        value = self(term[0])
        if value.is_commutative:
            return sympy.Abs(value, evaluate=False)
        return self._norm(term) if shape(value)[1] == 1 else matrices.determinant(value)

    def _norm(self, term: Node) -> Expr:
        value = evaluated(self(term[0]))
        if term.text == "1" and shape(value)[1] == 1 != shape(value)[0]:
            index = scalar(r"\mathrm{entry}")
            return sympy.Sum(
                sympy.Abs(matrices.Entry(value, index, S.One)), (index, 1, shape(value)[0])
            )
        if term.text not in ("", "2", "F") or (term.text == "2" and 1 not in shape(value)):
            return sympy.Function(rf"\|\cdot\|_{{{term.text}}}", nonnegative=True)(value)
        return sympy.sqrt(matrices.trace(matmul(transpose(value), value)))

    def _entry(self, term: Node) -> Expr:
        value, places = self(term[0]), [self.number(place) for place in term.children[1:]]
        if value.is_commutative or (len(places) == 1 and 1 not in shape(value)):
            raise ShapeError("an entry of something that has none")
        if len(places) == 1 and shape(value)[0] == 1:
            value = transpose(value)
        return matrices.Entry(value, *[*places, S.One][:2])

    def _block(self, term: Node) -> Expr:
        block = matrices.Block(*(sympy.Tuple(*map(self, row.children)) for row in term.children))
        return block.args[0][0] if shape(block) == matrices.SCALAR else block

    def _span(self, term: Node) -> Expr:
        """A list, as the sum of its entries times unit vectors."""
        body, (index, first, last) = self(term[0]), map(self.number, term.children[1:])
        unit = matrices.Unit(last - first + 1, index - first + 1)
        placed = matmul(body, transpose(unit)) if term.text else matmul(unit, body)
        return sympy.Sum(placed, (index, first, last))

    def _cases(self, term: Node) -> Expr:
        rows = [
            (self.number(row[0]), sympy.And(*map(self._condition, row.children[1:])))
            for row in term.children
        ]
        rows = [row for row in rows if row[1] is not S.false]
        if not rows:
            raise Unsupported("cases of which none applies")
        if any(condition.has(sympy.Piecewise) for _, condition in rows):
            raise Unsupported("a case whose condition has cases of its own")
        return rows[0][0] if rows[0][1] is S.true else sympy.Piecewise(*rows, evaluate=False)

    def _condition(self, test: Node) -> Any:
        if test.kind == "variable" and test[0].kind in ("relation", "logic"):
            return self._condition(test[0])
        if test.kind == "variable":
            return sympy.Gt(
                self(test.become("function", r"\mathrm{occurs}", test[0])), 0, evaluate=False
            )
        if test.kind == "logic":
            return _CONNECTIVES[test.text](*map(self._condition, test.children))
        if test.text == r"\in":
            members = test[0][0].children if test[0].kind == "block" else test.children[:1]
            inside = test.become("function", rf"\in {test[1].text}", *members, *test[1].children)
            return sympy.Gt(self(inside), 0, evaluate=False)
        if test.text == "=" and not self(test[0]).is_commutative:
            gap = added(("+", test[0]), ("-", test[1]))
            return sympy.Eq(self(test.become("norm", "", gap)), 0, evaluate=False)
        kind = sympy.Eq if test.text == "=" else RELATIONS[test.text]
        operands = [evaluated(self.number(operand)) for operand in test.children]
        return kind(*operands, evaluate=all(operand.is_Rational for operand in operands))

    def _indicator(self, term: Node) -> Expr:
        test = self._condition(term[0])
        return S(int(bool(test))) if test in (S.true, S.false) else nodes.Indicator(test)

    def _extremum(self, term: Node) -> Expr:
        body, variable, *domain = term.children
        if any(part.kind == "element" and holds(variable, part) for part in body.walk()):
            raise Unsupported("an extremum in a list of which only the members are shown")
        name = " ".join(node.text for label in domain for node in label.walk())
        return nodes.Extremum(self.number(body), self(variable), Str(term.text), Str(name))

    def _slice(self, term: Node) -> Expr:
        part = matrices.row_of if term.text == "row" else matrices.column_of
        return part(self(term[0]), self.number(term[1]))

    def _call(self, term: Node) -> Expr:
        function = FUNCTIONS[term.text]
        operands = [child for child in term.children if child.kind not in ("given", "label")]
        if function.signature is Signature.NUMBERS:
            arguments = list(map(self.number, operands))
        elif function.signature is Signature.SAME:
            arguments = list(map(self, operands))
        else:
            arguments = [evaluated(self(operand)) for operand in operands]
        takes_arrays = function.signature in _OF_ARRAYS
        if takes_arrays and any(own.is_commutative for own in arguments):
            raise ShapeError(f"`{term.text}` of a number")
        if function.grows and any(
            own.is_Rational and abs(own) > MAX_FACTORIAL for own in arguments
        ):
            raise LimitExceeded(f"a factorial of more than {MAX_FACTORIAL}")
        if term.text == "exp":
            _check_power(S.One, arguments[0])
        given = (child.children for child in term.children if child.kind == "given")
        return function.lower(*arguments, *(sympy.Tuple(*map(self._given, part)) for part in given))

    def _given(self, variable: Node) -> Any:
        value = variable[0]
        if value.kind in ("relation", "logic"):
            return self._condition(value)
        return self(value)

    def _function(self, term: Node) -> Expr:
        if term.text in events.RELATIONS:
            test = term.become("relation", events.RELATIONS[term.text], *term.children)
            return events.probability("p", [test], [], self)
        arguments = [self(argument) for argument in term.children]
        if (array := self._array(term)) is not None:
            return matrices.Applied(array, *arguments)
        are_columns = all(shape(argument)[1] == 1 != shape(argument)[0] for argument in arguments)
        if are_columns and term.text in (*HADAMARD, SQUARED):
            return matmul(matrices.Diagonal(evaluated(arguments[0])), evaluated(arguments[-1]))
        if not has_own_shape(term) and not arguments[0].is_commutative:
            sizes = shape(arguments[0])[:: -1 if term.text in FLIPPING else 1]
            return matrices.Applied(matrices.matrix(term.text, *sizes), *arguments)
        if self.is_standard(term):
            return sympy.exp(
                self.distribution(term).log_density(evaluated(arguments[0])), evaluate=False
            )
        return sympy.Function(term.text, real=True)(*arguments)

    def is_standard(self, term: Node) -> bool:
        """Whether a term is a standard density that the document does not define itself."""
        if term.kind != "function" or self.is_own(term.text):
            return False
        try:
            return densities.family_of(term.text) is not None and bool(self.distribution(term))
        except Unsupported:
            return False

    def distribution(self, term: Node) -> densities.Distribution:
        family = densities.family_of(term.text)
        if family is None:
            raise Unsupported("a density that is not a standard one")
        found = densities.distribution(
            family, [evaluated(self(own)) for own in term.children[1:]], self.by_scale
        )
        if self(term[0]).is_commutative == found.family.sized:
            raise ShapeError("a density whose value does not fit its parameters")
        return found

    def _density(self, term: Node) -> Expr:
        return events.probability(term.text, term[0].children, term[1].children, self)

    def _ranged(self, term: Node) -> Expr:
        body = self(term[0]) if term.text != "prod" else self.number(term[0])
        return _RANGED[term.text](body, tuple(map(self.number, term.children[1:])))

    def _total(self, term: Node) -> Expr:
        return nodes.Total(self(term[0]), self(term[1]), Str(term.text))

    def _at(self, term: Node) -> Expr:
        return nodes.At(*map(self, term.children))

    def _limit(self, term: Node) -> Expr:
        side = {"+": 1, "-": -1, "": 0}[term.text]
        return nodes.Limit(self(term[0]), *map(self.number, term.children[1:]), side)

    def _derivative(self, term: Node) -> Expr:
        body, variable = term.children
        if variable.kind not in ("symbol", "element", "entry"):
            return self._derivative_in_expression(term)
        value = self(body)
        if body.kind in ("symbol", "element") and body.text not in names(variable):
            # Nobody writes dy/dx for a y that is free of x.
            arguments = list(map(self, (variable, *body.children)))
            array = self._array(body)
            value = (
                sympy.Function(body.text, real=True)(*arguments)
                if array is None
                else matrices.Applied(array, *arguments)
            )
        if shape(value)[0] == 1 != shape(value)[1] and not self(variable).is_commutative:
            return transpose(
                self(term.become("derivative", "", term.become("transpose", "", body), variable))
            )
        found = nodes.Derivative(value, self(variable))
        is_jacobian = 1 not in shape(found) and not value.is_commutative
        return transpose(found) if term.text and is_jacobian else found

    def _derivative_in_expression(self, term: Node) -> Expr:
        """In `σ²`, `log σ` or `Σ⁻¹`, by the chain rule."""
        body, expression = term.children
        if expression.kind == "function":
            # In ∂L/∂f(x) the value of f is the variable.
            value = symbol(f"{{{expression.text}}}'")
            of_value = replaced(body, expression, value)
            if of_value != body:
                slope = term.become("derivative", "", of_value, value)
                return self(term.become("at", "", slope, value, expression))
        inner = expression[0] if expression.kind in ("power", "call") else expression
        if inner.kind not in ("symbol", "element") or names(expression) != names(inner):
            raise Unsupported("a derivative with respect to an expression")
        slope = self(term.become("derivative", "", body, inner))
        if self(inner).is_commutative:
            return slope / evaluated(self(expression)).diff(self(inner))
        if expression.children[1:] != (MINUS_ONE,) or not self(body).is_commutative:
            raise Unsupported("a derivative with respect to an expression")
        return -matmul(transpose(self(inner)), slope, transpose(self(inner)))


def _over_any_domain(term: Node) -> Node:
    """Two extrema that are said to agree do so whatever their variable ranges over."""
    if "extremum" not in kinds(term):
        return term
    term = rebuilt(term, map(_over_any_domain, term.children))
    is_open = term.kind == "extremum" and len(term.children) == 2
    return (
        term.become("extremum", term.text, *term.children, Node("label", "any"))
        if is_open
        else term
    )


def _digits(value: Expr) -> int:
    return max(value.p.bit_length(), value.q.bit_length()) * 3 // 10 if value.is_Rational else 0


def _is_simple(term: Node, parts: Sequence[Expr]) -> bool:
    """SymPy tidies numbers and indices. The rest is kept as written: that is much faster."""
    return kinds(term) <= _LINEAR or all(part.is_Atom for part in parts)


def _times(term: Node, *factors: Expr) -> Expr:
    is_tidied = _is_simple(term, factors) or not all(own.is_commutative for own in factors)
    value = (
        sympy.Mul(*map(evaluated, factors)) if is_tidied else sympy.Mul(*factors, evaluate=False)
    )
    if _digits(value) > MAX_DIGITS:
        raise LimitExceeded(f"a number of more than {MAX_DIGITS} digits")
    return value


def _check_power(base: Expr, exponent: Expr) -> None:
    parts = (part.as_coeff_Mul()[0] for part in sympy.Add.make_args(exponent))
    largest = max(abs(part) if part.is_Rational else 0 for part in parts)
    if largest > MAX_EXPONENT:
        raise LimitExceeded(f"an exponent above {MAX_EXPONENT}")
    if largest > 1 and largest * _most_digits(base) > MAX_DIGITS:
        raise LimitExceeded(f"a number of more than {MAX_DIGITS} digits")


@lru_cache(maxsize=4096)
def _most_digits(value: Expr) -> int:
    return max(map(_most_digits, value.args), default=_digits(value) if value.is_Number else 0)
