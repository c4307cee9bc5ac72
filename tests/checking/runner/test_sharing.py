"""One document in the hands of several workers."""

from pathlib import Path

import pytest

from derivations.checking.check import Options, check_document
from derivations.checking.runner import pool, run, sharing
from derivations.checking.runner.discovery import find_targets
from derivations.checking.runner.worker import Offer
from derivations.checking.sources import load

REAL_CHECKER = pool.WORKER_CODE


def relay(count):
    """Each formula rests on the one before it, and the third holds a slip."""
    rows = ["$$ s_0 = (x + 1)^2 = x^2 + 2 x + 1 $$"]
    for at in range(1, count):
        last = f"x^2 {'-' if at == 2 else '+'} 2 x + {at + 1}"
        rows.append(f"$$ s_{{{at}}} = s_{{{at - 1}}} + 1 = {last} $$")
    return "\n\n".join(rows)


@pytest.mark.parametrize("order", [range(9, -1, -1), [8, 4, 9], [0, 1, 7]])
def test_formulas_may_be_decided_in_any_order_or_not_at_all(order):
    document = load(Path("a.md"), text=relay(10)).document
    turns = iter([*(range(number, number + 1) for number in order), range(0)])
    alone = check_document(document, Options())
    assert {"proved", "refuted"} <= {step.verdict for step in alone.steps}
    assert check_document(document, Options(), exchange=lambda *_: (next(turns), {})) == alone


def everything_dealt(deal, count):
    return [own for turn in iter(lambda: deal(Offer(count, {})).numbers, range(0)) for own in turn]


def test_a_helper_that_fails_is_not_waited_for():
    board = sharing.Board()
    with board.dealer(is_helper=True) as deal:
        taken = deal(Offer(10, {})).numbers
    with board.dealer(is_helper=False) as deal:
        assert everything_dealt(deal, 10) == list(range(taken.stop, 10))


def test_a_worker_that_joins_takes_the_later_half_of_what_is_left():
    board = sharing.Board()
    with board.dealer(is_helper=False) as first, board.dealer(is_helper=True) as second:
        assert first(Offer(22, {})).numbers == range(2)
        assert second(Offer(22, {})).numbers == range(12, 14)
        assert first(Offer(22, {})).numbers == range(2, 4)


def test_two_workers_find_what_one_does(write, monkeypatch):
    write(
        "a.md",
        *(
            f"$$ (x + {n})^2 = (x + {n}) (x + {n}) = x^2 + {2 * n} x + {n * n + n % 50 // 49} $$\n"
            for n in range(2, 200)
        ),
    )
    alone = check_document(load(Path("a.md")).document, Options())
    offers, ask = [], pool._ask

    def watched(process, request, job, deal):
        def dealt(offer):
            offers.append((process.pid, len(offer.decided)))
            return deal(offer)

        return ask(process, request, job, dealt)

    monkeypatch.setattr(pool, "WORKER_CODE", REAL_CHECKER)
    monkeypatch.setattr(pool, "_ask", watched)
    with pool.Pool(2) as workers:
        report = run.Run(workers).check(find_targets([Path("a.md")]))
    assert (report.steps, report.diagnostics) == (alone.steps, alone.diagnostics)
    assert report.counts["refuted"] == 4
    # A worker may need a formula on which the other is still at work.
    assert 198 <= sum(count for _, count in offers) < 210
