"""Z3's opinion: on the whole claim if bounds on its functions suffice, and else on integers, one by one."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import z3

from mplproof.core.evidence import Outcome, Point
from mplproof.core.expressions import Number
from mplproof.core.results import Opinion
from mplproof.core.statements import Statement, is_scalar
from mplproof.core.types import INTEGER
from mplproof.crosscheck.evaluation import Evaluator, Values, examine
from mplproof.crosscheck.grid import Grid
from mplproof.crosscheck.z3_bounds import Bounded
from mplproof.crosscheck.z3_powers import Cleared
from mplproof.crosscheck.z3_shannon import Shannon
from mplproof.smt import SolverResult, Translation, TranslationError, run_solver
from mplproof.syntax.printers.phrases import format_count, format_enumeration, format_point_suffix

EFFORT = 0.06
MAX_UNKNOWNS = 7  # with more, the costlier bounds only use up the time
CASES = 400  # of the integers
RADII = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 25, 50, 100, 200)
OPEN_CASES = 60  # that arithmetic alone does not close, so that the solver must
ENUMERATION_STEPS = 6000

_opinion = partial(Opinion, "z3")


def opinion(statement: Statement, outcome: Outcome) -> Opinion:
    try:
        if not is_scalar(statement):
            return _check_entropies(statement, outcome)
        if outcome.verdict in ("refuted", "undefined"):
            return _check_counterexample(statement, outcome.point or {})
        return _check_domain(statement, outcome)
    except TranslationError as part:
        return _opinion("not applicable", f"Z3 has no translation for {part}.")


def _format_relaxation(problem: Bounded) -> str:
    """How the translation is weaker than the statement."""
    functions = [name for name in problem.bounded if name != "constants"]
    known = [f"{format_enumeration(functions)} by elementary bounds alone"] if functions else []
    known += ["irrational constants to five decimals"] * ("constants" in problem.bounded)
    return f", knowing {' and '.join(known)}" if known else ""


def _finite(problem: Bounded) -> str:
    return " wherever KL is finite" if problem.finite else ""


def _solve(problem: Bounded, goal: list[z3.BoolRef]) -> SolverResult:
    """With the cheap bounds, and then with each kind of costlier ones."""
    formulas = [*goal, *problem.finite, *problem.exact, *problem.basic]
    answer = problem.solve(formulas, EFFORT)
    if len(problem.unknowns) > MAX_UNKNOWNS:
        return answer
    for more in filter(None, (problem.mutual, problem.sharp)):
        if answer.status != "sat" or (better := problem.solve(formulas + more, EFFORT)).status == "unknown":
            break
        answer = better
    return answer


def _check_domain(statement: Statement, outcome: Outcome) -> Opinion:
    """Look for a point that goes against the verdict."""
    vacuous = outcome.verdict == "vacuous"
    problem = Bounded(statement)
    answer = _solve(problem, _negate_verdict(problem, vacuous))
    if answer.status == "unsat":
        if vacuous:
            return _opinion(
                "agrees",
                f"Proved that no point meets the hypotheses{_finite(problem)}{_format_relaxation(problem)}.",
            )
        where = _finite(problem) or " on its whole domain" * bool(statement.variables)
        return _opinion("agrees", f"Proved the claim{where}{_format_relaxation(problem)}.")
    if answer.point is not None and (dissent := _confirm_disagreement(statement, outcome, answer.point)):
        return dissent
    if not vacuous and any(kind == INTEGER for _, kind in statement.variables):
        return _check_integers(statement, outcome)
    why = "Elementary bounds on its functions do not suffice to settle the claim."
    return _opinion(
        "inconclusive", why if answer.status == "sat" else "Did not settle the claim within its steps."
    )


def _negate_verdict(problem: Translation, vacuous: bool = False) -> list[z3.BoolRef]:
    return (
        [problem.translate_hypotheses()]
        if vacuous
        else [problem.translate_hypotheses(), z3.Not(problem.translate_relation(problem.statement.claim))]
    )


def _check_entropies(statement: Statement, outcome: Outcome) -> Opinion:
    """A model is a list of entropies, which need not be those of any distribution. So it refutes nothing."""
    if outcome.verdict in ("refuted", "undefined"):
        raise TranslationError("the entropies of a given distribution")
    problem = Shannon(statement)
    elemental, vacuous = problem.elemental(), outcome.verdict == "vacuous"
    formula = problem.make_conjunction([*elemental, *_negate_verdict(problem, vacuous)])
    inequalities = format_count(len(elemental), "elemental inequality", "elemental inequalities")
    source = f"from the {inequalities} of its random variables"
    if run_solver(z3.Solver(ctx=problem.context), formula, EFFORT * 8)[0] != "unsat":
        return _opinion("inconclusive", f"Did not settle the claim {source}.")
    return _opinion(
        "agrees", f"Proved {'that no point meets the hypotheses' if vacuous else 'the claim'} {source}."
    )


def _confirm_disagreement(statement: Statement, outcome: Outcome, point: Point) -> Opinion | None:
    """A model may be an artefact of the bounds, so it counts only if it stands up to evaluation."""
    result = examine(statement, point)
    if outcome.verdict == "vacuous" and result.given == "holds":
        return _opinion("disagrees", f"Found that the hypotheses hold{format_point_suffix(point)}.", point)
    if result.counterexample:
        work = f"Found that the claim does not hold{format_point_suffix(point)}."
        return _opinion("disagrees" if outcome.verdict == "proved" else "inconclusive", work, point)
    return None


def _enumerate_cases(statement: Statement) -> Iterator[list[Values]]:
    """The values of the integers in growing boxes, each box without the one before."""
    evaluator = Evaluator(statement.base)
    grid, inner = Grid(statement, evaluator), -1
    for radius in RADII:
        points = list(islice(grid.integer_points(radius, {}, ENUMERATION_STEPS), CASES + 1))
        if len(points) > CASES or evaluator.steps > ENUMERATION_STEPS:
            return
        yield [at for at in points if max(map(abs, at.values())) > inner]
        inner = radius


def _check_integers(statement: Statement, outcome: Outcome) -> Opinion:
    problem = Cleared(statement)
    goal = problem.make_conjunction(_negate_verdict(problem))
    facts = problem.make_conjunction([*problem.finite, *problem.exact, *problem.basic])
    settled: list[Values] = []
    solved = 0
    for cases in _enumerate_cases(statement):
        for at in cases:
            values = {name: problem.make_number(value) for name, value in at.items()}
            if z3.is_false(rest := problem.at(goal, values)):
                continue
            solved += 1
            if solved > OPEN_CASES:
                return _range_opinion(problem, settled)
            answer = _solve_case(
                problem, [rest, problem.at(facts, values)], len(at) == len(problem.variables)
            )
            if answer.status == "unsat":
                continue
            point = {**(answer.point or {}), **{name: Number(value) for name, value in at.items()}}
            dissent = answer.point is not None and _confirm_disagreement(statement, outcome, point)
            return dissent or _range_opinion(problem, settled)
        settled += cases
    return _range_opinion(problem, settled)


def _solve_case(problem: Cleared, formulas: list[z3.BoolRef], closed: bool) -> SolverResult:
    """With no variable left it is mostly linear, in long numbers, where the plain solver is quicker."""
    plain = z3.SimpleSolver(ctx=problem.context)
    if closed and run_solver(plain, problem.make_conjunction(formulas), EFFORT / 10)[0] == "unsat":
        return SolverResult("unsat")
    return problem.solve(formulas, EFFORT / 10)


def _range_opinion(problem: Cleared, settled: list[Values]) -> Opinion:
    if not settled:
        return _opinion("inconclusive", "Settled neither the whole claim nor its smallest integer cases.")
    names = [name for name, kind in problem.statement.variables if kind == INTEGER]
    values = [*at.values() for at in settled]
    size = f"between {min(values)} and {max(values)}"
    reals = ", for all values of the other variables" if len(names) < len(problem.variables) else ""
    return _opinion(
        "agrees",
        "Took the claim in exact form, with any logarithms and entropies cleared to powers, and found it "
        f"true in each of the {format_count(len(settled), 'case')} "
        f"with {format_enumeration(names)} {size}{reals}"
        f"{_finite(problem)}. It says nothing of larger integers.",
    )


def _check_counterexample(statement: Statement, point: Point) -> Opinion:
    there = " at the counterexample" if point else ""
    for translation in (Cleared, Bounded):
        problem = translation(statement)
        given, claim = problem.translate_hypotheses(), problem.translate_relation(statement.claim)
        values = {name: problem.translate_term(value) for name, value in point.items()}
        facts = [*problem.finite, *problem.exact, *problem.basic, *problem.sharp]
        rest = [
            problem.at(problem.make_conjunction([given, side, *facts]), values)
            for side in (claim, z3.Not(claim))
        ]
        holding, failing = (problem.solve([formula], EFFORT / 2).status for formula in rest)
        if (holding, failing) == ("unsat", "sat"):
            return _opinion(
                "agrees", f"Proved that the claim does not hold{there}{_format_relaxation(problem)}."
            )
        if failing == "unsat" and ((result := examine(statement, point)).outside or result.claim == "holds"):
            what = "the hypotheses fail" if result.outside else "the claim holds"
            return _opinion("disagrees", f"Proved that {what}{format_point_suffix(point)}.", point)
    if problem.finite and holding == failing == "unsat":
        return _opinion("not applicable", "KL is infinite at the counterexample, and Z3 has no such value.")
    return _opinion("inconclusive", f"Elementary bounds do not settle the claim{there}.")
