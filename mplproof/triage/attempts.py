"""Calls to the engine for one link, with a work budget that suits a paper of hundreds of links."""

from functools import cache
from typing import NamedTuple, Protocol

from mplproof.analysis.bounds import count_nodes, get_comparator, simplify_hypotheses
from mplproof.core.claims import Assumption, LinkContext
from mplproof.core.evidence import DEFAULT_SEARCH_OPTIONS, Outcome, SearchOptions
from mplproof.core.expressions import Expr
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement, is_scalar
from mplproof.core.traversal import walk
from mplproof.core.typecheck import TypeCheckError, check_statement
from mplproof.triage.definedness import find_definedness_conditions

LINK_EFFORT = 0.04
ANNOTATED_EFFORT = 0.5
QUICK_EFFORT = 0.005  # for a question that sampling answers
RESAMPLING_FACTOR = 4
TYPICAL_NODE_COUNT = 90  # a search step on a larger statement costs more, so it gets fewer steps
MIN_SAMPLE_COUNT = 3  # for `tested`, if the statement has a variable
MIN_CONSTRAINED_SAMPLE_COUNT = 20  # for an inequality whose hypotheses relate several variables
MIN_CONSTRAINED_MODEL_COUNT = 10  # the same, for models of vectors, functions or random variables
BRIEF_SEARCH = SearchOptions(proving=0.5, simplest=False)
SAMPLING_ONLY = SearchOptions(proving=0, simplest=False)


class Decide(Protocol):
    def __call__(self, statement: Statement, effort: float, options: SearchOptions, /) -> Outcome: ...


INCONSISTENT = Outcome("unknown", reason="its equations force a variable to be 0")


class Attempt(NamedTuple):
    """The outcome of `statement`, whose last hypotheses are `added_conditions`, which give it a value."""

    statement: Statement
    outcome: Outcome
    added_conditions: tuple[Expr, ...] = ()
    premises: tuple[Assumption, ...] = ()  # the candidate premises that `statement` includes

    @property
    def is_proved(self) -> bool:
        return self.outcome.verdict == "proved"

    @property
    def holds(self) -> bool:
        return self.outcome.verdict in ("proved", "tested")

    @property
    def is_refuted(self) -> bool:
        return self.outcome.verdict == "refuted"


class LinkEngine:
    """Decides variants of one link, each at most once."""

    def __init__(self, context: LinkContext, decide: Decide) -> None:
        self._context, self._decide = context, cache(decide)

    def decide_variant(
        self, statement: Statement, effort: float = LINK_EFFORT, options: SearchOptions = BRIEF_SEARCH
    ) -> Attempt:
        """Decide `statement` where it has a value. Too few samples, or no example, give `unknown`."""
        context = self._context
        stated = simplify_hypotheses(statement.given)
        conditions = find_definedness_conditions(statement, context.ranged)
        statement = statement._replace(given=(*stated, *conditions))
        if context.is_annotated and effort > QUICK_EFFORT:
            effort, options = ANNOTATED_EFFORT, DEFAULT_SEARCH_OPTIONS
        else:
            relative_size = count_nodes(statement.claim, *statement.given) / TYPICAL_NODE_COUNT
            effort = max(QUICK_EFFORT, effort / max(1, relative_size) ** 2)
            options = options._replace(proving=1) if effort == QUICK_EFFORT and options.proving else options
        try:
            check_statement(statement)
        except TypeCheckError:
            return Attempt(statement, Outcome("unknown", reason="its premises give a name conflicting types"))
        outcome = self._decide(statement, effort, options)
        if outcome.verdict == "undefined" and outcome.elsewhere and not context.is_annotated:
            is_fully_ranged = statement.claim.free_variables <= context.ranged
            if not (outcome.extent == "region" and is_fully_ranged):
                statement, outcome = outcome.elsewhere
        if outcome.verdict == "proved" and stated and outcome.point is None and is_scalar(statement):
            outcome = Outcome("unknown", reason="no point was found that meets its hypotheses")
        if outcome.verdict == "tested" and _bounds_unknown_integral(statement.claim):
            outcome = Outcome("unknown", reason="smooth sample functions cannot test a bound on an integral")
        if _has_too_few_samples(statement, outcome):
            outcome = self._decide(statement, RESAMPLING_FACTOR * effort, SAMPLING_ONLY)
        if _has_too_few_samples(statement, outcome):
            outcome = Outcome("unknown", reason="too few points were found that meet its hypotheses")
        return Attempt(statement, outcome, statement.given[len(stated) :])

    def decide_with_low_effort(self, statement: Statement) -> Attempt:
        return self.decide_variant(statement, QUICK_EFFORT)

    def search_counterexample(self, statement: Statement) -> Attempt:
        """Search for a counterexample only."""
        return self.decide_variant(statement, QUICK_EFFORT, SAMPLING_ONLY)


def _bounds_unknown_integral(claim: Expr) -> bool:
    """Return whether `claim` is an inequality with a power of an integral of an unknown function.

    Such a bound compares norms of the function, and fails only for functions with a narrow peak.
    """
    powers = (node for node in walk(claim) if node.operator in (Operator.POW, Operator.SQRT))
    integrals = (node for power in powers for node in walk(power) if node.operator is Operator.INTEGRAL)
    has_unknown = any(node.operator is Operator.APPLY for integral in integrals for node in walk(integral))
    return has_unknown and get_comparator(claim) != "="


def _has_too_few_samples(statement: Statement, outcome: Outcome) -> bool:
    """Return whether a test says too little: an inequality on a narrow region may fail in a corner of it."""
    if not (statement.variables and outcome.sampling and outcome.verdict == "tested"):
        return False
    is_inequality = get_comparator(statement.claim) != "="
    is_constrained = is_inequality and any(
        len(hypothesis.free_variables) > 1 for hypothesis in statement.given
    )
    constrained_count = MIN_CONSTRAINED_SAMPLE_COUNT if is_scalar(statement) else MIN_CONSTRAINED_MODEL_COUNT
    return outcome.sampling.points < (constrained_count if is_constrained else MIN_SAMPLE_COUNT)
