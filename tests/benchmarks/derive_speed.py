"""CPU time to derive and prove each scalar model that the property tests can build.

python -m tests.benchmarks.derive_speed
"""

import statistics
import time
from itertools import product

from derivations.models.bayes import derive, parse_model
from tests.models.crosscheck.test_properties import KINDS, model_file


def main():
    seconds = {}
    for text in (model_file(*parts) for kind in KINDS for parts in product(*kind)):
        began = time.process_time()
        derive(parse_model(text)).require_proved()
        seconds[text] = time.process_time() - began
    slowest, median = max(seconds, key=seconds.get), statistics.median(seconds.values())
    print(f"{len(seconds)} models: median {median:.2f} s, and at most {seconds[slowest]:.2f} s for")
    print(slowest)


if __name__ == "__main__":
    main()
