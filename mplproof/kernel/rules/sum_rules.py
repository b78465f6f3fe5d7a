"""Rules for sums, products and integers, and for replacing a term by an equal term or a bound."""

from mplproof.core.expressions import Binder, Expr, Number, make_call, make_relation
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.traversal import instantiate_body
from mplproof.kernel.algebra.cells import ObligationCollector
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import Goal, RelationGoal, rule
from mplproof.kernel.operator_properties import ONE, ZERO, Monotonicity, get_properties, may_be_infinite
from mplproof.kernel.rules.cell_rules import get_hypothesis
from mplproof.kernel.rules.logic import add_index_variable, require_finite, require_integer
from mplproof.kernel.typecheck import get_comparator, replace_subexpression

STRICT_COMPARATORS = ("<", ">")
ORDER_COMPARATORS = ("<", ">", "<=", ">=")


def require_finite_if_defined(goal: RelationGoal, *terms: Expr) -> list[Goal]:
    """Return subgoals which imply that each of `terms` is finite wherever it is defined."""
    return [subgoal for term in terms if may_be_infinite(term) for subgoal in require_finite(goal, term)]


def get_term_at(aggregate: Expr, index: Expr) -> Expr:
    """Return the term of the sum or product `aggregate` at `index`."""
    return instantiate_body(_check_binder(aggregate, *RANGE_OPERATORS), index)


def _check_binder(expression: Expr, *operators: Operator) -> Binder:
    if not isinstance(expression, Binder) or expression.operator not in operators:
        raise KernelError(f"{' or '.join(operators)} is needed, not {expression.operator}")
    return expression


def _make_sum(terms: list[Expr]) -> Expr:
    if len(terms) > 1:
        return make_call(Operator.ADD, *terms)
    return terms[0] if terms else ZERO


@rule("no_integer", RelationGoal, "formula", "formula")
def close_by_integrality(
    goal: RelationGoal, collector: ObligationCollector, term: Expr, low: Expr
) -> list[Goal]:
    """Close a vacuous goal: on its cell `low < term < low + 1`, for integers `term` and `low`."""
    normalizer = goal.make_normalizer(collector)
    difference = normalizer.normalize_finite(term) - normalizer.normalize_finite(low)
    if not (normalizer.is_integer(term) and normalizer.is_integer(low)):
        raise KernelError("an expression may not be an integer")
    collector.add_obligation(difference, strict=True)
    collector.add_obligation(-difference + 1, strict=True)
    return []


@rule("rewrite", RelationGoal, "formula", "formula")
def rewrite_claim(goal: RelationGoal, collector: ObligationCollector, old: Expr, new: Expr) -> list[Goal]:
    """Prove `old = new`, and then the claim with `new` for `old`, which by congruence is equivalent."""
    reversed_equation = make_relation(new, "=", old)
    equation = reversed_equation if reversed_equation in goal.given else make_relation(old, "=", new)
    return [goal.with_claim(equation), goal.with_claim(replace_subexpression(goal.claim, old, new))]


@rule("split_range", RelationGoal, "formula", "formula", "formula")
def split_index_range(
    goal: RelationGoal, collector: ObligationCollector, aggregate: Expr, first_end: Expr, second_start: Expr
) -> list[Goal]:
    """Split the sum or product `aggregate` into its part up to `first_end` and its part from `second_start`.

    `second_start` must be `first_end + 1`, and neither range may have a negative length, so each term is in
    exactly one part. If the parts can be combined, `aggregate` is defined.
    """
    body, index, low, high = _check_binder(aggregate, *RANGE_OPERATORS).args
    parts = [
        get_term_at(aggregate, start) if start == end else aggregate.with_args(body, index, start, end)
        for start, end in ((low, first_end), (second_start, high))
    ]
    combination = make_call(Operator.ADD if aggregate.operator is Operator.SUM else Operator.MUL, *parts)
    return [
        *[subgoal for limit in (low, first_end, high) for subgoal in require_integer(goal, limit)],
        goal.with_claim(make_relation(second_start, "=", first_end + 1)),
        goal.with_claim(make_relation(low, "<=", second_start)),
        goal.with_claim(make_relation(first_end, "<=", high)),
        goal.with_claim(replace_subexpression(goal.claim, aggregate, combination)),
    ]


@rule("termwise", RelationGoal, "formula", "text", "formula", "formulas", "formulas", "flag")
def compare_termwise(
    goal: RelationGoal,
    collector: ObligationCollector,
    target_sum: Expr,
    comparator: str,
    potential: Expr,
    weights: tuple[Expr, ...],
    other_sums: tuple[Expr, ...],
    backwards: bool,
) -> list[Goal]:
    """Sum `f(k) <= F(k + 1) - F(k) + w*g(k') + ...` over the range of `target_sum`, and assume the result.

    `comparator` is <=, >= or =. f is the body of `target_sum`, and F is that of the sum `potential`. Each w
    is one of `weights`, and g is the body of the corresponding one of `other_sums`, which has as many terms
    as `target_sum`. k' runs through g's range, in reverse if `backwards`. All terms are finite and
    low <= high + 1, so the differences telescope to F(high + 1) - F(low), also for an empty range.
    """
    if comparator not in ("<=", ">=", "=") or len(weights) != len(other_sums):
        raise KernelError("a weak relation is needed, and a weight for each sum")
    target, potential_sum, *others = (
        _check_binder(expression, Operator.SUM) for expression in (target_sum, potential, *other_sums)
    )
    low, high = target.operands
    term_goal, index = add_index_variable(goal, target.variable.name, low, high)
    subgoals = [
        *require_integer(goal, low),
        *require_integer(goal, high),
        goal.with_claim(make_relation(low, "<=", high + 1)),
    ]
    bound_terms, bound_sums = [], []
    for weight, other in zip(weights, others, strict=True):
        other_low, other_high = other.operands
        subgoals += require_finite(goal, weight)
        if other.operands != target.operands:
            subgoals += [*require_integer(goal, other_low), *require_integer(goal, other_high)]
            subgoals.append(goal.with_claim(make_relation(other_high - other_low, "=", high - low)))
        if backwards:
            other_index = other_high - (index - low)
        else:
            other_index = index if other_low == low else index - low + other_low
        other_term = get_term_at(other, other_index)
        bound_terms.append(other_term if weight == ONE else weight * other_term)
        bound_sums.append(other if weight == ONE else weight * other)
    if potential_sum.body != Number(0):
        subgoals += require_finite(goal, get_term_at(potential, low))
        bound_terms.append(get_term_at(potential, index + 1) - get_term_at(potential, index))
        bound_sums.append(get_term_at(potential, high + 1) - get_term_at(potential, low))
    term, term_bound = get_term_at(target, index), _make_sum(bound_terms)
    return [
        *subgoals,
        *require_finite_if_defined(term_goal, term, term_bound),
        term_goal.with_claim(make_relation(term, comparator, term_bound)),
        goal.with_hypotheses(make_relation(target, comparator, _make_sum(bound_sums))),
    ]


@rule("logarithms", RelationGoal, "formula")
def convert_product_to_sum(goal: RelationGoal, collector: ObligationCollector, product: Expr) -> list[Goal]:
    """Replace `product` by exp of the sum of the logarithms of its factors, which are positive and finite."""
    binder = _check_binder(product, Operator.PRODUCT)
    low, high = binder.operands
    factor_goal, index = add_index_variable(goal, binder.variable.name, low, high)
    factor = get_term_at(product, index)
    log_sum = make_call(Operator.SUM, make_call(Operator.LN, binder.body), binder.variable, low, high)
    return [
        *require_finite_if_defined(factor_goal, factor),
        factor_goal.with_claim(make_relation(factor, ">", 0)),
        goal.with_claim(replace_subexpression(goal.claim, product, make_call(Operator.EXP, log_sum))),
    ]


def get_monotonicity_conditions(
    expression: Expr, index: int, minimum: Expr, increasing: bool, strictly: bool
) -> list[Expr]:
    """Return relations under which `expression` is defined and monotone as argument `index` rises.

    The argument starts at `minimum`. `increasing` and `strictly` give the required kind of monotonicity.
    """
    others = expression.args[:index] + expression.args[index + 1 :]
    above, below = (">", "<") if strictly else (">=", "<=")
    match expression.operator, index:
        case Operator.MUL, _ if increasing:
            return [make_relation(other, above, 0) for other in others]
        case Operator.MUL, _:
            return [make_relation(make_call(Operator.MUL, 1, *others), below, 0)]
        case Operator.DIV, 0:
            return [make_relation(others[0], ">" if increasing else "<", 0)]
        case Operator.DIV, 1:
            return [
                make_relation(minimum, ">", 0),
                make_relation(others[0], below if increasing else above, 0),
            ]
        case Operator.ABS, _ if increasing:
            return [make_relation(minimum, ">=", 0)]
        case Operator.POW, 0:
            base_condition = make_relation(minimum, ">=" if increasing else ">", 0)
            return [base_condition, make_relation(others[0], above if increasing else below, 0)]
        case Operator.POW, 1:
            base = others[0]
            return [make_relation(base, ">", 0), make_relation(base, above if increasing else below, 1)]
    properties = get_properties(expression.operator)
    has_required_monotonicity = {
        Monotonicity.STRICTLY_INCREASING: increasing,
        Monotonicity.NONDECREASING: increasing and not strictly,
        Monotonicity.STRICTLY_DECREASING: not increasing,
        None: False,
    }[properties.monotonicity]
    if has_required_monotonicity and properties.is_total:
        return []
    if has_required_monotonicity and properties.domain and properties.domain.high is None and not others:
        return [make_relation(minimum, ">=" if properties.domain.is_closed else ">", properties.domain.low)]
    raise KernelError(f"{expression.operator} is not known to be monotone in that way")


@rule("estimate", RelationGoal, "number", "numbers", "flags", "flag")
def replace_term_by_bound(
    goal: RelationGoal,
    collector: ObligationCollector,
    target_index: int,
    path: tuple[int, ...],
    are_increasing: tuple[bool, ...],
    strictly: bool,
) -> list[Goal]:
    """Remove the last hypothesis, which bounds a term, and put the bound for that term in an inequality.

    The inequality is the claim if `target_index` is -1, and may then only become stronger. Otherwise it is
    that hypothesis, and may only become weaker. `path` leads from it to the term, and `are_increasing` gives
    the monotonicity of each function on the path. If `strictly`, the bound and each monotonicity are strict,
    so a claim becomes weak and a hypothesis becomes strict.
    """
    bounding_link = get_hypothesis(goal, len(goal.given) - 1)
    goal = goal._replace(given=goal.given[:-1])
    is_claim = target_index == -1
    target = goal.claim if is_claim else get_hypothesis(goal, target_index)
    nodes = _get_nodes_on_path(target, path)
    comparator, bounding_comparator = get_comparator(target), get_comparator(bounding_link)
    if len(are_increasing) != len(path) - 1 or nodes[-1] not in bounding_link.args:
        raise KernelError("a hypothesis on the term is needed, and a direction for each function on the path")
    if comparator not in ORDER_COMPARATORS:
        raise KernelError("a single inequality is needed")
    if bounding_comparator not in (STRICT_COMPARATORS if strictly else ORDER_COMPARATORS):
        raise KernelError("the hypothesis is not such an inequality")
    *ancestors, term = nodes
    is_term_on_left = bounding_link.args[0] == term
    replacement = bounding_link.args[1 if is_term_on_left else 0]
    is_upper_bound = bounding_comparator.startswith("<") == is_term_on_left
    subgoals: list[Goal] = []
    if ancestors:
        operands = [arg for ancestor in ancestors for arg in ancestor.args]
        subgoals += require_finite_if_defined(goal, replacement, *operands)
    for ancestor, index, increasing in reversed(list(zip(ancestors, path[1:], are_increasing, strict=True))):
        minimum = ancestor.args[index] if is_upper_bound else replacement
        conditions = get_monotonicity_conditions(ancestor, index, minimum, increasing, strictly)
        subgoals += map(goal.with_claim, conditions)
        replacement = ancestor.with_args(*ancestor.args[:index], replacement, *ancestor.args[index + 1 :])
        is_upper_bound = is_upper_bound == increasing
    is_on_smaller_side = comparator.startswith("<") == (path[0] == 0)
    becomes_stronger = is_upper_bound == is_on_smaller_side
    if becomes_stronger != is_claim:
        raise KernelError("the bound is on the wrong side of the term")
    if strictly:
        comparator = comparator[0] + ("=" if is_claim else "")
    left, right = (replacement, target.args[1]) if path[0] == 0 else (target.args[0], replacement)
    new_link = make_relation(left, comparator, right)
    hypotheses = (*goal.given[:target_index], new_link, *goal.given[target_index + 1 :])
    return [*subgoals, goal.with_claim(new_link) if is_claim else goal._replace(given=hypotheses)]


def _get_nodes_on_path(root: Expr, path: tuple[int, ...]) -> list[Expr]:
    """Return the subexpression of `root` that each nonempty prefix of `path` selects."""
    nodes, node = [], root
    for index in path:
        if not 0 <= index < len(node.args):
            raise KernelError("the path leaves the formula")
        node = node.args[index]
        nodes.append(node)
    return nodes
