import numpy as np
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

from derivations.errors import InputError
from derivations.models.catalogue import CATALOGUE
from derivations.models.fitting.inputs import pose
from derivations.testing import cases


@pytest.mark.parametrize("name", CATALOGUE)
@settings(max_examples=settings().max_examples // 5)
@given(data=st.data())
def test_a_case_is_input_that_fit_accepts(name, data):
    case = data.draw(cases(name, min_size=1, max_size=3))
    problem = pose(CATALOGUE[name].model, case.data, case.constants)
    assert 1 <= problem.size <= 3
    assert problem.dimension == case.dimension


@pytest.mark.parametrize(
    "is_wanted",
    [
        lambda x: len(x) == 0,
        lambda x: len(x) == 1,
        lambda x: len(set(x)) < len(x),
        lambda x: len(x) and 0 < np.abs(x).max() < 1e-4,
        lambda x: len(x) and np.ptp(x) > 1e5,
        lambda x: len(x) and 0 < np.ptp(x) < 1e-6 * np.abs(x).min(),
    ],
    ids=["empty", "one", "repeats", "tiny", "huge", "far from zero"],
)
def test_the_awkward_data_are_among_the_cases(is_wanted):
    search = settings(max_examples=500, phases=[Phase.generate])
    case = find(cases("gaussian-mean"), lambda case: is_wanted(case.data["x"]), settings=search)
    assert is_wanted(case.data["x"])


@pytest.mark.parametrize("options", [{"min_size": 3, "max_size": 2}, {"constants": {"c": 1}}])
def test_bad_options_are_refused_at_once(options):
    with pytest.raises(InputError):
        cases("poisson", **options)
