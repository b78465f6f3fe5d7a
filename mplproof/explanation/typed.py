"""The outline of a proof of a typed goal: one sentence for each step that a reader would write down."""

from collections.abc import Iterator

from mplproof.core.evidence import Line, Step
from mplproof.core.expressions import Binder, Expr, Number
from mplproof.explanation.sentences import explain_step
from mplproof.kernel.algebra.cells import SignGoal
from mplproof.kernel.goals import AnyGoal, RelationGoal
from mplproof.kernel.replay import apply_rule_to_any_goal
from mplproof.kernel.typed.definedness import match_definedness_claim
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.polynomials import make_sum
from mplproof.kernel.typed.propositions import get_comparator
from mplproof.kernel.typed.rules.bridge import Generalizer
from mplproof.kernel.typed.rules.theorems import THEOREMS

type Parts = tuple[str | Expr, ...]

# The reason that introduces the conclusion of each theorem.
THEOREM_REASONS = {
    "cancel_inverses": "By cancelling invertible factors",
    "cauchy_schwarz": "By the Cauchy–Schwarz inequality",
    "compare_squares": "By comparing squares",
    "congruence": "By comparing the operands",
    "decouple": "By summing over the values of an independent copy",
    "determinant_update": "By the matrix determinant lemma",
    "divide_range": "By splitting the range",
    "eigenvalue_bounds": "By the spectral theorem",
    "equal_law": "Since the laws are equal",
    "extremum_bound": "Since this bounds every value",
    "gram_determinant": "Since the Gram matrix is semidefinite",
    "inverse": "By the definition of the inverse",
    "jensen": "By Jensen's inequality",
    "logarithm_tangent": "Since the logarithm is concave",
    "piecewise_bounds": "By definition",
    "pointwise": "By comparing the bodies",
    "reverse_range": "By reversing the order of the terms",
    "right_inverse": "Since the product is the identity",
    "single_term": "By taking one term",
    "submultiplicative": "Since the norm is submultiplicative",
    "tangent_plane": "By convexity or concavity",
    "total_mass": "Since the total mass is at most 1",
    "triangle": "By the triangle inequality",
    "weighted_cauchy_schwarz": "By the Cauchy–Schwarz inequality",
    "zero_norm": "Since its norm is 0",
}
# The sentence of each rule whose arguments need no mention. An empty one is omitted.
FIXED_SENTENCES = {
    **dict.fromkeys(("typed", "evident", "defined", "links", "weaken", "introduce", "lemma"), ""),
    "antisymmetry": "Each side is at most the other.",
    "approximation": "The decimal is right if the value lies in its rounding interval.",
    "closed_form": "The terms telescope.",
    "convergence": "It converges, by comparison of its tails.",
    "diagonalize": "Write the determinant and the traces by the eigenvalues.",
    "dominated_series": "It converges, by the comparison test.",
    "empty_domain": "The hypotheses contradict each other here.",
    "enclosure": "Interval arithmetic settles it.",
    "entrywise": "Compare the entries.",
    "equal_logarithms": "Take the logarithm of the quotient of the sides.",
    "eventually_equal": "Only large values of the variable matter.",
    "fix_outcome": "Fix an outcome.",
    "growth_bound": "An explicit constant and threshold bound the growth.",
    "growth_directions": "Compare the growth in each direction.",
    "growth_order": "Compare the asymptotic expansions.",
    "induction": "Use induction: the first value, and then the step.",
    "integral_derivative": "Differentiate in the bounds of the integral.",
    "integral_empty": "The integral is over one point.",
    "integral_interval": "Integrate between the ends of the interval.",
    "integral_reverse": "Exchange the bounds of the integral.",
    "limit_value": "The asymptotic expansion gives the limit.",
    "partial_sum": "The sum is its series minus the tail.",
    "quadratic_form": "Compare the quadratic forms.",
    "riemann_sum": "The Riemann sums tend to the integral.",
    "series_split": "Separate the first terms of the series.",
    "shannon": "It is a sum of Shannon's inequalities.",
    "split_disjunction": "Take each alternative in turn.",
    "squeeze": "It lies between two terms with the same limit.",
    "termwise_bound": "Compare the terms.",
}


def iterate_typed_lines(goal: AnyGoal, step: Step, depth: int = 0) -> Iterator[Line]:
    """Yield the outline of the proof `step` of `goal`, indented from `depth`."""
    if isinstance(goal, RelationGoal | SignGoal) and step.rule != "typed":
        yield from explain_step(goal, step, depth)
        return
    pairs = list(zip(apply_rule_to_any_goal(goal, step.rule, step.args), step.then, strict=True))
    if parts := _describe_step(goal, step, [subgoal for subgoal, _ in pairs]):
        yield Line(depth, parts)
    has_continuation = step.rule not in (
        "decompose",
        "links",
        "induction",
        "split_cases",
        "split_disjunction",
    )
    for index, (subgoal, proof) in enumerate(pairs):
        if not isinstance(subgoal, TypedGoal) or (has_continuation and index == len(pairs) - 1):
            yield from iterate_typed_lines(subgoal, proof, depth)
        elif proof.rule not in ("evident", "defined") and match_definedness_claim(subgoal.claim) is None:
            is_case = isinstance(goal, TypedGoal) and subgoal.claim == goal.claim
            yield Line(
                depth, ("If ", subgoal.given[-1], ":") if is_case else ("To see that ", subgoal.claim, ":")
            )
            yield from iterate_typed_lines(subgoal, proof, depth + 1)


def _describe_step(goal: AnyGoal, step: Step, subgoals: list[AnyGoal]) -> Parts:
    if step.rule in FIXED_SENTENCES or not isinstance(goal, TypedGoal):
        return tuple(filter(None, [FIXED_SENTENCES.get(step.rule)]))
    if step.rule in THEOREM_REASONS:
        conclusions = THEOREMS[step.rule](goal.context, *step.args).conclusions
        used = [each for each in conclusions if goal.context.assume(each).is_evident(goal.claim)]
        return f"{THEOREM_REASONS[step.rule]}, ", (used or conclusions)[0], "."
    match step.rule, step.args:
        case "decompose", (_, multipliers, terms, _):
            return _describe_combination(goal, multipliers, terms)
        case "generalize", (hypotheses, keeps_sums):
            return _describe_generalization(goal, hypotheses, keeps_sums)
        case "antiderivative", (_, Binder(body=primitive), _, (), _):
            return "An antiderivative is ", primitive, ", as differentiation shows."
        case "antidifference", (_, Binder(body=antidifference), _, (), *_):
            return "The terms are the differences of ", antidifference, "."
        case "integral_split", (_, point):
            return "Split the integral at ", point, "."
        case "integral_substitution", (_, Binder(body=mapping), _, _, target):
            return "The new variable ", mapping, " turns the integral into a multiple of ", target, "."
        case "antiderivative", _:
            return ("Apart from an exact derivative, the integrand is a combination of simpler ones.",)
        case "antidifference", _:
            return ("Apart from terms that telescope, the series is a combination of simpler ones.",)
        case "substitute", (equation, _):
            return "Substitute by ", equation, "."
        case "split_cases", (test,):
            return "Take cases on ", test, "."
        case "square_root", (matrix,):
            return "Write ", matrix, " as the square of a semidefinite matrix."
        case "instantiate" | "define", _ if isinstance(subgoals[-1], TypedGoal):
            return "In particular, " if step.rule == "instantiate" else "Let ", subgoals[-1].given[-1], "."
        case "use_fact" | "table_entry" | "gamma_duplication", (name, *_):
            return (f"Use {name}.",)
    return (f"Apply the rule {step.rule}.",)


def _describe_combination(goal: TypedGoal, multipliers: tuple[Expr, ...], terms: tuple[Expr, ...]) -> Parts:
    if not terms:
        return ("Both sides expand to the same normal form.",)
    summands = [
        term if each == Number(1) else each * term for each, term in zip(multipliers, terms, strict=True)
    ]
    quality = "zero" if get_comparator(goal.claim) == "=" else "of the right sign"
    return "The sides differ by ", make_sum(summands), f", in which each term is {quality}."


def _describe_generalization(goal: TypedGoal, hypotheses: tuple[Expr, ...], keeps_sums: bool) -> Parts:
    generalizer = Generalizer(goal.context, keeps_sums)
    for proposition in (goal.claim, *hypotheses):
        generalizer.generalize(proposition)
    definitions = [(", ", f"{name} for ", term) for name, term in generalizer.terms.items()]
    return ("Write ", *[part for each in definitions for part in each][1:], ".") if definitions else ()
