"""Refutation and testing: both sides are evaluated at seeded points that meet the hypotheses.

Arithmetic is exact while it can be, and in Arb's balls after that. A point holds real data, real
matrices and a real joint distribution, so no two related quantities ever get independent values.
Nothing here is shared with the normal form, which makes each a check on the other.
"""
