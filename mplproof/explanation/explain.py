"""The outline of a proof, and the calculations in it that other engines repeat."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import Literal

from flint import arb, ctx

from mplproof.core.evidence import Calculation, Line, Point, Step
from mplproof.core.expressions import Expr, Number, make_call, split_links
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement, is_scalar
from mplproof.core.traversal import substitute, walk
from mplproof.explanation.sentences import explain_step
from mplproof.kernel.algebra.cells import Cell, ObligationCollector, SignGoal
from mplproof.kernel.algebra.functions import differentiate
from mplproof.kernel.algebra.rational_functions import RationalFunction
from mplproof.kernel.algebra.values import PRECISION_BITS, PointBatch, build_expression
from mplproof.kernel.goals import Goal, RelationGoal, make_goal, make_root_goal
from mplproof.kernel.replay import iterate_steps
from mplproof.kernel.rules.sign_rules import compute_end_limit, divide_by_positive
from mplproof.prover.display import simplify_for_display
from mplproof.prover.probe import get_samples
lazy from mplproof.explanation.typed import iterate_typed_lines
lazy from mplproof.prover.tactics.entropy import make_shannon_outline as entropy_outline

LN_2 = make_call(Operator.LN, 2)
MAX_LINES = 36
MAX_CALCULATIONS = 24
INTEGER_DEPENDENT_OPERATORS = (
    Operator.FLOOR,
    Operator.CEIL,
    Operator.BINOMIAL,
    Operator.SUM,
    Operator.PRODUCT,
    Operator.POW,
)  # may need the integer variables to be integers


def make_outline(statement: Statement, proof: Step) -> tuple[Line, ...]:
    if proof.rule == "shannon":
        return entropy_outline(statement, proof)
    with ctx.workprec(PRECISION_BITS):
        if proof.rule == "typed":
            return tuple(
                _truncate_lines(list(iterate_typed_lines(make_root_goal(statement), proof)), MAX_LINES)
            )
        lines = list(explain_step(make_goal(statement), proof, 0))

    def format_part(part: str | Expr) -> str | Expr:
        return (
            part
            if isinstance(part, str)
            else simplify_for_display(_convert_to_bits(part) if statement.base == "2" else part)
        )

    lines = [Line(depth, tuple(map(format_part, parts))) for depth, parts in lines]
    return tuple(_truncate_lines(lines, MAX_LINES))


def _truncate_lines(lines: list[Line], max_line_count: int) -> list[Line]:
    """Return the first lines of each top-level part of `lines`, about `max_line_count` in all."""
    if len(lines) <= max_line_count:
        return lines
    depth = lines[0].depth
    starts = [i for i, line in enumerate(lines) if line.depth <= depth]
    parts = [lines[a:b] for a, b in pairwise([*starts, len(lines)])][:max_line_count]
    lines_per_part = max((max_line_count - len(parts)) // max(sum(len(part) > 1 for part in parts), 1), 1)
    kept = [line for part in parts for line in (part[0], *_truncate_lines(part[1:], lines_per_part))]
    if len(parts) < len(starts):
        kept.append(Line(depth, ("The certificate has the rest.",)))
    return kept


def _convert_to_bits(node: Expr) -> Expr:
    """Rewrite `node`, which is in nats, with `log`, H and KL to base 2."""
    in_bits = (
        node.operator is Operator.DIV
        and node.args[1] == LN_2
        and node.args[0].operator in (Operator.LN, Operator.BINARY_ENTROPY, Operator.KL)
    )
    inner = node.args[0] if in_bits else node
    inner = inner.with_args(*map(_convert_to_bits, inner.args))
    if in_bits:
        return make_call(Operator.LOG, *inner.args) if inner.operator is Operator.LN else inner
    return LN_2 * inner if inner.operator in (Operator.BINARY_ENTROPY, Operator.KL) else inner


def list_calculations(statement: Statement, proof: Step) -> tuple[Calculation, ...]:
    """Return the identities, derivatives and limits in `proof`, those in the most variables first."""
    if not is_scalar(statement):
        return ()
    with ctx.workprec(PRECISION_BITS):
        steps = [
            (goal, step)
            for goal, step in iterate_steps(statement, proof)
            if step.rule in ("conclude", "monotone", "hump", "shift")
            and isinstance(goal, RelationGoal | SignGoal)
        ]
        steps.sort(key=lambda pair: -len(pair[0].cell.fibres))
        results = {
            calculation._replace(points=()): calculation
            for pair in steps[:MAX_CALCULATIONS]
            for calculation in _generate_calculations(*pair)
        }
    return tuple(calculation for calculation in results.values() if calculation.points)[:MAX_CALCULATIONS]


def _generate_calculations(goal: Goal, step: Step) -> Iterator[Calculation]:
    collector, points = ObligationCollector(goal.cell, []), _list_rational_points(goal.cell)
    if isinstance(goal, RelationGoal):
        yield from _generate_identities(goal, collector, points)
        return
    x, divisor, *remainder = step.args
    h = divide_by_positive(goal.function, divisor, collector)
    if step.rule != "shift":
        yield Calculation("derivative", build_expression(h), build_expression(differentiate(h, x)), points, x)
    if step.rule == "hump":
        derivative = divide_by_positive(differentiate(h, x), remainder[0], collector)
        yield Calculation(
            "derivative",
            build_expression(derivative),
            build_expression(differentiate(derivative, x)),
            points,
            x,
        )
    for low_end in {"monotone": [remainder[0]], "hump": [True, False], "shift": [False]}[step.rule]:
        yield _make_limit_calculation(goal, h, x, low_end, points)


def _make_limit_calculation(
    goal: SignGoal, h: RationalFunction, x: str, low_end: bool, points: tuple[Point, ...]
) -> Calculation:
    value, bound = (
        compute_end_limit(h, x, low_end, ObligationCollector(goal.cell, [])),
        goal.cell.get_fibre(x)[1 if low_end else 2],
    )
    infinity: Literal["-oo", "+oo"] = "-oo" if low_end else "+oo"
    towards = build_expression(bound) if isinstance(bound, RationalFunction) else infinity
    side: Literal["above", "below"] = "above" if low_end else "below"
    return Calculation(
        "limit",
        build_expression(h),
        build_expression(value) if isinstance(value, RationalFunction) else "+oo",
        points,
        x,
        towards,
        side,
    )


def _generate_identities(
    goal: RelationGoal, collector: ObligationCollector, points: tuple[Point, ...]
) -> Iterator[Calculation]:
    fixed_values = {x: build_expression(value) for x, value in goal.fixed_values}
    nodes = [node for node in walk(goal.claim) if node.free_variables]
    if any(node.operator is Operator.DIFF and fixed_values for node in nodes):
        return
    if any(
        node.operator in INTEGER_DEPENDENT_OPERATORS and node.args[-1].free_variables & goal.integers
        for node in nodes
    ):
        return
    for link in split_links(goal.claim):
        left, right = map(goal.make_normalizer(collector).normalize, link.args)
        if (
            isinstance(left, RationalFunction)
            and isinstance(right, RationalFunction)
            and not any(node.operator in (Operator.SUM, Operator.PRODUCT) for node in nodes)
        ):
            yield Calculation(
                "identity",
                substitute(link.args[1] - link.args[0], fixed_values),
                build_expression(right - left),
                points,
            )


def _list_rational_points(cell: Cell) -> tuple[Point, ...]:
    """Return up to three rational points of `cell`, by rounding its samples."""
    columns, results = get_samples(cell).columns, []
    for i in (10, 4, 22, 17, 7, 13) if columns else (0,):
        if all(1e-6 < abs(column[i]) < 1e3 for column in columns.values()):
            point = {x: Fraction(f"{float(column[i]):.5g}") for x, column in columns.items()}
            batch = PointBatch(1)
            batch.columns = {x: [arb(q.numerator) / q.denominator] for x, q in point.items()}
            if all(batch.evaluate(difference)[0] > 0 for difference in cell.bound_distances):
                results.append({x: Number(q) for x, q in point.items()})
    return tuple(results[:3])
