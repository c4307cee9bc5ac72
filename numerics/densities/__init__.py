"""A log density, its gradient and a sampler for each family, written by hand."""

from numerics.densities import bounded, categories, counts, multivariate, positive, symmetric
from numerics.densities.base import Density

DENSITIES: dict[str, type[Density]] = {
    name: member
    for module in (bounded, categories, counts, multivariate, positive, symmetric)
    for name, member in vars(module).items()
    if isinstance(member, type) and issubclass(member, Density) and hasattr(member, "formula")
}
