"""SymPy's opinion: it derives again the algebra of a proof, and the difference of a claim's two sides."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import sympy

from mplproof.core.evidence import Calculation, Outcome, Point
from mplproof.core.expressions import Expr, make_relation, split_links
from mplproof.core.results import Opinion
from mplproof.core.statements import Statement, is_scalar
from mplproof.crosscheck.evaluation import examine, truth
from mplproof.crosscheck.operands import get_comparators
from mplproof.crosscheck.sympy_calculations import Residue, check
from mplproof.crosscheck.sympy_trees import Budget, GaveUp, to_sympy, to_tree
from mplproof.syntax.printers.phrases import format_count, format_enumeration, format_point_suffix
from mplproof.syntax.printers.plain import format_plain

CALLS = 2_000_000  # for one claim: about a second
CALLS_TO_SIMPLIFY = 200_000
LARGEST_EXPANSION = 5000  # terms times degree
LONGEST_SHOWN = 120  # characters of a residue
KINDS = {"identity": "identities", "derivative": "derivatives", "limit": "limits"}

_opinion = partial(Opinion, "sympy")


def opinion(
    statement: Statement, outcome: Outcome, calculations: Sequence[Calculation], effort: float = 1.0
) -> Opinion:
    if not is_scalar(statement):
        return _opinion("not applicable", "SymPy is not given claims about random variables.")
    sympy.core.cache.clear_cache()  # so that the count of calls does not depend on earlier claims
    budget, parts = Budget(int(CALLS * effort)), split_links(statement.claim)
    if outcome.verdict == "refuted":
        return _check_counterexample(
            statement._replace(claim=parts[outcome.link or 0]), outcome.point or {}, budget
        )
    if outcome.verdict == "undefined":
        return _opinion("not applicable", "SymPy does not keep track of where a formula is defined.")
    try:
        work = _check_calculations(calculations, budget)
    except Residue as residue:
        return _opinion("disagrees", str(residue))
    equations = [link for link in parts if get_comparators(link) == ("=",) and outcome.verdict != "vacuous"]
    with suppress(GaveUp):
        differences = (
            partial(_difference, statement._replace(claim=link), outcome.point) for link in equations
        )
        if equations and all(budget.run(CALLS_TO_SIMPLIFY, difference) == 0 for difference in differences):
            work = f"Simplified the difference of the equal sides to 0. {work}".strip()
    if work:
        return _opinion("agrees", work)
    if calculations or equations:
        return _opinion("inconclusive", "Did not manage to derive the algebra again.")
    return _opinion("not applicable", "There is no identity, derivative or limit to derive again.")


def _check_calculations(calculations: Sequence[Calculation], budget: Budget) -> str:
    done: Counter[str] = Counter()
    for calculation in sorted(calculations, key=lambda each: each.kind == "limit"):  # the slow ones last
        with suppress(GaveUp):
            check(calculation, budget)
            done[calculation.kind] += 1
    if not done:
        return ""
    kinds = format_enumeration(
        [format_count(done[kind], kind, plural) for kind, plural in KINDS.items() if done[kind]]
    )
    missed = len(calculations) - done.total()
    rest = f" It did not manage {missed} more." if missed else ""
    return f"Derived again {kinds} of the proof, with no residue at the exact points tried.{rest}"


def _difference(statement: Statement, point: Point | None) -> sympy.Expr:
    """Left minus right, in lowest terms. Logarithms split into those of factors, signed as at the point."""

    def size(factor: sympy.Expr) -> sympy.Expr:
        return (
            -factor if point and truth(make_relation(to_tree(factor), "<", 0), point) == "holds" else factor
        )

    def logarithm(argument: sympy.Expr) -> sympy.Expr:
        if not argument.is_rational_function():
            return sympy.log(argument)
        (c, above), (d, below) = map(sympy.factor_list, sympy.fraction(sympy.together(argument)))
        logs = [n * sympy.log(size(factor)) for factor, n in [*above, *((f, -n) for f, n in below)]]
        return sympy.Add(sympy.log(abs(c / d)), *logs)

    left, right = statement.claim.args
    difference = to_sympy(left - right, {}, statement.base).replace(sympy.binomial, _factorials)
    for power in difference.atoms(sympy.Pow):  # expanding makes few calls, however long it takes
        if (
            power.exp.is_Rational
            and (n := int(abs(power.exp))) * math.comb(n + len(power.base.args), n) > LARGEST_EXPANSION
        ):
            raise GaveUp
    difference = sympy.expand_log(difference.replace(sympy.log, logarithm), force=True, factor=True)
    numerator, denominator = sympy.fraction(sympy.together(difference))
    return sympy.factor(sympy.expand(numerator) / denominator)


def _factorials(n: sympy.Expr, k: sympy.Expr) -> sympy.Expr:
    return sympy.factorial(n) / (sympy.factorial(k) * sympy.factorial(n - k))


def _check_counterexample(statement: Statement, point: Point, budget: Budget) -> Opinion:
    """Derive the residue of a false identity, or else the exact difference of the sides at `point`."""
    (left, right), (sign,) = statement.claim.args, get_comparators(statement.claim)
    there = " at the counterexample" if point else ""

    def residue() -> Expr:
        return to_tree(_difference(statement, point))

    def compute_exact_difference() -> Expr:
        values = {name: to_sympy(value, {}) for name, value in point.items()}
        return to_tree(sympy.expand(to_sympy(left - right, values, statement.base), multinomial=False))

    for derive in (residue, compute_exact_difference) if sign == "=" else (compute_exact_difference,):
        try:
            derived = budget.run(CALLS_TO_SIMPLIFY, derive)
        except GaveUp:
            continue
        shown = f" as {text}" if len(text := format_plain(derived)) <= LONGEST_SHOWN else ""
        before, after = ("", there) if derive is residue else (there, "")
        work = f"Derived the left side minus the right side{before}{shown}"
        result = truth(make_relation(derived, sign, 0), point, patient=True)
        if result == "fails":
            return _opinion("agrees", f"{work}, which is not {'0' if sign == '=' else f'{sign} 0'}{after}.")
        if result == "holds" and examine(statement, point).claim in ("holds", "tie"):
            return _opinion("disagrees", f"{work}, so the claim holds{format_point_suffix(point)}.", point)
    return _opinion("inconclusive", "Did not manage to derive the difference of the two sides.")
