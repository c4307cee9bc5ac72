"""Summing a network's discrete unknowns out.

Entries of those unknowns that meet in some row of some statement form a cluster. Clusters are
independent given the rest, so all of them run through their cases at once: a mixture with K
components has K cases, whatever the number of observations.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from numerics.arrays import Array, earlier_equals
from numerics.expressions import Call, Expression
from numerics.statements import Statement

MAX_CASES = 4096


class Enumeration:
    """`ranges` has the smallest value and the number of values of each discrete unknown."""

    def __init__(
        self,
        statements: Sequence[Statement],
        rows: Mapping[str, int],
        ranges: Mapping[str, tuple[int, int]],
    ) -> None:
        # One graph holds every row of every statement. A discrete entry is its own statement's row.
        ends = np.cumsum([0, *(rows[each.name] for each in statements)])
        nodes = {s.name: np.arange(*ends[at : at + 2]) for at, s in enumerate(statements)}
        links = [np.empty((2, 0), int)]
        self._involved = set(ranges)
        for statement in statements:
            for argument in statement.arguments.values():
                for name, at in _uses(argument, ranges):
                    used = nodes[name][None] if at is None else nodes[name][at][:, None]
                    pairs = np.broadcast_arrays(nodes[statement.name][:, None], used)
                    links.append(np.reshape(pairs, (2, -1)))
                    self._involved.add(statement.name)
        pairs_of_nodes = np.hstack(links)
        graph = coo_array((np.ones(pairs_of_nodes.shape[1]), pairs_of_nodes), (ends[-1], ends[-1]))
        labels = connected_components(graph, directed=False)[1]
        kept = np.unique(np.concatenate([np.empty(0, int), *(labels[nodes[n]] for n in ranges)]))
        self._clusters = {n: np.searchsorted(kept, labels[nodes[n]]) for n in self._involved}
        self._members = {
            name: coo_array(
                (np.ones(len(at)), (at, np.arange(len(at)))), (len(kept), len(at))
            ).tocsr()
            for name, at in self._clusters.items()
        }

        counts, strides = np.ones(len(kept)), {}
        for name, (_, size) in ranges.items():
            at = self._clusters[name]
            strides[name] = counts[at] * float(size) ** earlier_equals(at)
            counts *= float(size) ** np.bincount(at, minlength=len(kept))
        if counts.max(initial=1) > MAX_CASES:
            raise ValueError(f"{', '.join(ranges)} cannot be summed out in {MAX_CASES} cases")
        self.cases = int(counts.max(initial=1))
        case = np.arange(self.cases)[:, None]
        #: For each unknown, its value in each (case, row).
        self.values = {n: low + case // strides[n] % size for n, (low, size) in ranges.items()}
        self._repeated = np.where(case < counts, 0.0, -np.inf)

    def total(self, terms: Mapping[str, Array]) -> tuple[Array, dict[str, Array]]:
        """The log of the sum, from each statement's log densities by (point, case, row).

        With it comes the weight of each of those terms in its gradient.
        """
        total = sum(t[:, 0].sum(axis=1) for name, t in terms.items() if name not in self._involved)
        weights = {name: np.full((*t.shape[:2], 1), 1 / self.cases) for name, t in terms.items()}
        if not self._involved:
            return np.asarray(total), weights
        logs = self._repeated + sum(
            (members @ terms[n].reshape(-1, members.shape[1]).T).T.reshape(*terms[n].shape[:2], -1)
            for n, members in self._members.items()
        )
        top = logs.max(axis=1, keepdims=True)
        shares = np.exp(logs - top)
        sums = shares.sum(axis=1, keepdims=True)
        weights |= {name: (shares / sums)[:, :, at] for name, at in self._clusters.items()}
        return total + (top + np.log(sums)).sum(axis=(1, 2)), weights


def _uses(
    expression: Expression, names: Mapping[str, object]
) -> Iterator[tuple[str, Array | None]]:
    """Each of these names in the expression, with the entry that each row uses if that is fixed."""
    match expression:
        case Call("rows", (str(name), np.ndarray() as at)) if name in names:
            yield name, at.ravel().astype(int)
        case Call():
            for argument in expression.arguments:
                yield from _uses(argument, names)
        case str() if expression in names:
            yield expression, None
