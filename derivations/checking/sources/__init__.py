"""Files to documents: which stretches are prose, math, macros or directives, and where."""

from derivations.checking.sources.project import (
    SUFFIXES,
    Loaded,
    load,
    may_include,
    read_document,
    size_limit,
)

__all__ = ["SUFFIXES", "Loaded", "load", "may_include", "read_document", "size_limit"]
