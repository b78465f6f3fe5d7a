"""Whether a hypothesis that the reader missed could explain a counterexample.

Papers are full of relations that are false as they stand: equations to solve, and steps that rest on a fact
far away. No list of phrases finds them all, so an error needs evidence that a missed hypothesis would not
give: a stated range for every variable, or a link that fails almost everywhere.
"""

from collections.abc import Sequence
from itertools import combinations

from mplproof.analysis.bounds import (
    count_nodes,
    find_bounds,
    get_comparator,
    get_numeric_bound,
    is_reduced,
    replace_hypotheses,
)
from mplproof.core.caveats import Caveat
from mplproof.core.claims import LinkContext
from mplproof.core.expressions import Expr, Variable, make_relation
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.statements import Statement, is_scalar
from mplproof.core.traversal import walk
from mplproof.core.types import ScalarType
from mplproof.kernel.typecheck import NEGATED_COMPARATORS
from mplproof.syntax.printers.plain import format_plain
from mplproof.triage.attempts import LinkEngine
from mplproof.triage.conventional_ranges import is_tolerance
from mplproof.triage.policy import Severity, find_caveat
from mplproof.triage.relaxations import NON_STRICT_COMPARATORS

MIN_CALCULATION_NODES = 5  # on each side
MAX_ORDERED_PAIRS = 6
MAX_NEGATED_SIGNS = 4
_PIECEWISE_OPERATORS = (Operator.ABS, Operator.MIN, Operator.MAX, Operator.FLOOR, Operator.CEIL)
_NO_RANGE = Caveat("no-stated-range", "its variables have no stated range")


def is_calculation(claim: Expr, context: LinkContext) -> bool:
    """Return whether `claim` is one of several steps, and equates two long formulas in the same variables."""
    left, right = claim.args
    has_same_variables = bool(left.free_variables) and left.free_variables == right.free_variables
    is_long = min(count_nodes(left), count_nodes(right)) >= MIN_CALCULATION_NODES
    return context.is_in_chain and get_comparator(claim) == "=" and has_same_variables and is_long


def find_missing_hypothesis(
    statement: Statement, written: Statement, context: LinkContext, engine: LinkEngine
) -> Caveat | None:
    """Return why the refuted `statement` may hold under a hypothesis that was not found, or None.

    `written` is the link as written, under its explicit hypotheses; `statement` has all premises.
    """
    claim = written.claim
    is_step = is_calculation(claim, context) and is_scalar(statement)
    caveat = find_caveat(context.caveats, Severity.APPROXIMATED if is_step else Severity.CONDITIONAL)
    if caveat or not claim.free_variables:
        return caveat
    if not is_scalar(statement):
        names = {name for name, each in statement.variables if each is not ScalarType.INTEGER}
        is_universal = names & statement.claim.free_variables <= context.quantified
        return find_caveat(context.caveats, Severity.INCOMPLETE) or (None if is_universal else _NO_RANGE)
    comparator = get_comparator(claim)
    if comparator == "!=" or all(isinstance(side, Variable) for side in claim.args):
        return Caveat("condition", "it may be a condition")
    is_solved = comparator == "=" and _is_solved_for_variable(claim)
    is_constraint = comparator == "=" and statement.claim == claim and all(map(is_reduced, claim.args))
    if not statement.claim.free_variables <= context.quantified and (is_solved or is_constraint):
        return Caveat("equation-to-solve", "it may be an equation to solve")
    if is_step and not _is_piecewise(claim):
        return None
    incomplete = find_caveat(context.caveats, Severity.INCOMPLETE)
    is_ranged = statement.claim.free_variables <= context.ranged
    if is_ranged and comparator != "=" and not incomplete:
        incomplete = _find_missing_bound(statement, context, engine)
    if is_ranged and not incomplete:
        return None
    left, right = statement.claim.args
    if left.free_variables != right.free_variables or not left.free_variables:
        return incomplete if is_ranged and incomplete else _NO_RANGE
    if incomplete and _is_piecewise(claim):
        return incomplete
    ranges = [
        hypothesis for hypothesis in statement.given if hypothesis in written.given or _is_range(hypothesis)
    ]
    if _fails_almost_everywhere(replace_hypotheses(statement, ranges), engine):
        return None
    return Caveat("holds-in-places", "it also holds in places")


def may_be_constraint(
    statement: Statement, assumed_signs: Sequence[Expr], context: LinkContext, engine: LinkEngine
) -> bool:
    """Return whether the claim is an equation that some values may meet, under or without `assumed_signs`."""
    claim = statement.claim
    if get_comparator(claim) != "=" or not claim.free_variables:
        return False
    if find_caveat(context.caveats, Severity.CONDITIONAL):
        return True
    if claim.free_variables <= context.quantified:
        return False
    # A definition may be stale, a case may be understood, and a capital letter may be a matrix.
    has_capital = any(name[0].isupper() for name in claim.free_variables - context.ranged)
    if context.uses_earlier_definition or not _is_analytic(claim) or has_capital:
        return True
    regions = [statement]
    for sign in assumed_signs[:MAX_NEGATED_SIGNS]:
        negative = make_relation(sign.args[0], "<", 0)
        regions.append(
            statement._replace(given=tuple(negative if each == sign else each for each in statement.given))
        )
    return not all(_holds_with(region, "<", engine) or _holds_with(region, ">", engine) for region in regions)


def _is_solved_for_variable(equation: Expr) -> bool:
    """Return whether a side is one variable, unless the equation is like `eps/2 + eps/2 = eps`."""
    names = equation.free_variables
    splits_tolerance = (
        len(names) == 1 and is_tolerance(*names) and all(s.free_variables for s in equation.args)
    )
    return any(isinstance(side, Variable) for side in equation.args) and not splits_tolerance


def _is_range(hypothesis: Expr) -> bool:
    bound = get_numeric_bound(hypothesis)
    return bound is not None and isinstance(bound.term, Variable)


def _find_missing_bound(statement: Statement, context: LinkContext, engine: LinkEngine) -> Caveat | None:
    """Find a threshold such as `x_0`, or an order such as `K <= T` that makes the claim true."""
    claim = statement.claim
    names = sorted(
        name
        for name, each in statement.variables
        if isinstance(each, ScalarType) and name in claim.free_variables
    )
    for name in names:
        for _, bound in find_bounds(statement.given, name):
            if any(other.endswith("_0") for other in bound.free_variables - claim.free_variables):
                return Caveat("missing-bound", f"`{format_plain(bound)}` may be a threshold")
    related = [each.free_variables for each in statement.given if len(each.free_variables) > 1]
    pairs = [pair for pair in combinations(names, 2) if not any(group.issuperset(pair) for group in related)]
    if claim.free_variables <= context.quantified:
        pairs = [(first, second) for first, second in pairs if first.split("_")[0] == second.split("_")[0]]
    elif pairs and (claim.args[0].free_variables ^ claim.args[1].free_variables).difference(*related):
        return Caveat("missing-bound", "a relation between its variables may have been missed")
    for x, y in [map(Variable, pair) for pair in pairs[:MAX_ORDERED_PAIRS]]:
        for order in (make_relation(x, "<=", y), make_relation(y, "<=", x), make_relation(x * y, "<=", 1)):
            if engine.search_counterexample(replace_hypotheses(statement, [*statement.given, order])).holds:
                return Caveat("missing-bound", f"`{format_plain(order)}` may be understood")
    return None


def _fails_almost_everywhere(statement: Statement, engine: LinkEngine) -> bool:
    """Two analytic functions that differ somewhere are equal almost nowhere."""
    comparator, is_analytic = get_comparator(statement.claim), _is_analytic(statement.claim)
    if is_analytic and comparator == "=":
        return True
    negation = NEGATED_COMPARATORS[comparator]
    return _holds_with(
        statement, NON_STRICT_COMPARATORS.get(negation, negation) if is_analytic else negation, engine
    )


def _holds_with(statement: Statement, comparator: str, engine: LinkEngine) -> bool:
    """Return whether the sides of the claim are in the relation `comparator`."""
    left, right = statement.claim.args
    return engine.decide_with_low_effort(
        statement._replace(claim=make_relation(left, comparator, right))
    ).holds


def _is_analytic(claim: Expr) -> bool:
    is_discrete = any(node.operator in (*RANGE_OPERATORS, Operator.BINOMIAL) for node in walk(claim))
    return not is_discrete and not _is_piecewise(claim)


def _is_piecewise(claim: Expr) -> bool:
    """Return whether `claim` has an operator with cases, or a sign that alternates such as `(-1)^n`."""
    return any(
        node.operator in _PIECEWISE_OPERATORS
        or (
            node.operator is Operator.POW
            and node.args[0].operator is Operator.NEG
            and node.args[1].free_variables
        )
        for node in walk(claim)
    )
