"""An inequality that points against the rest of its chain, or against the row that it is derived from."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from mplproof.analysis.context.canonical import get_comparison_key
from mplproof.analysis.lints.splices import Splice, make_diagnostic, quote_text
from mplproof.analysis.lints.steps import ReadChain, Step
from mplproof.analysis.lints.untyped.evaluation import Budget, BudgetError
from mplproof.analysis.lints.untyped.lookups import is_readable
from mplproof.analysis.lints.untyped.sampling import collect_free_lookups, make_model
from mplproof.core.claims import Diagnostic
from mplproof.core.expressions import make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk

MIN_INEQUALITIES = 3
SAMPLE_COUNT = 5
NODE_BUDGET = 20_000
BOUNDARY_OFFSET = 1e-4

_NONLINEAR_OPERATORS = (
    Operator.DIV,
    Operator.POW,
    Operator.LN,
    Operator.LOG,
    Operator.LOG2,
    Operator.EXP,
    Operator.SQRT,
)
SLACK_SIGNS = {"<": -1, "<=": -1, ">": 1, ">=": 1}
_MIRRORED_TEXT = {"<": ">", "<=": r"\geq", ">": "<", ">=": r"\leq"}


def _make_reversal(step: Step, message: str) -> Diagnostic:
    splice = Splice(step.location.excerpt, step.location.span, _MIRRORED_TEXT[step.comparator])
    summary = f"write {quote_text(splice.text)} for {quote_text(splice.old_text)}"
    return make_diagnostic("reversed-inequality", message, step.location, summary, [splice])


def find_mixed_directions(chain: ReadChain) -> Iterator[Diagnostic]:
    """Report the only inequality of `chain` that points the other way, so that the chain bounds nothing."""
    inequalities = [step for step in chain.steps if step.comparator in SLACK_SIGNS]
    if len(inequalities) < MIN_INEQUALITIES or not all(map(is_readable, chain.sides)):
        return
    for sign in (1, -1):
        match [step for step in inequalities if SLACK_SIGNS[step.comparator] == sign]:
            case [step]:
                yield _make_reversal(step, "every other inequality of this chain points the other way")


def find_reversed_rearrangement(chain: ReadChain) -> Iterator[Diagnostic]:
    """Report an inequality with the same case of equality as the row above it, and the opposite solutions."""
    if not chain.earlier_chains or not chain.formula.display:
        return
    previous = chain.earlier_chains[-1]
    is_derived = previous.formula is chain.formula and chain.clause.connective in ("row", "implies", "iff")
    if not is_derived or len(chain.steps) != 1 or len(previous.steps) != 1 or chain.clause.words:
        return
    step, premise = chain.steps[0], previous.steps[0]
    if step.comparator in SLACK_SIGNS and premise.comparator in SLACK_SIGNS:
        with suppress(BudgetError):
            if _is_opposite(step, premise):
                yield _make_reversal(step, f"this is the opposite of the inequality on line {premise.line}")


def _is_opposite(step: Step, premise: Step) -> bool:
    link, premise_link = step.link, premise.link
    if not any(node.operator in _NONLINEAR_OPERATORS for node in walk(link)):
        return False  # a linear program states an equation as two opposite inequalities
    if link.free_variables != premise_link.free_variables or not is_readable(link):
        return False
    if set(map(get_comparison_key, link.args)) == set(map(get_comparison_key, premise_link.args)):
        return False
    boundary = make_relation(premise_link.args[0], "=", premise_link.args[1])
    model = make_model(link, {}, boundary)
    samples = list(islice(model.generate_samples(link, Budget(NODE_BUDGET)), SAMPLE_COUNT))
    unknowns = collect_free_lookups(boundary)
    if len(samples) < SAMPLE_COUNT or not all(model.is_satisfied(link, sample) for sample in samples):
        return False
    for sample in samples:
        shifted = sample.shift_lookup(unknowns[0], BOUNDARY_OFFSET)
        slack, premise_slack = (
            shifted.evaluate(each.args[0] - each.args[1]) or 0.0 for each in (link, premise_link)
        )
        if (SLACK_SIGNS[step.comparator] * SLACK_SIGNS[premise.comparator] * slack * premise_slack).real >= 0:
            return False
    return True
