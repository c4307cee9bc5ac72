"""A handout's parts, the choice among them, and the numbers of its results."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from derivations.errors import InputError
from derivations.families.family import suggestion
from derivations.models.handouts.document import Block, Display, Equation, Heading, Paragraph
from derivations.models.handouts.wording import Wording


@dataclass(frozen=True)
class Part:
    """A section under a heading. `--sections` knows it by `key`."""

    key: str
    blocks: Sequence[Block]
    # Whether it builds on the results of the parts before it.
    builds_on: bool = True


@dataclass
class Numbering:
    last: int = 0

    def display(self, equations: Iterable[Equation]) -> Display:
        """A display of results: each equation with a left side gets the next number."""
        numbered = []
        for equation in equations:
            self.last += equation.left is not None
            numbered.append(replace(equation, number=self.last) if equation.left else equation)
        return Display(tuple(numbered))

    def ending(self, chain: Sequence[Equation]) -> Display:
        """A chain whose last row is a result."""
        self.last += 1
        return Display((*chain[:-1], replace(chain[-1], number=self.last)))


@dataclass(frozen=True)
class Form:
    """How much of a derivation a handout shows."""

    short: bool = False
    # The keys of the parts to keep, or none for all.
    sections: Sequence[str] = field(default=())

    def blocks(self, parts: Sequence[Part], words: Wording) -> Iterator[Block]:
        """The chosen parts. Of one that is left out, the results stay if they are built on."""
        keys = [part.key for part in parts]
        for key in self.sections:
            if key not in keys:
                raise InputError(
                    f"this document has no section `{key}`{suggestion(key, keys)} "
                    f"Its sections are {', '.join(keys)}"
                )
        chosen = self.sections or keys
        for at, part in enumerate(parts):
            heading = Heading(words.say(f"heading.{part.key}"))
            is_needed = any(later.builds_on and later.key in chosen for later in parts[at:])
            if part.key in chosen:
                yield from (heading, *part.blocks)
            elif is_needed and (results := _results(part)):
                yield from (heading, Paragraph(words.say("section.recalled")), Display(results))


def _results(part: Part) -> tuple[Equation, ...]:
    displays = (block for block in part.blocks if isinstance(block, Display))
    return tuple(
        replace(equation, left=equation.left or display.equations[0].left)
        for display in displays
        for equation in display.equations
        if equation.number is not None
    )
