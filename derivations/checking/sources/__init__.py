"""Files to documents: which stretches are prose, math, macros or directives, and where."""

from derivations.checking.sources.formats import SUFFIXES, size_limit
from derivations.checking.sources.lending import Loan, Project, book_folder, is_written_by_hand
from derivations.checking.sources.project import Loaded, load, may_include, read_document

__all__ = [
    "SUFFIXES",
    "Loaded",
    "Loan",
    "Project",
    "book_folder",
    "is_written_by_hand",
    "load",
    "may_include",
    "read_document",
    "size_limit",
]
