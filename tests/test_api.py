"""The public names are the ones that the manual lists."""

import importlib
import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^## `([\w.]+)`\n(.*?)(?=^## |\Z)", PAGE, re.MULTILINE | re.DOTALL))


@pytest.mark.parametrize("name", ["derivations", "derivations.testing", "numerics"])
def test_the_manual_lists_exactly_what_is_exported(name):
    module = importlib.import_module(name)
    cells = re.findall(r"^\| (`.*?) \|", SECTIONS[name], re.MULTILINE)
    assert sorted(re.findall(r"`(\w+)`", " ".join(cells))) == sorted(module.__all__)
    assert all(callable(getattr(module, own)) for own in module.__all__)
