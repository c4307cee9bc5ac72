"""Standard models, each with the closed forms that textbooks give."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import overload

from derivations.errors import InputError
from derivations.families.family import suggestion
from derivations.files import read_text
from derivations.models import bayes
from derivations.models.bayes import Derivation, Model, parse_model
from derivations.models.bayes.engine import takes_in_turn
from derivations.models.bayes.names import require_wishes_met
from derivations.models.catalogue import (
    counts,
    gaussian,
    hierarchies,
    lifetimes,
    mixtures,
    multivariate,
)
from derivations.models.catalogue.entry import Entry, textbook_chains
from derivations.models.catalogue.scheme_entry import SchemeEntry
from derivations.models.schemes import Method, Scheme, derive_scheme
from derivations.models.schemes.engine import refusal, usual_method

__all__ = [
    "CATALOGUE",
    "ENTRIES",
    "SCHEME_CATALOGUE",
    "Entry",
    "SchemeEntry",
    "derive",
    "load_model",
    "textbook_chains",
]

MAX_FILE_BYTES = 100_000

CATALOGUE: dict[str, Entry] = {
    value.name: value
    for module in (gaussian, counts, lifetimes, multivariate)
    for value in vars(module).values()
    if isinstance(value, Entry)
}
# The models that need a method, or have a known matrix.
SCHEME_CATALOGUE: dict[str, SchemeEntry] = {
    value.name: value
    for module in (hierarchies, mixtures)
    for value in vars(module).values()
    if isinstance(value, SchemeEntry)
}
ENTRIES: dict[str, Entry | SchemeEntry] = {**CATALOGUE, **SCHEME_CATALOGUE}

Source = Model | str | os.PathLike[str]


@overload
def derive(model: Source) -> Derivation: ...
@overload
def derive(
    model: Source,
    method: str | None = None,
    *,
    latent: Sequence[str] | None = None,
    letters: Mapping[str, str] | None = None,
) -> Derivation | Scheme: ...
def derive(
    model: Source,
    method: str | None = None,
    *,
    latent: Sequence[str] | None = None,
    letters: Mapping[str, str] | None = None,
) -> Derivation | Scheme:
    """The derivation of a model, of the catalogue's model of that name, or of that file.

    `method` is `exact`, `gibbs`, `variational` or `em`. With none, a catalogue name has its usual
    method, and any other model its exact posterior or else its full conditionals. `latent` names
    what EM averages over, and `letters` renames updated parameters, as in `{"a_hat": "a_N"}`.
    """
    if method is None and isinstance(model, str) and model in SCHEME_CATALOGUE:
        method = SCHEME_CATALOGUE[model].methods[0]
    model = load_model(model) if isinstance(model, str | os.PathLike) else model
    if not isinstance(model, Model):
        raise InputError(f"derive takes a Model, from load_model or parse_model, not {model!r}")
    is_joint = model.is_flat or (len(model.priors) > 1 and takes_in_turn(model))
    if is_joint and method in (None, Method.EXACT) and latent is None:
        derivation = bayes.derive(model, letters)
        if method and derivation.obstacle:
            raise refusal(model, Method.EXACT, derivation.obstacle.message)
        if model.is_flat or derivation.conjugate:
            require_wishes_met(letters or (), derivation.names.values())
            return derivation
    return derive_scheme(model, method or usual_method(model), latent, letters)


def load_model(source: str | os.PathLike[str]) -> Model:
    """The catalogue's model of that name, or else the one in that file."""
    if isinstance(source, str) and source in ENTRIES:
        return ENTRIES[source].model
    path = Path(source)
    is_name = isinstance(source, str) and source == path.stem
    if is_name and not os.path.lexists(path):
        raise InputError(
            f"`{source}` is neither a file nor in the catalogue{suggestion(path.name, ENTRIES)} "
            "`derivations list` shows the catalogue"
        )
    return parse_model(read_text(path, limit=MAX_FILE_BYTES), path.stem, origin=str(path))
