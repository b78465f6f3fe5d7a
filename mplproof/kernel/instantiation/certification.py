"""Decides what is certain about a typed statement in one model (see `values` for the form of a model)."""

from collections.abc import Sequence
from contextlib import suppress

from flint import arb, ctx

from mplproof.core.evidence import Point
from mplproof.core.expressions import Apply, Binder, Expr, Number, Relation, split_links
from mplproof.core.operators import SCALAR_COMPARATORS, Operator
from mplproof.core.statements import Statement
from mplproof.core.types import REAL
from mplproof.kernel.errors import InsufficientPrecisionError, KernelError, UndefinedValueError
from mplproof.kernel.evaluation.balls import PointEvaluator
from mplproof.kernel.evaluation.points import (
    Fails,
    Holds,
    OutsideDomain,
    PointResult,
    Undecided,
    Undefined,
    certify_point,
)
from mplproof.kernel.instantiation.arrays import Array, get_entries, make_scalar
from mplproof.kernel.instantiation.errors import UndefinedError
from mplproof.kernel.instantiation.expansion import Expander
from mplproof.kernel.instantiation.propositions import (
    enumerate_scopes,
    expand_proposition,
    get_bare_tables,
    is_relation_true,
)
from mplproof.kernel.instantiation.real_quantifiers import (
    has_real_quantifier,
    require_for_all_reals,
    restate_on_tables,
)
from mplproof.kernel.instantiation.sequence_tails import has_unbounded_index, require_extension
from mplproof.kernel.instantiation.values import EMPTY_SCOPE, Scope, Table
from mplproof.kernel.typecheck import convert_to_nats
lazy from mplproof.kernel.calculus import certification as calculus_certification
lazy from mplproof.kernel.calculus.integer_ranges import holds_from_index

PRECISION_BITS = 256
DISPLAY_DIGITS = 6


def certify_model(statement: Statement, point: Point) -> PointResult:
    """Return the finding for `statement` in the model `point`. Raise `KernelError` if it is malformed."""
    with ctx.workprec(PRECISION_BITS):
        try:
            expander = Expander(statement, point)
        except UndefinedError, InsufficientPrecisionError:
            raise KernelError("a value in the model is not known to be defined") from None
        try:
            return _check_hypotheses(expander, statement.given) or _check_claim(expander, statement.claim)
        except (KernelError, UndefinedError, UndefinedValueError) as error:
            return Undecided(str(error))
        except InsufficientPrecisionError:
            return Undecided(f"{PRECISION_BITS} bits do not decide a comparison")
        except RecursionError:
            return Undecided("the expansion is nested too deeply")


def _certify_relation(expander: Expander, relation: Expr) -> PointResult:
    """Return the finding for one scalar `relation`, which may have integrals, series and limits in it."""
    variables = tuple([(name, REAL) for name in expander.derivative_point])
    instance = Statement(variables, (), relation, expander.base)
    if not _is_elementary(expander, relation):
        return calculus_certification.certify(instance, expander.derivative_point)
    return certify_point(instance, expander.derivative_point)


def _is_elementary(expander: Expander, relation: Expr) -> bool:
    assert isinstance(relation, Relation)
    return relation.comparators[0] in SCALAR_COMPARATORS and expander.is_closed(relation)


def _check_hypotheses(expander: Expander, hypotheses: Sequence[Expr]) -> OutsideDomain | None:
    """Return a failing hypothesis, or None if all hold. Raise `KernelError` if neither is certain."""
    table_names = {name for name, value in expander.variables.items() if isinstance(value, Table)}
    hypotheses = [restate_on_tables(hypothesis, table_names) for hypothesis in hypotheses]
    on_all_indices = [each for each in hypotheses if has_unbounded_index(each)]
    on_all_reals = [each for each in hypotheses if each not in on_all_indices and has_real_quantifier(each)]
    for hypothesis in hypotheses:
        if hypothesis not in on_all_indices + on_all_reals and not _is_satisfied(expander, hypothesis):
            return OutsideDomain(hypothesis)
    for hypothesis in on_all_reals:
        for scope in enumerate_scopes(expander, hypothesis):
            require_for_all_reals(expander, hypothesis, scope, {})
    on_all_indices = [
        each
        for each in on_all_indices
        if table_names & each.free_variables or not _holds_in_closed_form(expander, each)
    ]
    if on_all_indices:
        bare_tables = [*get_bare_tables(expander, hypothesis) for hypothesis in hypotheses]
        has_bare_tables = any(table.name in expander.real_sequence_names for table in bare_tables)
        require_extension(expander, on_all_indices, has_bare_tables)
    return None


def _holds_in_closed_form(expander: Expander, hypothesis: Expr) -> bool:
    """Return True only if `hypothesis`, on every index of sequences that have closed forms, holds."""
    match hypothesis:
        case Binder(
            Operator.FORALL, Relation() as body, variable, (Apply(Operator.RANGE, (Number(low), _)),)
        ) if low.denominator == 1 and not expander.random_names:
            index = expander.make_variable(variable.name)
            scope = EMPTY_SCOPE.bind(variable.name, make_scalar(index))
            with suppress(KernelError, UndefinedError):
                return all(
                    holds_from_index(convert_to_nats(relation, expander.base), index.name, int(low))
                    for relation in expand_proposition(expander, body, scope)
                )
    return False


def _is_satisfied(expander: Expander, hypothesis: Expr) -> bool:
    try:
        for scope in enumerate_scopes(expander, hypothesis):
            for relation in expand_proposition(expander, hypothesis, scope):
                if _is_elementary(expander, relation):
                    if not is_relation_true(expander, relation):
                        return False
                elif not isinstance(_certify_relation(expander, relation), Holds):
                    raise KernelError("the model is not known to meet a hypothesis with a limit")
    except UndefinedError:
        return False
    return True


def _check_claim(expander: Expander, claim: Expr) -> PointResult:
    """Return the first failure of a link, or else the first undefined link, or else an undecided one."""
    inconclusive: list[Undefined | Undecided] = []
    for link_index, link in enumerate(split_links(claim)):
        for scope in enumerate_scopes(expander, link):
            try:
                finding = _check_link(expander, link, scope)
            except UndefinedError as error:
                finding = Undefined(
                    0, _format_sides(expander, link, scope), error.subexpression, error.reason
                )
            except KernelError as error:
                finding = Undecided(str(error))
            if isinstance(finding, Fails):
                return finding._replace(link=link_index)
            if isinstance(finding, Undefined):
                inconclusive.append(finding._replace(link=link_index))
            elif isinstance(finding, Undecided):
                inconclusive.append(finding)
    return min(inconclusive, key=lambda each: isinstance(each, Undecided), default=Holds(()))


def _check_link(expander: Expander, link: Expr, scope: Scope) -> PointResult:
    relations = expand_proposition(expander, link, scope)
    finding: PointResult = Holds(())
    for relation in relations:
        is_rational = all(isinstance(side, Number) for side in relation.args)
        if is_rational and _is_elementary(expander, relation) and is_relation_true(expander, relation):
            continue
        relation_finding = _certify_relation(expander, relation)
        if isinstance(relation_finding, Fails | Undefined):
            if _is_scalar_comparison(expander, link, relation, scope):
                return relation_finding
            return relation_finding._replace(values=_format_sides(expander, link, scope))
        if not isinstance(relation_finding, Holds):
            finding = Undecided(relation_finding.reason if isinstance(relation_finding, Undecided) else "")
    return finding


def _is_scalar_comparison(expander: Expander, link: Expr, relation: Expr, scope: Scope) -> bool:
    """Return whether `relation` compares the whole sides of `link`."""
    if not _is_elementary(expander, relation) or not isinstance(link, Relation):
        return True
    is_scalar_comparator = link.comparators[0] in SCALAR_COMPARATORS
    return is_scalar_comparator and len(get_entries(expander.expand_array(link.args[0], scope))) == 1


def _format_sides(expander: Expander, link: Expr, scope: Scope) -> tuple[str, ...]:
    texts = []
    for side in link.args:
        try:
            texts.append(_format_array(expander, expander.expand_array(side, scope)))
        except UndefinedError:
            texts.append("undefined")
        except KernelError, InsufficientPrecisionError:
            texts.append("not computed")
    return tuple(texts)


def _format_array(expander: Expander, array: Array) -> str:
    """Write a vector as `[1, 2]` and a matrix as the list of its rows."""
    rows = [", ".join(_format_entry(expander, entry) for entry in row) for row in array]
    if len(array[0]) > 1:
        rows = [f"[{row}]" for row in rows]
    return f"[{', '.join(rows)}]" if len(get_entries(array)) > 1 else rows[0]


def _format_entry(expander: Expander, entry: Expr) -> str:
    if isinstance(entry, Number) and entry.value.denominator < 10**DISPLAY_DIGITS:
        return str(entry.value)
    if not expander.is_finite(entry):
        raise KernelError("the entry is not a finite number")
    ball = arb(PointEvaluator(expander.derivative_point, expander.base).evaluate(entry))
    return "0" if ball.contains(0) else str(ball.str(DISPLAY_DIGITS, radius=False))
