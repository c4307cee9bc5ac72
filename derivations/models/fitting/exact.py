"""A derivation's closed forms, in numbers."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np
from sympy import Expr

from derivations.kernel.matrices import shape
from derivations.kernel.trees import head
from derivations.models.bayes.derivation import Derivation, Extreme, Result, Topic
from derivations.models.fitting.problem import Problem, per_point, rank
from numerics.arrays import Array
from numerics.densities.base import Density, Range
from numerics.expressions import Expression, evaluate, padded, unpadded
from numerics.statements import Values

_BLOCK = 1 << 16  # numbers at a time, in a sum over the data


class Exact(dict[str, Array]):
    """The value of each symbol. A defined one is worked out when it is first asked for.

    With `centred`, the updated parameters and the evidence take the forms that do not cancel;
    without, the forms that a document prints. `rewrite` may change each expression first.
    """

    def __init__(
        self,
        derivation: Derivation,
        problem: Problem,
        *,
        centred: bool = True,
        rewrite: Callable[[Expression], Expression] = lambda expression: expression,
    ) -> None:
        super().__init__(problem.values())
        self.derivation, self.problem, self.centred = derivation, problem, centred
        self._rewrite = rewrite
        self._lowering = replace(problem.lowering, total=self._total)
        key = self._lowering.key
        definitions = (*derivation.definitions, *derivation.centred * centred)
        self._definitions: dict[str, Expr | Extreme] = {
            **{key(head(definition.name)): definition.value for definition in definitions},
            **{key(extreme.name): extreme for extreme in derivation.extremes},
        }

    def __missing__(self, key: str) -> Array:
        definition = self._definitions[key]
        if isinstance(definition, Extreme):
            self[key] = self._extreme(definition)
        else:
            self[key] = self.value(definition)
        return self[key]

    def given(self, unknowns: Values | None = None, new: Values | None = None) -> Exact:
        """With a value of `unknowns` for each point, and with parts of one `new` row."""
        keys = {v.name: self._lowering.key(v.leaf) for v in self.derivation.new}
        row = {keys[name]: padded(value) for name, value in (new or {}).items() if name in keys}
        return self._with(per_point(unknowns or {}) | row)

    @np.errstate(all="ignore")
    def value(self, expr: Expr) -> Array:
        return evaluate(self._rewrite(self._lowering.lower(expr)), self)

    def log_evidence(self) -> float:
        derivation = self.derivation
        formula = derivation.centred_log_evidence if self.centred else derivation.log_evidence
        return self.value(formula).item()

    def parameters(self) -> dict[str, Array]:
        """The updated parameters of the posterior, by their plain names."""
        found = {}
        for section in self.derivation.sections:
            for definition in section.definitions if section.topic is Topic.POSTERIOR else ():
                name, leaf = definition.name, head(definition.name)
                axes = sum(size != 1 for size in shape(name)) + (name != leaf)
                value = unpadded(self[self._lowering.key(leaf)], axes)[0, 0]
                found[self.derivation.names.get(leaf, str(leaf))] = value
        return found

    @np.errstate(all="ignore")
    def density(self, result: Result) -> Density:
        """A named result as one of the numerics' densities, with axes for points and rows."""
        assert result.distribution is not None
        return self._lowering.statement(result.variable.name, result.distribution).density(self)

    def support(self, result: Result) -> Range:
        lower, upper = (
            self.value(end).item() for end in (result.support.lower, result.support.upper)
        )
        return Range(lower, upper, closed=True, whole=result.support.domain.discrete)

    def log_pdf(self, result: Result, x: Array) -> Array:
        """The derived formula at each of the values `x`, and −∞ outside the derived support."""
        there = self._with(per_point({self._lowering.key(result.variable.leaf): x}))
        values = np.broadcast_to(there.value(result.log_density).ravel(), len(x))
        if rank(result.variable):
            return values
        return np.where(self.support(result).excludes(x), -np.inf, values)

    def log_posterior(self, points: Mapping[str, Array]) -> Array:
        """The product of the posterior's factors, with a value of each unknown for each point."""
        there, factors = self.given(points), self.derivation.posterior
        return np.sum([there.log_pdf(f, points[f.variable.name]) for f in factors], axis=0)

    def _with(self, values: Mapping[str, Array]) -> Exact:
        extended = Exact(self.derivation, self.problem, centred=self.centred, rewrite=self._rewrite)
        extended.update({**self, **values})
        return extended

    def _terms(self, term: Expression) -> Iterator[Array]:
        """A term's value in each row of the data, a block at a time to bound the memory."""
        step = max(1, _BLOCK // self.problem.dimension**2)
        for at in range(0, max(self.problem.size, 1), step):
            block = {name: self[name][:, at : at + step] for name in self.problem.data}
            values = evaluate(term, ChainMap(block, self))
            rows = min(step, self.problem.size - at)
            yield np.broadcast_to(values, (len(values), rows, *values.shape[2:]))

    def _total(self, term: Expression) -> Array:
        blocks = (block.sum(axis=1, keepdims=True) for block in self._terms(term))
        return np.asarray(sum(block.astype(np.longdouble) for block in blocks), dtype=float)

    def _extreme(self, extreme: Extreme) -> Array:
        sign = 1 if extreme.largest else -1
        blocks = self._terms(self._lowering.lower(extreme.of))
        return padded(sign * max((sign * block).max(initial=-np.inf) for block in blocks))
