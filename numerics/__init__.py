"""Densities, quadrature and HMC in NumPy and SciPy alone."""
