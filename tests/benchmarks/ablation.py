"""What each policy rule is worth: switch it off, and rule again on the steps where it spoke.

    python tests/benchmarks/ablation.py FOLDER...

Each folder holds documents and a `labels.json`, as those in `tests/checking/suites` do.
"""

import json
import sys
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from derivations.checking.check import Options, check_document
from derivations.checking.policy.rules import RULES, ablation
from derivations.checking.runner.discovery import find_targets
from derivations.checking.runner.pool import Pool
from derivations.checking.runner.run import Run

COLUMNS = ("spoke", "alarms", "caught", "false accepted", "true accepted")


def documents(folder):
    with Pool(1) as pool:
        return [document for document, _ in Run(pool).texts(find_targets([folder]))]


def false_lines(folder):
    labels = json.loads((folder / "labels.json").read_text(encoding="utf-8"))["labels"]
    return {
        ((folder / label["file"]).resolve(), line)
        for label in labels
        if label["expect"] in ("wrong", "unproved", "either")
        for line, _ in label["at"]
    }


def tally(findings, places, wrong):
    counts = Counter()
    for step in (step for step in findings.steps if step.place in places):
        is_false = (Path(step.place.path).resolve(), step.place.line) in wrong
        if step.verdict == "refuted":
            counts["caught" if is_false else "alarms"] += 1
        elif step.verdict in ("proved", "tested"):
            counts["false accepted" if is_false else "true accepted"] += 1
    return counts


def worth(document, wrong):
    """For each rule that speaks in a document, what changes without it."""
    places, spoke = [], defaultdict(set)
    with ablation() as heard:

        def next_step(place):
            while heard:
                spoke[heard.pop()].add(places[-1])
            places.append(place)

        check_document(document, Options(), watch=next_step)
        next_step(None)
    changes = {}
    for rule, own in spoke.items():
        others = dict.fromkeys(set(places) - own, "not asked")
        with ablation(rule):
            changes[rule] = tally(check_document(document, Options(give_up=others)), own, wrong)
        changes[rule].subtract(tally(check_document(document, Options(give_up=others)), own, wrong))
        changes[rule]["spoke"] = len(own)
    return changes


def main(folders):
    totals = {rule: Counter() for rule in RULES}
    with ProcessPoolExecutor() as workers:
        jobs = [
            workers.submit(worth, document, false_lines(folder))
            for folder in folders
            for document in documents(folder)
        ]
        for job in jobs:
            for rule, change in job.result().items():
                totals[rule].update(change)
    print(f"{'without':28}", *(f"{column:>15}" for column in COLUMNS))
    for rule, counts in totals.items():
        changes = (f"{counts[column]:+15}" for column in COLUMNS[1:])
        print(f"{rule:28} {counts['spoke']:15}", *changes)


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
