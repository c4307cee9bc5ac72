"""Checks of a Gibbs sampler, variational Bayes or EM against the log joint of `numerics`.

Each takes the code under test as plain functions, so ours and a user's meet the same checks.
"""
