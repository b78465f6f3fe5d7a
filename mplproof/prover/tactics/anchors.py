"""Finds zeros numerically, and recognises closed forms for them by integer relations."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from flint import arb, fmpq, fmpz_mat

from mplproof.kernel.algebra import functions as fn
from mplproof.kernel.algebra.cells import Cell, ObligationCollector, get_nonzero_factors
from mplproof.kernel.algebra.rational_functions import (
    ONE,
    RationalFunction,
    factorize,
    make_constant,
    make_generator,
    make_variable,
    sum_all,
)
from mplproof.kernel.algebra.values import get_ball_sign
from mplproof.prover.probe import evaluate_at, get_sign_pattern, sample_last_fibre
from mplproof.prover.work import WORK

BITS = 110  # to which a zero is found
MAX_COEFFICIENT = 24


def find_closed_form_zeros(cell: Cell, p: RationalFunction) -> Iterator[RationalFunction]:
    """Yield closed forms, in the earlier variables, of the sign changes of `p` along the last variable."""
    x = cell.names[-1]
    base = cell.get_prefix(x)
    collector = ObligationCollector(base, [])
    constants = [make_generator(*g) for g in p.ring.generators if x not in g[0].free_variables]
    terms = list(dict.fromkeys([ONE, *map(make_variable, base.names), *constants]))[:9]
    parts = [
        *map(make_variable, base.names),
        *[q for difference in base.bound_distances for q, _ in factorize(difference)[1]],
    ]
    parts += sorted((q for q in get_nonzero_factors(p) if x not in q.free_variables), key=lambda q: q.key)
    positive = [
        q * base.get_sample_sign(q) for q in (make_constant(2), *parts) if get_sign_pattern(base, q) in "+-"
    ]
    logarithms = list(dict.fromkeys(fn.ln(q, collector) for q in positive))[:8]
    for zero in _find_numeric_zeros(cell, p):
        if (combination := _find_integer_relation(zero, terms, base)) is not None:
            yield combination
        elif (
            get_ball_sign(zero)
            and (combination := _find_integer_relation(abs(zero).log(), logarithms, base)) is not None
        ):
            yield fn.exp(combination) * get_ball_sign(zero)


def _find_numeric_zeros(cell: Cell, p: RationalFunction) -> Iterator[arb]:
    x, points = cell.names[-1], sample_last_fibre(cell)
    samples = [
        (position.mid(), value) for position, value in zip(points.columns[x], points.evaluate(p), strict=True)
    ]
    samples = [(position, value) for position, value in samples if get_ball_sign(value)]

    def evaluate(position: arb) -> arb:
        WORK.done += 1 + len(p.numerator_poly) / 10 + len(p.ring.atoms) / 2
        return evaluate_at(cell, p, x, position)

    changes = [(a, b) for a, b in pairwise(samples) if get_ball_sign(a[1]) != get_ball_sign(b[1])]
    for a, b in changes[:3]:
        yield _refine_zero(evaluate, *a, *b)


def _refine_zero(f: Callable[[arb], arb], a: arb, fa: arb, b: arb, fb: arb) -> arb:
    """Return the zero of `f` between `a` and `b`, by false position with the Illinois step."""
    for _ in range(40):
        c = (b - fb * (b - a) / (fb - fa)).mid()
        fc = f(c)
        if not get_ball_sign(fc) or abs(c - b) < 2.0**-BITS / 1024:
            return c
        a, fa = (b, fb) if get_ball_sign(fc) != get_ball_sign(fb) else (a, fa / 2)
        b, fb = c, fc
    return b


def _find_integer_relation(value: arb, terms: list[RationalFunction], base: Cell) -> RationalFunction | None:
    """Return `value` as a small rational combination of `terms` at the sample of `base`, by LLL."""
    values = [value, *[base.sample.evaluate(term)[0] for term in terms]]
    if not all(abs(v) < 2**40 for v in values):
        return None
    scaled = [(v * 2**BITS).mid().floor().unique_fmpz() for v in values]
    WORK.done += 10
    rows = [[int(i == j) for j in range(len(scaled))] + [entry] for i, entry in enumerate(scaled)]
    for value_weight, *weights, residual in fmpz_mat(rows).lll().tolist():
        if (
            value_weight
            and max(map(abs, (value_weight, *weights))) <= MAX_COEFFICIENT
            and abs(residual) < 1000
        ):
            return sum_all(
                term * fmpq(-weight, value_weight) for term, weight in zip(terms, weights, strict=True)
            )
    return None
