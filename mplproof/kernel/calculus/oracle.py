"""Signs of normal forms in a statement's parameters, each recorded as an obligation."""

from collections.abc import Callable, Mapping
from fractions import Fraction

from flint import arb, fmpq

from mplproof.core.expressions import Binder, Expr
from mplproof.core.statements import is_scalar_expression
from mplproof.kernel.algebra.cells import ObligationCollector, make_cell
from mplproof.kernel.algebra.normalizer import Normalizer
from mplproof.kernel.algebra.rational_functions import RationalFunction, factorize, make_variable
from mplproof.kernel.algebra.trivial_signs import Fibre
from mplproof.kernel.algebra.values import PointBatch, get_ball_sign
from mplproof.kernel.errors import KernelError


class UnknownSignError(KernelError):
    """The enclosure of `function` at the sample point contains 0."""

    def __init__(self, function: RationalFunction) -> None:
        super().__init__("the sign of an expression cannot be determined")
        self.function = function


class ParameterOracle(ObligationCollector):
    """Reads the signs of parameter expressions at `sample`, and records each in `sign_conditions`.

    A calculation that uses this oracle is valid at every point that satisfies `sign_conditions`, and at
    which each series or integral in `range_conditions` has a value when cut off at any finite upper limit.
    So `sample` is not trusted, and the set of such points need not be connected. An expression with no
    parameter has a certified sign.
    """

    def __init__(
        self,
        sample: Mapping[str, Fraction],
        integers: frozenset[str] = frozenset(),
        enclose_constant: Callable[[Expr], arb] | None = None,
    ) -> None:
        super().__init__(make_cell(tuple(Fibre(name, None, None) for name in sorted(sample))), [])
        self.names, self.integers = frozenset(sample), integers
        self.sign_conditions: dict[RationalFunction, bool] = {}  # f > 0 if True, and f >= 0 if False
        self.range_conditions: list[Binder] = []
        self._constants: dict[str, Expr] = {}
        self._enclose_constant = enclose_constant
        self._point = PointBatch(1)
        for name, value in sample.items():
            self._point.columns[name] = [arb(fmpq(value.numerator, value.denominator))]
        self._normalizer = Normalizer(self, {}, integers)

    def normalize(self, expression: Expr) -> RationalFunction:
        """Return the normal form of `expression`, which is in the parameters and uses natural logarithms."""
        if not (is_scalar_expression(expression) and expression.free_variables <= self.names):
            raise KernelError("expected a scalar expression in the parameters")
        return self._normalizer.normalize_finite(expression)

    def define_constant(self, value: Expr) -> RationalFunction:
        """Return an opaque variable for `value`, a finite number that has no normal form."""
        name = next((name for name, known in self._constants.items() if known == value), None)
        name = name or f"#constant{len(self._constants)}"
        self._constants[name] = value
        return make_variable(name)

    def evaluate_at_sample(self, function: RationalFunction) -> arb:
        for name in function.free_variables - self._point.columns.keys():
            value = self._constants.get(name)
            if value is None or value.free_variables or self._enclose_constant is None:
                raise KernelError("the constant term of a sum is unknown")
            self._point.columns[name] = [self._enclose_constant(value)]
        return self._point.evaluate(function)[0]

    def bound_magnitude(self, function: RationalFunction) -> arb:
        """Return an upper bound on the absolute value of `function`, or nan if it has a variable."""
        return arb.nan() if function.free_variables else self.evaluate_at_sample(function).abs_upper()

    def get_known_sign(self, function: RationalFunction) -> int:
        """Return the strict sign of `function` if it needs no new condition, and otherwise 0."""
        if function.rational is not None:
            return (function.rational > 0) - (function.rational < 0)
        coefficient, powers = factorize(function)
        sign = 1 if coefficient > 0 else -1
        for factor, exponent in powers:
            sign *= self._get_known_factor_sign(factor) ** abs(exponent)
        return sign

    def _get_known_factor_sign(self, factor: RationalFunction) -> int:
        if not factor.free_variables:
            return get_ball_sign(self.evaluate_at_sample(factor))
        if factor.generator and (
            factor.generator[0].kind in ("exp", "root", "erfc") or factor.generator[1] > 1
        ):
            return 1
        return 1 if self.sign_conditions.get(factor) else -1 if self.sign_conditions.get(-factor) else 0

    def require_strict_sign(self, f: RationalFunction) -> int:
        if f.is_zero:
            raise UnknownSignError(f)
        if f.rational is not None:
            return self.get_known_sign(f)
        coefficient, powers = factorize(f)
        sign = 1 if coefficient > 0 else -1
        for factor, exponent in powers:
            sign *= (self._get_known_factor_sign(factor) or self._require_factor_sign(factor)) ** abs(
                exponent
            )
        return sign

    def _require_factor_sign(self, factor: RationalFunction) -> int:
        sign = get_ball_sign(self.evaluate_at_sample(factor))
        if not sign:
            raise UnknownSignError(factor)
        self.add_obligation(factor * sign, strict=True)
        return sign

    def get_sample_sign(self, f: RationalFunction) -> int:
        """Require the sign too: callers on a cell infer it from connectedness, which is unavailable here."""
        return self.require_strict_sign(f)

    def require_weak_sign(self, f: RationalFunction) -> int:
        if f.is_zero:
            return 1
        sign = get_ball_sign(self.evaluate_at_sample(f)) or 1
        self.add_obligation(f * sign, strict=False)
        return sign

    def require_floor(self, function: RationalFunction) -> RationalFunction:
        if function.free_variables:
            raise KernelError("the floor of a parameter has no normal form")
        return super().require_floor(function)

    def is_trivially_positive(self, f: RationalFunction, strict: bool) -> bool:
        return self.get_known_sign(f) > 0 or (f.is_zero and not strict)

    def add_obligation(self, f: RationalFunction, strict: bool) -> None:
        if self.is_trivially_positive(f, strict):
            return
        if f.free_variables.isdisjoint(self.names):
            if not self.evaluate_at_sample(f) > 0:
                raise UnknownSignError(f)
        elif f.free_variables <= self.names:
            self.sign_conditions[f] = strict or self.sign_conditions.get(f, False)
        else:
            raise KernelError("a sign depends on both a parameter and the constant term of a sum")
