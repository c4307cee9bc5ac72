"""Lists of policy rules. Each rule has an ID, and its docstring is its reason."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class PolicyRule:
    id: str
    reason: str
    find: Callable[..., Any]
    # Whether it listens only to the wording of the prose, which may be about something else.
    is_cue: bool = False


@dataclass(frozen=True)
class Spoken(Generic[Answer]):
    rule: PolicyRule
    answer: Answer


RULES: dict[str, PolicyRule] = {}
_OFF: ContextVar[frozenset[str]] = ContextVar("switched off", default=frozenset())
_HEARD: ContextVar[set[str] | None] = ContextVar("heard", default=None)


class RuleList(Generic[Arguments, Answer]):
    """Rules that are asked in turn, until one has an answer."""

    def __init__(self) -> None:
        self._rules: list[PolicyRule] = []

    def __contains__(self, name: str) -> bool:
        return any(rule.id == name for rule in self._rules)

    def add(
        self, name: str, *, is_cue: bool = False
    ) -> Callable[[Callable[Arguments, Answer | None]], Callable[Arguments, Answer | None]]:
        def register(
            find: Callable[Arguments, Answer | None],
        ) -> Callable[Arguments, Answer | None]:
            RULES[name] = PolicyRule(name, " ".join((find.__doc__ or "").split()), find, is_cue)
            self._rules.append(RULES[name])
            return find

        return register

    def first(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Spoken[Answer] | None:
        for rule in self._rules:
            if rule.id not in _OFF.get() and (answer := rule.find(*args, **kwargs)):
                if (heard := _HEARD.get()) is not None:
                    heard.add(rule.id)
                return Spoken(rule, answer)
        return None


@contextmanager
def ablation(*switched_off: str) -> Iterator[set[str]]:
    """Do without some rules, to measure what they are worth. Yields the IDs of those that speak."""
    heard: set[str] = set()
    tokens = _OFF.set(frozenset(switched_off)), _HEARD.set(heard)
    try:
        yield heard
    finally:
        _OFF.reset(tokens[0])
        _HEARD.reset(tokens[1])
