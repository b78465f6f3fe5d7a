"""Shannon inequalities: a claim is a nonnegative combination of hypotheses and mutual informations.

Random variables take finitely many values, so each entropy is a real number.
"""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from mplproof.core.expressions import Expr, Number, Relation, Variable, make_call, split_links
from mplproof.core.operators import SCALAR_COMPARATORS, Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import get_exposed_variables
from mplproof.core.typecheck import TypeCheckError, infer_type
from mplproof.core.types import RANDOM, FunctionType, RandomType, ScalarType, SequenceType, Type
from mplproof.kernel.algebra.cells import ObligationCollector
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import Goal, StatementGoal, rule
from mplproof.kernel.operator_properties import may_be_infinite
from mplproof.kernel.typecheck import get_comparator

# The coefficient of each joint entropy (keyed by the bit mask of its variables) and of each other real
# unknown (keyed by its expression). The empty joint has entropy 0, so the mask 0 keys the constant term.
type LinearForm = dict[int | Expr, Fraction]

CONSTANT_KEY = 0
# For each comparator, the signs s for which it states s * (left - right) >= 0.
_DIRECTIONS = {">": (1,), ">=": (1,), "<": (-1,), "<=": (-1,), "=": (1, -1), "!=": ()}


class LinearInequality(NamedTuple):
    """`form > 0` if `strict`, and otherwise `form >= 0`. It follows from `link`."""

    form: LinearForm
    strict: bool
    link: Expr


def combine_forms(*terms: tuple[Fraction | int, LinearForm]) -> LinearForm:
    """Return the sum of the (weight, form) `terms`, with no zero coefficient."""
    sums: LinearForm = defaultdict(Fraction)
    for weight, form in terms:
        for key, coefficient in form.items():
            sums[key] += weight * coefficient
    return {key: coefficient for key, coefficient in sums.items() if coefficient}


def make_information_form(first: int, second: int, condition: int) -> LinearForm:
    """Return I(A; B | C) = H(A, C) + H(B, C) - H(A, B, C) - H(C) >= 0 for three masks. I(A; A) is H(A)."""
    signed_masks = (1, first | condition), (1, second | condition), (-1, first | second | condition)
    terms: list[tuple[int, LinearForm]] = [
        (sign, {mask: Fraction(1)}) for sign, mask in (*signed_masks, (-1, condition)) if mask
    ]
    return combine_forms(*terms)


def get_random_names(statement: Statement) -> list[str]:
    """Return the names of the random variables. The index of a name is its bit in a mask."""
    return [name for name, declared_type in statement.variables if declared_type == RANDOM]


def _compute_mask(joint: Expr, random_names: list[str]) -> int:
    are_random = all(isinstance(arg, Variable) and arg.name in random_names for arg in joint.args)
    if joint.operator is not Operator.JOINT or not are_random:
        raise KernelError("only random variables have an entropy")
    return sum(1 << random_names.index(name) for name in joint.free_variables)


def linearize_expression(expression: Expr, random_names: list[str]) -> LinearForm:
    """Return `expression` as a linear form, in which each nonlinear subexpression is an unknown.

    An unknown whose coefficient cancels keeps its key, because it must still be defined.
    """
    operator = expression.operator
    if isinstance(expression, Number):
        return {CONSTANT_KEY: expression.value}
    if operator in (Operator.ENTROPY, Operator.INFORMATION):
        masks = [_compute_mask(joint, random_names) for joint in expression.args]
        return make_information_form(masks[0], masks[-2], masks[-1])
    if operator not in (Operator.ADD, Operator.NEG, Operator.MUL, Operator.DIV):
        return {expression: Fraction(1)}
    forms = [linearize_expression(arg, random_names) for arg in expression.args]
    scale = Fraction(-1 if operator is Operator.NEG else 1)
    if operator is Operator.DIV:
        dividend, divisor = forms
        if divisor.keys() != {CONSTANT_KEY} or not divisor[CONSTANT_KEY]:
            return {expression: Fraction(1)}
        scale, forms = 1 / divisor[CONSTANT_KEY], [dividend]
    elif operator is Operator.MUL:
        nonconstant_forms = [form for form in forms if form.keys() - {CONSTANT_KEY}]
        if len(nonconstant_forms) > 1:
            return {expression: Fraction(1)}
        for form in forms:
            if form.keys() <= {CONSTANT_KEY}:
                scale *= form.get(CONSTANT_KEY, 0)
        forms = nonconstant_forms or [{CONSTANT_KEY: Fraction(1)}]
    zero_coefficients = {key: Fraction() for form in forms for key in form}
    return zero_coefficients | combine_forms(*[(scale, form) for form in forms])


def _linearize_link(link: Expr, random_names: list[str]) -> Iterator[LinearInequality]:
    comparator = get_comparator(link)
    difference = linearize_expression(link.args[0] - link.args[1], random_names)
    for direction in _DIRECTIONS[comparator]:
        form = {key: direction * coefficient for key, coefficient in difference.items()}
        yield LinearInequality(form, comparator in ("<", ">"), link)


def _compares_scalars(link: Expr, statement: Statement) -> bool:
    if not isinstance(link, Relation) or get_comparator(link) not in SCALAR_COMPARATORS:
        return False
    try:
        return all(isinstance(infer_type(side, dict(statement.variables)), ScalarType) for side in link.args)
    except TypeCheckError:
        return False


def _derive_functional_dependence(
    equation: Expr, random_names: list[str], scalar_names: set[str]
) -> Iterator[LinearInequality]:
    """Yield H(Y | the random variables of f) <= 0 if `equation` is Y = f or f = Y, at every outcome."""
    for output, formula in (equation.args, equation.args[::-1]):
        input_names = get_exposed_variables(formula) - scalar_names
        if isinstance(output, Variable) and output.name in random_names and input_names <= {*random_names}:
            inputs = make_call(Operator.JOINT, *map(Variable, sorted(input_names)))
            entropy = make_call(Operator.ENTROPY, make_call(Operator.JOINT, output), inputs)
            yield LinearInequality(linearize_expression(-entropy, random_names), False, equation)


def build_shannon_problem(statement: Statement) -> tuple[list[LinearInequality], list[LinearInequality]]:
    """Return the linear inequalities that the hypotheses imply, and those that together are the claim.

    Each unknown of the claim must be a real number wherever the hypotheses hold. A scalar variable is one,
    and so is a subexpression of a hypothesis that is neither random nor possibly infinite.
    """
    if len(dict(statement.variables)) != len(statement.variables):
        raise KernelError("each variable must be declared once")
    random_names = get_random_names(statement)
    scalar_names = {name for name, declared in statement.variables if isinstance(declared, ScalarType)}
    all_links = [link for hypothesis in statement.given for link in split_links(hypothesis)]
    links = [link for link in all_links if _compares_scalars(link, statement)]
    hypotheses: list[LinearInequality] = []
    for link in links:
        if get_exposed_variables(link) <= scalar_names and not may_be_infinite(link):
            hypotheses += _linearize_link(link, random_names)
    for link in links:
        if get_comparator(link) == "=" and not _has_random_table(link, statement):
            hypotheses += _derive_functional_dependence(link, random_names, scalar_names)
    claims: list[LinearInequality] = []
    for link in split_links(statement.claim):
        if not _compares_scalars(link, statement):
            raise KernelError("the claim is not a relation between numbers")
        if get_comparator(link) == "!=":
            raise KernelError("`!=` is not a Shannon inequality")
        claims += _linearize_link(link, random_names)
    known_keys = {key for hypothesis in hypotheses for key in hypothesis.form}
    for key in {key for claim in claims for key in claim.form} - known_keys:
        if isinstance(key, Expr) and not (isinstance(key, Variable) and key.name in scalar_names):
            raise KernelError("the claim is not linear in entropies")
    return hypotheses, claims


def _has_random_table(link: Expr, statement: Statement) -> bool:
    """Return whether `link` uses a random sequence, vector or function, which has no bit in a mask."""
    return any(
        name in link.free_variables and declared != RANDOM and _is_random_type(declared)
        for name, declared in statement.variables
    )


def _is_random_type(declared: Type) -> bool:
    match declared:
        case SequenceType(element) | FunctionType(_, element):
            return _is_random_type(element)
    return isinstance(declared, RandomType)


def check_shannon_proof(statement: Statement, *combinations: Any) -> None:
    """Check one of `combinations`, a tuple of terms, for each inequality of the claim. An equation has two.

    The term `(w, i)` is w times the i-th inequality of the hypotheses, and `(w, a, b, c)` is w I(a; b | c).
    Each term is nonnegative, and the claim's form minus their sum must be a nonnegative constant.
    """
    hypotheses, claims = build_shannon_problem(statement)
    masks = range(1 << len(get_random_names(statement)))
    if len(combinations) != len(claims) or not all(isinstance(terms, tuple) for terms in combinations):
        raise KernelError(f"the claim needs {len(claims)} sums")
    for claim, terms in zip(claims, combinations, strict=True):
        subtracted_terms, has_strict_term = [], False
        for term in terms:
            match term:
                case (Number(weight), int(index)) if weight > 0 and 0 <= index < len(hypotheses):
                    subtracted_terms.append((-weight, hypotheses[index].form))
                    has_strict_term = has_strict_term or hypotheses[index].strict
                case (Number(weight), int(a), int(b), int(c)) if weight > 0 and a | b | c in masks:
                    subtracted_terms.append((-weight, make_information_form(a, b, c)))
                case _:
                    raise KernelError("a term is a positive weight, with a hypothesis or three masks")
        remainder = combine_forms((1, claim.form), *subtracted_terms)
        constant = remainder.pop(CONSTANT_KEY, 0)
        if remainder or constant < 0 or (claim.strict and not (has_strict_term or constant > 0)):
            raise KernelError("the terms do not add up to the claim")


@rule("shannon", StatementGoal, checks_own_arguments=True)
def close_by_shannon(goal: StatementGoal, collector: ObligationCollector, *combinations: Any) -> list[Goal]:
    """Prove a linear inequality between entropies. `check_shannon_proof` describes `combinations`."""
    check_shannon_proof(goal.statement, *combinations)
    return []
