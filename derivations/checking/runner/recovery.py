"""Checking a document in spite of accidents, and losing as little of it as possible."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

from derivations.checking.document import Passage, Place
from derivations.checking.findings import Diagnostic, Findings
from derivations.checking.runner.worker import Answer, Failure, Request
from derivations.errors import InputError

MAX_STEPS_GIVEN_UP = 50
MAX_PASSAGES_LEFT_OUT = 5

Reply = Answer | Failure
# Puts a request to a worker. Returns its reply, and the last step that it reached.
Ask = Callable[[Request], tuple[Reply, Place | None]]


def persevere(request: Request, ask: Ask) -> Answer:
    attempts = _Attempts(request, ask)
    passages = request.document.passages
    warnings: list[Diagnostic] = []
    while isinstance(reply := attempts.check(passages), Failure):
        if not warnings and isinstance(attempts.check(()), Failure):
            cause = "the checker fails on an empty document too; DERIVATIONS_DEBUG=1 shows why"
            return Answer(InputError(f"{request.document.path}: not checked: {cause}"))
        at = attempts.culprit(passages) if len(warnings) < MAX_PASSAGES_LEFT_OUT else None
        if at is None:
            return Answer(InputError(f"{request.document.path}: not checked: {reply.reason}"))
        message = f"this is left out, and the rest is checked: {reply.reason}"
        warnings.append(Diagnostic("warning", "unread-formula", message, passages[at].place(0)))
        passages = passages[:at] + passages[at + 1 :]
    result = reply.result
    if isinstance(result, Findings):
        result = replace(result, diagnostics=(*result.diagnostics, *warnings))
    return Answer(result, reply.repeatable and attempts.repeatable)


class _Attempts:
    def __init__(self, request: Request, ask: Ask) -> None:
        self._request, self._ask = request, ask
        self._given_up: dict[Place, str] = {}
        self.repeatable = True

    def check(self, passages: tuple[Passage, ...]) -> Reply:
        """Give up each step that has an accident. A failure is one that no step accounts for."""
        document = replace(self._request.document, passages=passages)
        while True:
            options = replace(self._request.options, give_up=dict(self._given_up))
            reply, place = self._ask(replace(self._request, document=document, options=options))
            if not isinstance(reply, Failure):
                return reply
            self.repeatable = False
            if place is None or place in self._given_up:
                return reply
            if len(self._given_up) == MAX_STEPS_GIVEN_UP:
                cause = f"{reply.reason}, in too many steps"
                return Answer(InputError(f"{document.path}: not checked: {cause}"))
            self._given_up[place] = reply.reason

    def culprit(self, passages: tuple[Passage, ...]) -> int | None:
        """The last passage of the shortest beginning that fails, unless none is needed."""

        def fails(count: int) -> bool:
            return isinstance(self.check(passages[:count]), Failure)

        count = bisect_left(range(len(passages) + 1), True, key=fails)
        return count - 1 if 0 < count <= len(passages) else None
