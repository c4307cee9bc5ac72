from pathlib import Path

import pytest

from derivations.checking.check import Options, check_document
from derivations.checking.sources import load


@pytest.fixture
def read():
    """The findings on a document, given as text."""

    def findings(text, name="page.md", **options):
        return check_document(load(Path(name), text=text).document, Options(**options))

    return findings


@pytest.fixture
def last(read):
    """The last step of a document."""
    return lambda text, **options: read(text, **options).steps[-1]
