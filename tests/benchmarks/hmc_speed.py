"""Effective draws per CPU second: the adapted sampler against fixed steps, in one run.

Both sample the normal-gamma posterior of docs/examples/data.csv through the same log joint. The
fixed setting is the study note's: step 0.01, 10 leapfrog steps, 4 chains of 4,000 draws.

    python tests/benchmarks/hmc_speed.py [REPEATS]
"""

import statistics
import sys
import time
from pathlib import Path

import numpy as np

from derivations.models.catalogue import load_model
from derivations.models.fitting.inputs import pose
from numerics import FixedSteps, sample, summarize

DATA = Path(__file__).parents[2] / "docs" / "examples" / "data.csv"
SETTINGS = {
    "fixed": {"chains": 4, "draws": 4000, "warmup": 0, "fixed": FixedSteps(0.01, 10)},
    "adapted": {},
}


def measure(joint, seed, options):
    """The smallest ESS of any unknown, and the CPU time, warm-up included."""
    rng, began = np.random.default_rng(seed), time.process_time()
    chains = sample(joint.log_density, np.zeros(2), gradient=joint.gradient, rng=rng, **options)
    seconds = time.process_time() - began
    return min(summarize(each).ess for each in joint.constrain(chains.draws).values()), seconds


def main(repeats=5):
    joint = pose(load_model("normal-gamma"), np.loadtxt(DATA, skiprows=1), {}).joint()
    rates = {}
    for name, options in SETTINGS.items():
        runs = [measure(joint, seed, options) for seed in range(repeats)]
        ess, seconds = map(statistics.median, zip(*runs, strict=True))
        rates[name] = ess / seconds
        print(f"{name:8} ESS {ess:7,.0f} in {seconds:5.2f} s: {rates[name]:7,.0f} a second")
    print(f"ratio {rates['adapted'] / rates['fixed']:,.0f} (medians of {repeats} runs)")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
