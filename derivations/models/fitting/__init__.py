"""Numbers from a model and data: exact where it is conjugate, and by HMC in any case."""
