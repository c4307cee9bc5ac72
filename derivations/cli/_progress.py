"""Progress on standard error, for work that comes in stages of known length."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

#: Begins a stage with a description and a number of parts. Call its result after each part.
Stage = Callable[[str, int], Callable[[], None]]

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress() -> Iterator[Stage]:
    """A bar at a terminal; in a log, a line now and then."""
    if not sys.stderr.isatty():
        yield _logged
        return
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}"), bars.BarColumn(24), bars.MofNCompleteColumn()
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:

        def stage(description: str, total: int) -> Callable[[], None]:
            task = bar.add_task(description, total=total)
            return lambda: bar.advance(task)

        yield stage


def _logged(description: str, total: int) -> Callable[[], None]:
    done, shown = 0, time.monotonic()

    def advance() -> None:
        nonlocal done, shown
        done += 1
        if time.monotonic() - shown > _SECONDS_BETWEEN_LINES:
            shown = time.monotonic()
            print(f"{description}: {done}/{total}", file=sys.stderr, flush=True)

    return advance
