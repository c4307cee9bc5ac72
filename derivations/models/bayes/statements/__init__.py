"""Model statements, from a file or from Python, to a checked `Model`.

Both go the same way: `syntax` makes trees, `structure` orders them, `inference` finds each name's
domain and `axes` its plates and shape, `lowering` makes SymPy expressions, and `ranges` checks that
the arguments fit.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sympy import Basic, Expr, Symbol, pi

from derivations.errors import InputError
from derivations.families import FAMILIES, Distribution
from derivations.families.domains import COMPONENT, Domain, Kind
from derivations.families.family import as_expression
from derivations.kernel.matrices import MatrixSymbol
from derivations.kernel.trees import leaves
from derivations.models.bayes.model import Model, Statement, Variable
from derivations.models.bayes.names import latex_name, value_of
from derivations.models.bayes.statements.axes import Axes, flat_axes, inferred_axes
from derivations.models.bayes.statements.inference import infer_domains
from derivations.models.bayes.statements.lowering import Lowering, tree_of
from derivations.models.bayes.statements.ranges import checked
from derivations.models.bayes.statements.squares import squares_named
from derivations.models.bayes.statements.structure import DIMENSION, observed_names, organise
from derivations.models.bayes.statements.syntax import OBSERVED, Line, Tree, parse_lines
from derivations.models.chains.symbols import Observations


def parse_model(text: str, name: str = "model", *, origin: str | None = None) -> Model:
    """The model that `text` states. Errors give their place as `origin:line`."""
    return _build(parse_lines(text, origin or name), name, origin or name, {})


def make_model(
    statements: Mapping[Any, Distribution],
    *,
    name: str = "model",
    defaults: Mapping[Any, Any] | None = None,
    observed: Sequence[str] = (),
) -> Model:
    """The model in which each key is drawn from its distribution.

    A key is a symbol for an unknown, or `observations(...)` or `x[n]` for what is observed.
    `observed` lists the names that are data, as that line of a model file does.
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
    if observed:
        lines.append(Line("observed=", "", Tree("name", OBSERVED), listed=tuple(observed)))
    return _build(lines, name, name, symbols, size)


def _build(
    lines: Sequence[Line],
    name: str,
    origin: str,
    own_leaves: Mapping[str, Basic],
    size: Symbol | None = None,
) -> Model:
    declarations = [line for line in lines if line.listed]
    listed = tuple(name for line in declarations for name in line.listed)
    declaration = replace(declarations[0], listed=listed) if declarations else None
    lines, roots = squares_named([line for line in lines if not line.listed])
    statements, defaults = organise(lines, origin, declaration)
    observed = observed_names(statements, declaration)
    declared = {key: d for key, leaf in own_leaves.items() if (d := _declared_domain(leaf))}
    domains = infer_domains(statements, declared, has_matrices=declaration is not None)
    if declaration:
        axes = inferred_axes(statements, defaults, domains, observed)
    else:
        axes = flat_axes(statements, domains, own_leaves, size)
    mentions = {
        name.text: line for line in statements[::-1] for name in (line.target, *line.mentions)
    }

    variables: dict[str, Variable] = {}
    for key, domain in axes.domains.items():
        line, plates, shape = mentions[key], axes.plates[key], axes.shapes[key]
        own = own_leaves.get(key)
        is_square = key in roots and domain is Domain.POSITIVE and (declaration or not plates)
        printed = f"{latex_name(roots[key], domain)}^2" if is_square else latex_name(key, domain)
        # Mixture weights are often called π, and a Gaussian needs that letter for the number.
        printed = (
            r"\varpi" if printed == r"\pi" and declaration and _needs_pi(statements) else printed
        )
        leaf = domain.leaf(own.name if own else printed, *shape, indexed=bool(plates))
        leaf = own if own and _says_as_much(own, leaf) else leaf
        if twin := next((v for v in variables.values() if v.leaf.name == leaf.name), None):
            line.fail(f"`{key}` and `{twin.name}` would be printed alike; rename one")
        if leaf.name == COMPONENT.name and any(d.kind is Kind.SEQUENCE for d in domains.values()):
            line.fail(f"`{key}` numbers the categories in this model's formulas; rename it")
        value = value_of(leaf, domain, *(plate.index for plate in plates))
        default = _default(defaults[key], axes) if key in defaults else None
        variables[key] = Variable(
            key, leaf, value, domain, plates, default, shape=shape, choices=axes.choices.get(key)
        )

    values = {key: variable.value for key, variable in variables.items()} | axes.named_sizes
    drawn = [
        Statement(
            variables.pop(line.target.text),
            _distribution(line, values, axes.lengths[line.target.text]),
        )
        for line in statements
    ]
    for line, statement in zip(statements, drawn, strict=True):
        leaf = statement.variable.leaf
        uses = (value for other in drawn for value in other.distribution.arguments.values())
        if line.target.text not in observed and not any(leaf in leaves(value) for value in uses):
            line.fail(f"`{line.target.text}` has a prior, but it cancels wherever it is used")
    order = [name.text for line in statements for name in line.mentions]
    known = sorted(variables.values(), key=lambda variable: order.index(variable.name))
    draft = Model(
        name,
        priors=tuple(s for s in drawn if s.variable.name not in observed),
        observed=tuple(s for s in drawn if s.variable.name in observed),
        constants=tuple(variable for variable in known if not variable.indexed),
        covariates=tuple(variable for variable in known if variable.indexed),
        index=axes.first.index,
        size=axes.first.size,
        dimension=axes.dimension,
        plates=axes.every_plate,
        sizes=axes.values,
    )
    return checked(draft, {line.target.text: line for line in statements} | defaults)


def _needs_pi(statements: Sequence[Line]) -> bool:
    generics = (FAMILIES[line.family].generic(Symbol("size")) for line in statements)
    return any(
        generic.log_density(generic.family.domain.leaf("value", generic.size)).has(pi)
        for generic in generics
        if generic.family.domain.kind is not Kind.SEQUENCE
    )


def _default(line: Line, axes: Axes) -> Expr:
    assert line.value is not None
    if axes.dimension is None and any(name.text == DIMENSION for name in line.value.names()):
        line.fail(f"`{DIMENSION}` has no meaning in a model without vectors")
    sizes = {DIMENSION: axes.dimension, **axes.named_sizes}
    return Lowering(line, sizes, axes.dimension).expression(line.value)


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


def _declared_domain(leaf: Basic) -> Domain | None:
    if isinstance(leaf, MatrixSymbol):
        square = Domain.POSITIVE_DEFINITE if leaf.args[1] == leaf.args[2] else Domain.MATRIX
        return Domain.VECTOR if leaf.args[2] == 1 else square
    return Domain.POSITIVE if isinstance(leaf, Symbol) and leaf.is_positive else None


def _says_as_much(own: Basic, inferred: Basic) -> bool:
    """Whether a user's symbol can stay: it has every assumption that its use calls for."""
    if isinstance(inferred, MatrixSymbol) or not isinstance(own, type(inferred)):
        return own == inferred
    return inferred.assumptions0.items() <= own.assumptions0.items()
