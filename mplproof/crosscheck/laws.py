"""Finite joint distributions: seeded ones to test on, and their entropies.

A distribution maps `Pr` to the outcome probabilities, and each variable to its value at each outcome.
"""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import product

from mplproof.core.expressions import Expr, Relation, Variable
from mplproof.core.operators import FUNCTIONS, SCALAR_COMPARATORS, Operator
from mplproof.core.statements import Statement
from mplproof.core.types import INTEGER, RANDOM, REAL
from mplproof.crosscheck import intervals
from mplproof.crosscheck.intervals import ZERO, Undecided, Value

PROBABILITY_KEY = "Pr"
SOURCES = 3
_ARITHMETIC = {
    Operator.NUMBER,
    Operator.PI,
    Operator.E,
    Operator.ADD,
    Operator.MUL,
    Operator.NEG,
    Operator.DIV,
    Operator.POW,
    Operator.RELATION,
    *FUNCTIONS,
}


def is_entropic(statement: Statement) -> bool:
    """Whether it speaks of numbers alone, and of random variables through entropies alone."""
    kinds = dict(statement.variables)

    def plain(node: Expr) -> bool:
        if isinstance(node, Variable):
            return kinds[node.name] != RANDOM
        if isinstance(node, Relation) and not set(node.comparators) <= set(SCALAR_COMPARATORS):
            return False
        return node.operator in (Operator.ENTROPY, Operator.INFORMATION) or (
            node.operator in _ARITHMETIC and all(map(plain, node.args))
        )

    return set(kinds.values()) <= {REAL, INTEGER, RANDOM} and all(
        map(plain, (*statement.given, statement.claim))
    )


def draw(names: Sequence[str], generator: random.Random) -> dict[str, tuple[Fraction, ...]]:
    """Each variable is a function of some of a few independent coins, so that independence is common."""
    biases = [Fraction(1, generator.choice((2, 2, 3, 10))) for _ in range(SOURCES)]
    outcomes = list(product((0, 1), repeat=SOURCES))
    distribution = {
        PROBABILITY_KEY: tuple(Fraction(math.prod(sides)) for sides in product(*[(1 - p, p) for p in biases]))
    }
    for name in names:
        seen = generator.sample(range(SOURCES), generator.choice((0, 1, 1, 1, 2, 2, 3)))
        views = [tuple(coins[i] for i in seen) for coins in outcomes]
        parity = generator.random() < 0.5
        values = {view: sum(view) % 2 if parity else generator.randrange(3) for view in views}
        distribution[name] = tuple(Fraction(values[view]) for view in views)
    return distribution


def measure(node: Expr, distribution: Mapping[str, Value], log: Callable[[Value], Value]) -> Value:
    """I(X; Y | Z) is the mean of log(p(x, y, z) p(z) / (p(x, z) p(y, z))), and H(X | Z) is I(X; X | Z)."""
    if not all(
        intervals.is_exact(x) for name in (PROBABILITY_KEY, *node.free_variables) for x in distribution[name]
    ):
        raise Undecided

    def masses(names: frozenset[str]) -> list[Fraction]:
        """At each outcome, the probability that these variables take the values that they take there."""
        keys = [
            tuple(distribution[name][i] for name in names) for i in range(len(distribution[PROBABILITY_KEY]))
        ]
        total: dict[tuple[Fraction, ...], Fraction] = defaultdict(Fraction)
        for key, p in zip(keys, distribution[PROBABILITY_KEY], strict=True):
            total[key] += p
        return [total[key] for key in keys]

    x, y, z = node.args[0].free_variables, node.args[-2].free_variables, node.args[-1].free_variables
    weights: dict[Fraction, Fraction] = defaultdict(Fraction)
    for p, a, b, c, d in zip(
        distribution[PROBABILITY_KEY], *map(masses, (x | y | z, z, x | z, y | z)), strict=True
    ):
        if p:
            weights[a * b / (c * d)] += p
    return reduce(intervals.add, [intervals.multiply(p, log(ratio)) for ratio, p in weights.items()], ZERO)
