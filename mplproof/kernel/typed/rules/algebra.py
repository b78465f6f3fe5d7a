"""Rules that compare the two sides of a claim through their normal forms."""

from mplproof.core.expressions import Expr, Number, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.typecheck import make_array_type
from mplproof.core.types import INTEGER
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.context import Context
from mplproof.kernel.typed.goals import TypedGoal, typed_rule
from mplproof.kernel.typed.normal_form.entries import make_entry
from mplproof.kernel.typed.normal_form.normalizer import get_normalizer, make_zero
from mplproof.kernel.typed.polynomials import make_matrix_product, subtract
from mplproof.kernel.typed.positivity import transpose
from mplproof.kernel.typed.propositions import make_forall, make_range, orient_link

_WEAK_COMPARATORS = {"<": "<=", "<=": "<=", "prec": "preceq", "preceq": "preceq", "=": "=", "!=": "="}


def get_claim_sides(goal: TypedGoal, *comparators: str) -> tuple[Expr, str, Expr]:
    """Return the claim as `orient_link` does. Raise `KernelError` unless it has one of `comparators`."""
    link = orient_link(goal.claim)
    if link is None or link[1] not in comparators:
        raise KernelError(f"the claim must be one relation, with a comparator in {comparators}")
    return link


def compare_with_zero(context: Context, comparator: str, expression: Expr) -> Expr:
    """Return the proposition `0 COMPARATOR expression`."""
    return make_relation(make_zero(context.infer_shape(expression)), comparator, expression)


def make_symmetry_claim(matrix: Expr) -> Expr:
    return make_relation(matrix, "=", make_call(Operator.TRANSPOSE, matrix))


@typed_rule("decompose", "texts", "expressions", "expressions", "number")
def decompose_difference(
    goal: TypedGoal,
    options: tuple[str, ...],
    multipliers: tuple[Expr, ...],
    terms: tuple[Expr, ...],
    zero_count: int,
) -> list[TypedGoal]:
    """The sides differ by a combination of `terms`, so they compare as each of those does with zero.

    The normal form, with `options`, of the larger side less the smaller must be that of the combination. The
    last `zero_count` terms are zero. The scalar `multipliers` of the others are nonnegative. In a strict
    claim the first summand is strict.
    """
    context = goal.context
    smaller, comparator, larger = get_claim_sides(goal, *_WEAK_COMPARATORS)
    weak_comparator, shape = _WEAK_COMPARATORS[comparator], context.infer_shape(larger)
    if len(multipliers) != len(terms) or (comparator != weak_comparator and not terms):
        raise KernelError("each term needs a multiplier, and a strict claim needs a term")
    if not all(map(context.is_scalar, multipliers)) or any(
        context.infer_shape(term) != shape for term in terms
    ):
        raise KernelError("a multiplier is not a number, or a term does not have the shape of the sides")
    summands = [multiplier * term for multiplier, term in zip(multipliers, terms, strict=True)]
    normalizer = get_normalizer(context, options)
    if not normalizer.is_zero(normalizer.normalize(larger - smaller) - normalizer.add(summands)):
        raise KernelError("the combination is not the difference of the sides")
    conditions = [make_symmetry_claim(smaller)] if weak_comparator == "preceq" else []
    for index, (multiplier, term) in enumerate(zip(multipliers, terms, strict=True)):
        is_strict = index == 0 and comparator != weak_comparator
        if not is_strict and index >= len(terms) - zero_count:
            conditions.append(compare_with_zero(context, "=", term))
            continue
        conditions.append(compare_with_zero(context, comparator if is_strict else weak_comparator, term))
        if is_strict or weak_comparator != "=":
            multiplier_comparator = "!=" if comparator == "!=" else "<" if is_strict else "<="
            conditions.append(make_relation(0, multiplier_comparator, multiplier))
    return [*goal.require_defined(goal.claim, *summands), *goal.require(*conditions)]


@typed_rule("antisymmetry")
def prove_both_orders(goal: TypedGoal) -> list[TypedGoal]:
    """Two values are equal if each is at most the other, in every entry."""
    left, _, right = get_claim_sides(goal, "=")
    return goal.require(make_relation(left, "<=", right), make_relation(right, "<=", left))


@typed_rule("entrywise")
def compare_entries(goal: TypedGoal) -> list[TypedGoal]:
    """An equation or an order between arrays holds if it holds in every entry."""
    left, comparator, right = get_claim_sides(goal, "=", "<=", "<")
    context = goal.context
    rows, columns = context.infer_shape(left)
    with_row, row = goal.with_variable("i", INTEGER)
    _, column = with_row.with_variable("j", INTEGER)
    claim = make_relation(
        make_entry(context, left, row, column), comparator, make_entry(context, right, row, column)
    )
    for index, size in ((column, columns), (row, rows)):
        claim = claim if size == Number(1) else make_forall(claim, index, make_range(1, size))
    return [*goal.require_defined(goal.claim), goal.with_claim(claim)]


@typed_rule("quadratic_form")
def compare_quadratic_forms(goal: TypedGoal) -> list[TypedGoal]:
    """Symmetric matrices are ordered if their quadratic forms are, at each nonzero vector."""
    smaller, comparator, larger = get_claim_sides(goal, "prec", "preceq")
    inner, vector = goal.with_variable("z", make_array_type(goal.context.infer_shape(larger)[0], Number(1)))
    form = make_matrix_product([transpose(vector), subtract(larger, smaller), vector])
    if comparator == "prec":
        inner = inner.with_hypotheses(make_relation(0, "<", make_call(Operator.NORM, vector)))
    return [
        *goal.require_defined(goal.claim),
        *goal.require(make_symmetry_claim(smaller), make_symmetry_claim(larger)),
        inner.with_claim(make_relation(0, "<" if comparator == "prec" else "<=", form)),
    ]
