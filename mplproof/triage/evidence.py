"""Evidence of a typo in a typed link that has a counterexample, but may lack a hypothesis.

It complements `analysis.lints`, which sees neither the order of matrices nor the instances of premises.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from mplproof.analysis.lints.mutations import Mutation, MutationKind, generate_mutations
from mplproof.analysis.lints.splices import get_bracketed_text, make_diagnostic, make_splices
from mplproof.analysis.lints.substance import count_nodes
from mplproof.core.claims import Diagnostic
from mplproof.core.expressions import Expr, Relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import Path, get_subexpression
from mplproof.core.typecheck import TypeCheckError, infer_type
from mplproof.numeric.evaluation import evaluate
from mplproof.numeric.model import Model
from mplproof.numeric.models import generate_models

MODEL_COUNT = 8
MIN_MODEL_COUNT = 4
MIN_INSTANCE_SIZE = 14
MAX_LINK_SIZE = 120
MAX_PREMISES = 3

_UPPER_BOUNDS, _LOWER_BOUNDS = (("<",), ("<=",)), ((">",), (">=",))
# Another coefficient or symbol in a bound is usually a deliberate estimate.
_INSTANCE_EDIT_KINDS = (MutationKind.SIGN, MutationKind.EXPONENT, MutationKind.NUMBER)


def find_evidence(statement: Statement) -> Diagnostic | None:
    """Return evidence of a typo in the link of `statement`, which is refuted under its premises."""
    link = statement.claim
    if not isinstance(link, Relation) or len(link.args) != 2 or count_nodes(link) > MAX_LINK_SIZE:
        return None
    if link.comparators == ("=",):
        return _find_wrong_order(statement)
    return _find_miscopied_premise(statement)


def _are_equal(left: Expr, right: Expr, models: Sequence[Model]) -> bool:
    for model in models:
        first, second = np.asarray(evaluate(left, model)), np.asarray(evaluate(right, model))
        if first.size != second.size or not np.allclose(first, second, rtol=1e-7, atol=1e-9):
            return False
    return len(models) >= MIN_MODEL_COUNT


def _apply_if_typed(mutation: Mutation, statement: Statement) -> Expr | None:
    edited = mutation.apply_to(statement.claim)
    try:
        infer_type(edited, dict(statement.variables))
    except TypeCheckError:
        return None
    return edited


def _report(code: str, message: str, mutation: Mutation, link: Expr) -> Diagnostic:
    return make_diagnostic(
        code, f"{message} {mutation.summary}", link.location, mutation.summary, mutation.splices
    )


def _find_wrong_order(statement: Statement) -> Diagnostic | None:
    """Report a transposed or inverted product that is expanded without reversing its factors."""
    link = statement.claim
    mutations = list(_generate_reversals(link, ()))
    if not mutations or not any(map(_has_distributed_operator, link.args)):
        return None
    models = generate_models(statement, MODEL_COUNT)
    if _are_equal(link.args[0], link.args[1], models):
        return None
    for mutation in reversed(mutations):
        edited = _apply_if_typed(mutation, statement)
        if edited is not None and _are_equal(edited.args[0], edited.args[1], models):
            return _report("wrong-order", "the sides are equal for all matrices only if you", mutation, link)
    return None


def _has_distributed_operator(side: Expr) -> bool:
    is_applied_to_product = side.operator in (Operator.TRANSPOSE, Operator.INVERSE) and (
        side.args[0].operator is Operator.MATMUL
    )
    return is_applied_to_product or any(map(_has_distributed_operator, side.args))


def _generate_reversals(expression: Expr, path: Path) -> Iterator[Mutation]:
    """Yield the reversal of each product of matrices that are all transposed or all inverted."""
    operators = {factor.operator for factor in expression.args}
    if expression.operator is Operator.MATMUL and operators in ({Operator.TRANSPOSE}, {Operator.INVERSE}):
        factors = expression.args[::-1]
        text = " ".join(map(get_bracketed_text, factors))
        splices = make_splices(expression, text)
        yield Mutation(MutationKind.SWAP, (path,), expression, expression.with_args(*factors), splices, text)
    for position, arg in enumerate(expression.args):
        yield from _generate_reversals(arg, (*path, position))


def _make_slack(relation: Expr) -> Expr | None:
    """Return the greater side of the inequality `relation` minus the smaller, or None if it is not one."""
    if not isinstance(relation, Relation) or relation.comparators not in (*_UPPER_BOUNDS, *_LOWER_BOUNDS):
        return None
    smaller, greater = relation.args if relation.comparators in _UPPER_BOUNDS else relation.args[::-1]
    return greater - smaller


def _find_miscopied_premise(statement: Statement) -> Diagnostic | None:
    """Report an inequality that one edit turns into a rearrangement of an instance of a premise."""
    link = statement.claim
    slacks = [
        slack
        for premise in statement.given
        if count_nodes(premise) >= MIN_INSTANCE_SIZE and (slack := _make_slack(premise)) is not None
    ][:MAX_PREMISES]
    if not slacks or _make_slack(link) is None:
        return None
    models = generate_models(statement, MODEL_COUNT)
    for mutation in generate_mutations(link, (1, 0)):
        location = mutation.old.location
        is_own_text = (
            location is not None and link.location is not None and location.excerpt == link.location.excerpt
        )
        if mutation.kind not in _INSTANCE_EDIT_KINDS or not is_own_text or _is_coefficient(mutation, link):
            continue
        edited = _apply_if_typed(mutation, statement)
        edited_slack = None if edited is None else _make_slack(edited)
        if edited_slack is not None and any(_are_equal(edited_slack, slack, models) for slack in slacks):
            message = "it does not follow from the inequality that it uses, but is an instance of it if you"
            return _report("miscopied-premise", message, mutation, link)
    return None


def _is_coefficient(mutation: Mutation, link: Expr) -> bool:
    """Return whether `mutation` changes a number other than an exponent."""
    path = mutation.paths[0]
    is_exponent = get_subexpression(link, path[:-1]).operator is Operator.POW and path[-1] == 1
    return mutation.kind is MutationKind.NUMBER and not is_exponent
