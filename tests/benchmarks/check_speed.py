"""Time `derivations check` on a folder, beside SymPy's `parse_latex` with `simplify`.

    python tests/benchmarks/check_speed.py FOLDER [--note FILE] [--only PART]

The parts `peer` and `document` run by default. Needs Linux, and the extra `bench` for the peer.
Run it on an idle machine.
"""

import argparse
import asyncio
import json
import os
import random
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

PEER_SECONDS = 5
# A few more than the 600 steps that are wanted, since not every sign is a step.
SIGNS_EDITED_AMONG = 660
LIMITS = r"_\{[^{}]*\}"
EDITS = 25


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
    one = cold(folder)
    two = timed("check", folder, "--format=json", "--jobs=2", cores=2, cache=scratch)
    print(f"one core   {one}")
    print(f"two cores  {two}  {one.wall / two.wall:.2f} times as fast")
    print(f"the JSON is {'the same' if one.output == two.output else 'DIFFERENT'}")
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
        (scratch / f"{name}.md").write_text(joined(sorted(chosen)), encoding="utf-8")
        runs["documents"].append(cold(scratch / name))
        runs["one document"].append(cold(scratch / f"{name}.md"))
    for name, (small, large) in runs.items():
        few, many = (len(json.loads(run.output)["steps"]) for run in (small, large))
        print(f"{name:12} {few:5} steps {small}\n{'':12} {many:5} steps {large}", end="  ")
        print(f"{large.wall / small.wall:.1f} times as long")


def joined(paths):
    return "".join(f"# {path.stem}\n\n{body(path)}\n\n" for path in paths)


def body(path):
    text = path.read_text(encoding="utf-8")
    return text.split("\n---\n", 1)[-1] if text.startswith("---\n") else text


def large_document(folder, scratch):
    """A seeded sample of the folder's documents, joined, until their displays hold enough signs."""
    path, documents, signs = scratch / "large.md", [], 0
    every = sorted(folder.glob("*.md"))
    for document in random.Random(0).sample(every, len(every)):
        if signs < SIGNS_EDITED_AMONG:
            documents.append(document)
            signs += sum(
                own.count("=") for own in re.sub(LIMITS, "", body(document)).split("$$")[1::2]
            )
    path.write_text(joined(documents), encoding="utf-8")
    return path


def one_document(folder, scratch):
    path = large_document(folder, scratch)
    whole, two = cold(path), cold(path, cores=2)
    steps = json.loads(whole.output)["steps"]
    print(f"{len(steps)} steps in one document\none core   {whole}")
    print(f"two cores  {two}  {whole.wall / two.wall:.2f} times as fast")
    print(f"the JSON is {'the same' if whole.output == two.output else 'DIFFERENT'}")
    page = timed("check", path, "--no-cache", "--report", scratch / "page.html", cores=2)
    print(f"--report   {page}  {page.wall / two.wall:.2f} times as long")
    texts = list(edited(path.read_text(encoding="utf-8"), steps))
    with watching(path) as answers:
        # Their first checks are not timed, and so run side by side.
        in_editor = asyncio.run(in_server(path, texts, lambda: next(answers)))
        on_saving = list(watched(path, texts, answers))
    for name, seconds in ("server", in_editor), ("--watch", on_saving):
        median, worst = statistics.median(seconds), max(seconds)
        print(f"{name:10} {median:6.2f} s after an edit, the median of {len(seconds)}:", end=" ")
        print(f"{median / whole.wall:.1%} of a whole check; at worst {worst / whole.wall:.1%}")


def edited(text, steps):
    """The text, and then with a sign changed in one more proved row each time."""
    yield text
    lines = text.split("\n")
    proved = {step["line"] - 1 for step in steps if step["verdict"] == "proved"}
    rows = [row for row in sorted(proved) if re.search(r"=.* \+ ", lines[row])]
    for row in random.Random(0).sample(rows, min(EDITS, len(rows))):
        lines[row] = re.sub(r"(=.*) \+ ", r"\1 - ", lines[row])
        yield "\n".join(lines)


async def in_server(path, texts, wait_for_quiet):
    from lsprotocol import types
    from pygls.lsp.client import LanguageClient

    client, answers, seconds = LanguageClient("benchmark", "1"), asyncio.Queue(), []
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda found: answers.put_nowait(found))
    await client.start_io(sys.executable, "-m", "derivations", "server")
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    item = types.TextDocumentItem(path.as_uri(), "markdown", 0, texts[0])
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    await answers.get()
    wait_for_quiet()
    for version, text in enumerate(texts[1:], start=1):
        started = time.perf_counter()
        document = types.VersionedTextDocumentIdentifier(version, item.uri)
        change = types.TextDocumentContentChangeWholeDocument(text)
        client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        await answers.get()
        seconds.append(time.perf_counter() - started)
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return seconds


@contextmanager
def watching(path):
    command = [sys.executable, "-m", "derivations", "check", path, "--watch", "--no-cache"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            yield (line for line in process.stderr if line.startswith(b"Watching"))
        finally:
            process.terminate()


def watched(path, texts, answers):
    for text in texts[1:]:
        time.sleep(0.3)
        started = time.perf_counter()
        path.write_text(text, encoding="utf-8")
        next(answers)
        yield time.perf_counter() - started


def memory(folder, scratch):
    print(f"two cores  {cold(folder, cores=2)}")


if __name__ == "__main__":
    parts = {
        "peer": lambda folder, scratch: against_peer(folder, scratch, options.peer_rows),
        "scaling": scaling,
        "document": one_document,
        "memory": memory,
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--note", type=Path, help="one document to time from a cold start")
    parser.add_argument("--peer-rows", type=int, default=100)
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    if options.note:
        print(f"the note   {cold(options.note)}")
    for name in [options.only] if options.only else ["peer", "document"]:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](options.folder, Path(scratch))
