"""Whether an edit that makes a step an identity is evidence of a typo, or a coincidence.

A true step fails on the samples if it uses a fact that they lack. Each test here excludes a kind of edit that
tends to imitate such a fact.
"""

from collections.abc import Mapping, Sequence

from mplproof.analysis.lints.mutations import Mutation, MutationKind
from mplproof.analysis.lints.occurrences import has_operator
from mplproof.analysis.lints.steps import Step
from mplproof.analysis.lints.substance import get_skeleton, measure_calculation
from mplproof.analysis.lints.untyped.evaluation import Sample
from mplproof.analysis.lints.untyped.lookups import PARTIAL_DERIVATIVE, split_lookup
from mplproof.analysis.lints.untyped.sampling import Model, is_close
from mplproof.core.expressions import Binder, Expr, Number, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import get_subexpression, walk

MIN_CALCULATION_SIZE = 8
SIZE_PENALTY = 3
MAX_RELIABLE_DEFINITIONS = 3
MAX_RARE_COUNT = 2  # the other occurrences in the document of a name that is mistyped several times

_DISTRIBUTION_NAMES = frozenset(("Pr", "p", "f"))
_SCALING_KINDS = (MutationKind.SCALE, MutationKind.FACTOR, MutationKind.NUMBER, MutationKind.EXPONENT)
_NUMERIC_KINDS = (MutationKind.SIGN, MutationKind.EXPONENT, MutationKind.SCALE, MutationKind.NUMBER)


def is_plausible(mutation: Mutation, link: Expr, model: Model, name_counts: Mapping[str, int]) -> bool:
    """Return whether `mutation` is worth evaluating. `name_counts` are those of the whole document."""
    has_closed_side = not all(side.free_variables for side in link.args) and model.hypothesis is None
    if (model.interpretation.has_single_entries or has_closed_side) and mutation.kind not in _NUMERIC_KINDS:
        return False
    if model.has_context and _imitates_sibling(mutation, model):
        return False
    return not _imitates_known_value(mutation, link, model) and not _imitates_substitution(
        mutation, link, name_counts
    )


def _imitates_sibling(mutation: Mutation, model: Model) -> bool:
    """Return whether `mutation` could turn a formula into the one for another case or component."""
    if mutation.kind is MutationKind.INDEX and (isinstance(mutation.old, Number) or mutation.new.args):
        return True
    if mutation.kind is MutationKind.OFFSET and model.hypothesis is not None:
        return True
    is_whole_sum = mutation.old.operator is Operator.ADD and len(mutation.paths[0]) == 1
    return len(mutation.paths) > 1 or (mutation.kind is MutationKind.SIGN and is_whole_sum)


def _imitates_known_value(mutation: Mutation, link: Expr, model: Model) -> bool:
    """Return whether `mutation` could stand for a term that is 0, a factor that is 1, or a dimension."""
    match mutation.kind:
        case MutationKind.TERM:
            return not has_operator(link, PARTIAL_DERIVATIVE, Operator.GRADIENT)
        case MutationKind.FACTOR:
            is_cancelled = mutation.new == Number(1) and _is_one_sided(mutation, link)
            return is_cancelled or has_operator(link, Operator.TRACE, Operator.DETERMINANT)
        case MutationKind.NUMBER:
            return mutation.new == Number(1) and has_operator(link, Operator.TRACE)
        case MutationKind.EXPONENT:  # an orthogonal or idempotent matrix
            return _is_capital(mutation.old) and has_operator(link, Operator.TRANSPOSE, Operator.IDENTITY)
        case MutationKind.SYMBOL:
            has_moment = has_operator(link, Operator.VARIANCE, Operator.COVARIANCE)
            return has_moment and not model.interpretation.random_names
    return False


def _imitates_substitution(mutation: Mutation, link: Expr, name_counts: Mapping[str, int]) -> bool:
    """Return whether `mutation` could undo a deliberate replacement, as of a parameter by its estimate."""
    old, new, edit_count = mutation.old, mutation.new, len(mutation.paths)
    if not isinstance(old, Variable) or not isinstance(new, Variable):
        return False
    if set(old.name.split()) ^ set(new.name.split()) in ({"hat"}, {"star"}):
        return True
    if (
        _is_capital(old)
        and set(old.name.split()) ^ set(new.name.split()) == {"prime"}
        and old not in _list_indexed_names(link)
    ):
        return True  # a transpose
    if {old.name, new.name} <= _DISTRIBUTION_NAMES:
        return True  # the mass and the density of one distribution
    is_rare = name_counts[old.name] <= edit_count + MAX_RARE_COUNT
    return edit_count > 1 and not (_is_one_sided(mutation, link) and (is_rare or edit_count == 2))


def _is_capital(expression: Expr) -> bool:
    return (
        isinstance(expression, Variable)
        and expression.name[0].isupper()
        and not expression.name[1:2].isalpha()
    )


def _list_indexed_names(link: Expr) -> list[Expr]:
    return [node.args[0] for node in walk(link) if node.operator is Operator.ENTRY]


def _is_one_sided(mutation: Mutation, link: Expr) -> bool:
    other_side = link.args[1 - mutation.paths[0][0]]
    return mutation.old.free_variables.isdisjoint(other_side.free_variables)


def is_degenerate(mutation: Mutation, link: Expr, edited: Expr, samples: Sequence[Sample]) -> bool:
    """Return whether `edited` holds only because a term or an index has dropped out of it."""
    return _has_vanishing_term(edited, mutation, samples) or _count_unused(edited) > _count_unused(link)


def is_evidence(
    mutation: Mutation, step: Step, edited: Expr, model: Model, samples: Sequence[Sample]
) -> bool:
    """Return whether `edited`, which holds on `samples`, is a calculation that the author meant."""
    link = step.link
    has_closed_side = not all(side.free_variables for side in link.args)
    is_equation_to_solve = has_closed_side and step.is_first and model.hypothesis is None
    if is_equation_to_solve or _breaks_square(mutation, link) or _is_variant(mutation, edited, model):
        return False
    if _collapses_on_samples(mutation, link, samples):
        return False
    first_value, second_value = (sample.evaluate(edited.args[0]) for sample in samples[:2])
    if not has_closed_side and is_close(first_value, second_value, model.tolerance):
        return False  # a unit vector or a correlation, which is 1 in dimension one
    return measure_calculation(*edited.args) >= _get_required_size(mutation, step, model)


def _collapses_on_samples(mutation: Mutation, link: Expr, samples: Sequence[Sample]) -> bool:
    """Return whether `link` has a variance, a residual or a Gram determinant, which is 0 on `samples`."""
    if mutation.kind in _SCALING_KINDS and _has_vanishing_term(link, mutation, samples):
        return True
    sums = [node for node in walk(link) if node.operator is Operator.ADD]
    return has_operator(link, Operator.TRANSPOSE) and any(_is_zero(node, samples) for node in sums)


def _is_variant(mutation: Mutation, edited: Expr, model: Model) -> bool:
    """Return whether `edited` only repeats a definition or the hypothesis, or rescales its right side."""
    sources: list[Sequence[Expr]] = [
        (each.left, each.right) for each in model.interpretation.definitions.values()
    ]
    sources += [] if model.hypothesis is None else [model.hypothesis.args]
    left, right = map(get_skeleton, edited.args)
    for source in sources:
        source_left, source_right = map(get_skeleton, source)
        if {left, right} == {source_left, source_right} or (
            mutation.kind is MutationKind.SCALE and right == source_right
        ):
            return True
    return False


def _get_required_size(mutation: Mutation, step: Step, model: Model) -> int:
    """Return the least calculation size, which grows with each innocent explanation of `mutation`."""
    left, right = step.link.args
    is_lone = len(step.chain.steps) == 1 and step.is_first and step.previous is None
    uses_context = (model.has_context or step.previous is not None) and not model.is_solution
    is_rearrangement = model.hypothesis is not None and not model.is_solution
    has_new_sides = model.hypothesis is not None and set(model.hypothesis.args).isdisjoint(step.link.args)
    is_sign_in_application = (
        mutation.kind is MutationKind.SIGN
        and has_new_sides
        and bool(left.free_variables and right.free_variables)
    )
    penalty_count = int(
        (uses_context and not is_sign_in_application) or mutation.kind >= MutationKind.FUNCTION
    )
    if is_lone and model.hypothesis is None and left.free_variables != right.free_variables:
        penalty_count += 1
    if mutation.kind is MutationKind.SYMBOL:
        penalty_count += 3 if is_lone else 1
    penalty_count += 2 * max(0, len(model.interpretation.definitions) - MAX_RELIABLE_DEFINITIONS)
    if step.previous and model.has_context and mutation.kind in (MutationKind.FACTOR, MutationKind.SYMBOL):
        penalty_count += 10  # two other formulas must be about the same thing
    if is_rearrangement and mutation.kind in (MutationKind.SCALE, MutationKind.FACTOR, MutationKind.EXPONENT):
        penalty_count += 3
    return MIN_CALCULATION_SIZE + SIZE_PENALTY * penalty_count


def _breaks_square(mutation: Mutation, link: Expr) -> bool:
    """Return whether `mutation` turns `(a - b)(a - b)` into `(a + b)(a - b)`, which imitates `E[a] = b`."""
    path = mutation.paths[0]
    if mutation.kind is not MutationKind.SIGN or len(path) < 3:
        return False
    bracket = get_subexpression(link, path[:-1])
    products = [node for node in walk(link.args[path[0]]) if node.operator in (Operator.MUL, Operator.INNER)]
    return any(sum(node == bracket for node in walk(product)) > 1 for product in products)


def _count_unused(link: Expr) -> int:
    binders = [node for node in walk(link) if isinstance(node, Binder)]
    return sum(binder.variable.name not in binder.body.free_variables for binder in binders)


def _has_vanishing_term(link: Expr, mutation: Mutation, samples: Sequence[Sample]) -> bool:
    """Return whether a term of `link` round the edit is zero, other than a sum that is equated with 0."""
    path = mutation.paths[0]
    for length in range(1, len(path) + 1):
        node = get_subexpression(link, path[:length])
        is_expected = length == 1 and link.args[1 - path[0]] == Number(0) and node.operator is Operator.ADD
        is_literal = isinstance(node, Number) or (node.operator is Operator.NEG and length > 1)
        if not is_expected and not is_literal and not split_lookup(node) and _is_zero(node, samples):
            return True
    return False


def _is_zero(term: Expr, samples: Sequence[Sample]) -> bool:
    values = [sample.evaluate(term) for sample in samples[:2]]
    return all(value is not None and abs(value) < 1e-9 for value in values)
