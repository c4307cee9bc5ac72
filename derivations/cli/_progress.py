"""Progress on standard error, for work that comes in stages of known length."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol


class Advance(Protocol):
    def __call__(self, parts: float = 1, /) -> None: ...


#: Begins a stage with a description and a number of parts. Call its result after each part.
Stage = Callable[[str, int], Advance]

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress() -> Iterator[Stage]:
    """A bar at a terminal; in a log, a line now and then."""
    if not sys.stderr.isatty():
        yield _logged
        return
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}"), bars.BarColumn(24), bars.TaskProgressColumn()
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:

        def stage(description: str, total: int) -> Advance:
            task = bar.add_task(description, total=total)
            return lambda parts=1: bar.advance(task, parts)

        yield stage


def _logged(description: str, total: int) -> Advance:
    done, shown = 0.0, time.monotonic()

    def advance(parts: float = 1) -> None:
        nonlocal done, shown
        done += parts
        if time.monotonic() - shown > _SECONDS_BETWEEN_LINES:
            shown = time.monotonic()
            # In one write, since any thread may be here.
            print(f"{description}: {done / total:.0%}\n", end="", file=sys.stderr, flush=True)

    return advance
