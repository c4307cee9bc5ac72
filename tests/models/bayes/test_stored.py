"""Model files from the first release keep the meaning that it gave them, which is stored too."""

import json
from pathlib import Path

import pytest

from derivations import derive, load_model, pretty

STORED = Path(__file__).parent / "stored"
MEANINGS = json.loads((STORED / "meanings.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", MEANINGS)
def test_a_stored_file_keeps_its_meaning(name):
    model = load_model(STORED / name)
    updated = [d for d in derive(model).definitions if "*" not in pretty(d.name)]
    known = (*model.constants, *model.covariates)
    assert MEANINGS[name] == {
        "priors": [pretty(statement.pdf) for statement in model.priors],
        "observed": [pretty(statement.pdf) for statement in model.observed],
        "known": {v.name: [str(v.domain), v.indexed, str(v.default)] for v in known},
        "sizes": [str(model.size), str(model.dimension)],
        "updated": [f"{d.name} = {d.value}" for d in updated],
    }
