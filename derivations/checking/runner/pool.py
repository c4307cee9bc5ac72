"""Worker processes, started when they are needed and replaced when they have failed.

They are fresh interpreters rather than `multiprocessing` children, which would import the caller's
script a second time or fork a notebook's threads.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import LifoQueue
from typing import Self

from derivations.checking.document import Place
from derivations.checking.runner.recovery import Answer, Reply, persevere
from derivations.checking.runner.worker import Failure, Request, cause_of_death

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


class Pool:
    """Up to `jobs` workers, started when they are needed. Leaving the block ends them all."""

    def __init__(self, jobs: int):
        self._threads = ThreadPoolExecutor(jobs)
        self._idle: LifoQueue[Process | None] = LifoQueue()
        for _ in range(jobs):
            self._idle.put(None)
        self._running: set[Process] = set()
        self._lock = threading.Lock()
        self._closed = False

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

    def submit(self, request: Request, on_step: Callable[[], None]) -> Future[Answer]:
        return self._threads.submit(self._check, request, on_step)

    def _check(self, request: Request, on_step: Callable[[], None]) -> Answer:
        process = self._idle.get()

        def ask(request: Request) -> tuple[Reply, Place | None]:
            nonlocal process
            if process is None or process.poll() is not None:
                process = self._start()
            reply, place = self._ask(process, request, on_step)
            if isinstance(reply, Failure):
                self._bury(process)  # its state is no longer to be trusted
            return reply, place

        try:
            return persevere(request, ask)
        finally:
            self._idle.put(process)

    def _ask(
        self, process: Process, request: Request, on_step: Callable[[], None]
    ) -> tuple[Reply, Place | None]:
        """The worker's answer, and the last place that it reached."""
        assert process.stdin and process.stdout
        place = None
        try:
            process.stdin.write(pickle.dumps(request))
            process.stdin.flush()
            while isinstance(reply := pickle.load(process.stdout), Place):
                place = reply
                on_step()
        except (EOFError, OSError, pickle.UnpicklingError):
            reply = cause_of_death(process.wait(), request)
        return reply, place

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
