"""The sentences of a document, one TOML file a language."""

from __future__ import annotations

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from string import Formatter

from derivations.errors import InputError
from derivations.models.handouts.document import Paragraph, Prose
from derivations.printing.boxes import Box

LANGUAGES = ("en", "ja")


@dataclass(frozen=True)
class Wording:
    language: str
    # By `table.key`.
    templates: dict[str, str]

    def __getitem__(self, key: str) -> str:
        return self.templates[key]

    def term(self, table: str, name: str) -> str:
        """A family's or parameter's name in this language, or as it is declared."""
        return self.templates.get(f"{table}.{name}", name)

    def say(self, key: str, **values: str | Box | Prose) -> Prose:
        pieces: list[str | Box] = []
        for literal, name, _, _ in Formatter().parse(self[key]):
            value = values[name] if name else ()
            pieces += [literal, *(value if isinstance(value, tuple) else [value])]
        return tuple(filter(None, pieces))

    def listed(self, items: Iterable[str | Box | Prose]) -> Prose:
        """`a, b and c`."""
        every = list(dict.fromkeys(items))
        pieces: list[str | Box] = []
        for at, item in enumerate(every):
            if at:
                pieces.append(self["list.last" if at == len(every) - 1 else "list.between"])
            pieces += item if isinstance(item, tuple) else [item]
        return tuple(pieces)

    def paragraph(self, *sentences: Prose) -> Paragraph:
        pieces = [piece for s in sentences if s for piece in (self["list.sentences"], *s)]
        return Paragraph(tuple(filter(None, pieces[1:])))


@cache
def wording(language: str) -> Wording:
    if language not in LANGUAGES:
        raise InputError(f"no language `{language}`; the languages are {', '.join(LANGUAGES)}")
    tables = tomllib.loads(files(__name__).joinpath(f"{language}.toml").read_text("utf-8"))
    flat = {f"{name}.{key}": text for name, table in tables.items() for key, text in table.items()}
    return Wording(language, flat)
