"""A checker that does what each display tells it to, so that these tests are about the runner."""

import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from derivations.checking.runner import pool
from derivations.cli import main

OBEDIENT_CHECKER = """
import os
from derivations.errors import OutOfTime
from derivations.checking.findings import Diagnostic, Edit, Findings, Fix, Step
from derivations.checking.runner.worker import serve

ACCIDENTS = {
    "hang": lambda: sum(range(10 ** 15)),  # like FLINT, this heeds no signal
    "dawdle": lambda: any(False for _ in range(10 ** 15)),
    "abort": os.abort,
    "killed": lambda: os.kill(os.getpid(), 9),
    "hoard": lambda: bytearray(2 ** 31),
    "raise": lambda: 1 / 0,
}

def check_document(document, options, watch, memo, exchange):
    with open(".checked", "a") as log:
        print(document.path, file=log)
    print("noise on standard output", flush=True)
    steps, diagnostics = [], []
    for passage in document.passages:
        if passage.kind != "display":
            continue
        place = passage.place(passage.text.index("="))
        left, order = (side.strip() for side in passage.text.split("="))
        if place in options.give_up:
            steps.append(Step(place, "=", "unknown", options.give_up[place], cause="lost"))
            continue
        if left != "unwatched":
            watch(place)
        try:
            ACCIDENTS.get(order, int)()
        except OutOfTime as limit:
            # What a refutation does when only its fix runs out of time.
            verdict, cause = ("refuted", None) if left == "kept" else ("unknown", "lost")
            steps.append(Step(place, "=", verdict, str(limit), cause=cause))
            continue
        if order == "unread":
            undefined = tuple(left.split())
            steps.append(Step(place, "=", "unknown", "", cause="unread", undefined=undefined))
            continue
        steps.append(Step(place, "=", order, " ".join(options.assume + options.macros)))
        if order == "refuted":
            start = passage.start + passage.text.index(order)
            edit = Edit.of(passage.source, start, start + len(order), "proved")
            fix = Fix(left == "safe", (edit,)) if left in ("safe", "unsafe") else None
            error = Diagnostic("error", "wrong-step", "wrong", place, steps=(place,), fix=fix)
            diagnostics.append(error)
    return Findings(document.path, tuple(steps), tuple(diagnostics))

serve(check_document)
"""


@pytest.fixture(autouse=True)
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DERIVATIONS_CACHE_DIR", raising=False)
    monkeypatch.setattr(pool, "WORKER_CODE", OBEDIENT_CHECKER)

    def write(name, *lines):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    return write


@pytest.fixture
def checked():
    """The documents that have reached a worker since the last call."""

    def since_last_time():
        log = Path(".checked")
        names = sorted(log.read_text().split()) if log.exists() else []
        log.unlink(missing_ok=True)
        return names

    return since_last_time


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(["check", *arguments])
        return exit.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def command():
    """The command line for a real process that uses the obedient checker."""
    patch = f"from derivations.checking.runner import pool; pool.WORKER_CODE = {OBEDIENT_CHECKER!r}"
    return [sys.executable, "-c", f"{patch}; from derivations.cli import main; main()", "check"]


@pytest.fixture
def started(command):
    """The command in a process that heeds Ctrl-C and cannot outlast a minute."""

    def heed_ctrl_c():
        # A shell starts its background jobs with the signal ignored, and children inherit that.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    @contextmanager
    def started(*arguments, **options):
        with subprocess.Popen([*command, *arguments], preexec_fn=heed_ctrl_c, **options) as process:
            limit = threading.Timer(60, process.kill)
            limit.start()
            try:
                yield process
            finally:
                limit.cancel()
                process.kill()

    return started
