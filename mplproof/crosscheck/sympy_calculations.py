"""The identities, derivatives and limits of a proof, derived again by SymPy.

Each check returns if SymPy agrees, and raises `GaveUp` or `Residue` if not. SymPy errs too, so a residue
counts only if mpmath, on the formula itself, takes SymPy's side.
"""

from contextlib import suppress
from fractions import Fraction
from typing import Literal

import sympy

from mplproof.core.evidence import Calculation, Point
from mplproof.core.expressions import PI, Expr, Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import substitute, walk
from mplproof.crosscheck.evaluation import truth
from mplproof.crosscheck.sympy_limits import T, limit
from mplproof.crosscheck.sympy_trees import Budget, GaveUp, to_sympy, to_tree
from mplproof.syntax.printers.phrases import format_point_suffix
from mplproof.syntax.printers.plain import format_plain

CALLS = 600_000  # for one calculation
CALLS_A_NODE = 200
PREDICTABLE_OPERATORS = (
    Operator.NUMBER,
    Operator.VARIABLE,
    Operator.ADD,
    Operator.NEG,
    Operator.MUL,
    Operator.DIV,
    Operator.POW,
    Operator.LN,
    Operator.LOG,
    Operator.LOG2,
    Operator.BINARY_ENTROPY,
    Operator.KL,
)
MAX_PREDICTABLE_NODES = 600  # nodes
type Limit = Expr | Literal["+oo", "-oo"]


class Residue(Exception):
    """SymPy's result certainly differs from the kernel's. The message says how."""


def check(calculation: Calculation, budget: Budget) -> None:
    (_check_limit if calculation.kind == "limit" else _check_formula)(calculation, budget)


def _check_formula(calculation: Calculation, budget: Budget) -> None:
    formula, result = calculation.formula, calculation.result
    if not isinstance(result, Expr):
        raise GaveUp
    if calculation.kind == "derivative":
        formula = make_call(Operator.DIFF, formula, Variable(calculation.variable or ""))
    difference = formula - result
    estimate = CALLS_A_NODE * sum(1 for _ in walk(difference)) if _has_predictable_cost(difference) else None
    residue = budget.run(CALLS, lambda: to_tree(to_sympy(difference, {})), estimate)
    if residue == Number(0):
        return
    points = calculation.points or ({},)
    truth_values = [truth(make_relation(residue, "=", 0), point) for point in points]
    for point, vanishing in zip(points, truth_values, strict=True):
        if (
            vanishing == "fails"
            and truth(make_relation(formula, "=", result), point, patient=True) == "fails"
        ):
            raise Residue(
                f"The proof takes {format_plain(formula)} to be {format_plain(result)}. "
                f"The residue {format_plain(residue)} is not 0{format_point_suffix(point)}."
            )
    if "fails" in truth_values or not {"holds", "tie"} & set(truth_values):
        raise GaveUp


def _has_predictable_cost(formula: Expr) -> bool:
    """Whether its size bounds SymPy's work. Then the calls need not be counted, which takes as long again."""
    parts = list(walk(formula))
    exponents = [part.args[1] for part in parts if part.operator == Operator.POW]
    has_integer_exponents = all(isinstance(n, Number) and n.value.denominator == 1 for n in exponents)
    others = [part.operator for part in parts if part.operator not in PREDICTABLE_OPERATORS]
    return len(parts) <= MAX_PREDICTABLE_NODES and has_integer_exponents and others in ([], [Operator.DIFF])


def _check_limit(calculation: Calculation, budget: Budget) -> None:
    """By continuity at every point if that applies, and else by SymPy's slow `limit` at the first."""
    points = calculation.points or ({},)
    if _is_continuous(calculation, points):
        with suppress(GaveUp):
            result: Limit = budget.run(CALLS, lambda: _value_there(calculation))
            for point in points:
                _compare(calculation, result, point)
            return
    _compare(calculation, budget.run(CALLS, lambda: _limit(calculation, points[0])), points[0])


def _is_continuous(calculation: Calculation, points: tuple[Point, ...]) -> bool:
    """Only floors, ceilings and 0^0 can jump at a point where a formula is defined."""
    x, towards, formula = calculation.variable or "", calculation.towards, calculation.formula
    if not isinstance(towards, Expr):
        return False
    if any(
        node.operator in (Operator.FLOOR, Operator.CEIL, Operator.POW) and x in node.args[-1].free_variables
        for node in walk(formula)
    ):
        return False
    there = {**points[0], x: substitute(towards, points[0])}
    return truth(make_relation(formula, "=", formula), there) in ("holds", "tie")


def _value_there(calculation: Calculation) -> Expr:
    towards = to_sympy(_approach(calculation, Number(0)), {})
    return to_tree(to_sympy(calculation.formula, {calculation.variable or "": towards}))


def _approach(calculation: Calculation, t: Expr) -> Expr:
    """The variable of a limit, as t falls to 0."""
    if isinstance(calculation.towards, Expr):
        return calculation.towards + t if calculation.side == "above" else calculation.towards - t
    return 1 / t if calculation.towards == "+oo" else -1 / t


def _limit(calculation: Calculation, point: Point) -> Limit:
    values = {name: to_sympy(value, {}) for name, value in point.items()}
    moving = to_sympy(_approach(calculation, Variable("")), values | {"": T})
    result = limit(to_sympy(calculation.formula, values | {calculation.variable or "": moving}))
    return "+oo" if result == sympy.oo else "-oo" if result == -sympy.oo else to_tree(result)


def _compare(calculation: Calculation, result: Limit, point: Point) -> None:
    x, ours, theirs = calculation.variable or "", _angle(result), _angle(calculation.result)
    agreement = truth(make_relation(ours, "=", theirs), point)
    if agreement in ("holds", "tie"):
        return
    close = {**point, x: substitute(_approach(calculation, Number(Fraction(1, 10**100))), point)}
    seen = _angle(calculation.formula)
    nearer = make_relation(
        2 * make_call(Operator.ABS, seen - ours), "<", make_call(Operator.ABS, seen - theirs)
    )
    if agreement != "fails" or truth(nearer, close, patient=True) != "holds":
        raise GaveUp
    taken, derived = (
        end if isinstance(end, str) else format_plain(end) for end in (calculation.result, result)
    )
    fixed = {name: value for name, value in point.items() if name != x}
    raise Residue(
        f"The proof takes the limit in {x} of {format_plain(calculation.formula)} to be {taken}. "
        f"It is {derived}{format_point_suffix(fixed)}."
    )


def _angle(value: Limit) -> Expr:
    """The arctangent, under which infinite limits compare like finite ones."""
    return make_call(Operator.ATAN, value) if isinstance(value, Expr) else PI / (2 if value == "+oo" else -2)
