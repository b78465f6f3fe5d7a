"""Sums, integrals and limits of known functions whose stated value is wrong at every sample."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from mplproof.analysis.lints.occurrences import has_operator, list_binders
from mplproof.analysis.lints.splices import make_diagnostic, quote_text
from mplproof.analysis.lints.steps import Step
from mplproof.analysis.lints.untyped.evaluation import DIVERGENT_LIMIT, Budget, BudgetError, Sample
from mplproof.analysis.lints.untyped.lookups import is_readable, is_symbol
from mplproof.analysis.lints.untyped.operations import is_exact
from mplproof.analysis.lints.untyped.sampling import Model, make_model
from mplproof.core.claims import Diagnostic
from mplproof.core.expressions import Expr, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk

NODE_BUDGET = 40_000
SAMPLE_COUNT = 4
TOLERANCE = 1e-3


def find_wrong_closed_form(step: Step) -> Iterator[Diagnostic]:
    """Report `binder = closed form` if the left side determines the right side, and they differ."""
    link = step.link
    if (
        step.comparator != "="
        or step.is_condition
        or step.chain.has_other_algebra
        or not _is_evaluation(link)
    ):
        return
    budget = Budget(NODE_BUDGET)
    with suppress(BudgetError):
        sample = _find_failing_sample(link, budget)
        if sample and all(_find_failing_sample(each, budget) for each in step.list_readings()[1:]):
            yield make_diagnostic("wrong-closed-form", _describe_values(link, sample), step.location)


def _is_evaluation(link: Expr) -> bool:
    """Return whether `link` gives the value of one or two binders, in terms of their own parameters."""
    left, right = link.args
    binders = list_binders(left)
    if not 0 < len(binders) <= 2 or list_binders(right) or isinstance(right, Variable):
        return False
    if not (
        is_exact(left) and is_exact(right) and is_readable(link) and all(map(is_symbol, link.free_variables))
    ):
        return False
    if any(binder.variable.name not in binder.body.free_variables for binder in binders):
        return False
    if has_operator(left, Operator.LIMIT):
        return right.free_variables <= left.free_variables
    return right.free_variables == left.free_variables


def _generate_models(link: Expr) -> Iterator[Model]:
    interpretation = replace(make_model(link, {}).interpretation, is_analytic=True)
    yield Model(interpretation, TOLERANCE)
    if has_operator(link, Operator.LOG):
        yield Model(replace(interpretation, log_base=2.0), TOLERANCE)


def _find_failing_sample(link: Expr, budget: Budget) -> Sample | None:
    """Return a sample of `link`, if it fails at all samples of all models."""
    first = None
    for model in _generate_models(link):
        count = 0
        for sample in islice(model.generate_samples(link, budget), SAMPLE_COUNT):
            difference = sample.evaluate(link.args[0] - link.args[1]) or 0.0
            if model.is_satisfied(link, sample) or abs(difference) < 1e-6:
                return None
            first, count = first or sample, count + 1
        if count < SAMPLE_COUNT:
            return None
    return first


def _describe_values(link: Expr, sample: Sample) -> str:
    variables = dict.fromkeys(
        node for node in walk(link) if isinstance(node, Variable) and node.name in link.free_variables
    )
    point = ", ".join(
        f"{quote_text(variable.text or variable.name)} = {sample.evaluate(variable):.3g}"
        for variable in variables
    )
    left, right = (sample.evaluate(side) or 0.0 for side in link.args)
    left_text = "infinite" if abs(left) >= DIVERGENT_LIMIT else f"{left:.6g}"
    return f"the left side is {left_text} and the right side is {right:.6g}" + (
        f" at {point}" if point else ""
    )
