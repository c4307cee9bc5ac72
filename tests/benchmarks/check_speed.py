"""Time `derivations check` on a folder, beside SymPy's `parse_latex` with `simplify`.

    python tests/benchmarks/check_speed.py FOLDER [--note FILE] [--only peer|scaling]

Needs Linux, and the extra `bench` for the peer. Run it on an idle machine.
"""

import argparse
import json
import os
import random
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

PEER_SECONDS = 5


@dataclass(frozen=True)
class Timing:
    wall: float
    processor: float
    megabytes: float
    output: str

    def __str__(self):
        return f"{self.wall:6.2f} s wall {self.processor:6.2f} s CPU {self.megabytes:4.0f} MB"


def timed(*arguments, cores=1, cache=None):
    """One run of the command. The memory is that of its largest process."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "derivations", *map(str, arguments)],
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "DERIVATIONS_CACHE_DIR": str(cache or "")},
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"derivations {arguments} failed")
    wall = time.perf_counter() - started
    return Timing(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def cold(path, cores=1):
    return timed("check", path, "--format=json", "--no-cache", f"--jobs={cores}", cores=cores)


def chain_rows(folder, steps):
    """The steps that continue a chain: those of the folder's labels.json, if it has one."""
    if not (folder / "labels.json").exists():
        return [step for above, step in pairwise(steps) if step["left"] == above["right"]]
    labels = json.loads((folder / "labels.json").read_text(encoding="utf-8"))["labels"]
    first_on_line = {(Path(step["path"]).name, step["line"]): step for step in reversed(steps)}
    places = [(one["file"], one["at"][0][0]) for one in labels if one["expect"] == "holds"]
    return [first_on_line[place] for place in places if place in first_on_line]


class OutOfTime(BaseException):
    pass


def peer(row):
    from sympy import simplify
    from sympy.parsing.latex import parse_latex

    def interrupt(*_):
        raise OutOfTime

    signal.signal(signal.SIGALRM, interrupt)
    started = time.perf_counter()
    try:
        signal.alarm(PEER_SECONDS)
        gap = simplify(parse_latex(row["left"]) - parse_latex(row["right"]))
        outcome = "confirmed" if gap == 0 else "not confirmed"
    except OutOfTime:
        outcome = "out of time"
    except ImportError:
        raise
    except Exception:
        outcome = "not read"
    signal.alarm(0)
    return outcome, time.perf_counter() - started


def against_peer(folder, scratch, peer_rows):
    one, two = cold(folder), cold(folder, cores=2)
    print(f"one core   {one}")
    print(f"two cores  {two}  {one.wall / two.wall:.2f} times as fast")
    print(f"the JSON is {'the same' if one.output == two.output else 'DIFFERENT'}")
    timed("check", folder, cores=2, cache=scratch)
    print(f"unchanged  {timed('check', folder, cache=scratch)}")
    print(f"--help     {min((timed('--help') for _ in range(3)), key=lambda run: run.wall)}")

    rows = chain_rows(folder, json.loads(one.output)["steps"])
    if not rows:
        sys.exit("the folder has no chain rows")
    sample = random.Random(0).sample(rows, min(peer_rows, len(rows)))
    warnings.simplefilter("ignore")
    peer({"left": "(x+1)^2", "right": "x^2"})  # its imports are not held against it
    outcomes, seconds = zip(*map(peer, sample), strict=True)
    ours = one.wall / len(rows)
    print(f"check      {ours * 1000:6.1f} ms a row, over {len(rows)} chain rows")
    for average in statistics.mean, statistics.median:
        theirs = average(seconds)
        print(f"peer       {theirs * 1000:6.1f} ms a row, the {average.__name__}", end=" ")
        print(f"of {len(sample)} of them: {theirs / ours:.1f} times as long")
    print(f"on those, check: {dict(Counter(row['verdict'] for row in sample))}")
    print(f"          peer:  {dict(Counter(outcomes))}")


def scaling(folder, scratch):
    """A tenth of the folder against all of it; ten copies would be served by SymPy's cache."""
    documents = sorted(folder.glob("*.md"), key=lambda path: path.stat().st_size)
    documents = documents[: len(documents) // 10 * 10]
    runs = {"documents": [], "one document": []}
    for name, chosen in ("tenth", documents[5::10]), ("all", documents):
        (scratch / name).mkdir()
        for path in chosen:
            shutil.copy(path, scratch / name)
        sections = [f"# {path.stem}\n\n{body(path)}\n\n" for path in sorted(chosen)]
        (scratch / f"{name}.md").write_text("".join(sections), encoding="utf-8")
        runs["documents"].append(cold(scratch / name))
        runs["one document"].append(cold(scratch / f"{name}.md"))
    for name, (small, large) in runs.items():
        few, many = (len(json.loads(run.output)["steps"]) for run in (small, large))
        print(f"{name:12} {few:5} steps {small}\n{'':12} {many:5} steps {large}", end="  ")
        print(f"{large.wall / small.wall:.1f} times as long")


def body(path):
    text = path.read_text(encoding="utf-8")
    return text.split("\n---\n", 1)[-1] if text.startswith("---\n") else text


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--note", type=Path, help="one document to time from a cold start")
    parser.add_argument("--peer-rows", type=int, default=100)
    parser.add_argument("--only", choices=["peer", "scaling"])
    options = parser.parse_args()
    if options.note:
        print(f"the note   {cold(options.note)}")
    with tempfile.TemporaryDirectory() as scratch:
        if options.only != "scaling":
            against_peer(options.folder, Path(scratch), options.peer_rows)
        if options.only != "peer":
            scaling(options.folder, Path(scratch))
