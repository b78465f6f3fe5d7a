"""Linear combinations of normal forms, with coefficients that do not depend on one variable."""

from collections.abc import Sequence

from flint import fmpq

from mplproof.kernel.algebra.rational_functions import (
    ZERO,
    RationalFunction,
    join_rings,
    make_polynomial,
)

type Row = dict[int, RationalFunction]  # the nonzero entries, by column


def solve_linear_combination(
    target: RationalFunction, columns: Sequence[RationalFunction], name: str
) -> list[RationalFunction] | None:
    """Return coefficients free of `name` that combine `columns` to `target`, or None.

    Earlier columns are preferred.
    """
    pivots: dict[int, Row] = {}
    for row in sorted(_build_rows([*columns, target], name), key=len):
        while row and (column := min(row)) in pivots:
            row = _subtract_multiple(row, pivots[column], row[column])
        if row:
            column = min(row)
            if column == len(columns):
                return None
            pivots[column] = {index: value / row[column] for index, value in row.items()}
    solution = [ZERO] * len(columns)
    for column in sorted(pivots, reverse=True):
        row = pivots[column]
        known = (value * solution[index] for index, value in row.items() if column < index < len(columns))
        solution[column] = row.get(len(columns), ZERO) - sum(known, ZERO)
    return solution


def _subtract_multiple(row: Row, pivot: Row, multiple: RationalFunction) -> Row:
    result = {
        index: row.get(index, ZERO) - pivot.get(index, ZERO) * multiple for index in row.keys() | pivot.keys()
    }
    return {index: value for index, value in result.items() if not value.is_zero}


def _build_rows(functions: Sequence[RationalFunction], name: str) -> list[Row]:
    """Return one equation for each monomial in the generators with `name`, over a common denominator."""
    ring = join_rings(*[function.ring for function in functions])
    fractions = [ring.lift_fraction(function) for function in functions]
    denominator = ring.one
    for _, other in fractions:
        denominator = denominator * (other / denominator.gcd(other))
    numerators = [make_polynomial(ring, top * (denominator / bottom)) for top, bottom in fractions]
    ring = join_rings(*[numerator.ring for numerator in numerators])
    is_varying = [name in atom.free_variables for atom in ring.atoms]
    rows: dict[tuple[int, ...], dict[int, dict[tuple[int, ...], fmpq]]] = {}
    for column, numerator in enumerate(numerators):
        for exponents, coefficient in ring.lift_fraction(numerator)[0].terms():
            monomial = tuple(int(each) for each, varies in zip(exponents, is_varying, strict=True) if varies)
            rest = tuple(0 if varies else each for each, varies in zip(exponents, is_varying, strict=True))
            rows.setdefault(monomial, {}).setdefault(column, {})[rest] = coefficient
    return [
        {column: make_polynomial(ring, ring.context.from_dict(terms)) for column, terms in row.items()}
        for row in rows.values()
    ]
