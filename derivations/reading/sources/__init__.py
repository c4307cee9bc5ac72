"""Files to documents: which stretches are prose, math, macros or directives, and where."""

from derivations.reading.sources.project import (
    SUFFIXES,
    TEX_SUFFIXES,
    Loaded,
    load,
    read_document,
    size_limit,
)

__all__ = ["SUFFIXES", "TEX_SUFFIXES", "Loaded", "load", "read_document", "size_limit"]
