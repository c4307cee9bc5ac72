"""Running the checker on many files: settings, workers with limits, a cache and a baseline.

Only the workers import SymPy, so a run that finds everything in the cache is quick.
"""
