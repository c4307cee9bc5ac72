"""Derived closed forms, held against quadrature and HMC on the model's own log joint."""
