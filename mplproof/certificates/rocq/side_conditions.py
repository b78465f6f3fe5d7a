"""Proofs that an expression is finite or an integer, following the kernel's subgoals for that."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from mplproof.certificates.rocq import ExportError
from mplproof.certificates.rocq.context import format_application
from mplproof.certificates.rocq.derivation import Derivation
from mplproof.certificates.rocq.formulas import format_formula, name_hypothesis
from mplproof.certificates.rocq.statements import format_rational
from mplproof.core.expressions import Apply, Binder, Expr, Number, Variable, make_relation
from mplproof.core.operators import Operator
from mplproof.kernel.goals import RelationGoal
from mplproof.kernel.operator_properties import get_properties
from mplproof.kernel.typecheck import get_integer_conditions
lazy from mplproof.certificates.rocq.sum_rules import prove_aggregate_finite

CLOSED_OPERATORS = (Operator.ADD, Operator.MUL, Operator.NEG, Operator.MIN, Operator.MAX, Operator.ABS)


def _apply_from_left(lemma: str, proofs: list[str]) -> str:
    """Apply a unary `lemma`, or a binary one repeatedly, to the `proofs` about an operator's arguments."""
    if len(proofs) == 1:
        return format_application(lemma, *proofs)
    return reduce(lambda left, right: format_application(lemma, left, right), proofs)


class IntegralityProver(NamedTuple):
    """Proves `is_integral` by the structure of an expression, from the proofs that its fields return."""

    prove_link: Callable[[Expr], str]
    prove_finite: Callable[[Expr], str]

    def prove_integral(self, expression: Expr) -> str:
        match expression:
            case Number(value):
                return f"(integral_leaf {format_rational(value)})"
            case Variable(name):
                return f"(integral_variable {name_hypothesis('int', name)})"
            case Apply(Operator.FLOOR | Operator.CEIL, (argument,)):
                return f"(integral_{expression.operator} {self.prove_finite(argument)})"
            case Apply(Operator.POW, (base, Number(value))) if value >= 0:
                return f"(integral_pow_natural {value} {self.prove_integral(base)})"
        proofs = [self.prove_integral(arg) for arg in expression.args]
        if expression.operator in CLOSED_OPERATORS:
            return _apply_from_left(f"integral_{expression.operator}", proofs)
        if expression.operator is Operator.POW:
            return format_application(
                "integral_pow", *proofs, self.prove_link(make_relation(expression.args[1], ">=", 0))
            )
        return format_application(f"integral_{expression.operator}", *proofs, self.prove_finite(expression))


class SideConditions(NamedTuple):
    """Proves side conditions under the hypotheses of `goal`, from the subgoals of `derivation`."""

    derivation: Derivation[RelationGoal]
    goal: RelationGoal

    def prove_link(self, link: Expr) -> str:
        return self.derivation.apply_subgoal_lemma(self.goal.with_claim(link))

    def prove_integral(self, expression: Expr) -> str:
        return IntegralityProver(self.prove_link, self.prove_finite).prove_integral(expression)

    def prove_finite(self, expression: Expr) -> str:
        """Return a proof of `is_finite expression`, from the subgoals of `logic.require_finite`."""
        if isinstance(expression, Binder):
            return prove_aggregate_finite(self, expression)
        properties = get_properties(expression.operator)
        match expression.operator, expression.args:
            case _, ():
                return f"(finite_value (eq_refl : {format_formula(expression)} = Fin _))"
            case Operator.ASINH, _:
                raise ExportError("the finiteness of asinh has no lemma in the Rocq library")
            case operator, args if properties.is_total and properties.is_finite:
                return _apply_from_left(f"finite_{operator}", [self.prove_finite(arg) for arg in args])
            case Operator.DIV, (dividend, Number(value)) if value != 0:
                nonzero = f"(ltac:(lra) : {format_rational(value)} <> 0)"
                return f"(finite_div_constant {self.prove_finite(dividend)} {nonzero})"
            case Operator.POW, (base, Number(value)) if value >= 0 and value.denominator == 1:
                return f"(finite_pow {value} {self.prove_finite(base)})"
            case Operator.DIV, (_, divisor):
                conditions = [make_relation(divisor, "!=", 0)]
            case Operator.BINARY_ENTROPY, (probability,):
                conditions = [make_relation(0, "<=", probability), make_relation(probability, "<=", 1)]
            case Operator.BINOMIAL, (n, _):
                condition = self.prove_link(make_relation(n, ">", -1))
                return format_application(
                    "finite_binomial", *map(self._require_integral, expression.args), condition
                )
            case _:
                difference_is_zero = self.prove_link(make_relation(expression - expression, "=", 0))
                return f"(finite_by_difference {format_formula(expression)} {difference_is_zero})"
        proofs = [*map(self.prove_finite, expression.args), *map(self.prove_link, conditions)]
        return format_application(f"finite_{expression.operator}", *proofs)

    def _require_integral(self, expression: Expr) -> str:
        """Return a proof that `expression` is an integer, although the kernel did not need one."""
        if get_integer_conditions(expression, self.goal.integers) is None:
            raise ExportError("the proof uses a binomial coefficient whose arguments may not be integers")
        return self.prove_integral(expression)
