"""Antiderivatives by undetermined coefficients, in the manner of Risch and Norman. They are suggestions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from math import prod

from mplproof.kernel.algebra import functions
from mplproof.kernel.algebra.rational_functions import (
    ONE,
    ZERO,
    Atom,
    Generator,
    RationalFunction,
    factorize,
    make_generator,
    make_polynomial,
    make_variable,
    multiply_all,
)
from mplproof.kernel.calculus.oracle import ParameterOracle
from mplproof.kernel.errors import KernelError
from mplproof.prover.calculus.linear_systems import solve_linear_combination

MAX_CANDIDATES = 90
_PRIMITIVE_KINDS = ("ln", "atan", "erfc")  # their derivatives do not contain them

type Combination = list[tuple[RationalFunction, RationalFunction]]  # pairs of a coefficient and a function


def split_terms(function: RationalFunction, is_selected: Callable[[Atom], bool]) -> list[RationalFunction]:
    """Split `function` into one summand for each monomial of its numerator in the selected atoms."""
    indices = [index for index, atom in enumerate(function.ring.atoms) if is_selected(atom)]
    generators = [make_generator(*function.ring.generators[index]) for index in indices]
    return [
        coefficient * multiply_all(map(pow, generators, exponents, strict=True)) / function.denominator
        for exponents, coefficient in function.collect_terms(indices).items()
    ]


def split_by_exponentials(function: RationalFunction, name: str) -> list[RationalFunction]:
    """Split `function` into summands that differentiation in `name` does not mix."""
    mixed = {
        atom
        for factor in _list_denominator_factors(function, name)
        if not factor.generator
        for atom in factor.ring.atoms
    }
    return split_terms(
        function, lambda atom: atom.kind == "exp" and name in atom.free_variables and atom not in mixed
    )


def _list_denominator_factors(function: RationalFunction, name: str) -> dict[RationalFunction, int]:
    return {
        factor: -exponent
        for factor, exponent in factorize(function)[1]
        if exponent < 0 and name in factor.free_variables
    }


def get_exponent(function: RationalFunction, name: str) -> RationalFunction:
    """Return the sum of the arguments of the exponential factors of `function` that depend on `name`."""
    exponent = ZERO
    for factor, power in factorize(function)[1]:
        if factor.generator and factor.generator[0].kind == "exp" and name in factor.free_variables:
            exponent += factor.generator[0].arg * power / factor.generator[1]
    return exponent


def get_coefficients(
    function: RationalFunction, generator: Generator, name: str
) -> dict[int, RationalFunction]:
    """Return `function` as a Laurent polynomial in `generator`, or {} if `name` occurs in any other way."""
    varying = [each for each in function.ring.generators if name in each[0].free_variables]
    if varying != [generator]:
        return {}
    index = function.ring.generators.index(generator)
    shift = int(function.denominator_poly.degrees()[index])
    denominator = function.denominator / make_generator(*generator) ** shift
    if name in denominator.free_variables:
        return {}
    return {
        powers[0] - shift: value / denominator for powers, value in function.collect_terms([index]).items()
    }


class AntiderivativeSearch:
    """Searches in the variable `name`. Branches are those of the sample of `oracle`."""

    def __init__(self, name: str, oracle: ParameterOracle) -> None:
        self.name, self.oracle, self.variable = name, oracle, make_variable(name)
        self.generator: Generator = (Atom("var", name=name), 1)

    def find_antiderivative(
        self, integrand: RationalFunction, extra_integrands: Sequence[RationalFunction] = ()
    ) -> tuple[Combination, list[RationalFunction]] | None:
        """Return F and coefficients c such that `integrand` is F' + sum of c times `extra_integrands`."""
        candidates = list(dict.fromkeys(self._generate_candidates(integrand)))
        if len(candidates) > MAX_CANDIDATES:
            return None
        columns = [functions.differentiate(candidate, self.name) for candidate in candidates]
        solution = solve_linear_combination(integrand, [*columns, *extra_integrands], self.name)
        if solution is None:
            return None
        pairs = zip(solution, candidates, strict=False)
        return [pair for pair in pairs if not pair[0].is_zero], solution[len(candidates) :]

    def compute_square_root(self, function: RationalFunction) -> RationalFunction:
        return functions.power(function, functions.HALF, self.oracle)

    def _generate_candidates(self, integrand: RationalFunction) -> Iterator[RationalFunction]:
        seeds = [integrand]
        for index, (atom, _) in enumerate(integrand.ring.generators):
            if atom.kind in _PRIMITIVE_KINDS and self.name in atom.free_variables:  # what parts leave
                partial = make_polynomial(integrand.ring, integrand.numerator_poly.derivative(index))
                derivative = functions.differentiate(make_generator(atom), self.name)
                seeds.append(self.variable * derivative * partial / integrand.denominator)
            if atom.kind == "exp" and any(
                self.name in inner.free_variables and inner.kind not in ("var", "ln")
                for inner in atom.arg.ring.atoms
            ):
                yield integrand / functions.differentiate(atom.arg, self.name)  # the chain rule
        for seed in seeds:
            if not seed.is_zero:
                yield from self._generate_monomials(seed)
                yield from self._generate_special_functions(seed)

    def _generate_monomials(self, seed: RationalFunction) -> Iterator[RationalFunction]:
        """Yield monomials near those of `seed`, over its denominator with each multiplicity reduced."""
        factors = _list_denominator_factors(seed, self.name)
        mixed = {atom for factor in factors if not factor.generator for atom in factor.ring.atoms}
        base = ONE
        for factor, multiplicity in factors.items():
            is_exponential = factor.generator is not None and factor.generator[0].kind == "exp"
            base /= factor ** (multiplicity if is_exponential else multiplicity - 1)
        exponents: dict[Generator, range] = {}
        degrees = zip(seed.numerator_poly.degrees(), seed.denominator_poly.degrees(), strict=True)
        for generator, (top_degree, bottom_degree) in zip(seed.ring.generators, degrees, strict=True):
            (atom, root_index), degree = generator, int(max(top_degree, bottom_degree - 1))
            if self.name not in atom.free_variables:
                continue
            if atom.kind in ("sin", "cos"):
                cosine = (Atom("cos", atom.arg), 1)
                exponents[Atom("sin", atom.arg), 1] = range(2)
                exponents[cosine] = range(max(len(exponents.get(cosine, ())), 1) + degree)
            elif atom.kind == "exp" and atom not in mixed:
                exponents[generator] = range(int(top_degree), int(top_degree) + 1)
            elif atom.kind == "root":
                exponents[generator] = range(root_index)
            else:
                exponents[generator] = range(degree + 1 + (root_index if atom.kind != "exp" else 0))
        if all(atom.kind != "var" for atom, _ in exponents):
            exponents[self.generator] = range(2)
        if prod(map(len, exponents.values())) <= MAX_CANDIDATES:
            generators = [make_generator(*generator) for generator in exponents]
            for powers in product(*exponents.values()):
                yield base * multiply_all(map(pow, generators, powers, strict=True))
        yield self.variable

    def _generate_special_functions(self, seed: RationalFunction) -> Iterator[RationalFunction]:
        factors = list(_list_denominator_factors(seed, self.name))
        for factor in factors:
            with suppress(KernelError):
                yield functions.ln(factor * self.oracle.require_strict_sign(factor), self.oracle)
                yield from self._generate_for_denominator(factor)
        for atom, root_index in seed.ring.generators:
            if atom.kind == "root" and root_index == 2 and self.name in atom.free_variables:
                with suppress(KernelError):
                    yield from self._generate_for_radical(seed, factors)
                break
        with suppress(KernelError):
            yield from self._generate_error_functions(get_exponent(seed, self.name))

    def _generate_for_denominator(self, factor: RationalFunction) -> Iterator[RationalFunction]:
        """Yield the inverse tangents and logarithms whose derivatives have the denominator `factor`."""
        for generator in factor.ring.generators:
            coefficients, argument = (
                get_coefficients(factor, generator, self.name),
                make_generator(*generator),
            )
            degree = max(coefficients, default=0)
            if degree == 1 and generator[0].kind in ("sin", "cos") and 0 in coefficients:  # 1/(1 + c cos x)
                ratio = coefficients[1] / coefficients[0]
                partner = functions.differentiate(argument, self.name) / functions.differentiate(
                    generator[0].arg, self.name
                )
                root = self.compute_square_root(ONE - ratio * ratio)
                yield functions.atan(ratio * partner / (ratio * argument + root + 1))
            if degree in (2, 4) and coefficients.keys() <= {0, degree // 2, degree}:
                shifted = argument ** (degree // 2) + coefficients.get(degree // 2, ZERO) / (
                    coefficients[degree] * 2
                )
                yield from self._generate_for_quadratic(
                    shifted, factor / coefficients[degree] - shifted * shifted
                )

    def _generate_for_quadratic(
        self, shifted: RationalFunction, constant: RationalFunction
    ) -> Iterator[RationalFunction]:
        """Yield a primitive of a multiple of 1/(u^2 + `constant`), at u = `shifted`."""
        sign = self.oracle.require_strict_sign(constant)
        root = self.compute_square_root(constant * sign)
        if sign > 0:
            yield functions.atan(shifted / root)
        else:
            ratio = (shifted - root) / (shifted + root)
            yield functions.ln(ratio * self.oracle.require_strict_sign(ratio), self.oracle)

    def _generate_for_radical(
        self, seed: RationalFunction, factors: list[RationalFunction]
    ) -> Iterator[RationalFunction]:
        """Yield the primitives that a square root of a polynomial of degree at most 2 introduces."""
        roots = [
            make_generator(atom, 2)
            for atom, root_index in seed.ring.generators
            if root_index == 2 and atom.kind in ("root", "var") and self.name in atom.free_variables
        ]
        radical = multiply_all(roots)
        radicand = get_coefficients(radical * radical, self.generator, self.name)
        leading, linear, constant = (radicand.get(power, ZERO) for power in (2, 1, 0))
        degree = max(radicand, default=0)
        if degree == 2:
            shifted = self.variable + linear / (leading * 2)
            sign = self.oracle.require_strict_sign(leading)
            scaled = shifted * self.compute_square_root(leading * sign)
            total = scaled + radical
            yield (
                functions.atan(scaled / radical)
                if sign < 0
                else functions.ln(total * self.oracle.require_strict_sign(total), self.oracle)
            )
        for factor in factors:
            divisor = get_coefficients(factor, self.generator, self.name)
            with suppress(KernelError):
                if degree == 1 and max(divisor, default=0) == 1:
                    yield from self._generate_for_quadratic(
                        radical, divisor.get(0, ZERO) / divisor[1] * linear - constant
                    )
                elif degree == 2 and linear.is_zero and divisor.keys() == {0, 2}:
                    offset = divisor[0] / divisor[2]
                    if not (difference := constant - leading * offset).is_zero:
                        yield from self._generate_for_quadratic(self.variable / radical, offset / difference)
                elif degree == 2 and linear.is_zero and divisor.keys() == {1}:
                    yield from self._generate_for_quadratic(radical, -constant)

    def _generate_error_functions(self, exponent: RationalFunction) -> Iterator[RationalFunction]:
        """Yield erfc(u) for each u such that `exponent` + u^2 is constant."""
        for generator in exponent.ring.generators:
            coefficients, argument = (
                get_coefficients(exponent, generator, self.name),
                make_generator(*generator),
            )
            powers = coefficients.keys() - {0}
            if powers in ({2}, {1, 2}):
                shifted = argument + coefficients.get(1, ZERO) / (coefficients[2] * 2)
                yield functions.erfc(shifted * self.compute_square_root(-coefficients[2]))
            elif len(powers) == 1 or (len(powers) == 2 and sum(powers) == 0):
                first, *others = (
                    self.compute_square_root(-coefficients[each] * argument**each) for each in powers
                )
                for sign in (1, -1):
                    yield functions.erfc(first + sum(others, ZERO) * sign)
