"""The parameter values that satisfy a goal's hypotheses, as far as samples can tell."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache

from mplproof.core.expressions import (
    Binder,
    Expr,
    Number,
    Relation,
    Variable,
    make_call,
    make_relation,
    split_links,
)
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement, is_scalar_expression
from mplproof.core.types import INTEGER, ScalarType, Type
from mplproof.kernel.algebra.rational_functions import RationalFunction
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.calculus.oracle import ParameterOracle
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.propositions import get_comparator
from mplproof.numeric.floats import compile_expression, is_satisfied
from mplproof.numeric.sampling import Domain

SAMPLE_ATTEMPTS = {"generic": 16, "round": 16}  # generic points come first, to serve as the oracle's sample
BOUNDARY_ATTEMPTS = {"generic": 4}
TOLERANCE = 1e-12  # a float of a smaller magnitude counts as 0
TIE_TOLERANCE = 1e-9  # the relative margin by which a strict relation must hold

type RuleCall = tuple[str, tuple[object, ...]]  # the name of a rule, and its arguments
type Plan = list[RuleCall]  # each rule applies to the last subgoal of the one before


class CaseSplitRequest(Exception):
    """A plan needs the sign of `function`, which is not constant on the region."""

    def __init__(self, function: RationalFunction) -> None:
        super().__init__()
        self.function = function


class SampleOracle(ParameterOracle):
    """An oracle for suggestions, which takes whatever is positive at its sample to be positive."""

    def is_trivially_positive(self, f: RationalFunction, strict: bool) -> bool:
        return bool(self.evaluate_at_sample(f) > 0)

    def add_obligation(self, f: RationalFunction, strict: bool) -> None:
        if f.free_variables:
            self.sign_conditions[f] = strict or self.sign_conditions.get(f, False)


class Region:
    def __init__(self, variables: tuple[tuple[str, Type], ...], given: tuple[Expr, ...]) -> None:
        scalars = tuple((name, declared) for name, declared in variables if isinstance(declared, ScalarType))
        self.names = frozenset(name for name, _ in scalars)
        self.integers = frozenset(name for name, declared in scalars if declared is INTEGER)
        hypotheses = tuple(
            each for each in given if is_scalar_expression(each) and each.free_variables <= self.names
        )
        hypotheses = tuple(each for each in hypotheses if not _is_reflexive(each))
        self.points = _sample_points(scalars, hypotheses, SAMPLE_ATTEMPTS)
        for hypothesis in hypotheses:
            if get_comparator(hypothesis) in ("<=", ">="):
                boundary = Relation(hypothesis.args, ("=",))
                self.points += _sample_points(scalars, (*hypotheses, boundary), BOUNDARY_ATTEMPTS)
        best = max(self.points[: SAMPLE_ATTEMPTS["generic"]], key=self._count_distinct_values, default={})
        self.sample = {name: Fraction(f"{value:.12g}") for name, value in best.items()}

    @staticmethod
    def _count_distinct_values(point: Mapping[str, float]) -> int:
        return len({abs(value) for value in point.values()} - {0, 1, 2})

    def satisfies_relations(self, relations: Sequence[Expr]) -> bool:
        """Return whether each of `relations` appears to hold on the whole region."""
        return all(_satisfies_relations(point, relations) for point in self.points)

    def list_sample_values(self, expression: Expr) -> tuple[Expr, ...]:
        """Return the `sample` argument of a rule about `expression`."""
        if not expression.free_variables <= self.sample.keys():
            raise KernelError("a parameter is not a scalar")
        return tuple(Number(self.sample[name]) for name in sorted(expression.free_variables))

    def make_oracle(self) -> ParameterOracle:
        return ParameterOracle(self.sample, self.integers)

    def make_sample_oracle(
        self, extra_values: Mapping[str, Fraction], is_integer: bool = False
    ) -> SampleOracle:
        """Return an oracle whose sample has `extra_values` too. They are integers if `is_integer`."""
        return SampleOracle(
            {**self.sample, **extra_values}, self.integers.union(extra_values if is_integer else ())
        )

    def check_conditions(self, oracle: ParameterOracle) -> None:
        """Raise `CaseSplitRequest` if a sign that `oracle` read for the parameters fails at another point."""
        for function, is_strict in oracle.sign_conditions.items():
            if function.free_variables <= self.names:
                evaluate = compile_expression(build_expression(function))
                if any(evaluate(point) < (TOLERANCE if is_strict else -TOLERANCE) for point in self.points):
                    raise CaseSplitRequest(function)

    def get_sign(self, function: RationalFunction) -> int:
        """Return the sign of `function` on the region, or raise `CaseSplitRequest`."""
        if function.is_zero:
            return 0
        oracle = self.make_oracle()
        sign = oracle.require_strict_sign(function)
        self.check_conditions(oracle)
        return sign


def _is_reflexive(relation: Expr) -> bool:
    return get_comparator(relation) in ("<=", ">=", "=") and relation.args[0] == relation.args[1]


def _sample_points(
    variables: tuple[tuple[str, Type], ...], hypotheses: tuple[Expr, ...], attempts: Mapping[str, int]
) -> list[Mapping[str, float]]:
    """Return points that satisfy `hypotheses`, from this many `attempts` in each sampling style."""
    domain = Domain(Statement(variables, hypotheses, make_relation(0, "=", 0)))
    samples = (
        values for style, count in attempts.items() for _, values in domain.generate_samples(count, style)
    )
    return [values for values in samples if _satisfies_relations(values, hypotheses)]


def _satisfies_relations(point: Mapping[str, float], relations: Sequence[Expr]) -> bool:
    """Return whether `relations` appear to hold at `point`, with a margin for the strict ones."""
    for link in (link for relation in relations for link in split_links(relation)):
        left, right = (compile_expression(side)(point) for side in link.args)
        comparator = get_comparator(link) or "="
        is_tie = abs(left - right) <= TIE_TOLERANCE * (abs(left) + abs(right))
        if not is_satisfied(left, comparator, right) or (is_tie and comparator in ("<", ">", "!=")):
            return False
    return True


def get_region(goal: TypedGoal) -> Region:
    return _make_region(goal.variables, goal.given)


_make_region = lru_cache(256)(Region)


def make_lambda(body: Expr, variable: Variable, is_integer: bool = False) -> Binder:
    return Binder(
        Operator.LAMBDA, body, variable, (make_call(Operator.INTEGERS if is_integer else Operator.REALS),)
    )
