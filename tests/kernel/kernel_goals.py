"""Goals and arguments from text, and an oracle that looks for a point at which a goal fails.

The oracle is the mpmath evaluator of the second opinions, which shares no algebra with the kernel.
"""

from fractions import Fraction
from functools import cache

from mplproof.core.expressions import Variable, make_relation
from mplproof.core.types import REAL
from mplproof.crosscheck import intervals
from mplproof.crosscheck.evaluation import Evaluator
from mplproof.elaboration.reader import Context, read_formula, read_statement
from mplproof.kernel.algebra.cells import ObligationCollector, SignGoal, make_cell
from mplproof.kernel.algebra.trivial_signs import Fibre
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.goals import make_goal
from mplproof.kernel.replay import RULE_MODULES, apply_rule, get_rule
from mplproof.kernel.rules.sign_rules import normalize_argument
from mplproof.syntax.printers.plain import format_plain

NATS = Context(base="e")
SCALAR_RULE_NAMES = {name for name, module in RULE_MODULES.items() if module.startswith("rules.")} - {
    "shannon",
    "sum_of_squares",
}


@cache
def parse_formula(text):
    return read_formula(text, NATS)[0]


@cache
def parse_statement(text):
    return read_statement(text, NATS)[0]


def parse_cell(text):
    """Parse `0 < x < 1; x < y; z`: one fibre for each variable, which is named x, y, z, n or a."""
    fibres = []
    for part in filter(None, text.split(";")):
        sides = [side.strip() for side in part.split("<")]
        i = max(i for i, side in enumerate(sides) if side in "xyzna" and side not in [f.name for f in fibres])
        collector = ObligationCollector(make_cell(tuple(fibres)), [])
        bounds = [
            normalize_argument(parse_formula(bound[0]), collector) if bound else None
            for bound in (sides[:i], sides[i + 1 :])
        ]
        fibres.append(Fibre(sides[i], *bounds))
    return make_cell(tuple(fibres))


def parse_goal(text):
    """Parse a statement or `cell | statement` as a relation goal, and `cell || f > 0` as a sign goal."""
    if "||" in text:
        cell_text, claim = text.split("||")
        cell, link = parse_cell(cell_text.strip()), parse_formula(claim)
        return SignGoal(
            cell, normalize_argument(link.args[0], ObligationCollector(cell, [])), link.comparators == (">",)
        )
    cell_text, _, claim = text.rpartition("|")
    relation_goal, cell = make_goal(parse_statement(claim)), parse_cell(cell_text.strip())
    extra_variables = [(name, REAL) for name in cell.names if name not in relation_goal.names]
    return relation_goal._replace(cell=cell, variables=(*relation_goal.variables, *extra_variables))


def parse_argument(kind, given):
    if type(given) is tuple:
        return tuple(parse_argument(kind.removesuffix("s"), item) for item in given)
    reader = {"formula": parse_formula, "chain": parse_formula, "statement": parse_statement}.get(kind)
    return reader(given) if reader and isinstance(given, str) else given


def compute_subgoals(goal, rule, *arguments):
    goal = parse_goal(goal) if isinstance(goal, str) else goal
    return apply_rule(
        goal, rule, tuple(map(parse_argument, get_rule(rule).argument_kinds, arguments, strict=False))
    )


def format_goal(subgoal):
    """Format `subgoal` on one line, in the notation of `parse_goal`."""
    fibres = [
        " < ".join(
            format_plain(side)
            for side in (low and build_expression(low), Variable(x), high and build_expression(high))
            if side
        )
        for x, low, high in subgoal.cell.fibres
    ]
    if isinstance(subgoal, SignGoal):
        comparator = ">" if subgoal.strict else ">="
        function = format_plain(build_expression(subgoal.function))
        return f"{'; '.join(fibres)} || {function} {comparator} 0".strip()
    fibres += [f"{x} = {format_plain(build_expression(value))}" for x, value in subgoal.fixed_values]
    given = ", ".join(map(format_plain, subgoal.given))
    return f"{'; '.join(fibres)} | " * bool(fibres) + f"{given}: " * bool(given) + format_plain(subgoal.claim)


def _parse_fractions(text):
    return [Fraction(word) for word in text.split()]


COARSE_GRID = _parse_fractions("0 1 -1 1/2 2 -2 -1/2 3 1/4")
FINE_GRID = COARSE_GRID + _parse_fractions(
    "-3 4 -4 5 -5 6 7 8 -6 -7 9 3/2 -3/2 1/3 2/3 3/4 -1/4 5/2 -5/2 30 -30 1e4 -1e4"
)
FIBRE_FRACTIONS = _parse_fractions(
    "1/2 1e-9 0.999999999 0.01 0.99 0.1 0.9 0.3 0.7 0.2 0.4 0.6 0.8 1e-40 0." + "9" * 40
)
ORACLE = Evaluator("e")


def _interpolate(low, high, fraction):
    if low is None:
        return (
            (2 * fraction - 1) / (fraction * (1 - fraction))
            if high is None
            else high - (1 - fraction) / fraction
        )
    return low + fraction / (1 - fraction) if high is None else low + fraction * (high - low)


def iterate_sample_points(subgoal, fine):
    """Yield points of `subgoal`'s cell. A variable u that the last hypothesis defines has that value."""
    claim = not isinstance(subgoal, SignGoal)
    grid, fractions = (FINE_GRID, FIBRE_FRACTIONS) if fine else (COARSE_GRID, FIBRE_FRACTIONS[:3])
    integers, fixed_values = (subgoal.integers, dict(subgoal.fixed_values)) if claim else ((), {})
    fixed = {x: build_expression(value) for x, value in fixed_values.items()}
    if claim and subgoal.given and subgoal.given[-1].args[0] == Variable("u"):
        fixed["u"] = subgoal.given[-1].args[1]
    used_names = (
        subgoal.claim.free_variables.union(*[link.free_variables for link in subgoal.given])
        if claim
        else frozenset()
    )
    free_fibres = [Fibre(x, None, None) for x in sorted(used_names - fixed.keys() - set(subgoal.cell.names))]

    def extend_point(point, fibres):
        if not fibres:
            point = point | {x: ORACLE.value(value, point) for x, value in fixed.items()}
            yield from (
                [point] if all(intervals.is_integer(point.get(n, Fraction())) for n in integers) else []
            )
            return
        x, *bounds = fibres[0]
        low, high = [
            bound and intervals.rational(ORACLE.value(build_expression(bound), point)) for bound in bounds
        ]
        values = [v for v in grid if (low is None or low < v) and (high is None or v < high)]
        values += [_interpolate(low, high, fraction) for fraction in fractions if x in subgoal.cell.names]
        for value in dict.fromkeys(values):
            if x not in integers or (value.denominator == 1 and abs(value) < 100):
                try:
                    yield from extend_point(point | {x: value}, fibres[1:])
                except intervals.Undefined, intervals.Undecided:
                    continue

    return extend_point({}, [*subgoal.cell.fibres, *free_fibres])


def has_counterexample(subgoal, certainly=True, fine=False):
    """Return whether `subgoal` fails at a sample point or, unless `certainly`, may fail there."""
    if isinstance(subgoal, SignGoal):
        given, claim = (
            (),
            make_relation(build_expression(subgoal.function), ">" if subgoal.strict else ">=", 0),
        )
    else:
        given, claim = subgoal.given, subgoal.claim
    satisfied_truths, violated_truths = {"holds"}, {"fails", "undefined"}
    if not certainly:
        satisfied_truths |= {"tie", "undecided"}
        violated_truths |= {"undecided", "tie"} if {"<", ">", "!="} & {*claim.comparators} else {"undecided"}
    return any(
        all(ORACLE.read([link], point).truth in satisfied_truths for link in given)
        and ORACLE.read([claim], point).truth in violated_truths
        for point in iterate_sample_points(subgoal, fine)
    )
