"""CPU time of one variational iteration on a Gaussian mixture, against scikit-learn and BayesPy.

    python -m tests.benchmarks.mixture_speed

It needs the extra `bench`. Each library runs in a process of its own, on one thread. An iteration
updates every factor and works out the bound. Set-up is taken out by timing two lengths of run.
"""

import os
import resource
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

ROWS, COMPONENTS = 100_000, 5
SHORT, LONG, REPEATS = 3, 13, 3


def ours(x, iterations):
    from derivations import fit

    model, data = ("multivariate-mixture", x) if x.shape[1] > 1 else ("gaussian-mixture", x[:, 0])
    options = {"method": "variational", "restarts": 1, "iterations": iterations}
    return len(fit(model, data, {"K": COMPONENTS}, **options).elbo)


def scikit_learn(x, iterations):
    from sklearn.mixture import BayesianGaussianMixture

    mixture = BayesianGaussianMixture(
        n_components=COMPONENTS,
        weight_concentration_prior_type="dirichlet_distribution",
        init_params="k-means++",
        max_iter=iterations,
        tol=0,
        random_state=0,
    )
    return mixture.fit(x).n_iter_


def bayespy(x, iterations):
    from bayespy import nodes
    from bayespy.inference import VB

    size = x.shape[1]
    weights = nodes.Dirichlet(np.full(COMPONENTS, 2.0))
    labels = nodes.Categorical(weights, plates=(ROWS,))
    means = nodes.Gaussian(np.zeros(size), 0.1 * np.eye(size), plates=(COMPONENTS,))
    precisions = nodes.Wishart(size + 2, np.eye(size), plates=(COMPONENTS,))
    data = nodes.Mixture(labels, nodes.Gaussian, means, precisions)
    data.observe(x)
    labels.initialize_from_value(np.argsort(np.argsort(x[:, 0])) * COMPONENTS // ROWS)
    inference = VB(data, means, precisions, labels, weights)
    inference.update(repeat=iterations, tol=-np.inf, verbose=False)
    return inference.iter


def measure(run, dimension):
    """Seconds for an iteration, and the process's peak memory in MB."""
    warnings.simplefilter("ignore")  # no run is long enough to converge
    rng = np.random.default_rng(0)
    centres = 2 * rng.standard_normal((COMPONENTS, dimension))
    x = centres[rng.integers(COMPONENTS, size=ROWS)] + rng.standard_normal((ROWS, dimension))

    def seconds(iterations):
        began = time.process_time()
        assert run(x, iterations) == iterations
        return time.process_time() - began

    short, long = (min(seconds(count) for _ in range(REPEATS)) for count in (SHORT, LONG))
    return (long - short) / (LONG - SHORT), resource.getrusage(
        resource.RUSAGE_SELF
    ).ru_maxrss / 1024


def main():
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    for dimension in (1, 2, 5):
        for run in (ours, scikit_learn, bayespy):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                seconds, memory = pool.submit(measure, run, dimension).result()
            print(f"D = {dimension}  {run.__name__:12} {1000 * seconds:5.0f} ms {memory:5.0f} MB")


if __name__ == "__main__":
    main()
