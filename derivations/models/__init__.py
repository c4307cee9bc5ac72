"""Job 2: Bayesian models, from their statements to derivations, handouts and fits."""
