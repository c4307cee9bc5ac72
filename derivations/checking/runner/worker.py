"""The process that checks documents, under limits that the operating system enforces.

A step that runs out of time is interrupted, and the document goes on. But signals do not interrupt
FLINT and it can abort, so a little later, as at any other accident, the process ends. Before each
step the worker says where it is; its parent then starts another and has it give up that step.
"""

from __future__ import annotations

import faulthandler
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from queue import Empty, SimpleQueue
from typing import Any

from derivations.checking.document import Document, Place
from derivations.checking.findings import Findings, Provisional
from derivations.checking.options import Options
from derivations.checking.runner.memory import Housekeeping, limit_memory
from derivations.errors import InputError, OutOfTime

# Splitting a whole document into steps takes longer than any one step may.
_SECONDS_PER_PASSAGE, _SECONDS_PER_CHARACTER = 0.01, 0.0001
# From the interruption of a step to the end of a process that has not heeded it.
_GRACE_SECONDS = 0.5
# What is left to a step once its request is cancelled.
_PARTING_SECONDS = 0.25
_PAUSE_SECONDS = 1.0
_DOCUMENTS_REMEMBERED = 8


@dataclass(frozen=True)
class Request:
    document: Document
    options: Options
    step_seconds: float
    memory_mb: int
    # Keep what was decided, since the document will come again with few changes.
    remember: bool = False
    # Ask which formulas to decide, since other workers have the same document.
    is_shared: bool = False


@dataclass(frozen=True)
class Offer:
    """From a worker that shares a document of so many formulas: those that it has just decided."""

    count: int
    decided: dict[int, Provisional]


@dataclass(frozen=True)
class Turn:
    """The reply to an offer: the formulas to decide next, and those that others have decided."""

    numbers: range
    others: dict[int, Provisional]


@dataclass(frozen=True)
class Answer:
    result: Findings | InputError
    # False if it was shaped by a limit on time or by an accident, which may not happen again.
    repeatable: bool = True


@dataclass(frozen=True)
class Failure:
    reason: str


class Cancelled(BaseException):
    """The answer is no longer wanted. Sent to a worker, it stops the work at the next step."""


def serve(check_document: Callable[..., Findings]) -> None:
    """Reply to each pickled request on standard input with places, then an answer or a failure."""
    _Worker(check_document).serve()


class _Worker:
    def __init__(self, check_document: Callable[..., Findings]) -> None:
        self._check_document, self._housekeeping = check_document, Housekeeping()
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # what a library prints must not end up among the replies
        self._requests: SimpleQueue[Request] = SimpleQueue()
        # None dismisses a worker that was only helping.
        self._turns: SimpleQueue[Turn | None] = SimpleQueue()
        self._memo_of: Callable[[str], dict[Any, Any]] = lru_cache(_DOCUMENTS_REMEMBERED)(
            lambda path: {}
        )
        self._request: Request | None = None
        self._place: Place | None = None
        self._seconds_between_steps = 0.0
        self._cancelled = False
        self._interruptions = self._interruptions_told = 0

    def serve(self) -> None:
        if sys.platform != "win32":
            signal.signal(signal.SIGVTALRM, self._interrupt)
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
        threading.Thread(target=self._listen, daemon=True).start()
        while True:
            self._send(self._reply_to(self._next_request()))

    def _next_request(self) -> Request:
        """Clearing up waits for a pause, since one edit is often followed by another at once."""
        try:
            return self._requests.get(timeout=_PAUSE_SECONDS)
        except Empty:
            self._housekeeping.while_idle()
            return self._requests.get()

    def _listen(self) -> None:
        messages = os.fdopen(0, "rb")
        try:
            while True:
                message = pickle.load(messages)
                if isinstance(message, Request):
                    self._cancelled = False
                    self._requests.put(message)
                elif not isinstance(message, Cancelled):
                    self._turns.put(message)
                else:
                    self._cancelled = True
                    if sys.platform != "win32":
                        signal.setitimer(signal.ITIMER_VIRTUAL, _PARTING_SECONDS)
        finally:
            os._exit(0)  # the parent is gone

    def _reply_to(self, request: Request) -> Answer | Failure | Cancelled:
        document = request.document
        limit_memory(request.memory_mb)
        lengths = [len(passage.text) for passage in document.passages]
        reading = _SECONDS_PER_PASSAGE * len(lengths) + _SECONDS_PER_CHARACTER * sum(lengths)
        self._seconds_between_steps = request.step_seconds + reading
        _allow(self._seconds_between_steps)
        self._request, self._place = request, None
        self._interruptions = self._interruptions_told = 0
        try:
            try:
                found = self._check_document(
                    document,
                    request.options,
                    watch=self._watch,
                    memo=self._memo_of(document.path) if request.remember else None,
                    exchange=self._exchange if request.is_shared else None,
                )
            finally:
                self._request = None
                _allow(0)
        except InputError as error:
            return Answer(error)
        except (OutOfTime, Cancelled) as stop:
            return Cancelled() if self._cancelled else Failure(str(stop))
        except MemoryError:
            return Failure(f"past the memory limit of {request.memory_mb} MB (memory-mb)")
        except RecursionError:
            return Failure("past the limit on nesting")
        except Exception as error:
            traceback.print_exc()
            return Failure(f"internal error, please report it: {error!r:.200}")
        return Answer(found, repeatable=not self._interruptions)

    def _watch(self, place: Place | None) -> bool:
        assert self._request
        # First, so that no interruption cuts the message short.
        _allow(self._request.step_seconds if place else self._seconds_between_steps)
        if self._cancelled:
            raise Cancelled
        if place != self._place:
            self._place = place
            self._send(place)
            self._housekeeping.between_steps()
        told = self._interruptions_told
        self._interruptions_told = told if place else self._interruptions
        return self._interruptions > told

    def _exchange(
        self, count: int, decided: dict[int, Provisional]
    ) -> tuple[range, dict[int, Provisional]]:
        _allow(0)
        self._send(Offer(count, decided))
        if (turn := self._turns.get()) is None:
            self._cancelled = True
            raise Cancelled
        _allow(self._seconds_between_steps)
        return turn.numbers, turn.others

    def _interrupt(self, *_: object) -> None:
        if self._request:
            self._interruptions += 1
            raise Cancelled if self._cancelled else OutOfTime(_time_limit(self._request))

    def _send(self, message: object) -> None:
        self._replies.write(pickle.dumps(message))
        self._replies.flush()


def cause_of_death(status: int, request: Request) -> Failure:
    out_of_time = 1 if sys.platform == "win32" else -signal.SIGPROF
    if status == out_of_time:
        return Failure(_time_limit(request))
    limit = f"the memory limit of {request.memory_mb} MB"
    return Failure(f"the worker died (status {status}), perhaps at {limit}")


def _time_limit(request: Request) -> str:
    return f"past the time limit of {request.step_seconds:g} s (step-seconds)"


def _allow(seconds: float) -> None:
    """Interrupt this process after so much more time, and then end it; 0 lifts the limit."""
    if sys.platform != "win32":
        # Processor time, so that a busy machine gives the same verdicts as an idle one.
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
        signal.setitimer(signal.ITIMER_PROF, seconds and seconds + _GRACE_SECONDS)
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()
