"""Standard models, each with the closed forms that textbooks give."""

from __future__ import annotations

import os
from pathlib import Path

from derivations.errors import InputError
from derivations.families.family import suggestion
from derivations.files import read_text
from derivations.models import bayes
from derivations.models.bayes import Derivation, Model, parse_model
from derivations.models.catalogue import counts, gaussian, lifetimes, multivariate
from derivations.models.catalogue.entry import Entry, textbook_chains

__all__ = ["CATALOGUE", "Entry", "derive", "load_model", "textbook_chains"]

MAX_FILE_BYTES = 100_000

CATALOGUE: dict[str, Entry] = {
    value.name: value
    for module in (gaussian, counts, lifetimes, multivariate)
    for value in vars(module).values()
    if isinstance(value, Entry)
}


def derive(model: Model | str | os.PathLike[str]) -> Derivation:
    """The derivation of a model, of the catalogue's model of that name, or of that file."""
    return bayes.derive(load_model(model) if isinstance(model, str | os.PathLike) else model)


def load_model(source: str | os.PathLike[str]) -> Model:
    """The catalogue's model of that name, or else the one in that file."""
    if isinstance(source, str) and source in CATALOGUE:
        return CATALOGUE[source].model
    path = Path(source)
    is_name = isinstance(source, str) and source == path.stem
    if is_name and not os.path.lexists(path):
        raise InputError(
            f"`{source}` is neither a file nor in the catalogue{suggestion(path.name, CATALOGUE)} "
            "`derivations list` shows the catalogue"
        )
    return parse_model(read_text(path, limit=MAX_FILE_BYTES), path.stem, origin=str(path))
