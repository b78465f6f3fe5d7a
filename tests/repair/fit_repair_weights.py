"""Fits the weights that rank repairs to the typos from `plant_typos.py`, and prints them.

    python tests/repair/fit_repair_weights.py typos.jsonl

The model is a softmax over each typo's candidates, regularized towards the current weights. The typos of
one claim in four are held out: they are scored, and never fitted.
"""

import argparse
import json
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from mplproof.repair.mutations.base import KIND_COSTS
from mplproof.repair.ranking.weights import WEIGHTS

type Array = NDArray[Any]

NAMES = [*WEIGHTS, *KIND_COSTS]
CURRENT = np.array([*WEIGHTS.values(), *KIND_COSTS.values()])
HELD_OUT_MODULUS = 4
REGULARIZATION = 1.5


class Typo(NamedTuple):
    """Each array has a row for each candidate. Their scores are `offsets + features @ weights`."""

    features: Array
    offsets: Array
    is_intended: Array
    is_held_out: bool


def parse_typo(line: str) -> Typo:
    record = json.loads(line)
    candidates = record["candidates"]
    rows = [candidate["features"] | {candidate["kind"]: 1} for candidate in candidates]
    return Typo(
        np.array([[row.get(name, 0) for name in NAMES] for row in rows], float).reshape(-1, len(NAMES)),
        np.array([candidate["cost"] - KIND_COSTS[candidate["kind"]] for candidate in candidates]),
        np.array([candidate["is_intended"] for candidate in candidates], bool),
        zlib.crc32(record["source"].encode()) % HELD_OUT_MODULUS == 0,
    )


def fit_weights(typos: list[Typo], regularization: float = REGULARIZATION) -> Array:
    def compute_loss(weights: Array) -> tuple[float, Array]:
        loss, gradient = (
            regularization * np.sum((weights - CURRENT) ** 2),
            2 * regularization * (weights - CURRENT),
        )
        for features, offsets, is_intended, _ in (typo for typo in typos if typo.is_intended.any()):
            for sign, rows in ((1, slice(None)), (-1, is_intended)):
                logits = -(offsets[rows] + features[rows] @ weights)
                normalizer = np.logaddexp.reduce(logits)
                loss += sign * normalizer
                gradient -= sign * np.exp(logits - normalizer) @ features[rows]
        return loss, gradient

    return np.asarray(minimize(compute_loss, CURRENT, jac=True, method="L-BFGS-B", tol=1e-4).x)


def format_accuracy(typos: list[Typo], weights: Array) -> str:
    orders = [
        typo.is_intended[np.argsort(typo.offsets + typo.features @ weights, kind="stable")] for typo in typos
    ]
    first, top_three, listed = (sum(order[:count].any() for order in orders) for count in (1, 3, None))
    return f"of {len(typos)}: first {first}, in the first three {top_three}, listed {listed}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    typos = [parse_typo(line) for file in parser.parse_args().files for line in file.read_text().splitlines()]
    training, held_out = ([typo for typo in typos if typo.is_held_out == flag] for flag in (False, True))
    weights = fit_weights(training)
    for name, weight in zip(NAMES, weights, strict=True):
        print(f"{name}: {weight:.1f}")
    for label, subset in (("training", training), ("held out", held_out)):
        print(f"{label}, current: {format_accuracy(subset, CURRENT)}")
        print(f"{label}, fitted: {format_accuracy(subset, weights)}")


if __name__ == "__main__":
    main()
