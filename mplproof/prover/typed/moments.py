"""Inequalities of second order between sums or expectations, and tangents of the logarithm."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

from mplproof.core.evidence import Step
from mplproof.core.expressions import Binder, Expr, Number, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.normal_form.normalizer import Normalizer
from mplproof.kernel.typed.polynomials import Polynomial, Term
from mplproof.kernel.typed.propositions import get_comparator, get_domain
from mplproof.kernel.typed.rules.operators import FINITE_LINEAR_OPERATORS, get_measure_key, replace_body
from mplproof.kernel.typed.rules.theorems import instantiate_theorem
from mplproof.kernel.typed.signs import Sign
from mplproof.prover.typed.arithmetic import get_difference, iterate_normal_forms
from mplproof.prover.typed.atoms import Rank, find_subterms, format_powers, group_by_rank
from mplproof.prover.typed.combinations import Row
from mplproof.prover.typed.elimination import Eliminator
from mplproof.prover.typed.pointwise import get_body
from mplproof.prover.typed.rows import RowCollector
from mplproof.prover.typed.scalars import generalize_normal_form
from mplproof.prover.typed.search import Level, TypedSearch, tactic
from mplproof.prover.typed.squares import list_square_roots

MAX_ROOT_COUNT = 8


def _list_source_roots(body: Expr) -> list[Expr]:
    """Return the factors of a written `body`, or the expression whose square or squared norm it is."""
    match body.operator, body.args:
        case Operator.POW, (base, exponent) if exponent == Number(2):
            return [base.args[0] if base.operator is Operator.NORM else base]
        case Operator.MUL | Operator.INNER, factors:
            return list(factors)
    return [body]


def _list_weighted_roots(
    normalizer: Normalizer, goal: TypedGoal, template: Expr, terms: Sequence[Expr]
) -> list[tuple[Expr, Expr]]:
    """Return pairs of a weight w and a root u, for which the operator of `template` may apply to w <u, u>."""
    inner = (
        normalizer.bind(get_domain(template) or template)[0] if isinstance(template, Binder) else normalizer
    )
    one = Number(1)
    pairs: list[tuple[Expr, Expr]] = [(one, one)]
    for term in terms:
        item = (
            inner.normalize(get_body(term, template)).get_single_term()
            if normalizer.context.is_scalar(term)
            else None
        )
        monomial = item[0].monomial if item else None
        if monomial is not None:
            pairs += [(one, root) for root in list_square_roots(inner, monomial)]
            weight = format_powers([(atom, 1) for atom, exponent in monomial if exponent % 2])
            if inner.context.has_sign(weight, Sign.NONNEGATIVE):
                pairs.append(
                    (
                        weight,
                        format_powers(
                            [(atom, exponent // 2) for atom, exponent in monomial if exponent // 2]
                        ),
                    )
                )
    if any(node.operator is Operator.ABS for term in terms for node in walk(term)):
        pairs += [
            (weight, make_call(Operator.ABS, root)) for weight, root in pairs if inner.context.is_scalar(root)
        ]
    for term in find_subterms([goal.claim], template.operator):
        if get_measure_key(term) == get_measure_key(template):
            pairs += [(one, root) for root in _list_source_roots(get_body(term, template))]
    for moment in find_subterms([goal.claim], Operator.VARIANCE, Operator.COVARIANCE):
        if template.operator is Operator.EXPECTATION:
            pairs += [(one, each - replace_body(template, each)) for each in moment.args[:-1]]
    return list(dict.fromkeys(pairs))[: 2 * MAX_ROOT_COUNT]


def _list_cauchy_schwarz_rows(
    collector: RowCollector, normalizer: Normalizer, goal: TypedGoal, atoms: Sequence[Expr]
) -> Iterator[Row]:
    """Yield the instances of the Cauchy-Schwarz inequality that add at most one value to `atoms`."""
    terms = find_subterms(atoms, *FINITE_LINEAR_OPERATORS)
    for key, template in {get_measure_key(term): term for term in reversed(terms)}.items():
        if isinstance(template, Binder):
            index = normalizer.bind(get_domain(template) or template)[1]
            template = template.with_args(
                get_body(template, template.with_args(template.body, index, *template.operands)),
                index,
                *template.operands,
            )
        roots = _list_weighted_roots(
            normalizer, goal, template, [term for term in terms if get_measure_key(term) == key]
        )
        for (weight, first), (other_weight, second) in combinations(roots, 2):
            form = replace_body(template, weight * make_call(Operator.INNER, first, second))
            for row in (
                collector.make_theorem_rows("weighted_cauchy_schwarz", form) if weight == other_weight else ()
            ):
                value = normalizer.normalize(row.term)
                if (
                    value
                    and len(
                        set(find_subterms(value.list_atoms(), *FINITE_LINEAR_OPERATORS)).difference(terms)
                    )
                    <= 1
                ):
                    yield row


def _list_second_moment_rows(search: TypedSearch, atoms: Sequence[Expr]) -> Iterator[Row]:
    """Yield E[Y]^2 <= E[Y^2] Pr[A], for an event A on which Y >= 0 and off which Y <= 0, if E[Y] >= 0."""
    for atom in atoms:
        event = atom.args[0] if atom.operator is Operator.EXPECTATION else atom
        if event is atom or event.operator is not Operator.INDICATOR or get_comparator(event.args[0]) != "<=":
            continue
        margin = event.args[0].args[1]
        for value, indicator in ((margin, event), (-margin, 1 - event)):
            form = replace_body(atom, 1 * make_call(Operator.INNER, value, indicator))
            mean = replace_body(atom, value)

            bound = replace_body(atom, value**2) * replace_body(atom, indicator)
            yield Row(bound - mean**2, "<=", partial(_prove_second_moment, search, form, mean))


def _prove_second_moment(search: TypedSearch, form: Expr, mean: Expr, goal: TypedGoal) -> Step | None:
    """Prove a bound on `mean`^2 from 0 <= `mean` <= `form`, and the Cauchy-Schwarz inequality for `form`."""
    square, bound = instantiate_theorem(goal.context, "weighted_cauchy_schwarz", form).conclusions[0].args
    proofs = {
        bound - square: search.continue_with_theorem("weighted_cauchy_schwarz", form),
        square - mean**2: search.continue_with_theorem("congruence", mean**2, "<=", square),
    }
    is_proved = search.can_prove(goal, make_relation(0, "<=", mean)) and all(
        search.ensure_proof(goal.with_claim(make_relation(0, "<=", term)), prove)
        for term, prove in proofs.items()
    )
    return search.apply_decomposition(goal, *proofs) if is_proved else None


@tactic(68, Level.STRUCTURAL)
def apply_second_order_bounds(search: TypedSearch, goal: TypedGoal) -> Step | None:
    difference, comparator = get_difference(goal, "<=", "<")
    for normalizer, target in (
        iterate_normal_forms(goal, difference) if goal.context.is_scalar(difference) else ()
    ):
        if all(
            ("outer", each) in search.path
            for each in find_subterms(target.list_atoms(), *FINITE_LINEAR_OPERATORS)
        ):
            continue
        collector = RowCollector(search, goal, normalizer, target)
        rows = collector.list_hypothesis_rows()
        atoms = [
            *target.list_atoms(),
            *[atom for row in rows for atom in normalizer.normalize(row.term).list_atoms()],
        ]
        bounds = [
            *_list_cauchy_schwarz_rows(collector, normalizer, goal, atoms),
            *_list_second_moment_rows(search, atoms),
        ]
        if bounds and (
            proof := Eliminator(search, goal, normalizer, rows + bounds).prove(target, comparator)
        ):
            return proof
        if (
            bounds
            and search.level is Level.FULL
            and (proof := generalize_normal_form(search, goal, normalizer, rows + bounds[:4]))
        ):
            return proof
    return None


@tactic(67, Level.STRUCTURAL)
def bound_logarithms(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Use ln(z) <= z - 1 at the ratios of the positive monomials of the claim to its negative ones."""
    difference, comparator = get_difference(goal, "<=")
    normalizer, target = next(iterate_normal_forms(goal, difference))
    if not goal.context.is_scalar(difference) or not find_subterms(
        target.list_atoms(), Operator.LN, Operator.EXP
    ):
        return None
    collector = RowCollector(search, goal, normalizer, target)
    cofactors = [
        Term(tuple(power for power in term.monomial if power[0].operator is not Operator.LN))
        for term in group_by_rank(target, Rank.ENTRY)
    ]
    monomials = [Polynomial.from_term(*term).to_expression() for term in dict.fromkeys(cofactors)]
    weights = [each for each in monomials if goal.context.has_sign(each, Sign.NONNEGATIVE)][:4]
    ratios = [
        (normalizer.simplify(first / second), second)
        for first in weights
        for second in weights
        if first != second
    ]
    ratios += [(each.args[0], Number(1)) for each in find_subterms([goal.claim], Operator.LN)]
    rows = []
    for ratio, weight in dict.fromkeys(ratios):
        if goal.context.is_established(make_relation(0, "<", ratio)):
            for row in collector.make_theorem_rows("logarithm_tangent", ratio):
                rows.append(row._replace(term=weight * row.term))
    return (
        Eliminator(search, goal, normalizer, collector.list_hypothesis_rows() + rows).prove(
            target, comparator
        )
        if rows
        else None
    )
