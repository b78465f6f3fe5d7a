"""Discrete facts that proofs may use. Each is proved when first needed, from axioms and other facts."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from mplproof.core.evidence import Step
from mplproof.core.expressions import Expr, Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.types import REAL
from mplproof.elaboration.reader import Context, read_statement
from mplproof.kernel.goals import Goal, make_goal, make_statement
from mplproof.kernel.replay import apply_rule
from mplproof.prover import library
from mplproof.prover.discrete.plans import Plan, find_path, find_subterms
from mplproof.prover.library import LibraryFact
from mplproof.prover.search_tree import Call
from mplproof.prover.work import WORK
lazy from mplproof.prover.search import prove

a, b, d, k, n, p, t, x, y = map(Variable, "abdknptxy")
ZERO, ONE = Number(0), Number(1)
type Script = Callable[[Plan], Plan]  # the first steps of a proof; the search finds the rest
FACTS_IN_PROGRESS: list[str] = []  # the facts whose proofs are under way


@cache
def get_fact(key: str) -> LibraryFact:
    name, text, _ = FACTS[key]
    (statement,) = read_statement(text, Context(base="e"))
    return LibraryFact(name, statement, lambda: _prove_fact(key, statement))


def is_available(key: str) -> bool:
    """Return whether the search may use the fact `key`. Proofs of facts may use only "positive"."""
    return not FACTS_IN_PROGRESS or (key == "positive" and FACTS_IN_PROGRESS[-1] != key)


def _prove_fact(key: str, statement: Statement) -> Step | None:
    work_before, script, goal = WORK.done, FACTS[key][2], make_goal(statement)
    FACTS_IN_PROGRESS.append(key)
    try:
        plan = script(Plan.from_goal(goal)) if script else Plan(goal, ())
        return _run_script(goal, plan.calls, plan.facts)
    finally:
        FACTS_IN_PROGRESS.pop()
        WORK.done = work_before


def _run_script(goal: Goal, calls: Sequence[Call], facts: Sequence[LibraryFact]) -> Step | None:
    """Apply `calls`, each to the last subgoal of the previous one, and search for the other
    subgoals' proofs.
    """
    if not calls:
        known = next((known for known in facts if known.goal == goal), None)
        return known.proof if known else prove(make_statement(goal)).proof
    *others, last = apply_rule(goal, *calls[0])
    proofs = [*[_run_script(other, (), facts) for other in others], _run_script(last, calls[1:], facts)]
    return Step(*calls[0], tuple(filter(None, proofs))) if all(proofs) else None


def _apply_fact(
    key: str, values: tuple[Expr, ...], plan: Plan, operator: Operator = Operator.BINOMIAL
) -> Plan:
    """Replace the claim's first `operator` term by its bound from the fact `key` at `values`."""
    return plan.use_fact(get_fact(key), *values).apply_estimate(
        next(find_subterms(plan.goal.claim, (operator,)))[0]
    )


def _prove_quotient_bounds(operator: Operator, plan: Plan) -> Plan:
    rounded, q = make_call(operator, a / b), Variable("q")
    plan = (
        plan.use_fact(library.get_axiom(f"the definition of {operator}"), a / b)
        .add_step("let", rounded, "q", True)
        .forget_hypothesis()
    )
    strict_bound = (
        make_relation(a, "<", b * q + b) if operator is Operator.FLOOR else make_relation(b * q - b, "<", a)
    )
    return plan.add_step("have", strict_bound).add_step("tighten", 3)


def _make_expansion(u: Expr, v: Expr, low: Expr, high: Expr) -> Expr:
    return make_call(
        Operator.SUM,
        make_call(Operator.MUL, make_call(Operator.BINOMIAL, n, k), u**k, v ** (n - k)),
        k,
        low,
        high,
    )


def _expand_power(plan: Plan, u: Expr, v: Expr, *ends: tuple[Expr, Expr]) -> Plan:
    """Expand (u + v)^n on the right side by the binomial theorem, and split the sum at each of `ends`."""
    remainder = _make_expansion(u, v, ZERO, n)
    power = next(term for _, term in find_subterms(plan.goal.claim.args[1], (Operator.POW,)))
    plan = plan.use_fact(library.get_axiom("the binomial theorem"), n, u, v)
    plan = (
        plan.add_step("rewrite", power, (u + v) ** n)
        .add_step("rewrite", (u + v) ** n, remainder)
        .forget_hypothesis()
    )
    for end, start in ends:
        plan, remainder = plan.add_step("split_range", remainder, end, start), _make_expansion(u, v, start, n)
    return plan


def _drop_sum(plan: Plan, summation: Expr) -> Plan:
    """Bound `summation`, whose terms are nonnegative, below by 0."""
    path = find_path(plan.goal.claim, summation)
    return plan.add_step(
        "termwise", summation, ">=", make_call(Operator.SUM, 0, k, 0, 0), (), (), False
    ).apply_estimate(path)


def _prove_partial_expansion(plan: Plan) -> Plan:
    plan = _drop_sum(_expand_power(plan, x, y, (d, d + 1)), _make_expansion(x, y, d + 1, n))
    return plan.add_step("let", _make_expansion(x, y, ZERO, d), "s", False).forget_hypothesis()


def _prove_term_bound(plan: Plan) -> Plan:
    plan = _expand_power(plan, x, y, (k - 1, k), (k, k + 1))
    return _drop_sum(_drop_sum(plan, _make_expansion(x, y, ZERO, k - 1)), _make_expansion(x, y, k + 1, n))


def _prove_strict_power_bound(plan: Plan) -> Plan:
    plan = plan.assume(make_relation(k, "<=", n), make_relation(k, ">=", 1))
    plan = _expand_power(plan, ONE, ONE, (ZERO, ONE), (k - 1, k), (k, k + 1))
    return _drop_sum(
        _drop_sum(plan, _make_expansion(ONE, ONE, ONE, k - 1)), _make_expansion(ONE, ONE, k + 1, n)
    )


def _prove_entropy_bound(plan: Plan) -> Plan:
    plan = plan.assume(make_relation(k, ">=", 1), make_relation(k, "<=", n - 1))
    return _apply_fact("one term", (n, k, k, n - k), plan)


def _rewrite_as_factorials(plan: Plan) -> Plan:
    n_factorial, left, right = (make_call(Operator.FACTORIAL, m) for m in (n, k, n - k))
    return plan.add_step("rewrite", make_call(Operator.BINOMIAL, n, k), n_factorial / (left * right))


def _prove_factorial_bound(plan: Plan) -> Plan:
    plan = _rewrite_as_factorials(plan).use_fact(get_fact("n! >= 1"), k).apply_estimate((0, 1, 0))
    return plan.use_fact(get_fact("n! >= 1"), n - k).apply_estimate((0, 1, 1))


def _prove_stirling_bound(upper: bool, plan: Plan) -> Plan:
    plan = _rewrite_as_factorials(plan)
    for m, is_upper in (n, upper), (k, not upper), (n - k, not upper):
        plan = _apply_fact("Robbins above" if is_upper else "Robbins below", (m,), plan, Operator.FACTORIAL)
    real_statement = Statement(
        (("n", REAL), ("k", REAL)),
        (make_relation(1, "<", 2 * k), make_relation(2 * k + 1, "<", 2 * n)),
        plan.goal.claim,
    )
    return plan.add_step("use", "", real_statement, (n, k))


def _prove_log2_bound(operator: Operator, plan: Plan) -> Plan:
    """Use that the powers of 2 adjacent to an integer are integers, and so differ from it by at least 1."""
    logarithm, j = make_call(Operator.LN, a) / make_call(Operator.LN, 2), Variable("j")
    plan = (
        plan.use_fact(library.get_axiom(f"the definition of {operator}"), logarithm)
        .add_step("let", make_call(operator, logarithm), "j", True)
        .forget_hypothesis()
    )
    power = j - 1 if operator is Operator.CEIL else j + 1
    plan = plan.add_step("have", make_relation(power, ">", -1)).add_step("tighten", 3)
    strict_bound = (
        make_relation(Number(2) ** power, "<", a)
        if operator is Operator.CEIL
        else make_relation(a, "<", Number(2) ** power)
    )
    return (
        plan.add_step("have", strict_bound).add_step("tighten", 4).forget_hypothesis(1).forget_hypothesis(1)
    )


def _apply_tilting(u: Expr, v: Expr, ratio: Expr, plan: Plan) -> Plan:
    """For `ratio` <= 1, bound each term up to the d-th by that of (u*ratio + v)^n, divided by ratio^d."""
    summation, tilted = plan.goal.claim.args[0], _make_expansion(u * ratio, v, ZERO, d)
    plan = plan.add_step(
        "termwise", summation, "<=", make_call(Operator.SUM, 0, k, 0, 0), (ratio**-d,), (tilted,), False
    )
    return _apply_fact("head", (n, d, u * ratio, v), plan.apply_estimate((0,)), Operator.SUM)


def _prove_tilting_bound(plan: Plan) -> Plan:
    return _apply_tilting(x, y, t, plan)


def _prove_sauer_bound(plan: Plan) -> Plan:
    return _apply_tilting(ONE, ONE, d / n, plan)


def _prove_chernoff_bound(plan: Plan) -> Plan:
    plan = _apply_fact(
        "tilt",
        (n, d, p, 1 - p, a * (1 - p) / (p * (1 - a))),
        plan.assume(make_relation(a, ">", 0)),
        Operator.SUM,
    )
    return plan.add_step("have", make_relation(d, "<=", n * a)).apply_estimate((0, 0, 1, 0))


NK, ND = "for n in Z, k in Z", "for n in Z, d in Z"
HEAD = "sum(binomial(n, k)*x^k*y^(n - k), k, 0, d)"
TAIL = "sum(binomial(n, k)*p^k*(1 - p)^(n - k), k, 0, d)"
STIRLING = "sqrt(n/(2*pi*k*(n - k)))*exp(n*H(k/n))"
FACTS: dict[str, tuple[str, str, Script | None]] = {  # key: the name in `rests_on`, the statement, the script
    "integer gap": ("", "for a in Z, b in Z, a < b + 1: a <= b", None),
    "floor of a quotient": (
        "",
        "for a in Z, b in Z, b >= 1: b*floor(a/b) <= a <= b*floor(a/b) + b - 1",
        partial(_prove_quotient_bounds, Operator.FLOOR),
    ),
    "ceil of a quotient": (
        "",
        "for a in Z, b in Z, b >= 1: b*ceil(a/b) - b + 1 <= a <= b*ceil(a/b)",
        partial(_prove_quotient_bounds, Operator.CEIL),
    ),
    "ceil of log2": (
        "",
        "for a in Z, a >= 2: ceil(ln(a)/ln(2)) <= ln(a - 1)/ln(2) + 1",
        partial(_prove_log2_bound, Operator.CEIL),
    ),
    "floor of log2": (
        "",
        "for a in Z, a >= 1: floor(ln(a)/ln(2)) >= ln(a + 1)/ln(2) - 1",
        partial(_prove_log2_bound, Operator.FLOOR),
    ),
    "decay": ("", "for x <= 1, y >= 0: (1 - x)^y <= exp(-x*y)", None),
    "strict decay": ("", "for 0 < x <= 1, y > 0: (1 - x)^y < exp(-x*y)", None),
    "n! >= 1": ("", "for n in Z, n >= 0: factorial(n) >= 1", None),
    "(n/e)^n": ("", "for n in Z, n >= 0: factorial(n) >= (n/e)^n", None),
    "n^n": ("", "for n in Z, n >= 0: factorial(n) <= n^n", None),
    "positive": ("", f"{NK}, n >= 0: binomial(n, k) >= 0", None),
    "one": ("", f"{NK}, 0 <= k <= n: binomial(n, k) >= 1", None),
    "below 2^n": ("", f"{NK}, n >= 1: binomial(n, k) < 2^n", _prove_strict_power_bound),
    "2^n": ("", f"{NK}, n >= 0: binomial(n, k) <= 2^n", lambda plan: _apply_fact("below 2^n", (n, k), plan)),
    "n!": ("", f"{NK}, 0 <= k <= n: binomial(n, k) <= factorial(n)", _prove_factorial_bound),
    "n^k/k!": ("", f"{NK}, n >= 0, k >= 0: binomial(n, k) <= n^k/factorial(k)", None),
    "n^k": (
        "",
        f"{NK}, n >= 0, k >= 0: binomial(n, k) <= n^k",
        lambda plan: _apply_fact("n! >= 1", (k,), _apply_fact("n^k/k!", (n, k), plan), Operator.FACTORIAL),
    ),
    "(en/k)^k": (
        "",
        f"{NK}, n >= 0, k >= 1: binomial(n, k) <= (e*n/k)^k",
        lambda plan: _apply_fact("(n/e)^n", (k,), _apply_fact("n^k/k!", (n, k), plan), Operator.FACTORIAL),
    ),
    "(n/k)^k": ("", f"{NK}, 1 <= k <= n: binomial(n, k) >= (n/k)^k", None),
    "one term": (
        "",
        f"{NK}, x > 0, y > 0, 0 <= k <= n: binomial(n, k) <= (x + y)^n/(x^k*y^(n - k))",
        _prove_term_bound,
    ),
    "entropy above": (
        "the entropy bound on a binomial coefficient",
        f"{NK}, n >= 1, 0 <= k <= n: binomial(n, k) <= exp(n*H(k/n))",
        _prove_entropy_bound,
    ),
    "Stirling above": (
        "Stirling's formula for a binomial coefficient",
        f"{NK}, 1 <= k <= n - 1: binomial(n, k) <= {STIRLING}",
        partial(_prove_stirling_bound, True),
    ),
    "Stirling below": (
        "Stirling's formula for a binomial coefficient",
        f"{NK}, 1 <= k <= n - 1: binomial(n, k) >= {STIRLING}*exp(1/(12*n + 1) - 1/(12*k) - 1/(12*(n - k)))",
        partial(_prove_stirling_bound, False),
    ),
    "entropy below": (
        "the entropy bound on a binomial coefficient",
        f"{NK}, n >= 1, 0 <= k <= n: binomial(n, k) >= exp(n*H(k/n))/(n + 1)",
        partial(_apply_fact, "Stirling below", (n, k)),
    ),
    "Robbins above": ("", "for n in Z, n >= 1: factorial(n) <= sqrt(2*pi*n)*(n/e)^n*exp(1/(12*n))", None),
    "Robbins below": ("", "for n in Z, n >= 1: factorial(n) >= sqrt(2*pi*n)*(n/e)^n*exp(1/(12*n + 1))", None),
    "head": ("", f"{ND}, x > 0, y > 0, 0 <= d <= n: {HEAD} <= (x + y)^n", _prove_partial_expansion),
    "tilt": (
        "",
        f"{ND}, x > 0, y > 0, 0 < t <= 1, 0 <= d <= n: {HEAD} <= t^(-d)*(x*t + y)^n",
        _prove_tilting_bound,
    ),
    "Sauer": (
        "Sauer's bound",
        f"{ND}, 1 <= d <= n: sum(binomial(n, k), k, 0, d) <= (e*n/d)^d",
        _prove_sauer_bound,
    ),
    "Chernoff": (
        "Chernoff's bound",
        f"{ND}, n >= 1, 0 < p < 1, 0 <= a <= p, 0 <= d <= n*a: {TAIL} <= exp(-n*KL(a, p))",
        _prove_chernoff_bound,
    ),
}
