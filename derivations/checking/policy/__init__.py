"""Is a counterexample a slip, or a sign of a missing fact? Named rules decide, in these lists.

| List | A rule in it says |
|---|---|
| `vetoes`, `ties` | why a proof may not be of what the document means |
| `first_steps` | that a chain's first step is a definition, an equation or a claim |
| `standard` | that a first step misquotes a standard result |
| `evidence` | why a counterexample is a slip |
| `holdbacks` | why even such evidence is not enough |
| `hints` | that a fact may be missing, which counts only where no edit mends the step |
"""
