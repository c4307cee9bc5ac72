"""Replaying the rewritings that a search proposes, from the two sides as they were written.

Whoever finds a proof needs no trust. Each rewriting names a premise, a position and bindings, and
is carried out again here, one at a time, only if its side conditions hold:

1. What stands at the position is the premise's pattern under the bindings.
2. No name that the premise holds fixed is bound at the position, by a sum, an integral or a limit,
   or moved by a derivative. An abbreviation alone may bring a bound name in: that is its purpose.
3. What is only supposed of a random name is not used under an average or in an event, and no
   random value is put into an average that was taken before it was put in.
4. What holds only up to a factor is used where that factor stays a constant of the relation.

A premise's range comes back as obligations, which the caller must meet over the whole of each
operator around the use.
"""
