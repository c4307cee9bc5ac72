"""The process that checks documents, under limits that the operating system enforces.

A step that runs out of time is interrupted, and the document goes on. But signals do not interrupt
FLINT and it can abort, so a little later, as at any other accident, the process ends. Before each
step the worker says where it is; its parent then starts another and has it give up that step.
"""

from __future__ import annotations

import faulthandler
import gc
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from derivations.checking.document import Document, Place
from derivations.checking.findings import Findings
from derivations.checking.options import Options
from derivations.errors import InputError, OutOfTime

# Splitting a whole document into steps takes longer than any one step may.
_SECONDS_PER_PASSAGE = 0.01
# From the interruption of a step to the end of a process that has not heeded it.
_GRACE_SECONDS = 0.5
# Most garbage dies young, and is cheapest to collect while it is in the processor's cache.
# Searching older objects is what costs, so that is done rarely. Python's defaults are 700 and 10.
_COLLECTION_THRESHOLDS = (5_000, 100)


@dataclass(frozen=True)
class Request:
    document: Document
    options: Options
    step_seconds: float
    memory_mb: int


@dataclass(frozen=True)
class Failure:
    reason: str
    # The worker was killed from outside, so the step itself may be harmless.
    by_chance: bool = False


def serve(check_document: Callable[..., Findings]) -> None:
    """Answer each pickled request on standard input with places, then findings or a failure."""
    requests, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not end up among the replies

    def send(message: Any) -> None:
        replies.write(pickle.dumps(message))
        replies.flush()

    def watch(place: Place) -> None:
        _allow(request.step_seconds)  # first, so that no interruption cuts the message short
        send(place)

    def interrupt(*_: object) -> None:
        raise OutOfTime(_time_limit(request))

    if sys.platform != "win32":
        signal.signal(signal.SIGVTALRM, interrupt)
    gc.freeze()  # SymPy's own objects need not be searched for garbage again and again
    gc.set_threshold(*_COLLECTION_THRESHOLDS)
    gc.enable()
    while requests.peek(1):
        request: Request = pickle.load(requests)
        _limit_memory(request.memory_mb)
        _allow(request.step_seconds + _SECONDS_PER_PASSAGE * len(request.document.passages))
        reply: Findings | Failure | InputError
        try:
            try:
                reply = check_document(request.document, request.options, watch=watch)
            finally:
                _allow(0)
        except InputError as error:
            reply = error
        except OutOfTime as limit:
            reply = Failure(str(limit))
        except MemoryError:
            reply = Failure(f"past the memory limit of {request.memory_mb} MB (memory-mb)")
        except RecursionError:
            reply = Failure("past the limit on nesting")
        except Exception as error:
            traceback.print_exc()
            reply = Failure(f"internal error, please report it: {error!r:.200}")
        send(reply)


def cause_of_death(status: int, request: Request) -> Failure:
    out_of_time = 1 if sys.platform == "win32" else -signal.SIGPROF
    if status == out_of_time:
        return Failure(_time_limit(request))
    limit = f"the memory limit of {request.memory_mb} MB"
    reason = f"the worker died (status {status}), perhaps at {limit}"
    return Failure(reason, by_chance=status != -signal.SIGABRT)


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


def _limit_memory(megabytes: int) -> None:
    if sys.platform == "linux":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        wanted = int(megabytes * 2**20)
        soft = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
