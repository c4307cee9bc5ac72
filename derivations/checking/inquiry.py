"""What the work on one formula asked of its document, so that it can be asked again after an edit.

The work is handed stand-ins for the document's indexes, and they note each question with a digest
of its answer. If another version of the document gives the same answers, the work would end the
same. Formulas are told apart by the order in which the answers mention them, not by their places.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, fields, is_dataclass
from functools import cache, partial
from inspect import CO_GENERATOR
from itertools import chain
from operator import eq
from types import BuiltinMethodType, MethodType
from typing import Any, NamedTuple, TypeVar, cast

from derivations.checking.document import Passage
from derivations.checking.facts.chains import Chain
from derivations.checking.facts.items import Item, Reach, place_in
from derivations.checking.facts.scope import Scope
from derivations.checking.latex.macros import Macros
from derivations.checking.latex.rows import Side
from derivations.checking.latex.tree import Node
from derivations.checking.notation.lowering import Lowering
from derivations.checking.notation.vocabulary import Vocabulary

Subject = TypeVar("Subject")
# No rule tells one distance from another beyond so many formulas, chains or displays.
_HORIZON = 50
# What an item's digest leaves out, since only its bearing on another item counts.
_POSITIONS = {"order", "displays_before", "unit", "section", "theorem", "reach"}
_CONTENT = [own.name for own in fields(Item) if own.name not in _POSITIONS]
_PLAIN = {str, int, float, bool, type(None), Node}
_READERS = {"get", "keys", "values", "items", "union", "intersection", "difference", "issuperset"}


class _Mention(NamedTuple):
    """The so-manieth formula that the answers have mentioned, or one of its chains."""

    item: int
    chain: int | None = None


class _Move(NamedTuple):
    """The reading of an attribute or, with arguments, a call of it."""

    name: str
    arguments: tuple[Any, ...] | None = None
    keywords: tuple[tuple[str, Any], ...] = ()


# A way from the subject to an answer; or, as a number, the chain that stands so much further on.
_Question = tuple[_Move, ...] | int
# A hash that ignores places, and the formulas that went into it.
_Digest = tuple[int, tuple[Item, ...]]


@dataclass(frozen=True)
class Transcript:
    answers: tuple[tuple[_Question, Hashable], ...]
    # How the formulas that were mentioned lie to each other.
    bearings: Hashable


class _Opaque(Exception):
    """A value that could not be recognised in another version of the document."""


class Digests:
    """Those of one version of a document. It shares unedited formulas with an `earlier` one."""

    def __init__(
        self, scope: Scope, chains: Mapping[Item, list[Chain]], earlier: Digests | None
    ) -> None:
        self.chains, self.all_chains = chains, scope.chains
        self._functions = list(map(str, scope.equations.own_functions))
        # By identity, each with its value, which must stay alive.
        self._known: dict[int, tuple[_Digest, object]] = {}
        for formula in (item.formula for item in chains) if earlier else ():
            for part in formula, *(side for own in formula.statements for side in own.sides):
                if earlier and (known := earlier._known.get(id(part))):
                    self._known[id(part)] = known

    def __call__(self, value: Any) -> _Digest:
        if type(value) in _PLAIN:
            return hash(value if type(value) is str else repr(value)), ()
        if known := self._known.get(id(value)):
            return known[0]
        if isinstance(value, (tuple, list)):
            return self._joined(value)
        if isinstance(value, Mapping):
            return self._joined(value.items())
        if isinstance(value, Set):
            digests = sorted(map(self, value), key=lambda digest: digest[0])
            return hash(tuple(own for own, _ in digests)), sum((own for _, own in digests), ())
        self._known[id(value)] = (digest := self._of_record(value)), value
        return digest

    def _joined(self, values: Any) -> _Digest:
        if not values:
            return 0, ()
        hashes, items = zip(*map(self, values), strict=True)
        return hash(hashes), tuple(dict.fromkeys(chain.from_iterable(items))) if any(items) else ()

    def _of_record(self, value: Any) -> _Digest:
        match value:
            case Item():
                kept = [getattr(value, name) for name in _CONTENT]
                digest, _ = self._joined([*kept, value.reach - value.order, *_layout(value)])
                return digest, (value,)
            case Chain():
                at = value.order - self.chains[value.item][0].order
                return self._joined([value.item, at, value.rows, value.continues])
            case Side():
                written = value.text, value.start, value.end, value.remark, value.undefined
                return hash((*written, repr(value.tree), str(value.error), value.repairs)), ()
            case Passage():
                return hash((value.kind, value.text, value.source.path, value.source.cell)), ()
            case Lowering():
                return self._joined([value.arrays, list(filter(value.is_own, self._functions))])
            case Reach() | Macros():  # The indexes and the formulas have taken these in.
                return 0, ()
            case Exception():
                return hash(str(value)), ()
            case Scope() | Iterator():
                raise _Opaque
        if not _is_ours(value):
            return hash(value), ()
        kind: type = type(value)
        names = _fields_of(kind) or vars(value)
        return self._joined([getattr(value, name) for name in names])


@cache
def _fields_of(kind: type) -> list[str]:
    return [own.name for own in fields(kind)] if is_dataclass(kind) else []


def _layout(item: Item) -> Iterator[tuple[int, int]]:
    places = [place_in(passage, 0) for passage in (item.passage, *item.ignores)]
    return ((place.line - places[0].line, place.column) for place in places)


def _is_ours(value: object) -> bool:
    return type(value).__module__.startswith(__package__) and not isinstance(
        value, Node | str | tuple
    )


class Inquiry:
    """The questions about one formula, which is the first of those `mentioned`."""

    def __init__(self, item: Item, digests: Digests) -> None:
        self.mentioned = [item]
        self._numbers, self._digests = {item: 0}, digests
        self._answers: dict[_Question, Hashable] = {}
        self._is_whole = True
        self.first_chain = digests.chains[item][0].order
        self.note_chains(self.first_chain, self.first_chain + len(digests.chains[item]))

    def stand_in(self, subject: Subject) -> Subject:
        return cast(Subject, _StandIn(self, subject, ()))

    def transcript(self) -> Transcript | None:
        """None if something was asked that could not be asked again."""
        return (
            Transcript(tuple(self._answers.items()), self._bearings()) if self._is_whole else None
        )

    def confirms(self, transcript: Transcript, subject: object) -> bool:
        try:
            return (
                all(self._heard(self._ask(subject, own)) == was for own, was in transcript.answers)
                and self._bearings() == transcript.bearings
            )
        except (_Opaque, LookupError):
            return False

    def _ask(self, value: Any, question: _Question) -> object:
        if isinstance(question, int):
            at = self.first_chain + question
            return self._digests.all_chains[at : at + 1] if at >= 0 else []
        for name, arguments, keywords in question:
            value = getattr(value, name)
            if arguments is not None:
                named = {key: self._meant(own) for key, own in keywords} if keywords else {}
                value = value(*map(self._meant, arguments), **named)
        return value

    def _heard(self, answer: object) -> Hashable:
        if answer is None or type(answer) is bool or (type(answer) is list and not answer):
            return repr(answer)
        digest, items = self._digests(answer)
        for item in items:
            if item not in self._numbers:
                self._numbers[item] = len(self.mentioned)
                self.mentioned.append(item)
        return (digest, *map(self._numbers.__getitem__, items)) if items else digest

    def note(self, question: _Question, answer: object) -> None:
        if question not in self._answers:
            try:
                self._answers[question] = self._heard(answer)
            except (_Opaque, TypeError, RecursionError):
                self.give_up()

    def note_chains(self, start: int, stop: int) -> None:
        """Those at these places in the document, where there may be none."""
        for offset in range(start - self.first_chain, stop - self.first_chain):
            self.note(offset, self._ask(None, offset))

    def stand_in_for(self, value: object, way: tuple[_Move, ...]) -> object:
        if value is self._digests.all_chains:
            return _Chains(self, self._digests.all_chains)
        return (_SetStandIn if isinstance(value, set) else _StandIn)(self, value, way)

    def give_up(self) -> None:
        self._is_whole = False

    def worded(self, value: Any) -> Any:
        """An argument in a form that holds for any version of the document. Raises `_Opaque`."""
        if type(value) in _PLAIN:
            return value
        if type(value) in (tuple, list, set, frozenset):
            return (tuple if type(value) in (tuple, list) else frozenset)(map(self.worded, value))
        item = value.item if isinstance(value, Chain) else value
        if not (isinstance(item, Item) and item in self._numbers):
            raise _Opaque
        at = None if item is value else value.order - self._digests.chains[item][0].order
        return _Mention(self._numbers[item], at)

    def _meant(self, value: Any) -> Any:
        if type(value) is str:
            return value
        if type(value) is _Mention:
            item = self.mentioned[value.item]
            return item if value.chain is None else self._digests.chains[item][value.chain]
        return type(value)(map(self._meant, value)) if type(value) in (tuple, frozenset) else value

    def _bearings(self) -> Hashable:
        here, chains = self.mentioned[0], self._digests.chains

        def bearing(item: Item) -> Hashable:
            distances = (
                item.order - here.order,
                item.displays_before - here.displays_before,
                chains[item][0].order - chains[here][0].order,
            )
            shared = sum(map(eq, item.unit, here.unit))
            return (
                *(max(-_HORIZON, min(distance, _HORIZON)) for distance in distances),
                *(item.section == here.section, item.theorem == here.theorem, not item.theorem),
                *(len(item.unit), shared, self._numbers[item]),
            )

        return tuple(map(bearing, sorted(self.mentioned, key=lambda item: item.order)))


class _StandIn:
    """Passes each question on to an index, and tells the inquiry."""

    def __init__(self, inquiry: Inquiry, subject: Any, way: tuple[_Move, ...]) -> None:
        self.__inquiry, self.__subject, self.__way = inquiry, subject, way

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := self._attribute(name))
        return found

    def _attribute(self, name: str) -> Any:
        value = getattr(self.__subject, name)
        if isinstance(value, BuiltinMethodType) and name not in _READERS:
            self.__inquiry.give_up()
            return value
        if isinstance(value, MethodType | BuiltinMethodType):
            return partial(self._call, name)
        is_index = isinstance(value, dict | set | list) or (
            _is_ours(value) and not is_dataclass(value)
        )
        return self._answered(_Move(name), value, is_index)

    def _call(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        method: Callable[..., Any] = getattr(self.__subject, name)
        worded = self.__inquiry.worded
        try:
            if isinstance(method, MethodType) and method.__code__.co_flags & CO_GENERATOR:
                raise _Opaque
            move = _Move(name, worded(arguments), worded([*keywords.items()]) if keywords else ())
        except _Opaque:
            if isinstance(method, MethodType):  # Its own questions are noted in its place.
                return method.__func__(self, *arguments, **keywords)
            self.__inquiry.give_up()
            return method(*arguments, **keywords)
        return self._answered(move, method(*arguments, **keywords), False)

    def _answered(self, move: _Move, value: Any, is_index: bool) -> Any:
        question = (*self.__way, move)
        if is_index or isinstance(value, Vocabulary):
            return self.__inquiry.stand_in_for(value, question)
        self.__inquiry.note(question, value)
        return value

    def __getitem__(self, key: object) -> Any:
        return self._call("__getitem__", key)

    def __contains__(self, key: object) -> bool:
        return self._call("__contains__", key)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._call("copy"))


class _SetStandIn(_StandIn, Set[Any]):
    """`names - vocabulary.counts` then rests on those names alone."""

    def __len__(self) -> int:
        return self._call("__len__")

    _from_iterable = frozenset


class _Chains(Sequence[Chain]):
    """The document's list of chains, of which the work reads a few around its own."""

    def __init__(self, inquiry: Inquiry, chains: list[Chain]) -> None:
        self._inquiry, self._chains = inquiry, chains

    def __len__(self) -> int:
        if self._chains[-1].item in self._inquiry.mentioned:
            self._inquiry.note_chains(len(self._chains), len(self._chains) + 1)
        return len(self._chains)

    def __getitem__(self, at: Any) -> Any:
        start, stop = (at.start or 0, at.stop) if isinstance(at, slice) else (at, at + 1)
        if stop is None or min(start, stop) < 0:
            self._inquiry.give_up()
        else:  # Whoever reads the first would have read one before it.
            self._inquiry.note_chains(start or -1, stop)
        return self._chains[at]
