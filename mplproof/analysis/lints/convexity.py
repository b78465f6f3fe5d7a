"""Inequalities between a function and its linearization that do not have the standard form."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from mplproof.analysis.lints.directions import SLACK_SIGNS
from mplproof.analysis.lints.mutations import MutationKind, generate_mutations
from mplproof.analysis.lints.occurrences import has_operator
from mplproof.analysis.lints.splices import make_diagnostic
from mplproof.analysis.lints.steps import Step
from mplproof.analysis.lints.untyped.evaluation import Budget, BudgetError
from mplproof.analysis.lints.untyped.lookups import Definition, is_readable, split_lookup
from mplproof.analysis.lints.untyped.sampling import make_model
from mplproof.core.claims import Diagnostic
from mplproof.core.expressions import Binder, Expr, Number, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk

NODE_BUDGET = 20_000
SAMPLE_COUNT = 3
TOLERANCE = 1e-5

_POINT, _SLOPE = Variable("#point"), Variable("#slope")
_EDIT_KINDS = (MutationKind.SIGN, MutationKind.SYMBOL, MutationKind.INDEX, MutationKind.OFFSET)


def find_wrong_linearization(step: Step) -> Iterator[Diagnostic]:
    """Check an inequality whose terms are `f(x)`, `f(y)`, a product with one gradient, and at most a square.

    For a linear `f` all but the square must cancel. The sign of what remains for a quadratic `f` tells a
    lower bound from an upper bound.
    """
    if step.comparator not in SLACK_SIGNS or not is_readable(step.link):
        return
    gradients = {node for node in walk(step.link) if node.operator is Operator.GRADIENT}
    if len(gradients) != 1:
        return
    function = gradients.pop().args[0].args[:1]
    terms = _list_signed_terms(step.link)
    values = [term for _, term in terms if term.operator is Operator.APPLY and term.args[:1] == function]
    products = [term for _, term in terms if has_operator(term, Operator.GRADIENT)]
    squares = [(sign, term) for sign, term in terms if term not in values and term not in products]
    if len(values) != 2 or len(products) != 1 or len(squares) > 1 or len(values[0].args) != 2:
        return
    if has_operator(products[0], Operator.NORM) or not has_operator(products[0], Operator.ADD):
        return
    if squares and not (
        has_operator(squares[0][1], Operator.NORM) and has_operator(squares[0][1], Operator.POW)
    ):
        return
    with suppress(BudgetError):
        yield from _check_linearization(step, values[0], squares)


def _list_signed_terms(link: Expr) -> list[tuple[int, Expr]]:
    """Return the terms of the left side minus the right side of `link`, each with its sign."""
    terms, stack = [], [(1, link.args[0]), (-1, link.args[1])]
    while stack:
        sign, term = stack.pop()
        if term.operator is Operator.ADD:
            stack += [(sign, each) for each in term.args]
        elif term.operator is Operator.NEG:
            stack.append((-sign, term.args[0]))
        elif term != Number(0):
            terms.append((sign, term))
    return terms


def _evaluate_gap(link: Expr, call: Expr, body: Expr, budget: Budget) -> list[float]:
    """Return sample values of the terms of `link` with the function of `call`, defined as `body`."""
    lookup = split_lookup(call)
    if lookup is None:
        return []
    parameters = tuple((f"#index{count}", 0.0) for count in range(lookup.signature.index_count))
    definition = Definition(call, body, (*parameters, (_POINT.name, 0.0)), 0)
    terms = [
        sign * term for sign, term in _list_signed_terms(link) if lookup.signature.name in term.free_variables
    ]
    gap = sum(terms[1:], terms[0]) if terms else Number(0)
    samples = islice(
        make_model(link, {lookup.signature: definition}).generate_samples(link, budget), SAMPLE_COUNT
    )
    return [value for sample in samples if isinstance(value := sample.evaluate(gap), float)]


def _check_linearization(step: Step, call: Expr, squares: list[tuple[int, Expr]]) -> Iterator[Diagnostic]:
    link, budget = step.link, Budget(NODE_BUDGET)

    def cancels(relation: Expr) -> bool:
        gaps = _evaluate_gap(relation, call, _SLOPE * _POINT, budget)
        return bool(gaps) and all(abs(gap) < TOLERANCE for gap in gaps)

    if not cancels(link):
        for mutation in generate_mutations(link, (1, 0)):
            edited = mutation.apply_to(link)
            if (
                mutation.kind in _EDIT_KINDS
                and len(mutation.paths) == 1
                and _is_in_product(mutation.paths[0], link)
            ):
                gaps = _evaluate_gap(edited, call, _POINT**2, budget) if cancels(edited) else []
                if gaps and all(abs(gap) > TOLERANCE for gap in gaps):
                    message = f"the gradient term is a linearization only if you {mutation.summary}"
                    yield make_diagnostic(
                        "wrong-linearization",
                        message,
                        mutation.old.location,
                        mutation.summary,
                        mutation.splices,
                    )
                    return
        return
    slack_sign = SLACK_SIGNS[step.comparator]
    gaps = [slack_sign * gap for gap in _evaluate_gap(link, call, _POINT**2, budget)]
    words = set(step.chain.sentence.words.split())
    if not gaps or not words.isdisjoint(
        ("concave", "concavity", "weakly", "smooth", "smoothness", "lipschitz", "not")
    ):
        return
    is_lower_bound, is_upper_bound = all(gap > 0 for gap in gaps), all(gap < 0 for gap in gaps)
    if (
        squares
        and is_lower_bound
        and squares[0][0] == slack_sign
        and not words.isdisjoint(("strongly", "strong"))
    ):
        message = "with this sign of the squared norm, the inequality is weaker than plain convexity"
        yield make_diagnostic("wrong-linearization", message, step.location)
    elif not squares and is_upper_bound and not words.isdisjoint(("convex", "convexity")):
        yield make_diagnostic(
            "wrong-linearization", "a convex function is above its linearization", step.location
        )


def _is_in_product(path: tuple[int, ...], link: Expr) -> bool:
    """Return whether `path` leads into the term with the gradient, and not into the gradient itself."""
    node, has_gradient_term = link, False
    for position in path:
        if isinstance(node, Binder):
            return False
        node = node.args[position]
        if node.operator in (Operator.MUL, Operator.INNER) and has_operator(node, Operator.GRADIENT):
            has_gradient_term = True
    return has_gradient_term or (node.operator is Operator.NEG and has_operator(node, Operator.GRADIENT))
