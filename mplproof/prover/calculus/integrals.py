"""Plans that evaluate or simplify an integral."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from mplproof.core.expressions import INFINITY, Binder, Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import instantiate_body, make_fresh_name, walk
from mplproof.kernel.algebra import functions
from mplproof.kernel.algebra.rational_functions import (
    ONE,
    ZERO,
    Atom,
    RationalFunction,
    factorize,
    make_variable,
    multiply_all,
)
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.calculus.asymptotics import find_limit
from mplproof.kernel.calculus.fragment import NEGATIVE_INFINITY, get_infinity_sign
from mplproof.kernel.calculus.rules.subgoals import add_terms, make_end_limits, multiply_by
from mplproof.kernel.calculus.rules.tables import TABLE, instantiate_entry
from mplproof.kernel.calculus.singularities import find_critical_points
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.prover.calculus.antiderivatives import (
    AntiderivativeSearch,
    Combination,
    get_coefficients,
    get_exponent,
    split_by_exponentials,
    split_terms,
)
from mplproof.prover.calculus.linear_systems import solve_linear_combination
from mplproof.prover.calculus.region import Plan, get_region, make_lambda

_SAMPLE_FRACTION = Fraction(37, 101)  # of the way along the range: no common integrand is singular there
_HALF_LINE_ENTRIES = (
    *("the gamma integral", "the zeta integral", "the alternating zeta integral"),
    "the derivative of the gamma integral",
)
_UNIT_INTERVAL_ENTRIES = ("the reflection integral", "the beta integral")


def plan_orientation(goal: TypedGoal, term: Binder) -> Plan:
    """Return [] if the bounds of `term` increase, and otherwise a plan that removes or reverses it."""
    region, (low, high) = get_region(goal), term.operands
    if get_infinity_sign(low) or get_infinity_sign(high):
        sign = get_infinity_sign(high) - get_infinity_sign(low)
    else:
        sign = region.get_sign(region.make_oracle().normalize(high - low))
    return [] if sign > 0 else [("integral_reverse" if sign else "integral_empty", (term,))]


class IntegralPlanner:
    """Plans for the integral `term`, whose lower bound is below its upper."""

    def __init__(self, goal: TypedGoal, term: Binder) -> None:
        self.term, self.region = term, get_region(goal)
        self.name = make_fresh_name(term.variable.name, dict(goal.variables).keys())
        self.variable = Variable(self.name)
        self.body = instantiate_body(term, self.variable)
        oracle = self.region.make_oracle()
        self.bounds = [
            None if get_infinity_sign(bound) else oracle.normalize(bound) for bound in term.operands
        ]
        low, high = (
            None if bound is None else Fraction(float(oracle.evaluate_at_sample(bound)))
            for bound in self.bounds
        )
        low = low if low is not None else Fraction(0) if high is None else high - 3
        high = high if high is not None else low + 3
        self.oracle = self.region.make_sample_oracle({self.name: low + _SAMPLE_FRACTION * (high - low)})
        self.search = AntiderivativeSearch(self.name, self.oracle)

    def generate_plans(self) -> Iterator[Plan]:
        if (point := self._find_interior_critical_point()) is not None:
            yield [("integral_split", (self.term, build_expression(point)))]
            return
        self.oracle.sign_conditions.clear()
        integrand = self.oracle.normalize(self.body)
        self.region.check_conditions(self.oracle)
        groups = split_by_exponentials(integrand, self.name)
        solutions = [self.search.find_antiderivative(group) for group in groups]
        antiderivative = [pair for solution in solutions if solution for pair in solution[0]]
        unsolved = [group for group, solution in zip(groups, solutions, strict=True) if solution is None]
        if not unsolved:
            yield from self._plan_antiderivative(antiderivative, [])
            return
        yield from self._plan_standardization(integrand)
        yield from self._plan_table_lookup(integrand)
        yield from self._plan_transform_lookup(integrand)
        if self.bounds == [None, None]:
            yield [("integral_split", (self.term, build_expression(self._find_center(integrand))))]
            return
        yield from self._plan_logarithmic_substitution(integrand)
        parts = [
            part
            for group in unsolved
            for part in split_terms(group, lambda atom: self.name in atom.free_variables)
        ]
        if len(parts) > 1 or antiderivative:
            yield from self._plan_antiderivative(antiderivative, [(ONE, part) for part in parts])
        yield from self._plan_parts(integrand)

    def _find_interior_critical_point(self) -> RationalFunction | None:
        low, high = self.bounds
        for point in find_critical_points(self.body, self.name, self.oracle):
            is_above_low = low is None or self.region.get_sign(point - low) > 0
            if is_above_low and (high is None or self.region.get_sign(high - point) > 0):
                return point
        return None

    def _find_center(self, integrand: RationalFunction) -> RationalFunction:
        """Return the vertex of the first quadratic in `integrand`, or 0."""
        for function in (get_exponent(integrand, self.name), *self._list_bases(integrand)):
            coefficients = get_coefficients(function, self.search.generator, self.name)
            if max(coefficients, default=0) == 2:
                return -coefficients.get(1, ZERO) / (coefficients[2] * 2)
        return ZERO

    def find_end_values(self, function: Expr) -> list[Expr]:
        """Return the limits of `function` at the two bounds, which may be literal infinities."""
        oracle = self.region.make_oracle()
        values = [find_limit(limit, oracle) for limit in make_end_limits(function, self.variable, self.term)]
        self.region.check_conditions(oracle)
        return [
            (INFINITY if value > 0 else NEGATIVE_INFINITY)
            if isinstance(value, float)
            else build_expression(value)
            for value in values
        ]

    def _plan_antiderivative(self, antiderivative: Combination, parts: Combination) -> Iterator[Plan]:
        primitive = add_terms(
            multiply_by(build_expression(value), build_expression(each)) for value, each in antiderivative
        )
        end_values = tuple(self.find_end_values(primitive))
        if not any(map(get_infinity_sign, end_values)):
            coefficients = tuple(build_expression(value) for value, _ in parts)
            integrands = tuple(make_lambda(build_expression(part), self.variable) for _, part in parts)
            yield [
                (
                    "antiderivative",
                    (self.term, make_lambda(primitive, self.variable), end_values, coefficients, integrands),
                )
            ]

    def _plan_parts(self, integrand: RationalFunction) -> Iterator[Plan]:
        """Integrate by parts to lower a multiplicity in the denominator, or to move a logarithm onto x."""
        for factor, exponent in factorize(integrand)[1]:
            if self.name not in factor.free_variables:
                continue
            atom = factor.generator[0] if factor.generator else None
            with suppress(KernelError):
                if atom is None and exponent < -1:
                    primitive = (
                        integrand * factor / (functions.differentiate(factor, self.name) * (exponent + 1))
                    )
                elif atom is not None and atom.kind == "ln" and exponent == 1 and not atom.arg.generator:
                    solution = self.search.find_antiderivative(integrand / factor)
                    if solution is None:
                        continue
                    primitive = factor * sum((value * function for value, function in solution[0]), ZERO)
                else:
                    continue
                rest = integrand - functions.differentiate(primitive, self.name)
                yield from self._plan_antiderivative([(ONE, primitive)], [(ONE, rest)])

    def _plan_standardization(self, integrand: RationalFunction) -> Iterator[Plan]:
        """Complete the square in a Gaussian factor, which becomes exp(-u^2)."""
        exponent = get_exponent(integrand, self.name)
        coefficients = get_coefficients(exponent, self.search.generator, self.name)
        if coefficients.keys() - {0} != {1, 2}:
            return
        center, scale = self._find_center(integrand), self.search.compute_square_root(-coefficients[2])
        position = make_variable(self.name)
        amplitude = integrand / multiply_all(
            factor**power
            for factor, power in factorize(integrand)[1]
            if not get_exponent(factor, self.name).is_zero
        )
        new_amplitude = functions.substitute(amplitude, self.name, position / scale + center, self.oracle)
        is_constant = self.name not in new_amplitude.free_variables
        peak = build_expression(functions.substitute(exponent, self.name, center, self.oracle))
        coefficient = build_expression((new_amplitude if is_constant else ONE) / scale) * make_call(
            Operator.EXP, peak
        )
        body = multiply_by(
            build_expression(ONE if is_constant else new_amplitude),
            make_call(Operator.EXP, -(self.variable**2)),
        )
        mapping = build_expression(scale) * (self.variable - build_expression(center))
        target = Binder(Operator.INTEGRAL, body, self.variable, tuple(self.find_end_values(mapping)))
        yield [
            (
                "integral_substitution",
                (self.term, make_lambda(mapping, self.variable), True, coefficient, target),
            )
        ]

    def _plan_logarithmic_substitution(self, integrand: RationalFunction) -> Iterator[Plan]:
        """Substitute u = ln(p) or u = -ln(p) for a linear p under a logarithm."""
        for atom in _list_nested_atoms(integrand):
            coefficients = (
                get_coefficients(atom.arg, self.search.generator, self.name) if atom.kind == "ln" else {}
            )
            if max(coefficients, default=0) != 1:
                continue
            logarithm = functions.ln(atom.arg, self.oracle)
            if atom not in _list_nested_atoms(functions.differentiate(integrand, self.name) / integrand):
                continue  # the logarithm only writes a power
            sign = self.oracle.require_strict_sign(logarithm)
            inverse = (
                functions.exp(make_variable(self.name) * sign) - coefficients.get(0, ZERO)
            ) / coefficients[1]
            mapping = logarithm * sign
            image_oracle = self.region.make_sample_oracle(
                {self.name: Fraction(float(self.oracle.evaluate_at_sample(mapping)))}
            )
            derivative = functions.differentiate(inverse, self.name)
            is_increasing = image_oracle.require_strict_sign(derivative) > 0
            body = (
                functions.substitute(integrand, self.name, inverse, image_oracle)
                * derivative
                * (1 if is_increasing else -1)
            )
            bounds = self.find_end_values(build_expression(mapping))[:: 1 if is_increasing else -1]
            target = Binder(Operator.INTEGRAL, build_expression(body), self.variable, tuple(bounds))
            arguments = (
                self.term,
                make_lambda(build_expression(mapping), self.variable),
                is_increasing,
                Number(1),
                target,
            )
            yield [("integral_substitution", arguments)]
            return

    def _list_bases(self, integrand: RationalFunction) -> list[RationalFunction]:
        """Return the polynomials in `name` that `integrand` raises to some power."""
        bases = [factor for factor, _ in factorize(integrand)[1] if not factor.generator]
        bases += [atom.arg for atom in _list_nested_atoms(integrand) if atom.kind in ("ln", "root")]
        return [base for base in dict.fromkeys(bases) if self.name in base.free_variables]

    def _generate_mappings(
        self, integrand: RationalFunction
    ) -> Iterator[tuple[RationalFunction, tuple[str, ...]]]:
        """Yield substitutions that may map the range to that of the named table entries."""
        position, (low, high) = make_variable(self.name), self.bounds
        exponents = [get_exponent(integrand, self.name)]
        exponents += [
            -get_exponent(term, self.name)
            for base in self._list_bases(integrand)
            for term in split_terms(base, lambda atom: atom.kind == "exp")
        ]
        for exponent in exponents:
            terms = split_terms(exponent, lambda atom: self.name in atom.free_variables)
            decay = -sum(
                (
                    term
                    for term in terms
                    if not any(
                        atom.kind == "ln" and self.name in atom.free_variables for atom in term.ring.atoms
                    )
                ),
                ZERO,
            )
            if self.name in decay.free_variables:
                yield decay, _HALF_LINE_ENTRIES
                for bound in (low, high):
                    with suppress(KernelError):
                        if (
                            bound is not None
                            and not (
                                offset := functions.substitute(decay, self.name, bound, self.oracle)
                            ).is_zero
                        ):
                            yield decay - offset, _HALF_LINE_ENTRIES
        if low is not None and high is not None:
            yield (position - low) / (high - low), _UNIT_INTERVAL_ENTRIES
            angle = (position - low) / (high - low) * functions.PI / 2
            if any(atom.kind in ("sin", "cos") for atom in _list_nested_atoms(integrand)):
                for mapping in (angle, functions.PI / 2 - angle):
                    yield mapping, ("the log-sine integral", "the trigonometric beta integral")
        for base in self._list_bases(integrand):
            for bound in (low, high):
                with suppress(KernelError):
                    start = (
                        ZERO
                        if bound is None
                        else self.region.make_oracle().normalize(
                            self.find_end_values(build_expression(base))[bound is high]
                        )
                    )
                    if not start.is_zero:
                        yield (
                            (ONE - start / base if None in self.bounds else ONE - base / start),
                            _UNIT_INTERVAL_ENTRIES,
                        )

    def _plan_table_lookup(self, integrand: RationalFunction) -> Iterator[Plan]:
        for mapping, names in dict.fromkeys(self._generate_mappings(integrand)):
            for name in names:
                with suppress(KernelError):
                    yield from self._plan_entry(
                        integrand, mapping, name, self._fit_exponents(integrand, mapping, name)
                    )

    def _normalize_entry(
        self, mapping: RationalFunction, name: str, values: tuple[Expr, ...]
    ) -> RationalFunction:
        """Return the integrand of a table entry after the substitution `mapping`."""
        body = instantiate_body(instantiate_entry(name, values).term, build_expression(mapping))
        return self.oracle.normalize(body) * functions.differentiate(mapping, self.name)

    def _fit_exponents(
        self, integrand: RationalFunction, mapping: RationalFunction, name: str
    ) -> tuple[Expr, ...]:
        """Return the exponents of the entry `name`, by comparing logarithmic derivatives."""
        count = len(TABLE[name].parameters)
        unit_vectors = [
            tuple(Number(int(index == column)) for index in range(count)) for column in range(-1, count)
        ]
        origin, *others, actual = (
            functions.differentiate(function, self.name) / function
            for function in (
                *[self._normalize_entry(mapping, name, values) for values in unit_vectors],
                integrand,
            )
        )
        solution = solve_linear_combination(actual - origin, [other - origin for other in others], self.name)
        if solution is None:
            raise KernelError("the integrand does not have the form of the entry")
        return tuple(map(build_expression, solution))

    def _plan_entry(
        self, integrand: RationalFunction, mapping: RationalFunction, name: str, values: tuple[Expr, ...]
    ) -> Iterator[Plan]:
        entry = instantiate_entry(name, values)
        direction = self.oracle.require_strict_sign(functions.differentiate(mapping, self.name))
        coefficient = integrand / self._normalize_entry(mapping, name, values) * direction
        if self.name in coefficient.free_variables or not self.region.satisfies_relations(entry.hypotheses):
            return
        bounds = tuple(self.find_end_values(build_expression(mapping))[::direction])
        if bounds == entry.term.operands:
            function = make_lambda(build_expression(mapping), self.variable)
            arguments = (self.term, function, direction > 0, build_expression(coefficient), entry.term)
            yield [("integral_substitution", arguments), ("table_entry", (name, values))]

    def _plan_transform_lookup(self, integrand: RationalFunction) -> Iterator[Plan]:
        """Reduce an integral with a sinusoid over a half-line to a sine or cosine transform of the table."""
        angles = [node.args[0] for node in walk(self.body) if node.operator in (Operator.SIN, Operator.COS)]
        frequencies = [functions.differentiate(self.oracle.normalize(angle), self.name) for angle in angles]
        if self.bounds not in ([ZERO, None], [None, ZERO]) or any(
            self.name in each.free_variables for each in frequencies
        ):
            return
        distance = make_variable(self.name) * (1 if self.bounds[1] is None else -1)
        for frequency in dict.fromkeys(
            each * multiple for each in frequencies for multiple in (1, 2) if not each.is_zero
        ):
            for name, scale in self._generate_transform_scales(integrand, frequency):
                values = (build_expression(frequency / scale),) if TABLE[name].parameters else ()
                column = self._normalize_entry(distance * scale, name, values)
                if self.name not in (integrand / column).free_variables:
                    yield from self._plan_entry(integrand, distance * scale, name, values)
                elif solution := self.search.find_antiderivative(integrand, [column]):
                    yield from self._plan_antiderivative(solution[0], [(solution[1][0], column)])

    def _generate_transform_scales(
        self, integrand: RationalFunction, frequency: RationalFunction
    ) -> Iterator[tuple[str, RationalFunction]]:
        exponent = get_coefficients(get_exponent(integrand, self.name), self.search.generator, self.name)
        if exponent.keys() == {2}:
            yield "the Gaussian cosine transform", self.search.compute_square_root(-exponent[2])
            return
        for base in self._list_bases(integrand):
            coefficients = get_coefficients(base, self.search.generator, self.name)
            if coefficients.keys() == {0, 2}:
                yield (
                    "the Cauchy cosine transform",
                    self.search.compute_square_root(coefficients[2] / coefficients[0]),
                )
                return
        yield "Dirichlet's integral", frequency * self.region.get_sign(frequency)


def _list_nested_atoms(function: RationalFunction) -> list[Atom]:
    return [each for atom in function.ring.atoms for each in (atom, *_list_nested_atoms(atom.arg))]
