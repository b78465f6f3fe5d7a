"""The functions that authors use under a customary name, without a definition."""

from mplproof.analysis.lints.untyped.lookups import Definition, Signature
from mplproof.core.expressions import PI, Expr, Variable, make_call
from mplproof.core.operators import Operator

GAUSSIAN_NAMES = ("cal N", "phi", "varphi")

_X, _Y, _Z = Variable("#x"), Variable("#y"), Variable("#z")


def _make_gaussian_density(point: Expr, mean: Expr | int, variance: Expr | int) -> Expr:
    kernel = make_call(Operator.EXP, -((point - mean) ** 2) / (2 * variance))
    return kernel / make_call(Operator.SQRT, 2 * PI * variance)


def _define(name: str, argument_count: int, body: Expr) -> tuple[Signature, Definition]:
    parameters = (_X, _Y, _Z)[:argument_count]
    left = make_call(Operator.APPLY, Variable(name), *parameters)
    return Signature(name, 0, argument_count), Definition(
        left, body, tuple((each.name, 0.0) for each in parameters), 0
    )


def _apply_gamma(argument: Expr) -> Expr:
    return make_call(Operator.GAMMA, argument)


STANDARD_DEFINITIONS = dict(
    [
        *[_define(name, 3, _make_gaussian_density(_X, _Y, _Z)) for name in GAUSSIAN_NAMES],
        *[_define(name, 1, 1 / (1 + make_call(Operator.EXP, -_X))) for name in ("sigma", "sigmoid", "sigm")],
        _define("B", 2, _apply_gamma(_X) * _apply_gamma(_Y) / _apply_gamma(_X + _Y)),
    ]
)
