"""Documents from derivations and chains: LaTeX, Markdown, HTML, PDF and plain text.

`handout.py` and `chains.py` decide what a document says, `page.py` breaks its lines, and each
`to_*.py` writes one format.
"""

from derivations.models.handouts.output import document_text, write_document

__all__ = ["document_text", "write_document"]
