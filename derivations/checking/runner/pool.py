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
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Self

from derivations.checking.document import Place
from derivations.checking.runner.recovery import Reply, persevere
from derivations.checking.runner.worker import Answer, Cancelled, Failure, Request, cause_of_death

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
        self, request: Request, on_step: Callable[[], None], cancellation: Cancellation
    ) -> Future[Answer]:
        """The future raises `Cancelled` if the work was stopped."""
        return self._threads.submit(self._check, request, on_step, cancellation)

    def _check(
        self, request: Request, on_step: Callable[[], None], cancellation: Cancellation
    ) -> Answer:
        def ask(request: Request) -> tuple[Reply, Place | None]:
            if cancellation.is_set:
                raise Cancelled
            if seat.process is None or seat.process.poll() is not None:
                seat.process = self._start()
            reply, place = _ask(seat.process, request, on_step, cancellation)
            if isinstance(reply, Failure):
                self._bury(seat.process)  # its state is no longer to be trusted
            return reply, place

        if not request.remember or request.options.explain:
            with self._seat_for(request) as seat:
                return persevere(request, ask)
        path, digest = request.document.path, hashlib.sha256(pickle.dumps(request)).digest()
        if (last := self._answers.get(path)) and last[0] == digest:
            return last[1]
        with self._seat_for(request) as seat:
            answer = persevere(request, ask)
        if answer.repeatable:
            self._answers[path] = digest, answer
        return answer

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
    process: Process, request: Request, on_step: Callable[[], None], cancellation: Cancellation
) -> tuple[Reply, Place | None]:
    """The worker's reply, and the last place that it reached."""
    assert process.stdout
    place = None
    try:
        _send(process, request)
        while isinstance(reply := pickle.load(process.stdout), Place):
            if place is None:  # only now is it sure to be listening
                cancellation.attach(process)
            place = reply
            on_step()
    except (EOFError, OSError, pickle.UnpicklingError):
        reply = cause_of_death(process.wait(), request)
    finally:
        cancellation.detach(process)
    if isinstance(reply, Cancelled):
        raise reply
    return reply, place


def _send(process: Process, message: Request | Cancelled) -> None:
    assert process.stdin
    process.stdin.write(pickle.dumps(message))
    process.stdin.flush()
