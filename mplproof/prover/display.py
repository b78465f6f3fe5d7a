"""Converts normal forms to readable expressions: factored, grouped by function, with powers as powers."""

from collections.abc import Iterable

from mplproof.core.expressions import E, Expr, Number, Relation, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.kernel.algebra.cells import Cell, SignGoal
from mplproof.kernel.algebra.rational_functions import (
    ONE,
    Atom,
    RationalFunction,
    factorize,
    make_generator,
    sum_all,
)
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.goals import Goal, make_statement
from mplproof.kernel.typecheck import get_comparator
from mplproof.prover.tactics.shapes import group_terms


def format_function(function: RationalFunction, cell: Cell) -> Expr:
    """Return an expression equal to `function` on `cell`, with each factor positive at its sample."""
    if function.rational is not None:
        return build_expression(function)
    constant, powers = factorize(function)
    if abs(constant) == 1 and [(n, len(polynomial.numerator_poly) > 1) for polynomial, n in powers] == [
        (1, True)
    ]:
        return _format_polynomial(function, cell)
    numerator_factors: list[Expr] = []
    denominator_factors: list[Expr] = []
    exponent = sum_all(
        _get_exponent(polynomial) * n for polynomial, n in powers if _is_exponential(polynomial)
    )
    for polynomial, n in sorted(
        powers,
        key=lambda power: (
            _has_functions(power[0]),
            bool(power[0].free_variables),
            len(power[0].numerator_poly),
        ),
    ):
        if not _is_exponential(polynomial):
            if len(polynomial.numerator_poly) > 1 and cell.get_sample_sign(polynomial) < 0:
                polynomial, constant = -polynomial, constant * (-1) ** abs(n)
            part = (
                build_expression(polynomial ** abs(n))
                if len(polynomial.numerator_poly) == 1
                else _format_polynomial(polynomial, cell)
            )
            (numerator_factors if n > 0 else denominator_factors).append(
                part if abs(n) == 1 or len(polynomial.numerator_poly) == 1 else part ** abs(n)
            )
    numerator_factors += _format_exponential(exponent, cell)
    numerator, denominator = (
        _make_product(abs(int(constant.p)), numerator_factors),
        _make_product(int(constant.q), denominator_factors),
    )
    magnitude = numerator if denominator == Number(1) else numerator / denominator
    return magnitude if constant > 0 else -magnitude


def _is_exponential(polynomial: RationalFunction) -> bool:
    return polynomial.generator is not None and polynomial.generator[0].kind == "exp"


def _get_exponent(polynomial: RationalFunction) -> RationalFunction:
    atom, q = polynomial.ring.generators[0]
    return atom.arg / q


def _format_exponential(exponent: RationalFunction, cell: Cell) -> list[Expr]:
    """Return the factors of exp(`exponent`): P^c for each c*ln(P), gamma for each ln gamma, and one exp."""
    factors = []
    for atom in exponent.ring.atoms:
        is_logarithm = atom.kind == "ln" or (atom.kind, atom.order) == ("lgamma", 0)
        coefficient = _get_linear_coefficient(exponent, atom) if is_logarithm else None
        if coefficient is None:
            continue
        argument = format_function(atom.arg, cell)
        base = argument if atom.kind == "ln" else make_call(Operator.GAMMA, argument)
        factors.append(base if coefficient == ONE else base ** format_function(coefficient, cell))
        exponent = exponent - coefficient * make_generator(atom)
    if not exponent.is_zero:
        factors.append(E if exponent == ONE else make_call(Operator.EXP, format_function(exponent, cell)))
    return factors


def _get_linear_coefficient(function: RationalFunction, atom: Atom) -> RationalFunction | None:
    """Return the coefficient of `atom` in `function`, or None unless `function` is linear in it."""
    if (atom, 1) not in function.ring.generators or atom in function.denominator.ring.atoms:
        return None
    parts = function.collect_terms([function.ring.generators.index((atom, 1))])
    return parts[(1,)] / function.denominator if max(parts) == (1,) else None


def _make_product(constant: int, parts: list[Expr]) -> Expr:
    parts = parts if constant == 1 and parts else [Number(constant), *parts]
    return parts[0] if len(parts) == 1 else make_call(Operator.MUL, *parts)


def _format_polynomial(polynomial: RationalFunction, cell: Cell) -> Expr:
    return (
        build_expression(polynomial)
        if len(group_terms(polynomial)) == 1
        else format_function_as_sum(polynomial, cell)
    )


def format_function_as_sum(function: RationalFunction, cell: Cell) -> Expr:
    """Like `format_function`, but with one term for each transcendental monomial."""
    parts = group_terms(function.numerator)
    if len(parts) == 1:
        return format_function(function, cell)
    terms = [m * c / function.denominator for m, c in reversed(parts.items())]
    trees = [
        build_expression(term)
        if term.denominator_poly.is_one() and not _has_functions(term)
        else format_function(term, cell)
        for term in terms
    ]
    flat = [part for term in trees for part in (term.args if term.operator is Operator.ADD else [term])]
    return make_call(Operator.ADD, *sorted(flat, key=lambda term: term.operator is Operator.NEG))


def _has_functions(function: RationalFunction) -> bool:
    return any(atom.height and atom.free_variables for atom in function.ring.atoms)


def list_cell_bounds(cell: Cell, names: Iterable[str] | None = None) -> list[Expr]:
    """Return the bounds of `cell` as relations, for the variables in `names` (all, if None)."""
    chains: list[Expr] = []
    for x, low, high in cell.fibres:
        if names is None or x in names:
            left, right = ([] if bound is None else [format_function(bound, cell)] for bound in (low, high))
            if left and not right:
                chains.append(make_relation(Variable(x), ">", left[0]))
            elif right:
                chains.append(Relation((*left, Variable(x), *right), ("<",) * (len(left) + 1)))
    return chains


def format_goal(goal: Goal) -> Statement:
    """Return `goal` as a statement for display, without constant or repeated hypotheses."""
    statement = make_statement(goal)
    if isinstance(goal, SignGoal):
        claim = make_relation(format_function(goal.function, goal.cell), get_comparator(statement.claim), 0)
        return statement._replace(given=tuple(list_cell_bounds(goal.cell)), claim=claim)
    return statement._replace(
        given=tuple(link for link in dict.fromkeys(statement.given) if link.free_variables)
    )


def simplify_for_display(node: Expr) -> Expr:
    """Fold the constants that substitution leaves in `node`, as in `(k - 1 + 0) + 1` and `1*x`."""
    args = [simplify_for_display(arg) for arg in node.args]
    if node.operator is Operator.MUL and Number(1) in args:
        return _make_product(1, [arg for arg in args if arg != Number(1)])
    if node.operator is not Operator.ADD:
        return node.with_args(*args)
    terms = [term for arg in args for term in (arg.args if arg.operator is Operator.ADD else [arg])]
    numbers = {
        i: _get_integer_value(term) for i, term in enumerate(terms) if _get_integer_value(term) is not None
    }
    if len(numbers) > 1 or 0 in numbers.values():
        total = sum(value or 0 for value in numbers.values())
        terms = [term for i, term in enumerate(terms) if i not in numbers]
        terms += [Number(total) if total > 0 else -Number(-total)] if total else []
    return make_call(Operator.ADD, *terms) if len(terms) > 1 else terms[0] if terms else Number(0)


def _get_integer_value(term: Expr) -> int | None:
    magnitude = term.args[0] if term.operator is Operator.NEG else term
    if not isinstance(magnitude, Number) or magnitude.value.denominator != 1:
        return None
    return int(magnitude.value) * (-1 if term.operator is Operator.NEG else 1)
