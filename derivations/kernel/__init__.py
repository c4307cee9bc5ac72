"""Claims to verdicts. Only this package makes `proved`, `tested` and `refuted`."""
