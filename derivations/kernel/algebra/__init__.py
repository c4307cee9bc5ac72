"""Exact proof by normal form.

An expression becomes a rational function, over ℚ, of *atoms*: symbols, and whatever the theories
in this package cannot take apart, such as ln p, exp r, Γ(a), Σₙ xₙ² or tr(AB). Each theory builds
its atoms from normal forms in a canonical way, so that equal atoms are usually one atom. A claim
is proved when its difference is the zero function. Every rule is an identity wherever the
expression is defined; a difference that is not zero refutes nothing, since atoms can be related.
"""
