"""The conditions that a statement puts on its binders, derivatives, entropies and size."""

from collections.abc import Sequence

from mplproof.core.expressions import Binder, Expr, Number, Relation, Variable, make_call, split_links
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.source import Location
from mplproof.core.traversal import get_exposed_variables, substitute, walk
from mplproof.core.types import RANDOM, SEQUENCE, MatrixType, ScalarType, SequenceType, VectorType
from mplproof.elaboration.base import NO_VARIABLES, Elaborator
from mplproof.elaboration.definitions import DefinitionExpander
from mplproof.elaboration.linear import get_integer
from mplproof.elaboration.scope import CONSTANTS, Scope, is_random
from mplproof.elaboration.stream import Stream
from mplproof.syntax.errors import (
    MAX_BINDER_DEPTH,
    MAX_DEPTH,
    MAX_NODES,
    MAX_VARIABLES,
    LimitError,
    ReadError,
)
from mplproof.syntax.names import split_name

_BINDER_NOUNS = {Operator.SUM: "sum", Operator.SERIES: "sum", Operator.PRODUCT: "product"}
_DERIVATIVES = (Operator.DIFF, Operator.GRADIENT, Operator.JACOBIAN, Operator.HESSIAN)


def check_binder(scope: Scope, expander: DefinitionExpander, stream: Stream, binder: Binder) -> Expr:
    """Check the variable of `binder`. A name with that variable in its subscript becomes a sequence."""
    index, noun = binder.variable, _BINDER_NOUNS.get(binder.operator, "operator")
    if (
        index.name in CONSTANTS and not scope.is_declared(index.name)
    ) or index.name in scope.context.definitions:
        raise ReadError(
            f"the index of a {noun} must be a variable", index.location, "use another letter, such as `k`"
        )
    is_in_limits = any(index.name in operand.free_variables for operand in binder.operands)
    has_outer_value = scope.is_declared(index.name) or index.name in expander.elaborator.bound_names
    if is_in_limits and not has_outer_value and binder.operator in _BINDER_NOUNS:
        raise ReadError(f"the index `{index.name}` stands in the limits of its own {noun}", index.location)
    if binder.operator in _BINDER_NOUNS and not isinstance(scope.get_type(index.name), ScalarType):
        raise ReadError(f"`{index.name}` is not a number", index.location)
    varying = [name for name in sorted(binder.body.free_variables) if _varies_with(scope, name, index.name)]
    if not varying:
        return binder
    if terms := _unroll(scope, binder, varying):
        start = binder.location.span[0] if binder.location else stream.end
        expander.count_nodes(len(terms) * sum(1 for _ in walk(binder.body)), stream, start)
        operator = Operator.ADD if binder.operator is Operator.SUM else Operator.MUL
        return stream.make_node(operator, terms, start) if len(terms) > 1 else terms[0]
    for name in varying:
        node = next(node for node in walk(binder.body) if node == Variable(name))
        parts = split_name(name)
        if not parts.subscripts:
            message = f"`{node.text or name}` changes with the index `{index.name}`, and nothing says how"
            raise ReadError(message, node.location, "write out the terms, or make it a sequence: `x in R^n`")
        scope.require([Variable(parts.get_family(), node.location)], SEQUENCE)
    raise ReadError(f"the terms of this {noun} cannot be told apart", binder.location, "write them out")


def _varies_with(scope: Scope, name: str, index: str) -> bool:
    """Return whether `name` has `index` in a script: `x_i` and plain `a_ij` have i, and `x_min` has not."""
    return index in scope.script_letters.get(name, ()) or any(
        word == index or (len(word) == 2 and index in word and name not in scope.stated)
        for word in split_name(name).subscripts
    )


def _unroll(scope: Scope, binder: Binder, varying: list[str]) -> list[Expr]:
    """Return the terms of a short sum or product over declared variables `X_1`, `X_2`, ..., or []."""
    index = binder.variable.name
    limits = (
        [get_integer(operand) for operand in binder.operands]
        if binder.operator in RANGE_OPERATORS
        else [None]
    )
    if limits[0] is None or limits[1] is None or not 0 <= limits[1] - limits[0] < MAX_VARIABLES:
        return []
    if any(split_name(name).subscripts != [index] for name in varying):
        return []
    terms = []
    for value in range(limits[0], limits[1] + 1):
        instances = {name: split_name(name)._replace(subscripts=[str(value)]).join() for name in varying}
        if any(isinstance(scope.get_type(instance), ScalarType) for instance in instances.values()):
            return []
        values = {name: Variable(instance) for name, instance in instances.items()}
        terms.append(substitute(binder.body, {**values, index: Number(value)}))
    return terms


def check_derivative(
    elaborator: Elaborator, scope: Scope, body: Expr, variable: Variable, location: Location
) -> Expr | None:
    """Check the derivative of `body` in `variable`. Return the total derivative in the reading that takes
    it.
    """
    name, text = variable.name, location.excerpt.text[slice(*location.span)]
    if name in scope.context.definitions:
        raise ReadError(
            "a derivative is taken with respect to a variable", variable.location, "write `diff(f, x)`"
        )
    if name in CONSTANTS and not scope.is_declared(name):
        raise ReadError(f"`{name}` is a constant", variable.location, f"declare it: `for {name} in R`")
    if not isinstance(scope.get_type(name), (ScalarType, VectorType, MatrixType)):
        raise ReadError(f"`{name}` is not a number", variable.location)
    if text.startswith("diff"):
        return None
    if isinstance(body, Variable) and body != variable and "frac" in text:
        definition = next((each for each in _find_equations(elaborator, scope) if body in each.args), None)
        if definition is None or name not in definition.free_variables:
            message = f"nothing says how `{body.text}` depends on `{variable.text}`"
            raise ReadError(message, body.location, f"define it first: `{body.name} := ...`")
    if "frac" not in text or "partial" in text or "∂" in text:
        return None
    total = _substitute_dependents(elaborator, scope, body, name, location)
    if total == body or not elaborator.choose(2):
        return None
    return make_call(Operator.DIFF, total, variable, location=location)


def _find_equations(elaborator: Elaborator, scope: Scope) -> list[Relation]:
    links = [*split_links(hypothesis) for hypothesis in (*scope.context.given, *elaborator.given)]
    return [link for link in links if isinstance(link, Relation) and link.comparators == ("=",)]


def _substitute_dependents(
    elaborator: Elaborator, scope: Scope, body: Expr, name: str, location: Location
) -> Expr:
    """Return `body` with each variable that a hypothesis defines from the variable `name` replaced by its
    value.
    """
    values: dict[str, Expr] = {}
    for equation in _find_equations(elaborator, scope):
        sides = [substitute(side, values) for side in equation.args]
        for defined, value in (sides, sides[::-1]):
            if (
                isinstance(defined, Variable)
                and defined.name not in value.free_variables | {name}
                and name in value.free_variables
            ):
                values[defined.name] = value
                break
        else:
            linked = sorted(equation.free_variables & body.free_variables - {name})
            if name in equation.free_variables and linked:
                message = (
                    f"a hypothesis ties `{linked[0]}` to `{name}`, so this derivative may be total or partial"
                )
                raise ReadError(
                    message,
                    location,
                    rf"write `\frac{{\partial}}{{\partial {name}}}` to hold `{linked[0]}` fixed",
                )
    return substitute(body, values)


def expand_divergence(scope: Scope, given: Sequence[Expr], function: str, args: list[Expr]) -> Expr | None:
    """Return `H(p)` or `KL(p, q)` as a sum, if `args` are sequences that a hypothesis makes add up to 1."""
    are_sequences = all(
        isinstance(arg, Variable) and isinstance(scope.get_type(arg.name), (SequenceType, VectorType))
        for arg in args
    )
    if function not in ("H", "KL") or not are_sequences:
        return None
    for hypothesis in (*scope.context.given, *given):
        total = hypothesis.args[0]
        if (
            isinstance(total, Binder)
            and total.operator is Operator.SUM
            and total.body == make_call(Operator.ENTRY, args[0], total.variable)
        ):
            p, q = (make_call(Operator.ENTRY, arg, total.variable) for arg in (args[0], args[-1]))
            terms = total.with_args(
                make_call(Operator.RELATIVE_ENTROPY, p, q if function == "KL" else 1), *total.args[1:]
            )
            return terms if function == "KL" else -terms
    raise ReadError("nothing says how long this sequence is", args[0].location, "write `p in simplex(n)`")


def resolve_randomness(scope: Scope, formulas: list[Expr]) -> list[Expr]:
    """Check that each moment in `formulas` is of something random, and read `H(X)` as a Shannon entropy."""
    free_names = frozenset().union(*[formula.free_variables for formula in formulas])
    random_names = {name for name in free_names if is_random(scope.get_type(name))}
    signatures: dict[Expr, tuple[int, ...]] = {}
    for formula in formulas:
        for node in walk(formula):
            is_moment = node.operator in (Operator.EXPECTATION, Operator.VARIANCE, Operator.COVARIANCE)
            if is_moment and random_names.isdisjoint(node.free_variables):
                raise ReadError(
                    "nothing here is random", node.location or formula.location, "declare it: `for X random`"
                )
            if node.operator is Operator.JOINT:
                scope.require([arg for arg in node.args if isinstance(arg, Variable)], RANDOM)
            if node.operator in (Operator.ENTRY, Operator.APPLY, Operator.WEIGHT) and isinstance(
                node.args[0], Variable
            ):
                signature = tuple([len(arg.args) * (node.operator is Operator.WEIGHT) for arg in node.args])
                if signatures.setdefault(node.args[0], signature) != signature and not isinstance(
                    scope.get_type(node.args[0].name), MatrixType
                ):
                    raise ReadError(
                        f"`{node.args[0].name}` had another number of arguments before", node.location
                    )
    return [_resolve_entropies(formula, random_names) for formula in formulas] if random_names else formulas


def _resolve_entropies(node: Expr, random_names: set[str]) -> Expr:
    """H of a random variable is its Shannon entropy. Under an expectation it is the binary entropy."""
    if node.operator in (
        Operator.EXPECTATION,
        Operator.VARIANCE,
        Operator.COVARIANCE,
    ) or node.free_variables.isdisjoint(random_names):
        return node
    if node.operator is Operator.BINARY_ENTROPY and node.args[0].operator in (
        Operator.VARIABLE,
        Operator.ENTRY,
    ):
        joint = make_call(Operator.JOINT, *node.args, location=node.args[0].location)
        return make_call(Operator.ENTROPY, joint, NO_VARIABLES, location=node.location)
    if node.operator in (Operator.BINARY_ENTROPY, Operator.KL) and not random_names.isdisjoint(
        get_exposed_variables(node)
    ):
        suggestion = "write `H(X, Y)` for a joint entropy, or name the value: `Z random, Z = X + Y`"
        raise ReadError(
            f"{node.operator} of a random formula is outside the language", node.location, suggestion
        )
    return node.with_args(*[_resolve_entropies(arg, random_names) for arg in node.args])


def check_imaginary_unit(scope: Scope, claim: Expr) -> None:
    """Raise `ReadError` if an undeclared `i` stands where it is likely to be the imaginary unit."""
    if "i" not in claim.free_variables or scope.is_declared("i"):
        return
    unit = Variable("i")
    for node in walk(claim):
        is_exponential = node.operator is Operator.EXP or (
            node.operator is Operator.POW and node.args[0].operator is Operator.E
        )
        exponent_factors = (
            [*(each.args if each.operator is Operator.MUL else (each,)) for each in walk(node.args[-1])]
            if is_exponential
            else []
        )
        has_entry = any(each.operator is Operator.ENTRY for each in exponent_factors)
        if (unit in exponent_factors and not has_entry) or (node == unit**2 and -Number(1) in claim.args):
            location = next(each.location for each in walk(node) if each == unit)
            raise ReadError(
                "`i` may be the imaginary unit, and all numbers here are real",
                location,
                "declare it: `for i in R`",
            )


def count_nodes(formulas: Sequence[Expr]) -> int:
    """Return the size of `formulas`, with a derivative as three times its body. Raises `LimitError`."""
    measured: dict[int, tuple[int, int]] = {}

    def measure(node: Expr, depth: int) -> tuple[int, int]:
        size, height = measured.get(id(node), (1, 0))
        if not height and depth <= MAX_DEPTH:
            for arg in node.args:
                arg_size, arg_height = measure(arg, depth + 1) if arg.args else (1, 0)
                size, height = size + arg_size, max(height, arg_height + 1)
            size *= 3 if node.operator in _DERIVATIVES else 1
            measured[id(node)] = size, height
        if depth + height > MAX_DEPTH:
            raise LimitError(f"nested deeper than the limit of {MAX_DEPTH}", formulas[-1].location)
        return size, height

    total = sum(measure(formula, 0)[0] for formula in formulas)
    if total > MAX_NODES:
        message = f"more than the limit of {MAX_NODES:,} nodes, with definitions and derivatives expanded"
        raise LimitError(message, formulas[-1].location)
    return total


def check_binder_depth(formula: Expr, depth: int = 0) -> None:
    """Raise `LimitError` if more than `MAX_BINDER_DEPTH` sums, integrals or quantifiers are nested."""
    depth += isinstance(formula, Binder)
    if depth > MAX_BINDER_DEPTH:
        message = f"sums, integrals and quantifiers nested deeper than the limit of {MAX_BINDER_DEPTH}"
        raise LimitError(message, formula.location)
    for arg in formula.args:
        check_binder_depth(arg, depth)
