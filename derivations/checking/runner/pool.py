"""Worker processes, started when they are needed and replaced when they have failed.

They are fresh interpreters rather than `multiprocessing` children, which would import the caller's
script a second time or fork a notebook's threads.
"""

from __future__ import annotations

import hashlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

from derivations.checking.document import Place
from derivations.checking.runner.recovery import Reply, persevere
from derivations.checking.runner.sharing import Board, Deal
from derivations.checking.runner.worker import (
    Answer,
    Cancelled,
    Failure,
    Offer,
    Request,
    Turn,
    cause_of_death,
)

WORKER_CODE = """
import gc
gc.disable()  # imports make no garbage; `serve` turns it on again
from derivations.checking.check import check_document
from derivations.checking.runner.worker import serve
serve(check_document)
"""

Process = subprocess.Popen[bytes]


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Cancellation:
    """A way for another thread to stop the requests that were submitted with it."""

    def __init__(self) -> None:
        self.is_set = False
        self._working: set[Process] = set()
        self._lock = threading.Lock()

    def cancel(self) -> None:
        with self._lock:
            self.is_set = True
            self._pass_on()

    def attach(self, process: Process) -> None:
        with self._lock:
            self._working.add(process)
            self._pass_on()

    def detach(self, process: Process) -> None:
        with self._lock:
            self._working.discard(process)

    def _pass_on(self) -> None:
        while self.is_set and self._working:
            with suppress(OSError):
                _send(self._working.pop(), Cancelled())


@dataclass(eq=False)
class _Seat:
    """The place of one worker, which outlasts its process."""

    process: Process | None = None
    # The documents that it was asked to remember, and so should be given again.
    documents: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class _Job:
    request: Request
    on_step: Callable[[], None]
    cancellation: Cancellation
    board: Board | None = None
    is_helper: bool = False


class Pool:
    """Up to `jobs` workers, started when they are needed. Leaving the block ends them all."""

    def __init__(self, jobs: int):
        self.jobs = jobs
        self._threads = ThreadPoolExecutor(jobs)
        self._seats = [_Seat() for _ in range(jobs)]
        self._idle = list(self._seats)
        self._vacancy = threading.Condition()
        self._running: set[Process] = set()
        self._lock = threading.Lock()
        self._closed = False
        # For each document that is remembered, the digest of its last request, and the answer.
        self._answers: dict[str, tuple[bytes, Answer]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
            for process in self._running:
                process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in list(self._running):
            self._bury(process)

    def submit(
        self,
        request: Request,
        on_step: Callable[[], None],
        cancellation: Cancellation,
        board: Board | None = None,
    ) -> Future[Answer]:
        """The future raises `Cancelled` if the work was stopped. Helpers may join a `board`."""
        return self._threads.submit(self._check, _Job(request, on_step, cancellation, board))

    def assist(self, request: Request, on_step: Callable[[], None], board: Board) -> None:
        """Have a worker help with a submitted request, once it has nothing else to do."""
        self._threads.submit(self._help, _Job(request, on_step, Cancellation(), board, True))

    def _help(self, job: _Job) -> None:
        # An accident needs no remedy here: the document's own worker will meet it too.
        if job.board and job.board.wants_help:
            with self._seat_for(job.request) as seat, suppress(Cancelled):
                self._attempt(job, seat, job.request)

    def _check(self, job: _Job) -> Answer:
        request = job.request
        if not request.remember or request.options.explain:
            return self._persevere(job)
        path, digest = request.document.path, hashlib.sha256(pickle.dumps(request)).digest()
        if (last := self._answers.get(path)) and last[0] == digest:
            return last[1]
        answer = self._persevere(job)
        if answer.repeatable:
            self._answers[path] = digest, answer
        return answer

    def _persevere(self, job: _Job) -> Answer:
        with self._seat_for(job.request) as seat:
            answer = persevere(job.request, partial(self._attempt, job, seat))
        if job.board is None:
            return answer
        job.board.close()
        return replace(answer, repeatable=answer.repeatable and job.board.is_whole)

    def _attempt(self, job: _Job, seat: _Seat, request: Request) -> tuple[Reply, Place | None]:
        if job.cancellation.is_set:
            raise Cancelled
        if seat.process is None or seat.process.poll() is not None:
            seat.process = self._start()
        # With a passage left out, the formulas have other numbers.
        is_whole = len(request.document.passages) == len(job.request.document.passages)
        board = job.board if is_whole else None
        with board.dealer(is_helper=job.is_helper) if board else nullcontext() as deal:
            reply, place = _ask(seat.process, replace(request, is_shared=bool(deal)), job, deal)
        if isinstance(reply, Failure):
            self._bury(seat.process)  # its state is no longer to be trusted
        return reply, place

    @contextmanager
    def _seat_for(self, request: Request) -> Iterator[_Seat]:
        path = request.document.path

        def fitting() -> list[_Seat]:
            homes = [seat for seat in self._seats if path in seat.documents] or self._seats
            return [seat for seat in self._idle if seat in homes]

        with self._vacancy:
            seat = self._vacancy.wait_for(fitting)[-1]  # the last one used is already loaded
            self._idle.remove(seat)
            if request.remember:
                seat.documents.add(path)
        try:
            yield seat
        finally:
            with self._vacancy:
                self._idle.append(seat)
                self._vacancy.notify_all()

    def _start(self) -> Process:
        environment = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(filter(None, map(str, sys.path))),
            "PYTHONHASHSEED": "0",  # sets are then walked in the same order in every run
            "SYMPY_CACHE_SIZE": "20000",  # a step is read in many ways that share their terms
            "OPENBLAS_NUM_THREADS": "1",
        }
        with self._lock:
            if self._closed:
                raise RuntimeError("the pool is closed")
            process = subprocess.Popen(
                # -P: no module is imported from the folder of the documents.
                [sys.executable, "-P", "-c", WORKER_CODE],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if os.environ.get("DERIVATIONS_DEBUG") else subprocess.DEVNULL,
                env=environment,
            )
            self._running.add(process)
        return process

    def _bury(self, process: Process) -> None:
        process.kill()
        with suppress(OSError), process:  # closes its pipes and waits for it
            pass
        with self._lock:
            self._running.discard(process)


def _ask(
    process: Process, request: Request, job: _Job, deal: Deal | None
) -> tuple[Reply, Place | None]:
    """The worker's reply, and the step that it was at."""
    assert process.stdout
    place = None
    try:
        _send(process, request)
        while isinstance(reply := pickle.load(process.stdout), Place | Offer | None):
            if isinstance(reply, Offer):
                assert deal
                _send(process, deal(reply))
            elif place := reply:
                job.cancellation.attach(process)  # only now is it sure to be listening
                job.on_step()
    except (EOFError, OSError, pickle.UnpicklingError):
        reply = cause_of_death(process.wait(), request)
    finally:
        job.cancellation.detach(process)
    if isinstance(reply, Cancelled):
        raise reply
    return reply, place


def _send(process: Process, message: Request | Turn | Cancelled | None) -> None:
    assert process.stdin
    process.stdin.write(pickle.dumps(message))
    process.stdin.flush()
