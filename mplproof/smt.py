"""Translates rational scalar statements to Z3, with the semantics of the statement language.

Z3's own conventions have no effect. Every term is real, so `/` does not round; every number is an exact
rational; a power is a product, so `0^0` is 1; and each divisor adds the condition that it is not 0, so that
an undefined claim is false and an undefined hypothesis is not satisfied.
"""

import math
import operator
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import z3

from mplproof.core.evidence import Point
from mplproof.core.expressions import Apply, Expr, Number, Relation, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.types import INTEGER, REAL

type Status = Literal["sat", "unsat", "unknown"]

RESOURCE_LIMIT = 4_000_000  # Z3's `rlimit` at effort 1: about half a second
TIMEOUT_SECONDS = 1.2  # at effort 1, for the parts of Z3 that ignore `rlimit`
MAX_EXPONENT = 1000  # nested exponents multiply
MAX_NUMBER_BITS = 10_000

COMPARATOR_FUNCTIONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}


class TranslationError(Exception):
    """A statement has no translation. The message is a noun phrase that names the unsupported part."""


class SolverResult(NamedTuple):
    status: Status
    point: Point | None = None  # if `status` is "sat": the model, if it can be written exactly


def is_valid(statement: Statement, effort: float = 1.0) -> bool:
    """Return True only if Z3 proves that the claim is defined and true wherever the hypotheses are."""
    return find_counterexample(statement, effort).status == "unsat"


def find_counterexample(statement: Statement, effort: float = 1.0) -> SolverResult:
    """Search for a point that satisfies the hypotheses and not the claim. `effort` scales the limits."""
    try:
        translation = Translation(statement)
        hypotheses = translation.translate_hypotheses()
        return translation.solve(
            [hypotheses, z3.Not(translation.translate_relation(statement.claim))], effort
        )
    except TranslationError:
        return SolverResult("unknown")


def get_integer_literal(expression: Expr) -> int | None:
    """Return the value of a possibly negated integer literal, or None for any other `expression`."""
    match expression:
        case Number(value) if value.denominator == 1:
            return int(value)
        case Apply(Operator.NEG, (operand,)) if (magnitude := get_integer_literal(operand)) is not None:
            return -magnitude
    return None


class Translation:
    """The Z3 terms of one statement. It has its own Z3 context, so that results are reproducible."""

    def __init__(self, statement: Statement) -> None:
        if any(declared_type not in (REAL, INTEGER) for _, declared_type in statement.variables):
            raise TranslationError("random variables")
        self.statement = statement
        self.context = z3.Context()
        self.variables = {name: z3.FreshReal("x", self.context) for name, _ in statement.variables}
        self.integers = [
            self.variables[name] for name, declared in statement.variables if declared == INTEGER
        ]
        self.definedness_conditions: list[z3.BoolRef] = []  # of the most recently translated relation
        self._terms: dict[Expr, z3.ArithRef] = {}

    def translate_hypotheses(self) -> z3.BoolRef:
        return self.make_conjunction([self.translate_relation(relation) for relation in self.statement.given])

    def translate_relation(self, relation: Expr) -> z3.BoolRef:
        """Return the formula which states that `relation` is defined and true."""
        if not isinstance(relation, Relation):
            raise TranslationError(f"`{relation.operator}`")
        if unsupported_comparators := set(relation.comparators) - COMPARATOR_FUNCTIONS.keys():
            raise TranslationError(f"`{min(unsupported_comparators)}`")
        self.definedness_conditions, self._terms = [], {}
        operands = relation.args
        links = list(map(self.translate_link, operands[:-1], relation.comparators, operands[1:], strict=True))
        return self.make_conjunction(self.definedness_conditions + links)

    def translate_link(self, left: Expr, comparator: str, right: Expr) -> z3.BoolRef:
        return COMPARATOR_FUNCTIONS[comparator](self.translate_term(left), self.translate_term(right))

    def make_conjunction(self, formulas: Iterable[z3.BoolRef]) -> z3.BoolRef:
        return z3.And(*formulas, self.context)

    def make_number(self, value: Fraction | int) -> z3.ArithRef:
        if max(value.numerator.bit_length(), value.denominator.bit_length()) > MAX_NUMBER_BITS:
            raise TranslationError("a number this long")
        return z3.RealVal(f"{value.numerator}/{value.denominator}", self.context)

    def translate_term(self, expression: Expr) -> z3.ArithRef:
        """Return the memoized result of `build_term`."""
        if expression not in self._terms:
            self._terms[expression] = self.build_term(expression)
        return self._terms[expression]

    def build_term(self, expression: Expr) -> z3.ArithRef:
        """Translate the outermost operator of `expression`. Subclasses extend this to more operators."""
        match expression:
            case Number(value):
                return self.make_number(value)
            case Variable(name):
                return self.variables[name]
            case Apply(Operator.ADD, args):
                return z3.Sum([self.translate_term(arg) for arg in args])
            case Apply(Operator.MUL, args):
                return z3.Product([self.translate_term(arg) for arg in args])
            case Apply(Operator.NEG, (operand,)):
                return -self.translate_term(operand)
            case Apply(Operator.DIV, (dividend, divisor)):
                return self.make_quotient(self.translate_term(dividend), self.translate_term(divisor))
            case Apply(Operator.POW, (base, exponent)) if (
                integer := get_integer_literal(exponent)
            ) is not None:
                if _compute_nested_exponent(expression) > MAX_EXPONENT:
                    raise TranslationError("a power this high")
                return self.make_power(self.translate_term(base), integer)
        raise TranslationError(f"`{expression.operator}`")

    def make_quotient(self, dividend: z3.ArithRef, divisor: z3.ArithRef) -> z3.ArithRef:
        self.definedness_conditions.append(divisor != 0)
        return dividend / divisor

    def make_power(self, base: z3.ArithRef, exponent: int) -> z3.ArithRef:
        product = z3.Product([base] * abs(exponent)) if exponent else self.make_number(1)
        return product if exponent >= 0 else self.make_quotient(self.make_number(1), product)

    def solve(self, formulas: list[z3.BoolRef], effort: float) -> SolverResult:
        """Decide `formulas` over the reals, where Z3 is complete, and then if necessary with integers."""
        formula = self.make_conjunction(formulas)
        status, model = run_solver(z3.Tactic("qfnra-nlsat", self.context).solver(), formula, effort)
        if status == "sat" and all(z3.is_true(model.eval(z3.IsInt(term), True)) for term in self.integers):
            return SolverResult(status, self._extract_point(model))
        if status == "unsat" or not self.integers:
            return SolverResult(status)
        substitutions = [(term, z3.ToReal(z3.FreshInt("n", self.context))) for term in self.integers]
        formula = z3.simplify(z3.substitute(formula, *substitutions), elim_to_real=True)
        status, model = run_solver(z3.Solver(ctx=self.context), formula, effort / 4)
        return SolverResult(status, self._extract_point(model, *substitutions) if status == "sat" else None)

    def _extract_point(
        self, model: z3.ModelRef, *substitutions: tuple[z3.ArithRef, z3.ArithRef]
    ) -> Point | None:
        try:
            return {
                name: _convert_model_value(model.eval(z3.substitute(term, *substitutions), True))
                for name, term in self.variables.items()
            }
        except TranslationError:
            return None


def run_solver(solver: z3.Solver, formula: z3.BoolRef, effort: float) -> tuple[Status, z3.ModelRef]:
    """Run `solver` on `formula` with limits scaled by `effort`. The model is None unless it is "sat"."""
    timeout_milliseconds = int(1000 * TIMEOUT_SECONDS * max(effort, 0.5))
    solver.set(rlimit=math.ceil(RESOURCE_LIMIT * effort) or 1, timeout=timeout_milliseconds)
    solver.add(formula)
    try:
        result = solver.check()
    except z3.Z3Exception:  # some parts of Z3 report exhausted memory or resources in this way
        return "unknown", None
    if result == z3.sat:
        return "sat", solver.model()
    return "unsat" if result == z3.unsat else "unknown", None


def _compute_nested_exponent(expression: Expr) -> int:
    """Return the largest product of integer exponents along a path in `expression`."""
    inner_exponent = max(map(_compute_nested_exponent, expression.args), default=1)
    if expression.operator is Operator.POW:
        return inner_exponent * abs(get_integer_literal(expression.args[1]) or 1)
    return inner_exponent


def _convert_model_value(value: z3.ArithRef) -> Expr:
    """Return a rational, or a root of a quadratic, as an expression."""
    if z3.is_rational_value(value):
        return Number(_convert_rational(value))
    if not z3.is_algebraic_value(value) or len(value.poly()) != 3:
        raise TranslationError("an algebraic number of degree above 2")
    c, b, a = map(_convert_rational, value.poly())  # a*x^2 + b*x + c
    vertex = -b / (2 * a)
    distance = make_call(Operator.SQRT, Number(vertex**2 - c / a))
    offset = distance if value.index() == 2 else -distance
    return Number(vertex) + offset if vertex else offset


def _convert_rational(value: z3.ArithRef) -> Fraction:
    text = value.as_string()
    if len(text) > MAX_NUMBER_BITS // 4:
        raise TranslationError("a number this long")
    return Fraction(text)
