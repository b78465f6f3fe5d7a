"""Multipliers of hypotheses that leave a semidefinite Gram form, as in performance estimation.

Clarabel solves the semidefinite program at sampled values of the parameters. Each multiplier is then guessed
as a rational multiple of a monomial in them, and `elimination` factors what is left exactly.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import product

lazy import clarabel
lazy import numpy as np
lazy from scipy import sparse

from mplproof.core.evidence import Step
from mplproof.core.expressions import Expr, make_call
from mplproof.core.operators import Operator
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.normal_form.normalizer import Normalizer, get_normalizer
from mplproof.kernel.typed.polynomials import CONSTANT_TERM, ZERO, Polynomial, Term
from mplproof.kernel.typed.positivity import transpose
from mplproof.prover.typed.arithmetic import get_difference
from mplproof.prover.typed.atoms import Rank, find_subterms, group_by_rank
from mplproof.prover.typed.combinations import Row, Summand
from mplproof.prover.typed.elimination import Eliminator, Groups
from mplproof.prover.typed.rows import RowCollector
from mplproof.prover.typed.search import Level, TypedSearch, tactic
from mplproof.prover.typed.squares import list_array_roots
lazy from mplproof.numeric.evaluation import evaluate
lazy from mplproof.numeric.model import Model

MAX_VECTOR_COUNT, MAX_ROW_COUNT, MAX_PARAMETER_COUNT = 8, 24, 4
MAX_DENOMINATOR, FIT_TOLERANCE = 12, 2e-3
PROGRAM_COST = 400


def _list_gram_terms(normalizer: Normalizer, terms: Sequence[Term]) -> list[tuple[Term, float]]:
    """Return the upper triangle of the Gram matrix by columns, each entry with Clarabel's scale for it."""
    atoms = [term.monomial[0][0] for term in terms if len(term.monomial) == 1]
    pairs = [each.args for each in atoms if each.operator is Operator.MATMUL and len(each.args) == 2]
    vectors = [vector for row, column in pairs for vector in (transpose(row), column)]
    vectors = list(
        dict.fromkeys(vectors + [root for atom in atoms for root in list_array_roots(normalizer, atom)])
    )
    if len(vectors) > MAX_VECTOR_COUNT or len(set(map(normalizer.context.infer_shape, vectors))) != 1:
        return []
    entries = [(first, second) for index, second in enumerate(vectors) for first in vectors[: index + 1]]
    products = [normalizer.normalize(make_call(Operator.INNER, *pair)).get_single_term() for pair in entries]
    scales = {
        item[0]: 1.0 if first == second else math.sqrt(0.5)
        for item, (first, second) in zip(products, entries, strict=True)
        if item
    }
    return list(scales.items()) if len(scales) == len(entries) else []


def _solve_program(
    target: Groups, rows: Sequence[tuple[Row, Groups]], gram_terms: Sequence[tuple[Term, float]], model: Model
) -> list[float] | None:
    """Return the least multipliers of `rows`, at the parameters of `model`, that leave a nonnegative form."""
    all_terms = dict.fromkeys([*target, *[term for _, groups in rows for term in groups]])
    linear_terms = [(term, 1.0) for term in all_terms if term.monomial and term not in dict(gram_terms)]
    constraints = [*linear_terms, (CONSTANT_TERM, 1.0), *gram_terms]
    columns = np.array(
        [
            [
                scale * float(evaluate(groups.get(term, ZERO).to_expression(), model))
                for term, scale in constraints
            ]
            for groups in (target, *[each for _, each in rows])
        ]
    ).T
    if not np.isfinite(columns).all():
        return None
    sign_rows = -np.eye(len(rows))[[row.comparator != "=" for row, _ in rows]]
    split = len(linear_terms)
    matrix = np.vstack([columns[:split, 1:], sign_rows, columns[split:, 1:]])
    offsets = np.concatenate([columns[:split, 0], np.zeros(len(sign_rows)), columns[split:, 0]])
    cones = [
        clarabel.ZeroConeT(split),
        clarabel.NonnegativeConeT(len(sign_rows) + 1),
        clarabel.PSDTriangleConeT(math.isqrt(2 * len(gram_terms))),
    ]
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    quadratic = sparse.csc_matrix((len(rows), len(rows)))
    solution = clarabel.DefaultSolver(
        quadratic, -sign_rows.sum(axis=0), sparse.csc_matrix(matrix), offsets, cones, settings
    ).solve()
    return list(solution.x) if "Solved" in str(solution.status) else None


def _fit_multiplier(
    values: Sequence[float], parameters: Sequence[Expr], samples: Sequence[Sequence[float]]
) -> Polynomial | None:
    """Return a rational multiple of a monomial in `parameters` that has `values` at their `samples`."""
    if max(map(abs, values)) < FIT_TOLERANCE:
        return ZERO
    for exponents in sorted(
        product(range(-2, 3), repeat=len(parameters)), key=lambda each: sum(map(abs, each))
    ):
        scales = [
            math.prod(each**exponent for each, exponent in zip(sample, exponents, strict=True))
            for sample in samples
        ]
        ratio = Fraction(values[0] / scales[0]).limit_denominator(MAX_DENOMINATOR)
        if all(
            math.isclose(value, ratio * scale, rel_tol=FIT_TOLERANCE * 5)
            for value, scale in zip(values, scales, strict=True)
        ):
            return math.prod(
                (
                    Polynomial.from_atom(*power)
                    for power in zip(parameters, exponents, strict=True)
                    if power[1]
                ),
                start=Polynomial.from_constant(ratio),
            )
    return None


@tactic(45, Level.FULL)
def find_gram_multipliers(search: TypedSearch, goal: TypedGoal) -> Step | None:
    difference, comparator = get_difference(goal, "<=")
    normalizer = get_normalizer(goal.context)
    target = normalizer.normalize(difference)
    if not goal.context.is_scalar(difference) or not find_subterms(target.list_atoms(), Operator.MATMUL):
        return None
    hypothesis_rows = RowCollector(search, goal, normalizer, target).list_hypothesis_rows()
    polynomials = {row: normalizer.normalize(row.term) for row in hypothesis_rows}
    rows = [
        (row, group_by_rank(each, Rank.OPAQUE))
        for row, each in polynomials.items()
        if not find_subterms(each.list_atoms(), Operator.NORM)
    ]
    groups = group_by_rank(target, Rank.OPAQUE)
    gram_terms = _list_gram_terms(normalizer, [*groups, *[term for _, each in rows for term in each]])
    coefficients = [value for each in (groups, *[each for _, each in rows]) for value in each.values()]
    parameters = list(dict.fromkeys(atom for value in coefficients for atom in value.list_atoms()))
    if not gram_terms or not 0 < len(rows) <= MAX_ROW_COUNT or len(parameters) > MAX_PARAMETER_COUNT:
        return None
    samples = {
        tuple(float(evaluate(each, model)) for each in parameters): model for model in search.get_models(goal)
    }
    samples = dict(
        [item for item in samples.items() if all(1e-3 < abs(value) < 1e3 for value in item[0])][:3]
    )
    search.charge(PROGRAM_COST * len(samples))
    solutions = [_solve_program(groups, rows, gram_terms, model) for model in samples.values()]
    if not solutions or None in solutions:
        return None
    multipliers = [
        _fit_multiplier(values, parameters, list(samples))
        for values in zip(*filter(None, solutions), strict=True)
    ]
    start = tuple(
        Summand(multiplier, row) for multiplier, (row, _) in zip(multipliers, rows, strict=True) if multiplier
    )
    unfitted = [row for multiplier, (row, _) in zip(multipliers, rows, strict=True) if multiplier is None]
    return Eliminator(search, goal, normalizer, unfitted).prove(target, comparator, start)
