"""Expressions in natural logarithms as Rocq terms of type `value`, and their primitive operations."""

from collections.abc import Callable
from functools import lru_cache, reduce
from typing import NamedTuple

from mplproof.certificates.rocq import ExportError
from mplproof.certificates.rocq.statements import escape_name, format_rational
from mplproof.core.expressions import PI, Apply, Binder, Expr, Number, Variable, split_links
from mplproof.core.operators import Operator
from mplproof.kernel.typecheck import get_comparator

RELATION_NAMES = {"<": "lt", "<=": "le", ">": "lt", ">=": "le", "=": "eq", "!=": "ne"}
ONE, TWO = Number(1), Number(2)


class Operation(NamedTuple):
    """The function of `Semantics.v` called `v` + `name`, applied to `args`."""

    name: str
    args: tuple[Formula, ...]


type Formula = Expr | Operation


def make_operation(name: str, *args: Formula) -> Operation:
    return Operation(name, args)


def _add(left: Formula, right: Formula) -> Operation:
    return make_operation("add", left, right)


def _negate(operand: Formula) -> Operation:
    return make_operation("neg", operand)


def _subtract(left: Formula, right: Formula) -> Operation:
    return _add(left, _negate(right))


def _halve(operand: Formula) -> Operation:
    return make_operation("div", operand, TWO)


def _add_relative_entropies(p: Formula, q: Formula, complement_of_q: Formula) -> Operation:
    return _add(make_operation("relent", p, q), make_operation("relent", _subtract(ONE, p), complement_of_q))


def _combine_exponentials(combine: Callable[[Formula, Formula], Operation], u: Formula) -> Operation:
    return _halve(
        combine(make_operation("exp", make_operation("finite", u)), make_operation("exp", _negate(u)))
    )


def _add_and_take_ln(u: Formula, addend: Formula) -> Operation:
    return make_operation("ln", _add(make_operation("finite", u), addend))


def _take_root(radicand: Formula) -> Operation:
    return make_operation("sqrt", radicand)


# The derived functions of `Semantics.v`. Each result is convertible to the function's definition there.
DEFINITIONS: dict[str, Callable[..., Formula]] = {
    "e": lambda: make_operation("exp", ONE),
    "min": lambda a, b: _negate(make_operation("max", _negate(a), _negate(b))),
    "ceil": lambda u: _negate(make_operation("floor", _negate(u))),
    "KL": lambda p, q: _add_relative_entropies(p, q, _subtract(ONE, q)),
    "H": lambda p: _negate(_add_relative_entropies(p, ONE, ONE)),
    "tan": lambda u: make_operation("div", make_operation("sin", u), make_operation("cos", u)),
    "acos": lambda u: _subtract(_halve(PI), make_operation("asin", u)),
    "sinh": lambda u: _combine_exponentials(_subtract, u),
    "cosh": lambda u: _combine_exponentials(_add, u),
    "tanh": lambda u: _subtract(
        ONE, make_operation("div", TWO, _add(make_operation("exp", make_operation("mul", TWO, u)), ONE))
    ),
    "asinh": lambda u: _add_and_take_ln(u, _take_root(_add(make_operation("mul", u, u), ONE))),
    "acosh": lambda u: _add_and_take_ln(
        u, make_operation("mul", _take_root(_subtract(u, ONE)), _take_root(_add(u, ONE)))
    ),
    "atanh": lambda u: _halve(
        _subtract(make_operation("ln", _add(ONE, u)), make_operation("ln", _subtract(ONE, u)))
    ),
    "erf": lambda u: _subtract(ONE, make_operation("erfc", u)),
    "factorial": lambda u: make_operation("gamma", _add(u, ONE)),
}


def convert_to_operation(application: Apply) -> Operation:
    """Return `application` as an operation, grouping from the left if it has over two arguments."""
    name, args = str(application.operator), application.args
    if len(args) <= 2:
        return Operation(name, args)
    return make_operation(name, application.with_args(*args[:-1]), args[-1])


def expand_formula(formula: Formula) -> Formula:
    """Return a number, variable, pi, sum, product, derivative or primitive operation equal to `formula`."""
    if isinstance(formula, Apply) and formula.operator not in (Operator.PI, Operator.DIFF):
        formula = convert_to_operation(formula)
    if isinstance(formula, Operation) and formula.name in DEFINITIONS:
        return DEFINITIONS[formula.name](*formula.args)
    return formula


def name_real(name: str) -> str:
    """Return the identifier of the variable `name`, of type `R`."""
    return f"v_{escape_name(name)}"


def name_value(name: str) -> str:
    """Return the identifier of the variable `name` when a function of type `value -> _` binds it."""
    return f"w_{escape_name(name)}"


def name_hypothesis(kind: str, name: str) -> str:
    """Return the identifier of the variable `name`'s hypothesis of `kind`: lo, hi, pin or int."""
    return f"{kind}_{escape_name(name)}"


def get_relation_name(link: Expr) -> str:
    return RELATION_NAMES[get_comparator(link)]


def get_ordered_sides(link: Expr) -> tuple[Expr, Expr]:
    """Return the sides of `link`, with the smaller first if it is an inequality."""
    left, right = link.args
    return (right, left) if get_comparator(link) in (">", ">=") else (left, right)


def format_function(name: str, body: str) -> str:
    return f"(fun {name_value(name)} : value => {body})"


@lru_cache(4096)
def format_formula(formula: Formula, bound_names: frozenset[str] = frozenset()) -> str:
    """Return `formula` as a term. The variables in `bound_names` have the type `value`, and others `R`."""
    match formula:
        case Operation("e", _):
            return "(vexp (Fin 1))"
        case Operation(name, args):
            return f"(v{name} {' '.join(format_formula(arg, bound_names) for arg in args)})"
        case Number(value):
            return f"(Fin {format_rational(value)})"
        case Variable(name):
            return name_value(name) if name in bound_names else f"(Fin {name_real(name)})"
        case Binder(operator, body, Variable(name), operands):
            function = format_function(name, format_formula(body, bound_names | {name}))
            return (
                f"(v{operator} {function} {' '.join(format_formula(arg, bound_names) for arg in operands)})"
            )
        case Apply(Operator.PI):
            return "(Fin PI)"
        case Apply(Operator.DIFF, (body, Variable(name) as variable)):
            function = format_function(name, format_formula(body, bound_names | {name}))
            return f"(vdiff {function} {format_formula(variable, bound_names)})"
        case Apply(Operator.POLYGAMMA):
            raise ExportError("the function polygamma has no definition in the Rocq library")
        case Apply():
            return format_formula(convert_to_operation(formula), bound_names)
    links = []
    for link in split_links(formula):
        sides = [format_formula(side, bound_names) for side in get_ordered_sides(link)]
        links.append(f"v{get_relation_name(link)} {' '.join(sides)}")
    return "(" + " /\\ ".join(links) + ")"


def conjoin_proofs(proofs: list[str]) -> str:
    """Return the proof of a chain from the `proofs` of its links."""
    return reduce(lambda rest, first: f"(conj {first} {rest})", reversed(proofs))


def project_link(chain_proof: str, index: int, link_count: int) -> str:
    """Return the proof of link `index` from `chain_proof`, which proves a chain of `link_count` links."""
    for _ in range(index):
        chain_proof = f"(proj2 {chain_proof})"
    return chain_proof if index == link_count - 1 else f"(proj1 {chain_proof})"
