import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from derivations.checking.runner import recovery
from derivations.checking.runner.discovery import find_targets
from derivations.checking.runner.pool import Pool
from derivations.checking.runner.run import Run, check
from derivations.checking.runner.worker import Cancelled
from derivations.errors import InputError


@pytest.mark.parametrize(
    ("accident", "reason"),
    [
        ("hang", "time limit of 0.2 s"),
        ("abort", "the worker died"),
        ("killed", "the worker died"),
        ("hoard", "memory limit of 256 MB"),
        ("raise", "internal error, please report it: ZeroDivisionError"),
    ],
)
def test_an_accident_loses_one_step(accident, reason, write):
    write("derivations.toml", "step-seconds = 0.2", "memory-mb = 256")
    write("a.md", "$$a = proved$$", f"$$b = {accident}$$", "$$c = refuted$$")
    write("b.md", "$$d = tested$$")
    report = check(".", jobs=1)
    steps = report.steps
    assert [step.verdict for step in steps] == ["proved", "unknown", "refuted", "tested"]
    assert reason in steps[1].reason
    (warning,) = (found for found in report.diagnostics if found.severity == "warning")
    assert (warning.code, warning.place) == ("lost-step", steps[1].place)
    assert report.summary.endswith("; 1 lost")


def test_a_slow_step_does_not_start_the_document_again(write, checked):
    write("derivations.toml", "step-seconds = 0.1")
    write("a.md", "$$a = dawdle$$", "$$b = dawdle$$", "$$c = proved$$")
    steps = check("a.md").steps
    assert [step.reason for step in steps[:2]] == [
        "past the time limit of 0.1 s (step-seconds)"
    ] * 2
    assert steps[2].verdict == "proved"
    assert checked() == ["a.md"]


def test_an_accident_outside_any_step_loses_one_formula(write):
    write("a.md", "$$unwatched = abort$$", "$$b = proved$$", "$$c = raise$$")
    report = check("a.md")
    assert [step.verdict for step in report.steps] == ["proved", "unknown"]
    warnings = [(found.code, found.place.line) for found in report.diagnostics]
    assert warnings == [("unread-formula", 1), ("lost-step", 3)]


@pytest.mark.parametrize(
    ("limit", "left"), [("MAX_PASSAGES_LEFT_OUT", "unwatched"), ("MAX_STEPS_GIVEN_UP", "a")]
)
def test_too_many_accidents_lose_one_file(limit, left, write, run, monkeypatch):
    monkeypatch.setattr(recovery, limit, 1)
    write("a.md", f"$${left} = abort$$" * 2)
    write("b.md", "$$b = proved$$")
    status, out, err = run(".")
    assert status == 2
    assert "a.md: not checked: the worker died" in err
    assert out.startswith("1 step: 1 proved")


def test_the_output_is_the_same_for_any_number_of_jobs(write, run):
    for number in range(9):
        write(f"{number}.md", *["$$a = refuted$$"] * (number * 7 % 5 + 1))
    one, three = (run(".", "--format=json", "--no-cache", f"--jobs={jobs}") for jobs in (1, 3))
    assert one == three
    paths = [step.place.path for step in check(".", jobs=3).steps]
    assert paths == sorted(paths)


def test_no_module_is_imported_from_among_the_documents(write):
    write("pickle.py", "raise SystemExit")
    write("a.md", "$$a = proved$$")
    assert check("a.md").counts["proved"] == 1


@pytest.mark.parametrize("call", [check, lambda: check("gone.md"), lambda: check(".", jobs=0)])
def test_the_function_raises_for_bad_input(call):
    with pytest.raises(InputError):
        call()


def test_ctrl_c_leaves_no_process(write, started):
    write("derivations.toml", "step-seconds = 120")
    write("a.md", "$$a = hang$$")
    with started("a.md", stderr=subprocess.PIPE, process_group=0) as process:
        while not Path(".checked").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=60)
    assert process.returncode == 130
    assert b"Traceback" not in err
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_watching_checks_again_what_is_saved(write, started, checked):
    write("a.md", "$$a = proved$$")
    write("b.md", "$$b = proved$$")
    with started(".", "--watch", "--format=concise", stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().startswith("2 steps: 2 proved")
        checked()
        write(".draft", "$$a = refuted$$")
        Path(".draft").replace("a.md")
        assert process.stdout.readline() == "a.md:1:5: error[wrong-step]: wrong\n"
        assert "b.md" not in checked()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130


def test_a_cancelled_run_stops_in_the_midst_of_a_step_and_keeps_its_worker(write):
    write("derivations.toml", "step-seconds = 60")
    write("a.md", "$$a = dawdle$$", "$$b = hang$$")
    write("b.md", "$$b = proved$$")
    with Pool(1) as pool:
        run = Run(pool, progress=lambda share: run.cancellation.cancel())
        with pytest.raises(Cancelled):
            run.check(find_targets([Path("a.md")]))
        workers = set(pool._running)
        assert Run(pool).check(find_targets([Path("b.md")])).counts["proved"] == 1
        assert pool._running == workers


def test_progress_moves_with_each_step_and_ends_at_the_whole(write):
    write("a.md", *["$$a = proved$$"] * 4)
    write("b.md", "No formula.")
    shares = []
    with Pool(2) as pool:
        Run(pool, progress=shares.append).check(find_targets([Path(), Path("gone.md")]))
    assert sum(shares) == pytest.approx(1)
    assert max(shares) < 0.25


def test_a_broken_installation_is_not_blamed_on_the_document(write, run, monkeypatch):
    monkeypatch.setattr("derivations.checking.runner.pool.WORKER_CODE", "import not_installed")
    write("a.md", "$$a = proved$$")
    status, _, complaint = run("a.md")
    assert status == 2
    assert "fails on an empty document too" in complaint


def test_a_worker_that_has_grown_empties_its_caches():
    script = """
from functools import lru_cache
from derivations.checking.runner.memory import Housekeeping
hoard, table = lru_cache(4)(lambda count: [[] for _ in range(count)]), lru_cache(None)(str)
housekeeping = Housekeeping()
for count in 1_000, 700_000:
    hoard(count), table(count)
    for _ in range(32):
        housekeeping.between_steps()
    print(hoard.cache_info().currsize, table.cache_info().currsize)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60)
    assert printed.split() == ["1", "1", "0", "2"]


def test_an_idle_worker_collects_its_garbage_and_keeps_its_caches():
    script = """
import gc, sys
from functools import lru_cache
from derivations.checking.runner.memory import Housekeeping
kept = lru_cache(4)(str)
housekeeping = Housekeeping()
gc.disable()
kept(1)
before, circle = sys.getallocatedblocks(), [[] for _ in range(500_000)]
circle.append(circle)
del circle
housekeeping.while_idle()
print(sys.getallocatedblocks() - before < 1_000, kept.cache_info().currsize)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60)
    assert printed.split() == ["True", "1"]


@pytest.mark.skipif(sys.platform != "linux", reason="the size is read on Linux alone")
def test_a_few_long_texts_count_as_growth():
    script = """
from functools import lru_cache
from derivations.checking.runner import memory
hoard = lru_cache(4)(lambda kilobytes: "x" * 1024 * kilobytes)
housekeeping = memory.Housekeeping()
hoard(max(memory._LARGE, memory._peak_size()))
housekeeping.between_steps()
print(hoard.cache_info().currsize)
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=60).split() == [b"0"]
