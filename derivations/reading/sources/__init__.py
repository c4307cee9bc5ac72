"""Files to documents: which stretches are prose, math, macros or directives, and where."""

from derivations.reading.sources.project import SUFFIXES, Loaded, load, read_document

__all__ = ["SUFFIXES", "Loaded", "load", "read_document"]
