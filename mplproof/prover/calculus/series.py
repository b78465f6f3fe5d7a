"""Plans that evaluate a series, and closed forms for finite sums and products.

A hypergeometric term is written as a multiple of a table entry's term T plus the difference of q T, with a
rational q decompositions by undetermined coefficients, as in Gosper's algorithm.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from flint import fmpq

from mplproof.core.expressions import Apply, Binder, Expr, Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import instantiate_body, make_fresh_name, walk
from mplproof.kernel.algebra import functions
from mplproof.kernel.algebra.composition import compose_polynomial
from mplproof.kernel.algebra.rational_functions import (
    ONE,
    ZERO,
    Atom,
    RationalFunction,
    factorize,
    make_constant,
    make_generator,
    make_variable,
    multiply_all,
)
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.calculus.asymptotics import find_limit
from mplproof.kernel.calculus.rules.series import shift_index
from mplproof.kernel.calculus.rules.subgoals import add_terms, make_sequence_limit, multiply_by
from mplproof.kernel.calculus.rules.tables import TABLE, instantiate_entry
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.prover.calculus.antiderivatives import get_coefficients, split_terms
from mplproof.prover.calculus.linear_systems import solve_linear_combination
from mplproof.prover.calculus.region import Plan, get_region, make_lambda

MAX_SHIFT = 6  # between two factors that telescope
MAX_DEGREE = 14
_SAMPLE_OFFSET = Fraction(1201, 101)  # of the index from the lower limit: past the usual zeros and poles

# For each power series of the table: c and p such that the leading coefficient of its term ratio is c x^p.
_POWER_SERIES: dict[str, tuple[fmpq, int]] = {
    **{
        f"the {name} series": (fmpq(1), 1)
        for name in ("geometric", "exponential", "logarithmic", "negative binomial")
    },
    **{f"the {name} series": (fmpq(-1, 4), 2) for name in ("sine", "cosine")},
    **{f"the {name} series": (fmpq(1, 4), 2) for name in ("sinh", "cosh")},
    "the arctangent series": (fmpq(-1), 2),
    "the atanh series": (fmpq(1), 2),
    "the binomial series": (fmpq(-1), 1),
    "the central binomial series": (fmpq(4), 1),
}
# The degree in k of each term ratio whose degree is not 0.
_RATIO_DEGREES = {
    "the exponential series": -1,
    **{f"the {name} series": -2 for name in ("sine", "cosine", "sinh", "cosh")},
}


class _Entry(NamedTuple):
    name: str
    values: tuple[Expr, ...]


class _Decomposition(NamedTuple):
    antidifference: Expr
    parts: list[tuple[RationalFunction, _Entry]]


class SeriesPlanner:
    """Plans for a series, or for a finite sum or product, `term`."""

    def __init__(self, goal: TypedGoal, term: Binder) -> None:
        self.term, self.region, self.low = term, get_region(goal), term.operands[0]
        self.name = make_fresh_name(term.variable.name, dict(goal.variables).keys())
        self.index, self.position = Variable(self.name), make_variable(self.name)
        self.body = instantiate_body(term, self.index)
        oracle = self.region.make_oracle()
        start = Fraction(float(oracle.evaluate_at_sample(oracle.normalize(self.low))))
        offset = _SAMPLE_OFFSET if term.operator is Operator.SERIES else Fraction(1, 101)
        if any(
            node.operator is Operator.BINOMIAL and self.name not in node.args[0].free_variables
            for node in walk(self.body)
        ):
            offset = Fraction(1, 101)
        self.oracle = self.region.make_sample_oracle({self.name: start + offset}, is_integer=True)

    def _shift_index(self, function: RationalFunction, offset: int) -> RationalFunction:
        return functions.substitute(function, self.name, self.position + offset, self.oracle)

    def _is_rational(self, function: RationalFunction) -> bool:
        return all(
            each == (Atom("var", name=self.name), 1)
            for each in function.ring.generators
            if self.name in each[0].free_variables
        )

    def _get_coefficients(self, polynomial: RationalFunction) -> dict[int, RationalFunction]:
        return get_coefficients(polynomial, (Atom("var", name=self.name), 1), self.name) or {0: polynomial}

    def _get_leading_term(self, function: RationalFunction) -> tuple[int, RationalFunction]:
        """Return the degree and the leading coefficient of a rational `function`."""
        top, bottom = (self._get_coefficients(each) for each in (function.numerator, function.denominator))
        return max(top) - max(bottom), top[max(top)] / bottom[max(bottom)]

    def _remove_alternation(self, function: RationalFunction) -> RationalFunction:
        """Return `function` at an even index."""
        angle = functions.PI * self.position
        known = {Atom("cos", angle): ONE, Atom("sin", angle): ZERO}
        top, bottom = (
            compose_polynomial(
                each,
                [
                    known[atom] if atom in known else make_generator(atom, root)
                    for atom, root in each.ring.generators
                ],
            )
            if each.ring.atoms
            else each
            for each in (function.numerator, function.denominator)
        )
        return top / bottom

    def generate_plans(self) -> Iterator[Plan]:
        summand = self.oracle.normalize(self.body)
        if summand.is_zero and not self._is_zero_at_start():  # as with 0^k
            yield [("series_split", (self.term, 1))]
        decomposition = self._decompose_summand(summand, uses_table=True)
        if decomposition is None:
            return
        antidifference, parts = decomposition
        oracle = self.region.make_oracle()
        constants = [node for node in walk(antidifference) if self.name not in node.free_variables]
        for constant in (*constants, *[build_expression(coefficient) for coefficient, _ in parts]):
            oracle.normalize(constant)
        self.region.check_conditions(oracle)  # the suggestion must be defined on the whole region
        limit = find_limit(make_sequence_limit(antidifference, self.index), self.region.make_oracle())
        if isinstance(limit, float):
            return
        coefficients = tuple(build_expression(coefficient) for coefficient, _ in parts)
        other_series = tuple(instantiate_entry(*entry).term for _, entry in parts)
        function = make_lambda(antidifference, self.index, is_integer=True)
        lookups: Plan = [
            ("table_entry", tuple(entry)) for entry in dict.fromkeys(entry for _, entry in parts)
        ]
        if other_series == (self.term,) and antidifference == Number(0):
            yield lookups
        for period in (1, 2) if self._has_negative_base() else (1,):
            yield [
                (
                    "antidifference",
                    (self.term, function, build_expression(limit), coefficients, other_series, period),
                ),
                *lookups,
            ]

    def _is_zero_at_start(self) -> bool:
        return self.oracle.normalize(instantiate_body(self.term, self.low)).is_zero

    def _has_negative_base(self) -> bool:
        powers = (node for node in walk(self.body) if node.operator is Operator.POW)
        return any(
            self.name in exponent.free_variables
            and not self.region.satisfies_relations([make_relation(base, ">=", 0)])
            for base, exponent in (node.args for node in powers)
            if self.name not in base.free_variables
        )

    def _decompose_summand(self, summand: RationalFunction, uses_table: bool) -> _Decomposition | None:
        groups = split_terms(summand, lambda atom: atom.kind != "var" and self.name in atom.free_variables)
        results = [
            self._decompose_hypergeometric(
                group, self.body if len(groups) == 1 else build_expression(group), uses_table
            )
            for group in groups
        ]
        decompositions = [result for result in results if result is not None]
        if len(decompositions) == len(results):
            return _Decomposition(
                add_terms(each.antidifference for each in decompositions),
                [part for each in decompositions for part in each.parts],
            )
        return self._decompose_shifted_terms(summand)

    def _decompose_shifted_terms(self, summand: RationalFunction) -> _Decomposition | None:
        """Find an antidifference among the shifts of the written and the normalized terms of the summand."""
        written = [node for node in walk(self.body) if self.name in node.free_variables][:12]
        candidates = [*written, *map(build_expression, split_terms(summand, lambda atom: atom.kind != "var"))]
        shifted = {}
        for candidate in candidates:
            with suppress(KernelError):
                function = self.oracle.normalize(candidate)
                shifted[candidate] = self._shift_index(function, 1) - function
        solution = solve_linear_combination(summand, list(shifted.values()), self.name)
        return None if solution is None else _Decomposition(_build_combination(solution, list(shifted)), [])

    def _decompose_hypergeometric(
        self, summand: RationalFunction, written: Expr, uses_table: bool
    ) -> _Decomposition | None:
        ratio = self._shift_index(summand, 1) / summand
        if not self._is_rational(ratio):
            return None
        entries = []
        for entry in self._generate_entries(ratio):
            with suppress(KernelError):
                instance = instantiate_entry(*entry)
                body = instantiate_body(
                    instance.term, shift_index(self.index, self.low, instance.term.operands[0])
                )
                function = self.oracle.normalize(body)
                quotient = self._remove_alternation(summand / function)
                if (
                    self._is_rational(quotient)
                    and self._shift_index(function, 1) / function
                    == ratio * quotient / self._shift_index(quotient, 1)
                    and (not uses_table or self.region.satisfies_relations(instance.hypotheses))
                ):
                    entries.append((entry, body, quotient))
                    if self.name not in quotient.free_variables and uses_table:
                        return _Decomposition(Number(0), [(quotient, entry)])
        # Work relative to a reference term R: the summand is `multiple` times R.
        _, reference, multiple = entries[0] if entries else (None, written, ONE)
        if self._is_rational(summand):
            reference, multiple = Number(1), summand
        reference_ratio = ratio * multiple / self._shift_index(multiple, 1)
        entries = entries if uses_table else []
        table_columns = [multiple / quotient for _, _, quotient in entries]
        basis = self._list_basis([multiple, *table_columns], reference_ratio)
        columns = [reference_ratio * self._shift_index(each, 1) - each for each in basis]
        polygammas = [] if uses_table or not self._is_rational(summand) else self._list_polygammas(summand)
        solution = solve_linear_combination(
            multiple, [*columns, *table_columns, *[column for _, column in polygammas]], self.name
        )
        if solution is None:
            return None
        factor = sum((value * each for value, each in zip(solution, basis, strict=False)), ZERO)
        extra = solution[len(basis) :]
        main_part = Number(0) if factor.is_zero else multiply_by(reference, build_expression(factor))
        antidifference = add_terms([main_part, _build_combination(extra, [each for each, _ in polygammas])])
        return _Decomposition(
            antidifference,
            [(value, entry[0]) for value, entry in zip(extra, entries, strict=False) if not value.is_zero],
        )

    def _list_factors(self, function: RationalFunction) -> list[tuple[RationalFunction, int]]:
        """Return the monic factors of a rational `function` that have the index, with their exponents."""
        return [
            (factor / self._get_leading_term(factor)[1], exponent)
            for factor, exponent in factorize(function)[1]
            if self.name in factor.free_variables
        ]

    def _find_shift(self, first: RationalFunction, second: RationalFunction) -> int | None:
        return next(
            (
                offset
                for offset in range(-MAX_SHIFT, MAX_SHIFT + 1)
                if self._shift_index(first, offset) == second
            ),
            None,
        )

    def _list_basis(
        self, multiples: list[RationalFunction], ratio: RationalFunction
    ) -> list[RationalFunction]:
        """Return the powers of the index over a bound on the denominator of q."""
        poles: dict[RationalFunction, int] = {}
        for factor, exponent in (each for multiple in multiples for each in self._list_factors(multiple)):
            poles[factor] = max(poles.get(factor, 0), -exponent)
        poles = {factor: order for factor, order in poles.items() if order > 0}
        ends = [
            *poles,
            *[
                self._shift_index(factor, -1) if exponent < 0 else factor
                for factor, exponent in self._list_factors(ratio)
            ],
        ]
        bound: dict[RationalFunction, int] = {}
        for factor, order in poles.items():
            for offset in filter(None, (self._find_shift(factor, end) for end in ends)):
                for step in range(min(offset, 0), max(offset, 0)):
                    shifted = self._shift_index(factor, step)
                    bound[shifted] = max(bound.get(shifted, 0), order)
        denominator = multiply_all(factor**order for factor, order in bound.items())
        degree = self._get_leading_term(denominator)[0] + max(self._get_leading_term(multiples[0])[0], -1) + 1
        degree += max(0, -self._get_leading_term(ratio)[0])
        return [self.position**power / denominator for power in range(min(degree, MAX_DEGREE) + 1)]

    def _list_polygammas(self, summand: RationalFunction) -> list[tuple[Expr, RationalFunction]]:
        """Return polygamma functions at the linear factors of the denominator, each with its difference."""
        result: list[tuple[Expr, RationalFunction]] = []
        for factor, exponent in self._list_factors(summand):
            if self._get_leading_term(factor)[0] == 1:
                difference = ONE / factor
                sign = self.oracle.require_strict_sign(factor)  # psi(1 - z) has the differences of psi(z)
                argument = build_expression(factor if sign > 0 else ONE - factor)
                for order in range(-exponent):
                    result.append(
                        (Apply(Operator.POLYGAMMA, (argument,), order=order), difference * sign**order)
                    )
                    difference = functions.differentiate(difference, self.name)
        return result

    def _generate_entries(self, ratio: RationalFunction) -> Iterator[_Entry]:
        """Yield instances of table entries whose term ratio has the leading term of `ratio`."""
        degree, leading = self._get_leading_term(ratio)
        roots = [factor - self.position for factor, exponent in self._list_factors(ratio) if exponent > 0]
        offset = self.oracle.normalize(self.low)
        shifts = [
            root + offset + step
            for step in (0, -1, 1, -2)
            for root in roots
            if self.name not in root.free_variables and not _is_integer(root)
        ]
        for name, (scale, power) in _POWER_SERIES.items():
            if _RATIO_DEGREES.get(name, 0) != degree:
                continue
            with suppress(KernelError):
                argument = build_expression(self._extract_root(leading / make_constant(scale), power))
                if len(TABLE[name].parameters) == 1:
                    yield _Entry(name, (argument,))
                for shift in shifts if len(TABLE[name].parameters) == 2 else ():
                    yield _Entry(
                        name, (build_expression(-shift if name == "the binomial series" else shift), argument)
                    )
        if degree == 0 and not leading.free_variables:
            max_order = max((-exponent for _, exponent in self._list_factors(ratio)), default=0)
            for name, entry in TABLE.items():
                if (
                    entry.term.operator is Operator.SERIES
                    and not entry.parameters
                    and _get_power(entry.term) <= max(max_order, 2)
                ):
                    yield _Entry(name, ())

    def _extract_root(self, function: RationalFunction, power: int) -> RationalFunction:
        """Return a root of `function`, with no choice of sign if its factors are perfect powers."""
        coefficient, factors = factorize(function)
        if power == 1 or any(exponent % power for _, exponent in factors):
            return function if power == 1 else functions.power(function, ONE / power, self.oracle)
        root = functions.power(make_constant(coefficient), ONE / power, self.oracle)
        return root * multiply_all(factor ** (exponent // power) for factor, exponent in factors)

    def find_closed_form(self) -> Expr | None:
        """Return the lambda of the `closed_form` rule for a finite sum or product, or None."""
        summand = self.oracle.normalize(self.body)
        if self.term.operator is Operator.SUM:
            decomposition = self._decompose_summand(summand, uses_table=False)
            result = decomposition.antidifference if decomposition else None
        else:
            result = self._find_product_form(summand) if self._is_rational(summand) else None
        return None if result is None else make_lambda(result, self.index, is_integer=True)

    def _find_product_form(self, factor_function: RationalFunction) -> Expr | None:
        """Telescope the factors that are shifts of one another, and write other linear factors by gamma."""
        rational_part, remaining = ONE, dict[RationalFunction, int]()
        for factor, exponent in self._list_factors(factor_function):
            representative = next(
                (each for each in remaining if self._find_shift(each, factor) is not None), factor
            )
            offset = self._find_shift(representative, factor) or 0
            steps = multiply_all(
                self._shift_index(representative, step) for step in range(min(offset, 0), max(offset, 0))
            )
            rational_part *= steps ** (exponent if offset > 0 else -exponent)
            remaining[representative] = remaining.get(representative, 0) + exponent
        result = build_expression(rational_part)
        if (leading := self._get_leading_term(factor_function)[1]) != ONE:
            result *= build_expression(leading) ** self.index
        for factor, exponent in remaining.items():
            if exponent and self._get_leading_term(factor)[0] != 1:
                return None
            if exponent:
                result *= make_call(Operator.GAMMA, build_expression(factor)) ** exponent
        return result


def _is_integer(function: RationalFunction) -> bool:
    return function.rational is not None and function.rational.q == 1


def _get_power(series: Binder) -> Fraction:
    """Return the largest constant exponent in the body of `series`."""
    exponents = (node.args[1] for node in walk(series.body) if node.operator is Operator.POW)
    return max((Fraction(each.value) for each in exponents if isinstance(each, Number)), default=Fraction(1))


def _build_combination(coefficients: list[RationalFunction], terms: list[Expr]) -> Expr:
    pairs = zip(coefficients, terms, strict=False)
    return add_terms(multiply_by(build_expression(value), term) for value, term in pairs if not value.is_zero)
