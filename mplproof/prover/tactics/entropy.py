"""Proofs of Shannon inequalities: HiGHS picks the terms, and exact elimination finds their weights."""

import time
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations

from flint import fmpq, fmpq_mat
lazy import highspy

from mplproof.core.evidence import Line, Step
from mplproof.core.expressions import Expr, Number, Relation, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.kernel.errors import KernelError
from mplproof.kernel.rules.entropy import LinearInequality, build_shannon_problem, get_random_names
from mplproof.kernel.typecheck import get_comparator

MAX_VARIABLE_COUNT = 11  # for the program with every elemental inequality; there are 28,171 of them
MAX_SET_COUNT = 400  # for the small program
type Triple = tuple[int, int, int]  # I(a; b | c), as masks
type Column = dict[int | Expr | str, Fraction | int]


def prove(statement: Statement, deadline: float | None = None) -> Step | None:
    """Return a `shannon` step for `statement`, or None. Some true inequalities have no such proof."""
    try:
        given, targets = build_shannon_problem(statement)
    except KernelError:
        return None
    sums = []
    for goal in targets:
        sets = {key for bound in (goal, *given) for key in bound.form if isinstance(key, int)}
        results = (_find_terms(goal, given, triples, deadline) for triples in _generate_inequality_sets(sets))
        if (terms := next((terms for terms in results if terms is not None), None)) is None:
            return None
        sums.append(terms)
    return Step("shannon", tuple(sums))


def _generate_inequality_sets(sets: set[int]) -> Iterator[list[Triple]]:
    """Yield a small and then the complete set of Shannon inequalities for the variable masks in `sets`.

    The small set has their intersections with initial segments, as the chain rule in one order needs.
    """
    bits = [1 << i for i in range(max(sets, default=0).bit_length()) if any(mask >> i & 1 for mask in sets)]
    full_mask = sum(bits)
    family = sorted({mask & (2 * bit - 1) for mask in (0, full_mask, *sets) for bit in bits})
    if len(family) <= MAX_SET_COUNT:
        known = set(family)
        pairs = [(s, t) for s, t in combinations(family, 2) if s | t in known and s & t in known]
        yield [
            (s & ~t or t & ~s, t & ~s, s & t)
            for s, t in pairs
            if s & ~t or (t & ~s).bit_count() == 1 or t == full_mask
        ]
    if len(bits) <= MAX_VARIABLE_COUNT:
        subsets = [0]
        for bit in bits:
            subsets += [mask | bit for mask in subsets]
        elemental = [(a, b, c) for a, b in combinations(bits, 2) for c in subsets if not c & (a | b)]
        yield [(bit, bit, full_mask - bit) for bit in bits] + elemental


def _find_terms(
    goal: LinearInequality, given: list[LinearInequality], triples: list[Triple], deadline: float | None
) -> tuple[tuple[Expr | int, ...], ...] | None:
    """Return weighted terms of `given` and `triples` that sum to `goal`, with a positive slack if strict."""
    columns: list[Column] = [{**bound.form} for bound in given]  # type: ignore[dict-item]
    for a, b, c in triples:
        column: Column = {a | c: 1, c: -1} if a == b else {a | c: 1, b | c: 1, a | b | c: -1, c: -1}
        column.pop(0, None)
        columns.append(column)
    target: Column = {**goal.form}  # type: ignore[dict-item]
    columns.append({0: 1})
    if goal.strict:
        for column in (columns[-1], *[columns[i] for i, bound in enumerate(given) if bound.strict]):
            column["slack"] = 1
        columns += [{"slack": -1}, {key: -value for key, value in target.items()}]
        target["slack"] = 1
    weights = _solve_program(columns, target, deadline)
    if weights is None:
        return None
    multiple = 1 + weights.get(len(columns) - 1, 0) if goal.strict else 1
    names: list[tuple[int, ...]] = [*[(i,) for i in range(len(given))], *triples]
    return tuple([(Number(weight / multiple), *names[j]) for j, weight in weights.items() if j < len(names)])


def _solve_program(
    columns: Sequence[Column], target: Column, deadline: float | None
) -> dict[int, Fraction] | None:
    """Return positive weights, by column index, with which `columns` sum to `target`, or None."""
    if not any(target.values()):
        return {}
    rows = {key: i for i, key in enumerate(dict.fromkeys([*c for c in (target, *columns)]))}
    starts = [0]
    for column in columns:
        starts.append(starts[-1] + len(column))
    program = highspy.HighsLp()
    program.num_col_, program.num_row_ = len(columns), len(rows)
    program.col_cost_, program.col_lower_ = [1.0] * len(columns), [0.0] * len(columns)
    program.col_upper_ = [highspy.kHighsInf] * len(columns)
    program.a_matrix_.start_, program.a_matrix_.index_ = starts, [rows[key] for c in columns for key in c]
    try:
        program.row_lower_ = program.row_upper_ = [float(target.get(key, 0)) for key in rows]
        program.a_matrix_.value_ = [float(value) for column in columns for value in column.values()]
    except OverflowError:
        return None
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("threads", 1)
    solver.setOptionValue("simplex_strategy", 4)  # primal: several times faster on these than the default
    if deadline is not None:
        solver.setOptionValue("time_limit", max(0.001, deadline - time.monotonic()))
    solver.passModel(program)
    solver.run()
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    support = [j for j, weight in enumerate(solver.getSolution().col_value) if weight > 1e-9]
    exact = _solve_exactly([columns[j] for j in support], target)
    return None if exact is None else {support[j]: weight for j, weight in exact.items()}


def _solve_exactly(columns: list[Column], target: Column) -> dict[int, Fraction] | None:
    """Return the exact nonnegative weights of linearly independent `columns` that give `target`, or None."""
    rows = {key: i for i, key in enumerate(dict.fromkeys([*c for c in (target, *columns)]))}
    matrix = fmpq_mat(len(rows), len(columns) + 1)
    for j, column in enumerate((*columns, target)):
        for key, value in column.items():
            matrix[rows[key], j] = fmpq(value.numerator, value.denominator)
    reduced, rank = matrix.rref()
    if rank != len(columns) or any(reduced[j, j] != 1 or reduced[j, rank] < 0 for j in range(rank)):
        return None
    return {j: Fraction(int(w.p), int(w.q)) for j in range(rank) if (w := reduced[j, rank])}


def make_shannon_outline(statement: Statement, proof: Step) -> tuple[Line, ...]:
    """Return the outline of `proof`, a `shannon` step for `statement`."""
    given, targets = build_shannon_problem(statement)
    names, lines = get_random_names(statement), []
    for goal, terms in zip(targets, proof.args, strict=True):
        if not terms:
            lines.append(Line(0, ("In joint entropies, all terms of ", goal.link, " cancel.")))
            continue
        prefix = "One direction of " if get_comparator(goal.link) == "=" else ""
        lines.append(Line(0, (prefix, goal.link, " is a sum of these, written in joint entropies:")))
        for weight, *masks in terms:
            weight_parts = () if weight == Number(1) else (weight, " times ")
            if len(masks) == 1:
                lines.append(Line(1, (*weight_parts, "the hypothesis ", given[masks[0]].link)))
                continue
            a, b, c = [
                make_call(Operator.JOINT, *[Variable(x) for i, x in enumerate(names) if mask >> i & 1])
                for mask in masks
            ]
            term = make_call(Operator.ENTROPY, a, c) if a == b else make_call(Operator.INFORMATION, a, b, c)
            lines.append(Line(1, (*weight_parts, Relation((term, Number(0)), (">=",)))))
    return tuple(dict.fromkeys(lines)) if not any(proof.args) else tuple(lines)
