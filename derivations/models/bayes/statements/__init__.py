"""Model statements, from a file or from Python, to a checked `Model`.

Both go the same way: `syntax` makes trees, `structure` orders them, `inference` finds each name's
domain, `lowering` makes SymPy expressions, and `ranges` checks that the arguments fit.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from sympy import Basic, Expr, Symbol

from derivations.errors import InputError
from derivations.families import FAMILIES, Distribution
from derivations.families.domains import COMPONENT, Domain, Kind
from derivations.families.family import as_expression
from derivations.kernel.matrices import MatrixSymbol
from derivations.kernel.trees import leaves
from derivations.models.bayes.model import Model, Statement, Variable
from derivations.models.bayes.names import latex_name, unused, value_of
from derivations.models.bayes.statements.inference import infer_domains
from derivations.models.bayes.statements.lowering import Lowering, tree_of
from derivations.models.bayes.statements.ranges import checked
from derivations.models.bayes.statements.squares import squares_named
from derivations.models.bayes.statements.structure import DIMENSION, organise
from derivations.models.bayes.statements.syntax import Line, parse_lines
from derivations.models.chains.symbols import Observations


def parse_model(text: str, name: str = "model", *, origin: str | None = None) -> Model:
    """The model that `text` states. Errors give their place as `origin:line`."""
    return _build(parse_lines(text, origin or name), name, origin or name, {})


def make_model(
    statements: Mapping[Any, Distribution],
    *,
    name: str = "model",
    defaults: Mapping[Any, Any] | None = None,
) -> Model:
    """The model in which each key is drawn from its distribution.

    A key is a symbol for an unknown, or `observations(...)` or `x[n]` for what is observed.
    """
    symbols: dict[str, Basic] = {}
    lines, size = [], None
    for target, distribution in statements.items():
        if isinstance(target, Observations):
            target, size = target.each, target.size
        tree = tree_of(as_expression(target, "the left of a statement"), symbols)
        if tree.kind not in ("name", "element") or not isinstance(distribution, Distribution):
            raise InputError(f"a statement is a symbol and a distribution, unlike that of {target}")
        arguments = tuple((n, tree_of(v, symbols)) for n, v in distribution.arguments.items())
        place = f"the statement of {tree.text}"
        lines.append(Line(place, "", tree, distribution.family.name, arguments))
    for target, value in (defaults or {}).items():
        tree = tree_of(as_expression(target, "a constant"), symbols)
        number = tree_of(as_expression(value, f"the default of {tree.text}"), symbols)
        lines.append(Line(f"the default of {tree.text}", "", tree, value=number))
    return _build(lines, name, name, symbols, size)


def _build(
    lines: Sequence[Line],
    name: str,
    origin: str,
    own_leaves: Mapping[str, Basic],
    size: Symbol | None = None,
) -> Model:
    lines, roots = squares_named(lines)
    statements, defaults = organise(lines, origin)
    declared = {key: d for key, leaf in own_leaves.items() if (d := _declared_domain(leaf))}
    domains = infer_domains(statements, declared)
    mentions = {
        tree.text: (line, tree)
        for line in reversed(statements)
        for tree in (line.target, *(n for _, value in line.arguments for n in value.names()))
    }
    letter = next(line.target.parts[0].text for line in statements if line.target.parts)
    index = Symbol(
        unused([letter] * (len(letter) == 1) + [*"nij"], domains), integer=True, positive=True
    )
    size = size or Symbol(unused("NMT", domains), integer=True, nonnegative=True)
    dimension = _dimension(domains, own_leaves)

    variables: dict[str, Variable] = {}
    for key, domain in domains.items():
        line, tree = mentions[key]
        indexed = tree.kind == "element"
        own = own_leaves.get(key)
        is_square = key in roots and domain is Domain.POSITIVE and not indexed
        printed = f"{latex_name(roots[key], domain)}^2" if is_square else latex_name(key, domain)
        leaf = domain.leaf(own.name if own else printed, dimension, indexed=indexed)
        leaf = own if own and _says_as_much(own, leaf) else leaf
        if twin := next((v for v in variables.values() if v.leaf.name == leaf.name), None):
            line.fail(f"`{key}` and `{twin.name}` would be printed alike; rename one")
        if leaf.name == COMPONENT.name and any(d.kind is Kind.SEQUENCE for d in domains.values()):
            line.fail(f"`{key}` numbers the categories in this model's formulas; rename it")
        default = None
        if (given := defaults.get(key)) and given.value:
            if dimension is None and given.value.names():
                given.fail(f"`{DIMENSION}` has no meaning in a model without vectors")
            default = Lowering(given, {DIMENSION: dimension}, dimension).expression(given.value)
        value = value_of(leaf, domain, index if indexed else None)
        variables[key] = Variable(key, leaf, value, domain, indexed, default)

    values = {key: variable.value for key, variable in variables.items()}
    drawn = [
        Statement(variables.pop(line.target.text), _distribution(line, values, dimension))
        for line in statements
    ]
    for line, statement in zip(statements, drawn, strict=True):
        leaf = statement.variable.leaf
        uses = (value for other in drawn for value in other.distribution.arguments.values())
        if not statement.variable.indexed and not any(leaf in leaves(value) for value in uses):
            line.fail(f"`{line.target.text}` has a prior, but it cancels wherever it is used")
    order = [n.text for line in statements for _, tree in line.arguments for n in tree.names()]
    known = sorted(variables.values(), key=lambda variable: order.index(variable.name))
    draft = Model(
        name,
        priors=tuple(s for s in drawn if not s.variable.indexed),
        observed=tuple(s for s in drawn if s.variable.indexed),
        constants=tuple(variable for variable in known if not variable.indexed),
        covariates=tuple(variable for variable in known if variable.indexed),
        index=index,
        size=size,
        dimension=dimension,
    )
    return checked(draft, {line.target.text: line for line in statements} | defaults)


def _distribution(line: Line, values: Mapping[str, Expr], dimension: Expr | None) -> Distribution:
    family, lowering = FAMILIES[line.family], Lowering(line, values, dimension)
    arguments = {
        name: lowering.argument(name, tree, family.parameter(name).domain)
        for name, tree in line.arguments
    }
    try:
        return family(size=dimension, **arguments)
    except InputError as error:
        line.fail(str(error))
    except TypeError:
        line.fail(f"the arguments of {family.name} are not real numbers")


def _dimension(domains: Mapping[str, Domain], own_leaves: Mapping[str, Basic]) -> Expr | None:
    kinds = {domain.kind for domain in domains.values()} - {Kind.SCALAR}
    for leaf in own_leaves.values():
        if isinstance(leaf, MatrixSymbol) and leaf.args[1].is_Symbol:
            return leaf.args[1]
    letters = "KJL" if kinds == {Kind.SEQUENCE} else "DPQ"
    return Symbol(unused(letters, domains), integer=True, positive=True) if kinds else None


def _declared_domain(leaf: Basic) -> Domain | None:
    if isinstance(leaf, MatrixSymbol):
        return Domain.VECTOR if leaf.args[2] == 1 else Domain.POSITIVE_DEFINITE
    return Domain.POSITIVE if isinstance(leaf, Symbol) and leaf.is_positive else None


def _says_as_much(own: Basic, inferred: Basic) -> bool:
    """Whether a user's symbol can stay: it has every assumption that its use calls for."""
    if isinstance(inferred, MatrixSymbol) or not isinstance(own, type(inferred)):
        return own == inferred
    return inferred.assumptions0.items() <= own.assumptions0.items()
