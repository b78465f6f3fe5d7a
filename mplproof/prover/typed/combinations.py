"""Known inequalities as rows, and proofs that combine them."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from mplproof.core.evidence import Step
from mplproof.core.expressions import Expr, make_relation
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.normal_form.normalizer import Normalizer
from mplproof.kernel.typed.polynomials import ONE, Polynomial, multiply_monomials
from mplproof.prover.typed.atoms import group_by_rank
from mplproof.prover.typed.search import Continuation, TypedSearch

MAX_REDUCTION_COUNT = 24  # for one row
REDUCTION_COST = 4


class Row(NamedTuple):
    """The fact `0 COMPARATOR term`. `prove` runs on first use, and may fail. None means evident."""

    term: Expr
    comparator: str = "<="
    prove: Continuation | None = None

    @property
    def claim(self) -> Expr:
        return make_relation(0, self.comparator, self.term)


class Summand(NamedTuple):
    multiplier: Polynomial
    row: Row


def prove_combination(
    search: TypedSearch, normalizer: Normalizer, summands: Sequence[Summand], goal: TypedGoal
) -> Step | None:
    """Return a proof of `goal`, whose sides differ by the sum of `summands`, or None if a row has none."""
    summands = sorted(summands, key=lambda summand: summand.row.comparator == "=")
    for _, row in summands:
        claims = [row.claim, row._replace(comparator="<=").claim] if row.comparator == "<" else [row.claim]
        if row.prove is not None and not all(
            search.ensure_proof(goal.with_claim(each), row.prove) for each in claims
        ):
            return None
    return search.apply_decomposition(
        goal,
        *[summand.row.term for summand in summands],
        multipliers=[summand.multiplier.to_expression() for summand in summands],
        options=normalizer.options,
        zero_count=sum(summand.row.comparator == "=" for summand in summands),
    )


def _find_reduction(value: Polynomial, equations: Mapping[Expr, tuple[Row, Fraction]]) -> Summand | None:
    """Return a multiple of one of `equations` that cancels a term of `value` with its atom as a factor."""
    for term, coefficient in value.terms.items():
        for atom, exponent in term.monomial:
            cofactor = multiply_monomials(term.monomial, ((atom, -1),))
            if atom in equations and exponent > 0 and cofactor:
                equation, leading_coefficient = equations[atom]
                return Summand(
                    Polynomial.from_term(cofactor, (), -coefficient / leading_coefficient), equation
                )
    return None


def specialize_rows(
    search: TypedSearch, normalizer: Normalizer, rows: Sequence[Row], min_rank: int
) -> list[Row]:
    """Return the nonlinear `rows` without the atoms of at least `min_rank` that equations among them fix."""
    equations: dict[Expr, tuple[Row, Fraction]] = {}
    for row in rows:
        groups = group_by_rank(normalizer.normalize(row.term), min_rank) if row.comparator == "=" else {}
        match [(term.monomial, value.get_constant()) for term, value in groups.items() if term.monomial]:
            case [(((atom, 1),), Fraction() as coefficient)]:
                equations[atom] = row, coefficient
    specialized = []
    for row in rows if equations else ():
        value, summands = normalizer.normalize(row.term), [Summand(ONE, row)]
        while len(summands) <= MAX_REDUCTION_COUNT and (reduction := _find_reduction(value, equations)):
            search.charge(REDUCTION_COST)
            summands.append(reduction)
            value += normalizer.multiply(reduction.multiplier, normalizer.normalize(reduction.row.term))
        if len(summands) > 1 and value:
            prove = partial(prove_combination, search, normalizer, summands)
            specialized.append(Row(value.to_expression(), row.comparator, prove))
    return specialized
