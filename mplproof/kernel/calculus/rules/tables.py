"""The integrals and series that are assumed, each with its source. A theorem lists those that it uses.

GR is Gradshteyn and Ryzhik, Table of Integrals, Series, and Products.
"""

from collections.abc import Iterator
from fractions import Fraction
from math import factorial as integer_factorial
from typing import NamedTuple

from flint import fmpq

from mplproof.core.expressions import (
    INFINITY,
    PI,
    Apply,
    Binder,
    Expr,
    Number,
    Variable,
    make_call,
    make_relation,
)
from mplproof.core.operators import Operator
from mplproof.core.traversal import substitute
from mplproof.kernel.calculus.expander import atan, cos, exp, gamma, ln, sin, sqrt
from mplproof.kernel.calculus.rules.subgoals import check_numbers, replace_term
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.goals import TypedGoal, typed_rule

MAX_ZETA_ARGUMENT = 12
DUPLICATION_FORMULA = "Legendre's duplication formula"
a, b, k, u, x = map(Variable, "abkux")
ONE = Number(1)


class TableEntry(NamedTuple):
    """`term` converges to `value` for all real values of its variables that satisfy `hypotheses`."""

    term: Binder
    value: Expr
    hypotheses: tuple[Expr, ...]
    source: str

    @property
    def parameters(self) -> list[str]:
        return sorted(self.term.free_variables)


def _make_integral(body: Expr, high: Expr = INFINITY) -> Binder:
    return Binder(Operator.INTEGRAL, body, u, (Number(0), high))


def _make_series(body: Expr, low: int = 0) -> Binder:
    return Binder(Operator.SERIES, body, k, (Number(low),))


def _make_range(low: Expr | int, comparators: str, variable: Expr, high: Expr | int) -> tuple[Expr, Expr]:
    lower, upper = comparators.split()
    return make_relation(low, lower, variable), make_relation(variable, upper, high)


def _make_factorial(argument: Expr) -> Expr:
    return make_call(Operator.FACTORIAL, argument)


def _generate_zeta_entries() -> Iterator[tuple[str, TableEntry]]:
    for power in range(2, MAX_ZETA_ARGUMENT + 1, 2):
        bernoulli = abs(fmpq.bernoulli(power))
        zeta = Fraction(int(bernoulli.p) * 2 ** (power - 1), int(bernoulli.q) * integer_factorial(power))
        for name, body, fraction, source in (
            (f"zeta({power})", 1 / k**power, Fraction(1), "DLMF 25.6.2"),
            (
                f"alternating zeta({power})",
                _SIGN / k**power,
                Fraction(2, 2**power) - 1,
                "DLMF 25.2.3, 25.6.2",
            ),
            (
                f"odd zeta({power})",
                1 / (2 * k - 1) ** power,
                1 - Fraction(1, 2**power),
                "DLMF 25.2.2, 25.6.2",
            ),
        ):
            yield name, TableEntry(_make_series(body, 1), Number(zeta * fraction) * PI**power, (), source)


_SIGN = Number(-1) ** k
_POSITIVE_A, _POSITIVE_B = make_relation(a, ">", 0), make_relation(b, ">", 0)
_UNIT_DISK = _make_range(-1, "< <", x, 1)
_EVEN_TERM, _ODD_TERM = x ** (2 * k) / _make_factorial(2 * k), x ** (2 * k + 1) / _make_factorial(2 * k + 1)

TABLE: dict[str, TableEntry] = {
    "the gamma integral": TableEntry(
        _make_integral(u ** (a - 1) * exp(-u)), gamma(a), (_POSITIVE_A,), "DLMF 5.2.1"
    ),
    "the derivative of the gamma integral": TableEntry(
        _make_integral(u ** (a - 1) * exp(-u) * ln(u)),
        gamma(a) * Apply(Operator.POLYGAMMA, (a,), order=0),
        (_POSITIVE_A,),
        "DLMF 5.9.19",
    ),
    "the beta integral": TableEntry(
        _make_integral(u ** (a - 1) * (1 - u) ** (b - 1), ONE),
        gamma(a) * gamma(b) / gamma(a + b),
        (_POSITIVE_A, _POSITIVE_B),
        "DLMF 5.12.1",
    ),
    "the trigonometric beta integral": TableEntry(
        _make_integral(sin(u) ** a * cos(u) ** b, PI / 2),
        gamma((a + 1) / 2) * gamma((b + 1) / 2) / (2 * gamma((a + b) / 2 + 1)),
        (make_relation(a, ">", -1), make_relation(b, ">", -1)),
        "DLMF 5.12.2",
    ),
    "the reflection integral": TableEntry(
        _make_integral(u ** (a - 1) * (1 - u) ** -a, ONE),
        PI / sin(PI * a),
        _make_range(0, "< <", a, 1),
        "DLMF 5.5.3, 5.12.1",
    ),
    "the zeta integral": TableEntry(
        _make_integral(u ** (a - 1) / (exp(u) - 1)),
        gamma(a) * _make_series(1 / k**a, 1),
        (make_relation(a, ">", 1),),
        "DLMF 25.5.1",
    ),
    "the alternating zeta integral": TableEntry(
        _make_integral(u ** (a - 1) / (exp(u) + 1)),
        -gamma(a) * _make_series(_SIGN / k**a, 1),
        (_POSITIVE_A,),
        "DLMF 25.5.3",
    ),
    "Dirichlet's integral": TableEntry(_make_integral(sin(u) / u), PI / 2, (), "DLMF 6.2.14"),
    "the Gaussian cosine transform": TableEntry(
        _make_integral(exp(-(u**2)) * cos(a * u)), sqrt(PI) / 2 * exp(-(a**2) / 4), (), "GR 3.896.4"
    ),
    "the Cauchy cosine transform": TableEntry(
        _make_integral(cos(a * u) / (1 + u**2)), PI / 2 * exp(-make_call(Operator.ABS, a)), (), "GR 3.723.2"
    ),
    "the log-sine integral": TableEntry(
        _make_integral(ln(sin(u)), PI / 2), -PI * ln(Number(2)) / 2, (), "GR 4.224.3"
    ),
    "the geometric series": TableEntry(_make_series(x**k), 1 / (1 - x), _UNIT_DISK, "DLMF 4.6.7"),
    "the exponential series": TableEntry(_make_series(x**k / _make_factorial(k)), exp(x), (), "DLMF 4.2.19"),
    "the sine series": TableEntry(_make_series(_SIGN * _ODD_TERM), sin(x), (), "DLMF 4.19.1"),
    "the cosine series": TableEntry(_make_series(_SIGN * _EVEN_TERM), cos(x), (), "DLMF 4.19.2"),
    "the sinh series": TableEntry(_make_series(_ODD_TERM), make_call(Operator.SINH, x), (), "DLMF 4.33.1"),
    "the cosh series": TableEntry(_make_series(_EVEN_TERM), make_call(Operator.COSH, x), (), "DLMF 4.33.2"),
    "the logarithmic series": TableEntry(
        _make_series(x**k / k, 1), -ln(1 - x), _make_range(-1, "<= <", x, 1), "DLMF 4.6.1"
    ),
    "the arctangent series": TableEntry(
        _make_series(_SIGN * x ** (2 * k + 1) / (2 * k + 1)),
        atan(x),
        _make_range(-1, "<= <=", x, 1),
        "DLMF 4.24.3",
    ),
    "the atanh series": TableEntry(
        _make_series(x ** (2 * k + 1) / (2 * k + 1)), make_call(Operator.ATANH, x), _UNIT_DISK, "DLMF 4.38.5"
    ),
    "the binomial series": TableEntry(
        _make_series(make_call(Operator.BINOMIAL, a, k) * x**k),
        (1 + x) ** a,
        (make_relation(a, ">", -1), *_UNIT_DISK),
        "DLMF 4.6.7",
    ),
    "the negative binomial series": TableEntry(
        _make_series(gamma(k + a) / (gamma(a) * _make_factorial(k)) * x**k),
        (1 - x) ** -a,
        (_POSITIVE_A, *_UNIT_DISK),
        "DLMF 15.4.6",
    ),
    "the central binomial series": TableEntry(
        _make_series(make_call(Operator.BINOMIAL, 2 * k, k) * x**k),
        1 / sqrt(1 - 4 * x),
        _make_range(-1, "< <", 4 * x, 1),
        "DLMF 15.4.6",
    ),
    "the paired series for ln 2": TableEntry(
        _make_series(1 / (2 * k * (2 * k - 1)), 1), ln(Number(2)), (), "GR 0.238.1"
    ),
    "the paired series for pi": TableEntry(
        _make_series(1 / ((4 * k + 1) * (4 * k + 3))), PI / 8, (), "DLMF 4.24.3"
    ),
    "the dilogarithm at 1/2": TableEntry(
        _make_series(1 / (Number(2) ** k * k**2), 1), PI**2 / 12 - ln(Number(2)) ** 2 / 2, (), "DLMF 25.12.6"
    ),
    **dict(_generate_zeta_entries()),
}


def instantiate_entry(name: str, values: tuple[Expr, ...]) -> TableEntry:
    """Return the entry `name` with `values` for its parameters, which are in alphabetical order."""
    entry = TABLE.get(name)
    if entry is None or len(values) != len(entry.parameters):
        raise KernelError(f"no table entry {name!r} takes {len(values)} values")
    assignment = dict(zip(entry.parameters, values, strict=True))
    term = substitute(entry.term, assignment)
    assert isinstance(term, Binder)
    hypotheses = tuple(substitute(hypothesis, assignment) for hypothesis in entry.hypotheses)
    return TableEntry(term, substitute(entry.value, assignment), hypotheses, entry.source)


@typed_rule("gamma_duplication", "text", "expression", dependency_kind="axiom")
def apply_duplication_formula(goal: TypedGoal, name: str, argument: Expr) -> list[TypedGoal]:
    """gamma(z) = 2^(1 - 2z) sqrt(pi) gamma(2z)/gamma(z + 1/2) for z > 0 (DLMF 5.5.5). z is `argument`."""
    if name != DUPLICATION_FORMULA:
        raise KernelError(f"the name of this axiom is {DUPLICATION_FORMULA!r}")
    check_numbers(goal, argument)
    value = Number(2) ** (1 - 2 * argument) * sqrt(PI) * gamma(2 * argument) / gamma(argument + ONE / 2)
    return [*goal.require(make_relation(argument, ">", 0)), replace_term(goal, gamma(argument), value)]


@typed_rule("table_entry", "text", "expressions", dependency_kind="axiom")
def apply_table_entry(goal: TypedGoal, name: str, values: tuple[Expr, ...]) -> list[TypedGoal]:
    """The term of the entry `name` has its listed value, at finite `values` that satisfy its hypotheses."""
    check_numbers(goal, *values)
    entry = instantiate_entry(name, values)
    return [
        *goal.require_defined(*values),
        *goal.require(*entry.hypotheses),
        replace_term(goal, entry.term, entry.value),
    ]
