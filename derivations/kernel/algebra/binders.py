"""What sums, integrals and totals share: linearity, nesting, and canonical names.

A body is split into terms, and what does not depend on the variable moves out. Nested binders
whose order may be exchanged become one atom, with its variables in a canonical order.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import permutations
from typing import Any

import sympy

from derivations.kernel import nodes
from derivations.kernel.algebra.ring import (
    ANY,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    ZERO,
    Atom,
    Kind,
    Scalar,
    atoms_within,
    free_in,
    show,
)
from derivations.kernel.algebra.signs import is_integer, is_within, sign
from derivations.kernel.algebra.variables import (
    INTEGRAL,
    SUM,
    bound,
    form_of,
    on,
    opened,
    range_of,
    split,
    substitute,
)
from derivations.kernel.algebra.words import Matrix, identity, new_letter, of_word, transpose
from derivations.kernel.claim import Unsupported

MAX_MERGED = 4
Variables = tuple[Atom, ...]


def bind(variables: Variables, body: Any) -> Any:
    """Sum or integrate a scalar or a matrix over these variables, the first one innermost."""
    for variable in variables:
        body = (_bind_scalar if isinstance(body, Scalar) else _bind_matrix)(variable, body)
    return body


def _bind_scalar(variable: Atom, body: Scalar) -> Scalar:
    parts = split(body, on(variable)).items()
    return body.ring.sum(_bind_term(variable, part) * coefficient for part, coefficient in parts)


def _bind_term(variable: Atom, part: Scalar) -> Scalar:
    ring = part.ring
    if (known := ring.memo.get(("bound", variable, part))) is None:
        ring.spend()
        if (known := _by_rule(variable, part)) is None:
            known = _merged(variable, part)
        ring.memo["bound", variable, part] = known
    return known


def _by_rule(variable: Atom, part: Scalar) -> Scalar | None:
    measure = range_of(variable).measure
    rules = part.ring.closed_forms[measure if isinstance(measure, str) else None]
    return next((value for rule in rules if (value := rule(variable, part)) is not None), None)


def _merged(variable: Atom, part: Scalar) -> Scalar:
    variables, body = open_binders(part, (variable,), may_exchange)
    if len(variables) == 1:
        return closed(variables, part)
    ring = part.ring
    terms = split(body, on(*variables)).items()
    return ring.sum(_bind_nested(variables, term) * coefficient for term, coefficient in terms)


def _bind_nested(variables: Variables, body: Scalar) -> Scalar:
    """Do whichever variable has a closed form first."""
    for variable in variables:
        [(part, coefficient)] = split(body, on(variable)).items()
        value = _by_rule(variable, part)
        if value is None and body.ring.eliminated:
            value = closed((variable,), part)
        if value is not None and not (value.as_atom and value.as_atom.kind is BINDER):
            rest = tuple(other for other in variables if other is not variable)
            if not any(atom.kind is BINDER and on(*rest)(atom) for atom in value.atoms):
                return bind(rest, value * coefficient)
    return closed(variables, body)


def may_exchange(variables: Variables, body: Scalar) -> bool:
    """Finite sums commute with anything; totals are taken to converge absolutely."""
    spans = [range_of(variable) for variable in variables]
    limits = [span for span in spans if not span.is_finite_sum]
    return (
        len(variables) <= MAX_MERGED
        and all(span.free.isdisjoint(variables) for span in spans)
        and (len(limits) < 2 or converges_absolutely(variables, body))
    )


def converges_absolutely(variables: Variables, body: Any) -> bool:
    """Whether a claim takes it so: of a total, or of regular data with no pole beside it."""
    limits = [own for own in variables if isinstance(range_of(own).measure, str)]
    if not (limits := [own for own in limits if not range_of(own).is_finite_sum]):
        return True
    if not isinstance(body, Scalar):
        return False
    data = [atom for atom in atoms_within(body) if atom.kind.is_data and on(*limits)(atom)]
    poles = (atom for atom in body.denominator.atoms if not atom.is_regular)
    endless = (own for own in limits if None in (range_of(own).low, range_of(own).high))
    return (
        bool(data)
        and all(atom.is_regular for atom in data)
        and not any(map(on(*limits), poles))
        and all(any(map(on(variable), data)) for variable in endless)
    )


def open_binders(
    part: Scalar,
    variables: Variables,
    allowed: Callable[[Variables, Scalar], bool],
    taken: frozenset[Any] = frozenset(),
) -> tuple[Variables, Scalar]:
    """Write a product of binders as one binder's body, for as many of them as is allowed."""
    for atom, count in part.terms[0][1]:
        for _ in range(count if atom.kind is BINDER else 0):
            inner, body = opened(atom, part.free | {*variables} | taken)
            if allowed(variables + inner, whole := part / atom.value * body):
                variables, part = variables + inner, whole
    return variables, part


def closed(variables: Variables, body: Scalar) -> Scalar:
    """The atom for a single term, under the naming of its variables that comes first."""
    ring = body.ring
    namings = [_renamed(order, body) for order in permutations(variables)]
    if len(variables) == 2 and range_of(variables[0]) == range_of(variables[1]):
        names, body = namings[0]
        if _orders(names, body):
            return _symmetrised(names, (body + namings[1][1]) / 2)
    names, body = min(namings, key=lambda pair: ([name.order for name in pair[0]], pair[1].key))
    # Renaming can bring out a factor, since factors are made monic in the order of their atoms.
    return ring.sum(
        ring.atom(BINDER, names, part) * coefficient
        for part, coefficient in split(body, on(*names)).items()
    )


def _orders(variables: Variables, body: Scalar) -> bool:
    """Whether it holds an indicator such as that of i < j."""
    gap = variables[0].value - variables[1].value if variables[0].shape is None else None
    return any(atom.kind.is_step and gap in (atom.args[0], -atom.args[0]) for atom in body.atoms)


def _symmetrised(names: Variables, body: Scalar) -> Scalar:
    """Averaged over both namings, the symmetric part of Σ over i < j loses its indicator."""
    return body.ring.sum(
        (body.ring.atom(BINDER, names, part) if _orders(names, part) else bind(names, part))
        * weight
        for part, weight in split(body, on(*names)).items()
    )


def _renamed(variables: Variables, body: Any) -> tuple[Variables, Any]:
    taken = (body.free | free_in(variables)) - {*variables}
    names = []
    for variable in variables:
        names.append(bound(variable.ring, range_of(variable), taken))
        taken |= {names[-1]}
    pairs = zip(variables, names, strict=True)
    return tuple(names), substitute(body, {a: form_of(b) for a, b in pairs if a is not b})


def linear(
    body: Matrix,
    depends: Callable[[Atom], bool],
    of_scalar: Callable[[Scalar], Scalar],
    of_matrix: Callable[[Matrix], Matrix],
) -> Matrix:
    """A linear operator on a matrix: the fixed letters at both ends of each word move out."""
    result = Matrix(body.shape)
    for word, coefficient in body.terms.items():
        moving = [at for at, atom in enumerate(word) if depends(atom)]
        if not moving:
            result += Matrix(body.shape, [(word, of_scalar(coefficient))])
            continue
        start, end = moving[0], moving[-1] + 1
        before = of_word(word[:start]) if start else identity(body.shape[0])
        after = of_word(word[end:]) if word[end:] else identity(body.shape[1])
        for part, fixed in split(coefficient, depends).items():
            result += before @ of_matrix(of_word(word[start:end]) * part) @ after * fixed
    return result


def _bind_matrix(variable: Atom, body: Matrix) -> Matrix:
    def as_letter(term: Matrix) -> Matrix:
        return new_letter(MATRIX_BINDER, term.shape, *_renamed((variable,), term))

    return linear(body, on(variable), lambda value: _bind_scalar(variable, value), as_letter)


def _show(variables: Variables, body: Any) -> sympy.Expr:
    result = show(body)
    for variable in variables:
        span = range_of(variable)
        if isinstance(span.measure, str):
            low = -sympy.oo if span.low is None else show(span.low)
            high = sympy.oo if span.high is None else show(span.high)
            operator = sympy.Sum if span.measure == SUM else sympy.Integral
            result = operator(result, (show(variable), low, high))
        else:
            result = nodes.Total(result, show(variable), span.measure)
    return result


def _sign(variables: Variables, body: Scalar) -> int:
    mask = sign(body)
    if mask & ~NONNEGATIVE and mask & ~NONPOSITIVE:
        return ANY
    for span in map(range_of, variables):
        if span.low is not None and span.high is not None:
            width = span.high - span.low + int(span.measure == SUM)
            if not is_within(width, NONNEGATIVE):
                return ANY
            mask |= 0 if is_within(width, POSITIVE) else ZERO
    return mask


def _derive(derive: Callable[[Any], Any], variables: Variables, body: Any) -> Any:
    """Leibniz's rule. Under an integral or a series, the body is taken to be smooth enough."""
    result = bind(variables, derive(body))
    for variable in variables:
        span = range_of(variable)
        for end, direction in ((span.high, 1), (span.low, -1)):
            if end is not None and (speed := derive(end)):
                if span.measure != INTEGRAL:
                    raise Unsupported("the derivative in a sum's limit")
                others = tuple(other for other in variables if other is not variable)
                result += bind(others, substitute(body, {variable: end})) * (speed * direction)
    return result


BINDER = Kind(
    "a sum or an integral",
    bind,
    _show,
    _sign,
    is_integer=lambda variables, body: (
        is_integer(body) and all(range_of(variable).is_finite_sum for variable in variables)
    ),
    derive=_derive,
    binds=True,
    is_average=True,
    is_continuous=False,
)
MATRIX_BINDER = Kind(
    "a sum of matrices",
    bind,
    _show,
    derive=_derive,
    binds=True,
    is_average=True,
    transpose=lambda variables, body: bind(variables, transpose(body)),
    weight=0,
)
