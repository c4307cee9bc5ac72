"""Chains as equations, and a user's own chains as a document."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from sympy import Basic, Expr, Indexed, IndexedBase, Symbol, preorder_traversal

from derivations.errors import InputError
from derivations.kernel.claim import Definition, Relation
from derivations.kernel.matrices import MatrixSymbol, Member
from derivations.kernel.trees import head, leaves
from derivations.models.chains import Chain, Reason, Step
from derivations.models.handouts.densities import density_blocks, distributions_in
from derivations.models.handouts.document import (
    Block,
    Display,
    Document,
    Equation,
    Paragraph,
    Prose,
)
from derivations.models.handouts.ranges import assumed_range, inline
from derivations.models.handouts.wording import Wording
from derivations.printing.boxes import CONSTANT, Box
from derivations.printing.formulas import PROPORTIONAL, lay_out_step, pretty, to_latex
from derivations.printing.layout import lay_out

# The rows that the short form leaves to the reader.
_ROUTINE = (
    Reason.DENSITIES,
    Reason.DROP_CONSTANTS,
    Reason.EXPAND,
    Reason.DEFINE,
    Reason.COMPLETE_SQUARE,
)


def chain_document(chains: Sequence[Chain], words: Wording, title: str | None) -> Document:
    definitions = list(dict.fromkeys(d for chain in chains for d in chain.definitions))
    hypotheses = list(dict.fromkeys(h for chain in chains for h in chain.hypotheses))
    rows = [*(row for chain in chains for row in rows_of(chain)), *(d.value for d in definitions)]
    names = _names([*rows, *hypotheses])
    _require_distinct(map(head, names))
    free = [name for name in names if head(name) not in {head(d.name) for d in definitions}]
    ranges = words.listed(map(assumed_range, free))
    conditions = words.listed(map(inline, hypotheses))
    blocks: list[Block] = [
        words.paragraph(assurance([step for chain in chains for step in chain.steps], words)),
        *density_blocks(distributions_in(rows), dict.fromkeys(map(head, names)), words),
    ]
    opening = [
        words.say("chain.ranges", ranges=ranges) if ranges else (),
        words.say("chain.assume", conditions=conditions) if conditions else (),
    ]
    if definitions:
        blocks.append(words.paragraph(*opening, words.say("chain.define")))
        blocks.append(Display(tuple(map(defining, definitions))))
        opening = []
    for chain in chains:
        blocks.append(
            words.paragraph(*opening, *conventions(chain, words), words.say("chain.then"))
        )
        blocks.append(Display(tuple(equations(chain, words))))
        opening = []
    kept = tuple(block for block in blocks if block != Paragraph(()))
    return Document(words["title.chain"] if title is None else title, words.language, kept)


def rows_of(chain: Chain) -> list[Expr]:
    return [chain.start, *(step.right for step in chain.steps)]


def assurance(steps: Iterable[Step], words: Wording) -> Prose:
    return words.say("opening.proved" if all(step.proved for step in steps) else "opening.tested")


def conventions(chain: Chain, words: Wording) -> Iterator[Prose]:
    """What `const.` and `∝` leave out in this chain."""
    relations = {step.relation for step in chain.steps}
    varying = words.listed(map(inline, chain.varying))
    if Relation.UP_TO_CONSTANT in relations:
        yield words.say("section.constant", const=CONSTANT, varying=varying)
    if Relation.PROPORTIONAL in relations:
        yield words.say("section.proportional", sign=PROPORTIONAL, varying=varying)


def defining(definition: Definition) -> Equation:
    return Equation(lay_out(definition.name), lay_out(definition.value))


def equations(
    chain: Chain,
    words: Wording,
    focus: Sequence[Basic] = (),
    *,
    short: bool = False,
    loose: bool = False,
) -> Iterator[Equation]:
    """The rows of a chain, or its milestones if `short`.

    `focus` holds the unknowns, if the chain is to be rid of them. A `loose` chain starts from a
    row that already ends in a constant.
    """
    varying = chain.varying or focus
    has_constant = loose
    left: Box | None = lay_out(chain.start, varying)
    for at, step in enumerate(chain.steps):
        # Once a row ends in `+ const.`, so must the rows that equal it.
        has_constant = step.relation is Relation.UP_TO_CONSTANT or (
            has_constant and step.relation is Relation.EQUAL
        )
        relation = Relation.UP_TO_CONSTANT if has_constant else step.relation
        # A row that is about to lose some variables is arranged around them.
        is_last = at + 1 == len(chain.steps)
        if short and not is_last and step.reason in _ROUTINE:
            continue
        doomed = () if is_last else chain.steps[at + 1].about
        around = (doomed or varying) if focus else (*varying, *doomed)
        sign, right = lay_out_step(step.right, relation, around, step.groups)
        yield Equation(left, right, sign, _reason(step, words))
        left = None


def _reason(step: Step, words: Wording) -> Prose:
    reason: Prose = (step.note,) if step.note else ()
    if step.reason and not reason:
        about = words.listed(map(inline, step.about))
        reason = words.say(f"reason.{step.reason}", about=about)
    if step.proved:
        return reason
    return (*reason, words["list.between"] * bool(reason) + words["reason.tested"])


def _require_distinct(symbols: Iterable[Basic]) -> None:
    """A page on which two symbols look the same would say something other than what was proved."""
    seen: set[tuple[str, bool]] = set()
    for symbol in symbols:
        look = to_latex(symbol), isinstance(symbol, IndexedBase)
        if look in seen:
            raise InputError(f"two different symbols are both written {pretty(symbol)}; rename one")
        seen.add(look)


def _names(rows: Iterable[Basic]) -> list[Basic]:
    """Each free symbol, and one element of each sequence."""
    found: dict[Basic, Basic] = {}
    for row in rows:
        for node in preorder_traversal(row):
            is_name = isinstance(node, Symbol | Indexed | MatrixSymbol | Member)
            if is_name and head(node) in leaves(row):
                found.setdefault(head(node), node)
    return list(found.values())
