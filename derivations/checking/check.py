"""Checking one document, formula by formula.

Nothing passes from one formula to the next but the standing of its chains. So what was decided of a
formula can be kept over an edit, or be taken from another worker.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from derivations.checking.document import Document, Place
from derivations.checking.facts.chains import Chain
from derivations.checking.facts.items import Item
from derivations.checking.facts.outline import outline_of
from derivations.checking.facts.scope import Scope
from derivations.checking.findings import (
    Decided,
    Diagnostic,
    Exchange,
    Findings,
    Provisional,
    Standing,
)
from derivations.checking.hearing import Docket, Hearing
from derivations.checking.memo import Memo, Recollection
from derivations.checking.options import Options, Watch

__all__ = ["Options", "check_document"]

# A formula that waits for one in another worker's hands decides that one too. Past this depth it
# guesses, and is decided again if the guess was wrong.
_MAX_DEPTH = 3


def check_document(
    document: Document,
    options: Options,
    *,
    watch: Watch = lambda place: None,
    memo: dict[Any, Any] | None = None,
    exchange: Exchange | None = None,
) -> Findings:
    """The caller keeps `memo` from one version of the document to the next.

    Raises `InputError` if a setting in `options` cannot be read.
    """
    kept = None if memo is None else memo.setdefault(Memo, Memo())
    outline = outline_of(document, options, kept.formulas if kept else {})
    run = _Run(Scope(outline.items, kept.scope if kept else None), options, watch)
    if exchange:
        run.share(exchange)
    decided = list(run.in_order(kept))
    found = [*outline.problems, *(own for formula in decided for own in formula.diagnostics)]
    steps = tuple(step for formula in decided for step in formula.steps)
    return Findings(document.path, steps, tuple(sorted(found, key=_position)))


def _position(diagnostic: Diagnostic) -> tuple[str, int, int, int]:
    place = diagnostic.place
    return place.path, place.cell or 0, place.line, place.column


class _Run:
    def __init__(self, scope: Scope, options: Options, watch: Watch) -> None:
        self._scope, self._options, self._tell = scope, options, watch
        self._place: Place | None = None
        self._docket = Docket(scope, self._standing_of)
        self._chains: dict[Item, list[Chain]] = {}
        for chain in scope.chains:
            self._chains.setdefault(chain.item, []).append(chain)
        self._items = list(self._chains)
        self._numbers = {item: number for number, item in enumerate(self._items)}
        self._known: dict[int, Provisional] = {}
        # Those of each formula that is being decided, the innermost last.
        self._premises: list[dict[int, Standing]] = [{}]

    def share(self, exchange: Exchange) -> None:
        decided: dict[int, Provisional] = {}
        while True:
            numbers, others = exchange(len(self._items), decided)
            self._known |= others
            if not numbers:
                return
            told = len(self._known)
            for number in numbers:
                if number not in self._known:
                    self._decide(number)
            # Those that these have waited for are among them, and need not be decided twice.
            decided = dict(islice(self._known.items(), told, None))

    def in_order(self, memo: Memo | None) -> Iterator[Decided]:
        recollection = Recollection(memo, self._scope, self._chains) if memo else None
        for number, item in enumerate(self._items):
            known = self._known.get(number)
            if known is None or not all(
                self._standing_of(self._scope.chains[order]) == standing
                for order, standing in known.premises
            ):
                known = self._decide(number, None if self._is_explained(item) else recollection)
            yield known.decided

    def _watch(self, place: Place | None) -> bool | None:
        self._place = place
        return self._tell(place)

    def _is_explained(self, item: Item) -> bool:
        if (line := self._options.explain) is None:
            return False
        return item.place(0).line <= line <= item.place(len(item.passage.text)).line

    def _decide(self, number: int, recollection: Recollection | None = None) -> Provisional:
        item = self._items[number]
        chains = self._chains[item]

        def hear(docket: Docket) -> Decided:
            return Hearing(docket, chains, self._options, self._watch).decided()

        self._premises.append({})
        try:
            if recollection and any(chain.relations for chain in chains):
                decided = recollection.decided(item, self._docket, hear)
            else:
                decided = hear(self._docket)
        finally:
            premises = self._premises.pop()
        self._known[number] = Provisional(decided, tuple(premises.items()))
        return self._known[number]

    def _standing_of(self, chain: Chain) -> Standing:
        number, standing = self._numbers[chain.item], Standing(is_settled=True)
        if number not in self._known and len(self._premises) <= _MAX_DEPTH:
            waiting = self._place
            self._decide(number)
            self._watch(waiting)
        if known := self._known.get(number):
            standing = known.decided.standings[chain.order - self._chains[chain.item][0].order]
        return self._premises[-1].setdefault(chain.order, standing)
