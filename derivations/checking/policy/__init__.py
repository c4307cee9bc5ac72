"""Is a counterexample a slip, or a sign of a missing fact?"""
