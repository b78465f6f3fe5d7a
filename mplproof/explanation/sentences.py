"""The sentence for each scalar rule. Structural steps and the proofs of cited facts are omitted."""

from collections.abc import Iterator, Sequence

from mplproof.core.evidence import Line, Step
from mplproof.core.expressions import Expr, Number, Variable, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import substitute
from mplproof.explanation import discrete_sentences as discrete
from mplproof.kernel.algebra.cells import Cell, ObligationCollector, SignGoal
from mplproof.kernel.algebra.functions import differentiate
from mplproof.kernel.algebra.rational_functions import ONE, RationalFunction
from mplproof.kernel.goals import Goal, RelationGoal, make_goal
from mplproof.kernel.replay import apply_rule
from mplproof.kernel.rules.sign_rules import compute_end_limit, divide_by_positive, normalize_argument
from mplproof.kernel.typecheck import negate_relation
from mplproof.prover.display import format_function, format_function_as_sum, list_cell_bounds
from mplproof.prover.search_tree import WITH_SIDE_CONDITIONS

type Parts = tuple[str | Expr, ...]
type Subproof = tuple[Goal, Step]

MAX_SHOWN_SQUARES, MAX_EXPLAINED_FACES = 4, 2
STRUCTURAL_RULES = ("order", "last", "factor", "forget", "tighten", "restate", "assumption", "axiom")
EMPTY_CELL_RULES = ("exclude", "no_integer")  # nothing is claimed on such a cell


def _list_subproofs(goal: Goal, step: Step) -> list[Subproof]:
    return list(zip(apply_rule(goal, step.rule, step.args), step.then, strict=True))


def _join_parts(items: Sequence[Parts], separator: str = ", ") -> Parts:
    return tuple(part for item in items for part in (separator, *item))[1:]


def _is_trivial(step: Step) -> bool:
    return step.rule in (*STRUCTURAL_RULES, *EMPTY_CELL_RULES, "conclude", "cut") and all(
        map(_is_trivial, step.then)
    )


def explain_step(goal: Goal, step: Step, depth: int) -> Iterator[Line]:
    subproofs = _list_subproofs(goal, step)
    if step.rule in ("order", "cut") and isinstance(goal, RelationGoal):
        yield from _explain_regions(goal, step, depth)
    elif step.rule == "split" and isinstance(goal, SignGoal):
        yield from _explain_split(goal, step, subproofs, depth)
    elif step.rule in ("each_link", "branch", "cases", "have", "induct") and isinstance(goal, RelationGoal):
        yield from _explain_cases(goal, step, subproofs, depth)
    else:
        if parts := _describe_step(goal, step, subproofs):
            yield Line(depth, parts)
        if step.rule == "sum_of_squares":  # its subgoals are only side conditions
            return
        if step.rule == "termwise":  # the inequality on one term
            yield from explain_step(*subproofs[-2], depth + 1)
        if step.rule in (*WITH_SIDE_CONDITIONS, "forget", "rewrite", "logarithms", "termwise", "bound"):
            subproofs = subproofs[:-1] if step.rule == "bound" else subproofs[-1:]
        yield from _explain_subgoals(
            subproofs, depth, announce=step.rule not in ("conclude", *STRUCTURAL_RULES)
        )


def _explain_subgoals(subproofs: list[Subproof], depth: int, announce: bool = True) -> Iterator[Line]:
    left = [
        (goal, step) for goal, step in subproofs if isinstance(goal, RelationGoal) or not _is_trivial(step)
    ]
    for goal, step in left:
        nested = isinstance(goal, SignGoal) and len(left) > 1
        if isinstance(goal, SignGoal) and (nested or announce):
            opening, closing = ("To see that ", ":") if nested else ("It remains to see that ", ".")
            yield Line(depth, (opening, _format_sign_goal(goal), closing))
        yield from explain_step(goal, step, depth + nested)


def _format_sign_goal(goal: SignGoal) -> Expr:
    return make_relation(format_function(goal.function, goal.cell), ">" if goal.strict else ">=", 0)


def _generate_cells(goal: Goal, step: Step) -> Iterator[Subproof]:
    """Yield the goals that cuts leave, with their proofs, except where a hypothesis fails."""
    if step.rule in ("order", "cut"):
        for pair in _list_subproofs(goal, step):
            yield from _generate_cells(*pair) if isinstance(pair[0], RelationGoal) else ()
    elif step.rule not in EMPTY_CELL_RULES:
        yield goal, step


def _describe_region(goal: RelationGoal, outer: RelationGoal) -> Parts:
    changed_names = [fibre.name for fibre in goal.cell.fibres if fibre not in outer.cell.fibres]
    fixed_values = [
        make_relation(Variable(x), "=", format_function(value, goal.cell))
        for x, value in goal.fixed_values
        if x not in dict(outer.fixed_values)
    ]
    return _join_parts([(chain,) for chain in (*list_cell_bounds(goal.cell, changed_names), *fixed_values)])


def _explain_regions(goal: RelationGoal, step: Step, depth: int) -> Iterator[Line]:
    """Explain each cell of the highest dimension, and the boundary faces if few of them are nontrivial."""
    cells = [(cell, proof) for cell, proof in _generate_cells(goal, step) if isinstance(cell, RelationGoal)]
    if not cells:
        yield Line(depth, ("No point meets all the hypotheses.",))
        return
    min_fixed_count = min(len(cell.fixed_values) for cell, _ in cells)
    interiors = [(cell, proof) for cell, proof in cells if len(cell.fixed_values) == min_fixed_count]
    is_only_region = len(interiors) == 1
    for cell, proof in interiors:
        if region := _describe_region(cell, goal) if len(cells) > 1 else ():
            yield Line(depth, ("Let ", *region, ".") if is_only_region else ("Where ", *region, ":"))
        yield from explain_step(cell, proof, depth + (not is_only_region))
    faces = [
        (cell, proof)
        for cell, proof in cells
        if len(cell.fixed_values) > min_fixed_count and not _is_trivial(proof)
    ]
    for face, proof in faces if len(faces) <= MAX_EXPLAINED_FACES else ():
        yield Line(depth, ("On the boundary, where ", *_describe_region(face, goal), ":"))
        yield from explain_step(face, proof, depth + 1)


def _explain_cases(
    parent_goal: RelationGoal, step: Step, subproofs: list[Subproof], depth: int
) -> Iterator[Line]:
    claims = [(goal, how) for goal, how in subproofs if isinstance(goal, RelationGoal)]
    titled: Sequence[tuple[Parts, Subproof]]
    if step.rule == "have":
        yield Line(depth, ("First, ", step.args[0], ":"))
        yield from explain_step(*claims[0], depth + 1)
        yield from explain_step(*claims[1], depth)
        return
    if step.rule == "induct":
        n, start = Variable(step.args[0]), step.args[1]
        at_start = substitute(parent_goal.claim, {n.name: start})
        base = next(pair for pair in reversed(claims[:-1]) if pair[0].claim == at_start)
        titled = [
            (("By induction. For ", make_relation(n, "=", start), ":"), base),
            (("For the step, ", claims[-1][0].claim, ":"), claims[-1]),
        ]
    elif step.rule == "branch":
        count = 2 if step.args[0].operator is Operator.ABS else len(step.args[0].args)
        titled = [
            (("Taking ", step.args[0], " to be ", goal.given[-1].args[0], ":"), (goal, how))
            for goal, how in claims[-count:]
        ]
    elif step.rule == "cases":
        titled = [(("If ", goal.given[-1], ":"), (goal, how)) for goal, how in claims[-2:]]
    else:
        titled = [((f"For link {i} of the chain:",), pair) for i, pair in enumerate(claims, 1)]
    for title, (part, proof) in titled:
        yield Line(depth, title)
        yield from explain_step(part, proof, depth + 1)


def _explain_split(goal: SignGoal, step: Step, subproofs: list[Subproof], depth: int) -> Iterator[Line]:
    x, position = step.args
    value = format_function(normalize_argument(position, ObligationCollector(goal.cell, [])), goal.cell)
    (first, left), (_, right) = halves = subproofs[-2:]
    is_opposed_monotone = (
        (left.rule, right.rule) == ("monotone", "monotone")
        and left.args[0] == x
        and left.args[:2] == right.args[:2]
    )
    if is_opposed_monotone and (left.args[2], right.args[2]) == (False, True) and isinstance(first, SignGoal):
        h = divide_by_positive(goal.function, left.args[1], ObligationCollector(first.cell, []))
        derivative = (
            "its derivative ",
            format_function(differentiate(h, x), halves[1][0].cell),
            " has the sign of ",
        )
        yield Line(
            depth,
            (
                *_describe_function(h, left.args[1], first),
                *_describe_limit(h, x, False, first.cell),
                ", and ",
                *derivative,
                Variable(x) if value == Number(0) else Variable(x) - value,
                ".",
            ),
        )
        yield from _explain_subgoals(
            list(dict(_list_subproofs(*halves[0]) + _list_subproofs(*halves[1]) + subproofs[:-2]).items()),
            depth,
        )
        return
    for sign, pair in zip("<>", halves, strict=True):
        yield Line(depth, ("For ", make_relation(Variable(x), sign, value), ":"))
        yield from explain_step(*pair, depth + 1)
    yield from _explain_subgoals(subproofs[:-2], depth)


def _describe_function(h: RationalFunction, divisor: Expr, goal: SignGoal) -> Parts:
    g = normalize_argument(divisor, ObligationCollector(goal.cell, []))
    name = format_function_as_sum(h, goal.cell)
    return (
        ("The function ", name)
        if g == ONE
        else ("Divide by ", format_function(g, goal.cell), ". The result, ", name, ",")
    )


def _describe_limit(h: RationalFunction, x: str, low_end: bool, cell: Cell) -> Parts:
    value, bound = (
        compute_end_limit(h, x, low_end, ObligationCollector(cell, [])),
        cell.get_fibre(x)[1 if low_end else 2],
    )
    if isinstance(value, RationalFunction) and value.is_zero and isinstance(bound, RationalFunction):
        return " vanishes at ", make_relation(Variable(x), "=", format_function(bound, cell))
    end = format_function(bound, cell) if isinstance(bound, RationalFunction) else "−∞" if low_end else "∞"
    return (
        " tends to ",
        format_function(value, cell) if isinstance(value, RationalFunction) else "∞",
        " as ",
        Variable(x),
        " goes to ",
        end,
    )


def _describe_step(goal: Goal, step: Step, subproofs: list[Subproof]) -> Parts:
    match step.rule:
        case "boxes":
            return ("Interval arithmetic shows this on each box of a subdivision.",)
        case "sum_of_squares":
            return _describe_sum_of_squares(step)
        case "smt":
            return ("This is a statement about polynomials, which is left to Z3.",)
        case "factor" if not subproofs:
            return ("Each factor has a constant sign.",)
        case "assumption":
            return ("This is a hypothesis.",)
        case rule if rule in STRUCTURAL_RULES + EMPTY_CELL_RULES:
            return ()
    return (
        _describe_sign_step(goal, step, subproofs)
        if isinstance(goal, SignGoal)
        else _describe_relation_step(goal, step, subproofs)
    )


def _describe_sum_of_squares(step: Step) -> Parts:
    """Return the sentence for a `sum_of_squares` step. It shows the squares if there are few."""
    multipliers, weights, _, bases, equation_indices, _ = step.args
    if not weights:
        return ("The difference of the sides is a combination of the equations among the hypotheses.",)
    subject = "With denominators cleared, the difference" if multipliers else "The difference"
    modulo = ", modulo the equations," if equation_indices else ""
    squared = [(base,) for base in dict.fromkeys(bases) if base.free_variables]
    opening = f"{subject} of the sides is{modulo} a nonnegative combination of products of hypotheses"
    if not squared:
        return (f"{opening}.",)
    if len(squared) > MAX_SHOWN_SQUARES:
        return (f"{opening} and {len(squared)} squares.",)
    return f"{opening} and the squares of ", *_join_parts(squared), "."


def _cite_fact(name: str, fact: Expr) -> Parts:
    return (f"By {name}, ", fact) if name else ("It is known that ", fact)


def _describe_relation_step(goal: RelationGoal, step: Step, subproofs: list[Subproof]) -> Parts:
    match step.rule, step.args:
        case "conclude", _:
            slack = goal.make_normalizer(ObligationCollector(goal.cell, [])).normalize_slack(goal.claim)
            if slack.is_zero:
                return ("The two sides simplify to the same expression.",)
            if _is_trivial(step) and len(slack.numerator_poly) < 30:
                return "The sides differ by ", format_function(slack, goal.cell), "."
            return ("Take the difference of the two sides.",)
        case "combine", (indices, weights):
            parts: list[Parts] = [
                (*(() if w == Number(1) else (w, " times ")), "the hypothesis ", goal.given[i])
                for i, w in zip(indices, weights, strict=True)
            ]
            return "From the difference of the sides, subtract ", *_join_parts(parts, " and "), "."
        case "use", (name, fact, values):
            at = {x: value for (x, _), value in zip(fact.variables, values, strict=True)}
            return *_cite_fact(name, substitute(make_goal(fact).claim, at)), "."
        case "contrapose", (index,):
            return (
                "Suppose that ",
                negate_relation(goal.claim),
                ". Then ",
                negate_relation(goal.given[index]),
                ", against a hypothesis:",
            )
        case "let", (term, name, _):
            return "Write ", Variable(name), " for ", term, "."
    return discrete.describe_step(goal, step, [subgoal for subgoal, _ in subproofs]) or ()


def _describe_sign_step(goal: SignGoal, step: Step, subproofs: list[Subproof]) -> Parts:
    cell, collector = goal.cell, ObligationCollector(goal.cell, [])
    match step.rule, step.args:
        case "add", (part, _):
            return (
                "Split off ",
                format_function(normalize_argument(part, collector), cell),
                ". Neither it nor the rest is negative.",
            )
        case "sides", (left, function):
            a = normalize_argument(left, collector)
            action = {
                "square": "Square both sides of ",
                "ln": "Take logarithms in ",
                "exp": "Exponentiate both sides of ",
            }
            return (
                action[function],
                make_relation(
                    format_function(a, cell),
                    ">" if goal.strict else ">=",
                    format_function(a - goal.function, cell),
                ),
                ".",
            )
        case "bound", (name, fact, values, *_):
            at = {
                x: format_function(normalize_argument(value, collector), cell)
                for (x, _), value in zip(fact.variables, values, strict=True)
            }
            source = "Stirling's series" if subproofs[-1][1].rule == "axiom" else name
            return *_cite_fact(source, substitute(make_goal(fact).claim, at)), ". Use that bound."
    x, divisor, *remainder = step.args
    h = divide_by_positive(goal.function, divisor, collector)
    subject = _describe_function(h, divisor, goal)
    if step.rule == "shift":
        return (
            *subject,
            *_describe_limit(h, x, False, cell),
            ", and falls when ",
            Variable(x),
            f" goes up by {remainder[0]}.",
        )
    if step.rule == "hump":
        ends = *_describe_limit(h, x, True, cell), " and", *_describe_limit(h, x, False, cell)
        return (
            *subject,
            *ends,
            ". In between it rises and then falls, since its derivative, divided by ",
            format_function(normalize_argument(remainder[0], collector), cell),
            ", decreases.",
        )
    derivative = differentiate(h, x)
    sign_phrase = (
        "is 0"
        if derivative.is_zero
        else {(1, 1): "is positive", (1, 0): "is at least 0", (0, 1): "is negative", (0, 0): "is at most 0"}[
            remainder[0], remainder[1]
        ]
    )
    return (
        *subject,
        *_describe_limit(h, x, remainder[0], cell),
        ", and its derivative in ",
        Variable(x),
        ", ",
        format_function(derivative, cell),
        f", {sign_phrase}.",
    )
