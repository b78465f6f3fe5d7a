"""Probability bounds whose event grows as the bound on its probability shrinks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from mplproof.analysis.lints.directions import SLACK_SIGNS
from mplproof.analysis.lints.occurrences import has_operator
from mplproof.analysis.lints.splices import make_diagnostic, quote_source
from mplproof.analysis.lints.steps import Step
from mplproof.analysis.lints.untyped.evaluation import Budget, BudgetError
from mplproof.analysis.lints.untyped.lookups import is_readable, split_lookup
from mplproof.analysis.lints.untyped.sampling import make_model
from mplproof.core.claims import Diagnostic
from mplproof.core.expressions import Expr, Relation, Variable, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.documents.model import Formula

NODE_BUDGET = 10_000
SAMPLE_COUNT = 3
STEP_SIZE = 1e-3

_DEVIATION_NAMES = frozenset(("delta", "epsilon", "t", "u"))
_ROOT_OPERATORS = (Operator.LN, Operator.LOG, Operator.SQRT)
_DELTA = Variable("delta")
_CONFIDENCE = re.compile(r"\s*1\s*-\s*\d?\s*\\delta\s*")


def find_reversed_tail_bound(step: Step) -> Iterator[Diagnostic]:
    """Check `P(event) <= bound`, `P(event) >= bound`, and an event "with probability 1 - delta"."""
    if (
        step.comparator not in SLACK_SIGNS
        or step.is_condition
        or not step.is_first
        or not is_readable(step.link)
    ):
        return
    left, bound = step.link.args
    if left.operator is Operator.WEIGHT:
        events = left.args[1].args
        is_bound = not any(node.operator in (Operator.WEIGHT, Operator.EXPECTATION) for node in walk(bound))
        event = events[0] if len(events) == 1 and is_bound else None
    else:
        event, bound = step.link if _has_confidence_level(step) else None, 1 - _DELTA
    if not isinstance(event, Relation) or len(event.args) != 2 or event.comparators[0] not in SLACK_SIGNS:
        return
    if not has_operator(bound, Operator.EXP, Operator.POW) and not has_operator(event, *_ROOT_OPERATORS):
        return  # "at most epsilon with probability at most epsilon" is no tail bound
    match sorted(event.free_variables & bound.free_variables & _DEVIATION_NAMES):
        case [name] if not _is_operand(name, event) and name not in event.args[0].free_variables:
            parameter = next(node for node in walk(event) if node == Variable(name))
            with suppress(BudgetError):
                if _is_opposed(event, bound, parameter):
                    symbol = quote_source(parameter)
                    message = f"as {symbol} changes, the event grows while its stated probability falls"
                    yield make_diagnostic("reversed-inequality", message, step.location)


def _has_confidence_level(step: Step) -> bool:
    """Return whether `step` is all of the first display after "probability ... 1 - delta" in its sentence."""
    chain = step.chain
    if len(chain.steps) != 1 or not chain.formula.display or "probability" not in chain.preceding_words:
        return False
    earlier = chain.sentence.formulas[: chain.sentence.formulas.index(chain.formula)]
    is_first = all(
        other.formula is not chain.formula for other in chain.sentence_chains if other.number < chain.number
    )
    return is_first and not any(each.display for each in earlier) and any(map(_is_confidence_level, earlier))


def _is_confidence_level(formula: Formula) -> bool:
    return bool(_CONFIDENCE.fullmatch(formula.excerpt.text))


def _is_operand(name: str, event: Expr) -> bool:
    """Return whether `name` is an index or an argument in `event`, so that its effect is unknown."""
    lookups = (lookup for node in walk(event) if (lookup := split_lookup(node)))
    return any(name in operand.free_variables for lookup in lookups for operand in lookup.operands)


def _is_opposed(event: Relation, bound: Expr, parameter: Expr) -> bool:
    slack = SLACK_SIGNS[event.comparators[0]] * (event.args[0] - event.args[1])
    pair = make_relation(slack, "=", bound)
    samples = list(islice(make_model(pair, {}).generate_samples(pair, Budget(NODE_BUDGET)), SAMPLE_COUNT))
    for sample in samples:
        shifted = sample.shift_lookup(parameter, STEP_SIZE)
        slack_change, bound_change = (
            (shifted.evaluate(each) or 0.0) - (sample.evaluate(each) or 0.0) for each in pair.args
        )
        if (slack_change * bound_change).real >= 0:
            return False
    return len(samples) > 1
