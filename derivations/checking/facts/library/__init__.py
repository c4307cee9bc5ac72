"""Standard results, offered to the search as rewritings and hypotheses for one step.

The results are data, in `definitions.toml` and `families.toml`. The modules beside them fit those
to a step, and to what its document says of the names in it.
"""

from derivations.checking.facts.library.draft import Proposal
from derivations.checking.facts.library.proposals import Library

__all__ = ["Library", "Proposal"]
