"""Searches for the premises from which a link follows, and keeps only those that its proof needs."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import mul

from mplproof.analysis.bounds import ZERO, collect_free_variables, get_comparator, make_statement
from mplproof.analysis.context.definitions import substitute_definitions
from mplproof.analysis.context.instances import Instance
from mplproof.core.claims import Assumption, LinkContext
from mplproof.core.evidence import Outcome
from mplproof.core.expressions import Binder, Expr, Number, Variable, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement, is_scalar
from mplproof.core.traversal import CaptureError, walk
from mplproof.core.typecheck import get_type_variables
from mplproof.core.types import INTEGER, ScalarType
from mplproof.triage.attempts import INCONSISTENT, Attempt, LinkEngine

# Through these operators, a value that occurs once can move a side anywhere.
_UNBOUNDED_OPERATORS = (
    *(Operator.RELATION, Operator.ADD, Operator.NEG, Operator.MUL, Operator.DIV, Operator.SUM),
    *(Operator.SUM_OVER, Operator.MATMUL, Operator.INNER, Operator.TRANSPOSE, Operator.EXPECTATION),
)
MAX_SINGLE_PREMISES = 2
UNCONSTRAINED = Outcome("unknown", reason="it depends on a symbol of which nothing is known")


def derive_link(reading: Statement, context: LinkContext, engine: LinkEngine) -> Attempt:
    """Return the first attempt in which `reading` holds, or else the attempt under all candidate premises.

    The stages add the definitions, and then all other candidates.
    """
    definitions = [premise for premise in context.candidates if premise.is_substitutable]
    for premises in dict.fromkeys([(), tuple(definitions), context.candidates]):
        attempt = _attempt_with_premises(reading, premises, context, engine)
        if attempt.holds:
            break
    is_open = attempt.outcome.verdict in ("tested", "unknown") and attempt.outcome is not UNCONSTRAINED
    if is_open and len(attempt.premises) > MAX_SINGLE_PREMISES:
        simpler = _try_single_premises(reading, context, engine)
        attempt = simpler if simpler and (simpler.is_proved or not attempt.holds) else attempt
    if attempt.is_proved:
        attempt = _minimize_premises(reading, attempt, context, engine)
    return _check_consistency(attempt, engine) if attempt.holds else attempt


def _try_single_premises(reading: Statement, context: LinkContext, engine: LinkEngine) -> Attempt | None:
    """Return an attempt that holds under the ranges and one of the likeliest premises, if any does.

    Under many premises the search has too few steps for each.
    """
    ranges = [each for each in context.candidates if each.is_established and _is_scalar_bound(each)]
    others = [each for each in context.candidates if each not in ranges and not each.is_substitutable]
    others.sort(key=lambda each: len(collect_free_variables(each.formulas) ^ reading.claim.free_variables))
    attempts = (
        _attempt_with_premises(reading, (*ranges, premise), context, engine)
        for premise in others[:MAX_SINGLE_PREMISES]
    )
    return next((attempt for attempt in attempts if attempt.holds), None)


def _is_scalar_bound(premise: Assumption) -> bool:
    return not premise.is_substitutable and all(isinstance(each, ScalarType) for _, each in premise.variables)


def add_premises(reading: Statement, premises: Sequence[Assumption]) -> tuple[Statement, list[Assumption]]:
    """Return `reading` under `premises`, with definitions substituted, and the premises used."""
    types = {**{**dict(premise.variables) for premise in premises}, **dict(reading.variables)}
    definitions = [_make_instance(premise) for premise in premises if premise.is_substitutable]
    used = [premise for premise in premises if not premise.is_substitutable]
    propositions = []
    for proposition in (reading.claim, *reading.given, *[*premise.formulas for premise in used]):
        try:
            expanded, instances = substitute_definitions(proposition, definitions)
        except CaptureError:
            expanded, instances = proposition, []
        propositions.append(expanded)
        used += [instance.source for instance in instances if instance.source not in used]
    claim, *given = propositions
    statement = make_statement(claim, given, types, reading.base)
    dimensions = {name for name, _ in statement.variables} - collect_free_variables(given)
    sizes = [
        make_relation(Variable(name), ">=", 1)
        for name, _ in statement.variables
        if name in dimensions and _is_dimension(name, statement)
    ]
    return statement._replace(given=(*statement.given, *sizes)), [each for each in premises if each in used]


def _is_dimension(name: str, statement: Statement) -> bool:
    return any(name in get_type_variables(declared_type) for _, declared_type in statement.variables)


def _make_instance(premise: Assumption) -> Instance[Assumption]:
    relation = premise.formulas[0]
    while isinstance(relation, Binder):
        relation = relation.body
    return Instance(premise.formulas[0], dict(premise.variables), premise, relation, is_definition=True)


def _attempt_with_premises(
    reading: Statement, premises: Sequence[Assumption], context: LinkContext, engine: LinkEngine
) -> Attempt:
    statement, used = add_premises(reading, premises) if premises else (reading, [])
    if not context.is_annotated and has_unconstrained_symbols(statement, context):
        return Attempt(statement, UNCONSTRAINED, premises=tuple(used))
    return engine.decide_variant(statement)._replace(premises=tuple(used))


def has_unconstrained_symbols(statement: Statement, context: LinkContext) -> bool:
    """Return whether the claim can neither hold nor be a finding, so that no engine call is needed.

    That is so if it depends on symbols that occur once and have no hypothesis: one whole side, or three.
    """
    claim = statement.claim
    counts = Counter(node.name for node in walk(claim) if isinstance(node, Variable))
    constrained = collect_free_variables(statement.given) | context.ranged
    integers = {name for name, declared_type in statement.variables if declared_type is INTEGER}
    unconstrained = {name for name in claim.free_variables - constrained - integers if counts[name] == 1}
    if any(_get_head_name(side) in unconstrained for side in claim.args):
        return not is_scalar(statement) or len(claim.free_variables) > 1
    if get_comparator(claim) != "=":
        unconstrained &= _collect_unbounded_names(claim)
        return len(unconstrained) >= (3 if is_scalar(statement) else 1)
    return len(unconstrained) >= 3


def _get_head_name(expression: Expr) -> str | None:
    while expression.operator in (Operator.ENTRY, Operator.APPLY):
        expression = expression.args[0]
    return expression.name if isinstance(expression, Variable) else None


def _collect_unbounded_names(expression: Expr) -> set[str]:
    if name := _get_head_name(expression):
        return {name}
    operands = expression.args if expression.operator in _UNBOUNDED_OPERATORS else ()
    return set().union(*map(_collect_unbounded_names, operands))


def _minimize_premises(
    reading: Statement, proof: Attempt, context: LinkContext, engine: LinkEngine
) -> Attempt:
    """Drop each premise without which the link is still proved: first all unproved steps, then one by one."""
    removals = [[premise] for premise in reversed(proof.premises) if not premise.is_substitutable]
    steps = [premise for premise in proof.premises if not premise.is_established]
    if len(removals) <= 1:
        return proof  # the previous stage had only the definitions
    for removed in [steps, *removals]:
        remaining = [premise for premise in proof.premises if premise not in removed]
        if len(remaining) < len(proof.premises):
            attempt = _attempt_with_premises(reading, remaining, context, engine)
            proof = attempt if attempt.is_proved else proof
    return proof


def _check_consistency(proof: Attempt, engine: LinkEngine) -> Attempt:
    """Reject `proof` if its equations force a variable to 0, as `T = 10 m` and `T = 50 m` do."""
    statement = proof.statement
    equations = [hypothesis for hypothesis in statement.given if get_comparator(hypothesis) == "="]
    is_combined = len(equations) + sum(premise.is_substitutable for premise in proof.premises) > 1
    has_explicit_zero = any(isinstance(side, Number) for equation in equations for side in equation.args)
    if not (equations and is_combined and is_scalar(statement)) or has_explicit_zero:
        return proof
    variables: list[Expr] = [Variable(name) for name in sorted(collect_free_variables(equations))]
    if (
        variables
        and engine.decide_with_low_effort(
            statement._replace(claim=make_relation(reduce(mul, variables), "=", ZERO))
        ).holds
    ):
        return proof._replace(outcome=INCONSISTENT)
    return proof
