"""The array types that the numerics pass around."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

#: Takes points as the rows of one array, and returns one value (or one gradient) for each.
Field = Callable[[Array], Array]


def transposed(matrices: Array) -> Array:
    return matrices.swapaxes(-1, -2)


def impossible_if_undefined(log_density: Array) -> Array:
    """NaN and +∞ come from overflow or from outside a domain: such a point has no weight."""
    return np.where(log_density < np.inf, log_density, -np.inf)


def log_determinant(matrices: Array) -> Array:
    """ln |A| for each matrix, and NaN where the determinant is not positive."""
    sign, size = np.linalg.slogdet(matrices)
    return np.where(sign > 0, size, np.nan)


def inverse(matrices: Array) -> Array:
    """A⁻¹ for each matrix. A singular one gives NaN, and does not stop the others."""
    try:
        return np.linalg.inv(matrices)
    except np.linalg.LinAlgError:
        singular = (np.linalg.slogdet(matrices)[0] == 0)[..., None, None]
        harmless = np.where(singular, np.eye(matrices.shape[-1]), matrices)
        return np.where(singular, np.nan, np.linalg.inv(harmless))


def earlier_equals(labels: Array) -> Array:
    """For each label, how many before it are the same."""
    order = np.argsort(labels, kind="stable")
    found = np.empty(len(labels))
    found[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return found
