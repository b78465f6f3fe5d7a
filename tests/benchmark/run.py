"""Runs the same claims through mplproof, SymPy and Z3, and compares what they prove and how fast.

Each prover has a process of its own, and they take turns. Times are CPU seconds, without imports or reading.
"""

import argparse
import statistics
import time
from concurrent.futures import TimeoutError
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pebble
from contenders import CONTENDERS

from mplproof.crosscheck.sympy_trees import GaveUp
from mplproof.elaboration.reader import read_statement
from mplproof.runner.inputs import Inputs
from mplproof.smt import TranslationError

CLASSICS = Path(__file__).parents[2] / "lemmas" / "classics"
WARM_UP = ("for x > 0: exp(x)*ln(2 + x) + sqrt(x) > x/3", "for 0 < x < 1: x^3 - 2*x^2 + x < 1/5")


class Run(NamedTuple):
    answer: str
    seconds: float


def attempt(name, statement, limit):
    try:
        start = CONTENDERS[name](statement, limit)
        begun = time.process_time()
        proved = start()
    except GaveUp, TranslationError:
        return Run("unsupported", 0.0)
    seconds = time.process_time() - begun
    return Run("timeout" if seconds > limit else "proved" if proved else "not proved", seconds)


def warm_up(name):
    """Whatever a prover loads on first use is loaded before any timing."""
    for text in WARM_UP:
        attempt(name, read_statement(text)[0], 3.0)


def bounded_attempt(pool, name, statement, limit):
    try:
        return pool.schedule(attempt, (name, statement, limit), timeout=2 * limit + 2).result()
    except TimeoutError:
        return Run("timeout", limit)
    except pebble.ProcessExpired:
        return Run("crashed", 0.0)


def summary(rows):
    for name in CONTENDERS:
        times = [row[name].seconds for row in rows if row[name].answer == "proved"]
        median = f", median {1000 * statistics.median(times):.0f} ms" if times else ""
        yield f"{name} proves {len(times)} of {len(rows)}{median}"
    ours, *peers = CONTENDERS
    for peer in peers:
        both = [row for row in rows if row[ours].answer == row[peer].answer == "proved"]
        if both:  # a clock may tick too coarsely to see a quick proof
            ratios = [max(row[peer].seconds, 1e-5) / max(row[ours].seconds, 1e-5) for row in both]
            ratio = statistics.geometric_mean(ratios)
            yield f"On the {len(both)} that both prove, {peer} takes {ratio:.2f} times as long as {ours}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(CLASSICS.glob("*.lemma")))
    parser.add_argument("--limit", type=float, default=5.0, help="CPU seconds for a claim (default: 5)")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth claim")
    options = parser.parse_args()
    claims = [
        claim for file in options.files for claim in Inputs([file]).read_claims() if claim.role == "claim"
    ]
    if unreadable := [claim.id for claim in claims if len(claim.readings) != 1]:
        parser.error(f"these claims do not have exactly one reading: {', '.join(unreadable)}")
    print(f"{'':32}", *[f"{name:>21}" for name in CONTENDERS])
    rows = []
    with ExitStack() as stack:
        pools = {
            name: stack.enter_context(pebble.ProcessPool(1, initializer=warm_up, initargs=(name,)))
            for name in CONTENDERS
        }
        for claim in claims[:: options.every]:
            row = {
                name: bounded_attempt(pool, name, claim.readings[0], options.limit)
                for name, pool in pools.items()
            }
            print(
                f"{claim.id:32}",
                *[f"{run.answer:>12} {run.seconds:6.3f} s" for run in row.values()],
                flush=True,
            )
            rows.append(row)
    print("", *summary(rows), sep="\n")


if __name__ == "__main__":
    main()
