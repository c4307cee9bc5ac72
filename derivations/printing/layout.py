"""Expressions, facts and definitions to their layout."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from itertools import chain, count
from string import ascii_uppercase
from typing import TypeAlias

import sympy as sp
from sympy import Basic, Expr, S
from sympy.core.function import AppliedUndef, FunctionClass
from sympy.core.relational import Relational
from sympy.core.symbol import Str

from derivations.kernel import facts, matrices, nodes
from derivations.kernel.claim import Definition
from derivations.kernel.trees import leaves, outermost, parts_of, replaced
from derivations.printing import boxes
from derivations.printing.boxes import (
    Box,
    Fence,
    Fraction,
    Glyph,
    Grid,
    Role,
    Root,
    Scripts,
    joined,
    number,
    row,
    words,
)
from derivations.printing.names import name_box, with_subscript
from derivations.printing.notation import is_notated
from derivations.printing.order import OPERATORS, Order, factors_of, is_density, over_one_bar
from derivations.printing.products import decimal_digits, signed_product
from derivations.printing.text import text

Printable: TypeAlias = Basic | Definition | FunctionClass

_CONSTANTS = {
    S.Pi: Glyph(r"\pi", "π"),
    S.Exp1: Glyph(r"\mathrm{e}", "e"),
    S.ImaginaryUnit: Glyph(r"\mathrm{i}", "i"),
    S.Infinity: Glyph(r"\infty", "∞"),
    S.EulerGamma: Glyph(r"\gamma", "γ"),
    S.ComplexInfinity: words("undefined"),
    S.NaN: words("undefined"),
    S.true: words("true"),
    S.false: words("false"),
}
_RELATIONS = {
    "==": boxes.EQUALS,
    "!=": Glyph(r"\neq", "≠", Role.RELATION),
    "<": Glyph("<", "<", Role.RELATION),
    ">": Glyph(">", ">", Role.RELATION),
    "<=": Glyph(r"\leq", "≤", Role.RELATION),
    ">=": Glyph(r"\geq", "≥", Role.RELATION),
}
_OPERATORS = {
    sp.Sum: Glyph(r"\sum", "∑", Role.OPERATOR),
    sp.Product: Glyph(r"\prod", "∏", Role.OPERATOR),
    sp.Integral: Glyph(r"\int", "∫", Role.OPERATOR),
}
_TEX_FUNCTIONS = ("exp", "sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "coth")
_FUNCTIONS = {
    **{name: Glyph("\\" + name, name, Role.FUNCTION) for name in _TEX_FUNCTIONS},
    **{f"a{n}": Glyph(rf"\arc{n}", f"arc{n}", Role.FUNCTION) for n in ("sin", "cos", "tan")},
    "log": Glyph(r"\ln", "ln", Role.FUNCTION),
    "Min": Glyph(r"\min", "min", Role.FUNCTION),
    "Max": Glyph(r"\max", "max", Role.FUNCTION),
    "gamma": Glyph(r"\Gamma", "Γ"),
    "uppergamma": Glyph(r"\Gamma", "Γ"),
    "lowergamma": Glyph(r"\gamma", "γ"),
    "beta": Glyph(r"\mathrm{B}", "B"),
    "digamma": Glyph(r"\psi", "ψ"),
    "zeta": Glyph(r"\zeta", "ζ"),
}
_OPERATOR_NAMES = {
    "sign": "sgn",
    "Trace": "tr",
    "Diagonal": "diag",
    "Vectorized": "vec",
    "Variance": "Var",
    "Covariance": "Cov",
}
_FENCES = {sp.Abs: "|", matrices.Determinant: "|", sp.floor: "⌊", sp.ceiling: "⌈"}
# These end with a bracket of their own, so a power or a logarithm needs no other.
_CALLS = (sp.gamma, sp.beta, sp.Max, sp.Min, AppliedUndef, nodes.Expectation)
_PARTIAL = Glyph(r"\partial", "∂")
_DIFFERENTIAL = Glyph(r"\mathrm{d}", "d")
_TRANSPOSED = Glyph(r"\top", "T")
_MINUS_ONE = row(boxes.NEGATIVE, number(1))
_SHOWN_DIGITS = 6
_IDENTITY = name_box("I", bold=True)
_OTHER_SIZES = frozenset(ascii_uppercase) - {"D"}


def lay_out(thing: Printable, varying: Iterable[Basic] = (), small: bool = False) -> Box:
    layout = Layout(Order(frozenset(varying)), small, _free_indices(thing))
    if isinstance(thing, Definition):
        return row(layout.box(thing.name), boxes.EQUALS, layout.box(thing.value))
    if isinstance(thing, FunctionClass):
        return name_box(thing.__name__)
    return layout.box(sp.sympify(thing, strict=True))


def lay_out_groups(groups: Sequence[Expr], varying: Iterable[Basic] = ()) -> Box:
    """The sum of `groups`, which keep their order and are not mixed with each other."""
    whole = sp.Add(*groups, evaluate=False)
    first, *others = map(Layout(Order(frozenset(varying)), False, _free_indices(whole)).box, groups)
    items = [first]
    for box in others:
        start, *rest = box.items if isinstance(box, boxes.Row) else (box,)
        sign, rest = (boxes.MINUS, rest) if start == boxes.NEGATIVE else (boxes.PLUS, [box])
        items += [replace(sign, opens_group=True), *rest]
    return row(*items)


@dataclass(frozen=True)
class Layout:
    order: Order
    # In scripts and running text, fractions are written with a slash.
    small: bool = False
    # Indices that are free in the whole formula, which no sum in it may use as its own.
    free_indices: frozenset[Basic] = frozenset()

    @lru_cache(maxsize=8192)  # noqa: B019 (a layout is a small value)
    def box(self, expr: Basic) -> Box:
        if isinstance(expr, sp.MatrixBase):
            return self._grid(expr.tolist())
        if not isinstance(expr, Expr):
            return self._statement(expr)
        items: list[Box] = []
        for term in self.order.terms(expr.args) if isinstance(expr, sp.Add) else [expr]:
            negative, box = signed_product(self, term)
            if items:
                items.append(boxes.MINUS if negative else boxes.PLUS)
            elif negative:
                items.append(boxes.NEGATIVE)
            items.append(box)
        return row(*items)

    def single(self, expr: Expr) -> Box:
        """One factor of a product, which has no sign and no fraction bar of its own."""
        if is_notated(expr):
            notation = expr.notation()
            given = map(self._parameter, notation.given)
            return _conditional(name_box(notation.name), map(self.box, notation.of), given)
        if expr in _CONSTANTS:
            return _CONSTANTS[expr]
        match expr:
            case sp.Add() | sp.Mul():
                return self.box(expr)
            case sp.Integer():
                return number(expr) if abs(expr) < 10**30 else _decimal(expr)
            case sp.Rational():
                return number(digits) if (digits := decimal_digits(expr)) else self.box(expr)
            case sp.Float():
                return _decimal(expr)
            case sp.Symbol() | sp.IndexedBase():
                return name_box(expr.name)
            case sp.Indexed():
                return self._subscripted(name_box(expr.base.name), expr.indices)
            case sp.Pow() if expr.exp == S.Half and expr.is_commutative:
                return Root(self.box(expr.base))
            case sp.Pow():
                return self._raised(expr.base, self._script(expr.exp))
            case nodes.Density():
                return self._density(expr)
            case sp.Derivative():
                return self.box(reduce(nodes.Derivative, expr.variables, expr.expr))
            case sp.Limit():
                side = {"+": 1, "-": -1}.get(str(expr.args[3]), 0) * (not expr.args[2].is_infinite)
                return self.box(nodes.Limit(*expr.args[:3], side))
            case _ if isinstance(expr, (*OPERATORS, nodes.At, nodes.Extremum)):
                return self._operator(expr)
            case matrices.MatrixNode() | matrices.Inner() | matrices.Entry():
                return self._matrix(expr)
        return self._function(expr)

    def _script(self, *exprs: Basic) -> Box:
        return joined(map(replace(self, small=True).box, map(over_one_bar, exprs)))

    def _subscripted(self, base: Box, indices: Iterable[Basic]) -> Box:
        return with_subscript(base, self._script(*indices))

    def _raised(self, base: Expr, exponent: Box) -> Box:
        box = self.box(base)
        if isinstance(box, Scripts) and box.above is None:
            return replace(box, above=exponent)
        is_closed = isinstance(box, Glyph | Fence | Grid) and not isinstance(base, sp.Float)
        is_call = isinstance(base, _CALLS) or is_density(base)
        return Scripts(box if is_closed or is_call else Fence(box), above=exponent)

    def _parameter(self, expr: Expr) -> Box:
        """In a density, a reciprocal is written as a power: N(x | μ, λ⁻¹)."""
        factors = factors_of(expr)
        if all(isinstance(f, matrices.Inverse) or (f.is_Pow and f.exp == -1) for f in factors):
            product = sp.Mul(*(factor.args[0] for factor in factors[::-1]), evaluate=False)
            return self._raised(product, _MINUS_ONE)
        return self.box(expr)

    def _density(self, expr: nodes.Density) -> Box:
        def event(pair: sp.Tuple) -> Box:
            variable, value = name_box(str(pair[0])), self.box(pair[1])
            is_named = isinstance(pair[1], sp.Symbol | sp.Indexed | matrices.MatrixNode)
            if is_named:
                return value
            if isinstance(pair[1], sp.IndexedBase):
                return variable
            return row(variable, boxes.EQUALS, value)

        law, of, given = expr.args
        return _conditional(name_box(str(law)), map(event, of), map(event, given))

    def _function(self, expr: Expr) -> Box:
        name, arguments = type(expr).__name__, expr.args
        if type(expr) in _FENCES:
            return Fence(self.box(arguments[0]), _FENCES[type(expr)])
        match expr:
            case AppliedUndef():
                return self._call(name_box(name), arguments)
            case sp.log():
                return row(_FUNCTIONS["log"], self._operand(*arguments))
            case sp.exp():
                return row(_FUNCTIONS["exp"], Fence(self.box(arguments[0])))
            case sp.loggamma():
                return row(_FUNCTIONS["log"], self._call(_FUNCTIONS["gamma"], arguments))
            case nodes.LogMultiGamma():
                head = self._subscripted(_FUNCTIONS["gamma"], arguments[1:])
                return row(_FUNCTIONS["log"], self._call(head, arguments[:1]))
            case sp.polygamma():
                order = None if arguments[0] == 0 else Fence(self._script(arguments[0]), "(")
                return self._call(Scripts(_FUNCTIONS["digamma"], above=order), arguments[1:])
            case sp.factorial():
                box = self.box(arguments[0])
                is_name = isinstance(arguments[0], sp.Symbol | sp.Indexed | sp.Integer)
                return row(box if is_name else Fence(box), Glyph("!", "!", Role.SIGN))
            case sp.binomial():
                return Grid(tuple((self.box(argument),) for argument in arguments), "binom")
            case sp.KroneckerDelta():
                indices = sorted(arguments[:2], key=lambda index: not isinstance(index, sp.Indexed))
                return self._subscripted(Glyph(r"\delta", "δ"), indices)
            case sp.Piecewise():
                return Grid(tuple(self._case(*pair) for pair in arguments), "cases")
            case nodes.Moment():
                of, given = map(self.box, expr.operands), map(self.box, expr.given)
                if isinstance(expr, nodes.Expectation):
                    return _conditional(Glyph(r"\mathbb{E}", "E"), of, given, "[")
                return _conditional(_upright(name), of, given)
            case nodes.Indicator():
                return row(Glyph(r"\mathbf{1}", "𝟏"), Fence(self.box(arguments[0]), "["))
            case nodes.Rounded():
                return _rounded(*arguments)
            case nodes.BigO() | nodes.LittleO():
                letter = "O" if isinstance(expr, nodes.BigO) else "o"
                return self._call(Glyph(letter, letter), arguments)
            case nodes.Dots():
                return Glyph(r"\cdots", "⋯")
            case sp.Lambda():
                arrow = Glyph(r"\mapsto", "↦", Role.RELATION)
                return Fence(row(joined(map(self.box, expr.variables)), arrow, self.box(expr.expr)))
            case sp.UnevaluatedExpr():
                return self._operand(arguments[0])
        if not arguments:
            return name_box(str(expr))
        return self._call(_FUNCTIONS.get(name) or _upright(name), arguments)

    def _call(self, head: Box, arguments: Iterable[Basic]) -> Box:
        return row(head, Fence(joined(map(self.box, map(over_one_bar, arguments))), "("))

    def _operand(self, expr: Expr) -> Box:
        """The argument of `ln`, in brackets unless nobody could doubt where it ends."""
        box = self.box(expr)
        is_name = isinstance(expr, sp.Atom | sp.Indexed | matrices.Entry) and not boxes.is_sum(box)
        is_call = isinstance(expr, _CALLS) or is_density(expr)
        is_closed = isinstance(box, Fraction | Fence | Grid)
        return (
            box
            if (is_name and not isinstance(box, boxes.Row)) or is_call or is_closed
            else Fence(box)
        )

    def _case(self, value: Expr, condition: Basic) -> tuple[Box, Box]:
        when = words("otherwise") if condition == S.true else row(words("if "), self.box(condition))
        return self.box(value), when

    def _operator(self, expr: Expr) -> Box:
        if isinstance(expr, nodes.Derivative):
            body, variable = expr.args
            head = Fraction(_PARTIAL, row(_PARTIAL, self.box(variable)))
            return row(head, boxes.TIMES, self._body(body))
        if isinstance(expr, nodes.Binder):
            body, variable, *ends = expr.args
        else:
            body, (variable, *ends) = outermost(expr)
        body, variable = _without_clash(body, variable, self.free_indices)
        name = self.box(variable)
        match expr:
            case nodes.At():
                where = row(name, boxes.EQUALS, self._script(ends[0]))
                return Scripts(Fence(self.box(body), "["), below=where)
            case nodes.Extremum():
                where = (
                    row(name, Glyph(r"\in", "∈", Role.RELATION), self.box(ends[1]))
                    if ends[1].name
                    else name
                )
                sign = Glyph(rf"\operatorname*{{{ends[0].name}}}", ends[0].name, Role.FUNCTION)
                return row(Scripts(sign, where), self._body(body))
            case nodes.Limit():
                side = {1: (r"\downarrow", "↓"), -1: (r"\uparrow", "↑")}.get(ends[1], (r"\to", "→"))
                where = row(name, Glyph(*side, Role.RELATION), self._script(ends[0]))
                return row(Scripts(Glyph(r"\lim", "lim", Role.FUNCTION), where), self._body(body))
            case nodes.Total() if nodes.is_discrete(ends[0]):
                return row(Scripts(_OPERATORS[sp.Sum], name), self._body(body))
            case sp.Integral() | nodes.Total():
                limits = map(self._script, ends) if isinstance(expr, sp.Integral) else ()
                integral = Scripts(_OPERATORS[sp.Integral], *limits)
                return row(integral, self._body(body), boxes.THIN_TIMES, _DIFFERENTIAL, name)
        start = row(name, boxes.EQUALS, self._script(ends[0]))
        return row(Scripts(_OPERATORS[type(expr)], start, self._script(ends[1])), self._body(body))

    def _body(self, expr: Expr) -> Box:
        box = self.box(expr)
        return Fence(box) if boxes.is_sum(box) else box

    def _matrix(self, expr: Expr) -> Box:
        inner = expr.args[0]
        match expr:
            case matrices.MatrixSymbol():
                return name_box(expr.name, bold=True)
            case matrices.Member():
                return self._subscripted(self.box(inner), expr.args[1:])
            case matrices.Applied():
                return row(self.box(inner), Fence(joined(map(self.box, expr.args[1:])), "("))
            case matrices.Unit():
                return self._subscripted(name_box("e", bold=True), expr.args[1:])
            case matrices.Entry():
                box = self.box(inner)
                is_name = isinstance(inner, matrices.MatrixSymbol | matrices.Member)
                indices = expr.args[1:2] if matrices.shape(inner)[1] == 1 else expr.args[1:]
                return self._subscripted(box if is_name else Fence(box, "["), indices)
            case matrices.Inner():
                box = self.box(inner)
                return Fence(box) if boxes.first(box) == boxes.NEGATIVE else box
            case matrices.Identity():
                # A size that has a capital of its own is shown, unless it is the usual D.
                is_named = isinstance(inner, sp.Symbol) and inner.name in _OTHER_SIZES
                return self._subscripted(_IDENTITY, [inner]) if is_named else _IDENTITY
            case matrices.Ones():
                return Glyph(r"\mathbf{1}", "𝟏")
            case matrices.Transpose():
                return self._raised(inner, _TRANSPOSED)
            case matrices.Inverse():
                return self._raised(inner, _MINUS_ONE)
            case matrices.MatrixRoot():
                return self._raised(inner, self._script(S.Half))
            case matrices.Kronecker():
                sides = (self.box(side) for side in expr.args)
                closed = (Fence(side) if isinstance(side, boxes.Row) else side for side in sides)
                return joined(closed, Glyph(r"\otimes", "⊗", Role.BINARY))
            case matrices.Block():
                return self._grid(expr.args)
        return self._function(expr)

    def _grid(self, rows: Iterable[Iterable[Expr]]) -> Box:
        return Grid(tuple(tuple(map(self.box, line)) for line in rows), "bmatrix")

    def _statement(self, fact: Basic) -> Box:
        if fact in _CONSTANTS:
            return _CONSTANTS[fact]
        if isinstance(fact, Str):
            return name_box(fact.name)
        if isinstance(fact, FunctionClass):
            return name_box(fact.__name__)
        sides = [self.box(arg) for arg in fact.args]
        match fact:
            case Relational():
                return joined(sides, _RELATIONS[fact.rel_op])
            case facts.Equation():
                return joined(sides, boxes.EQUALS)
            case facts.Every():
                return row(sides[1], words(" for all "), joined(map(self.box, fact.args[0])))
            case facts.IsInteger():
                return row(sides[0], words(" is an integer"))
            case facts.Random():
                return row(joined(sides), words(" is random" if len(sides) == 1 else " are random"))
            case facts.Independent():
                subject = [] if len(sides) > 1 else [words("the elements of ")]
                return row(*subject, joined(sides), words(" are independent"))
            case sp.And() | sp.Or():
                nested = zip(fact.args, sides, strict=True)
                sides = [Fence(b) if isinstance(arg, sp.And | sp.Or) else b for arg, b in nested]
                return joined(sides, words(f" {type(fact).__name__.lower()} "))
            case sp.Tuple():
                return Fence(joined(sides), "(")
        return row(_upright(type(fact).__name__), Fence(joined(sides), "("))


def _conditional(head: Box, of: Iterable[Box], given: Iterable[Box], bracket: str = "(") -> Box:
    conditions = list(given)
    bar = [boxes.GIVEN, joined(conditions)] if conditions else []
    return row(head, Fence(row(joined(of), *bar), bracket))


def _upright(name: str) -> Box:
    name = "".join(filter(str.isalnum, _OPERATOR_NAMES.get(name, name)))
    return Glyph(rf"\mathrm{{{name}}}", name, Role.WORD)


def _decimal(value: Expr) -> Box:
    digits, _, power = str(sp.Float(value, _SHOWN_DIGITS)).partition("e")
    mantissa = number(digits.rstrip("0").rstrip("."))
    if not power:
        return mantissa
    exponent = row(*[boxes.NEGATIVE] * (int(power) < 0), number(abs(int(power))))
    return row(mantissa, boxes.DOT_TIMES, Scripts(number(10), above=exponent))


def _rounded(value: Expr, unit: Expr) -> Box:
    """A number with the digits that it was written with."""
    places = len(str(unit.q)) - 1
    digits = str(abs(value.p) * 10**places // value.q).rjust(places + 1, "0")
    shown = number(f"{digits[:-places]}.{digits[-places:]}" if places else digits)
    return Fence(row(boxes.NEGATIVE, shown)) if value < 0 else shown


def _written(expr: Basic) -> frozenset[Basic]:
    """The free names that show: a named density hides the index of a list's components."""
    named = [part for part in parts_of(expr) if is_notated(part)]
    shown = {part: sp.Function("f")(*part.notation().of, *part.notation().given) for part in named}
    return leaves(expr.xreplace(shown))


def _free_indices(thing: Printable) -> frozenset[Basic]:
    if not isinstance(thing, Expr):
        return frozenset()
    return _written(thing) & {
        limit[0] for node in thing.atoms(sp.Sum, sp.Product) for limit in node.limits
    }


def _without_clash(body: Expr, variable: Expr, outside: frozenset[Basic]) -> tuple[Expr, Expr]:
    """Rename a bound variable if another symbol is written like it."""
    if not isinstance(variable, sp.Symbol):
        return body, variable
    others = (_written(body) - {variable}) | outside
    taken = {text(name_box(leaf.name)) for leaf in others if isinstance(leaf, sp.Symbol)}
    prime = "_prime" if variable.name.replace("_", "").isalnum() else "'"
    primed = (variable.name + prime * primes for primes in count(1))
    names = chain([variable.name], "jil" if variable.is_integer else "", primed)
    name = next(name for name in names if text(name_box(name)) not in taken)
    if name == variable.name:
        return body, variable
    renamed = sp.Dummy(name, **variable.assumptions0)
    # A derivative's variable is renamed too. Substituting for it would only wrap it again.
    return replaced(body, {variable: renamed}), renamed
