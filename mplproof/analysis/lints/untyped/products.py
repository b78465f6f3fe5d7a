"""The factors of a product, with the reach of each function, big operator and derivative among them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mplproof.analysis.lints.untyped.binders import (
    ANONYMOUS,
    DEFAULT_DOMAIN,
    Declaration,
    make_binders,
    read_declaration,
)
from mplproof.analysis.lints.untyped.building import (
    join_locations,
    make_opaque,
    make_product,
    make_unreadable,
)
from mplproof.analysis.lints.untyped.ellipses import ELLIPSIS, expand_ellipsis
from mplproof.analysis.lints.untyped.lookups import PARTIAL_DERIVATIVE
from mplproof.analysis.lints.untyped.symbols import (
    Decorated,
    get_argument_group,
    split_decorations,
    strip_braces,
)
from mplproof.core.expressions import Apply, Binder, Expr, Number, Variable, make_call
from mplproof.core.operators import FUNCTIONS, Operator
from mplproof.core.source import Location
from mplproof.core.traversal import walk
from mplproof.syntax.notation import PREFIX_OPERATORS
from mplproof.syntax.tree import Command, Group, Items, Product, SyntaxTree

if TYPE_CHECKING:
    from mplproof.analysis.lints.untyped.reader import UntypedReader

_BIG_OPERATORS = {
    "sum": Operator.SUM_OVER,
    "prod": Operator.PRODUCT_OVER,
    "max": Operator.MAX_OVER,
    "min": Operator.MIN_OVER,
    "sup": Operator.SUPREMUM,
    "inf": Operator.INFIMUM,
    "argmax": Operator.ARGMAX,
    "argmin": Operator.ARGMIN,
    "lim": Operator.LIMIT,
}
_LINEAR_FUNCTIONS = {"det": Operator.DETERMINANT, **dict.fromkeys(("tr", "Tr", "trace"), Operator.TRACE)}
_EXPECTATION_NAMES = ("bb E", "E_bb")
_DIFFERENTIAL_NAMES = ("d", "partial")
_POINT = Variable("#point")


class ProductReader:
    """A cursor over `factors`. `operators[i]` is the kind of the operator before `factors[i]`."""

    def __init__(
        self, reader: UntypedReader, factors: Sequence[SyntaxTree], operators: Sequence[str]
    ) -> None:
        self.reader, self.factors, self.operators = reader, factors, operators
        self.parts = [split_decorations(factor) for factor in factors]
        self.index, self.end = 0, len(factors)

    def read_product(self, bound_variables: Sequence[Expr] = ()) -> Expr:
        """Read to the end, or to where the reach of a big operator over `bound_variables` ends."""
        factors: list[Expr] = []
        while self.index < self.end and not (factors and self._ends_scope(bound_variables)):
            operator = self.operators[self.index] if factors else ""
            if operator == "/":
                numerator = make_product(factors)
                denominator = self._read_run() if self.reader.reading.has_long_divisors else self._read_unit()
                location = join_locations(numerator.location, denominator.location)
                factors = [Apply(Operator.DIV, (numerator, denominator), location)]
            elif operator in ("circ", "otimes"):
                operands = make_product(factors), self._read_unit()
                factors = [
                    make_opaque(
                        operator, operands, join_locations(operands[0].location, operands[1].location)
                    )
                ]
            else:
                factors.append(self._read_unit())
        return make_product(expand_ellipsis(Operator.PRODUCT, factors) if ELLIPSIS in factors else factors)

    def _ends_scope(self, bound_variables: Sequence[Expr]) -> bool:
        part = self.parts[self.index]
        if not bound_variables or part.kind not in ("sum", "prod"):
            return False
        declaration = read_declaration(part.subscript, None, self.reader.read)
        return self.operators[self.index] == "/" or declaration.variables[0] in bound_variables

    def _get_location(self, first_index: int) -> Location | None:
        return join_locations(self.factors[first_index].location, self.factors[self.index - 1].location)

    def _has_adjacent_factor(self) -> bool:
        return self.index < self.end and not self.operators[self.index]

    def _get_following_group(self) -> Group | None:
        return get_argument_group(self.factors[self.index]) if self._has_adjacent_factor() else None

    def _read_run(self) -> Expr:
        """Read adjacent factors, up to the next function or big operator."""
        factors = [self._read_unit()]
        while self._has_adjacent_factor() and self.parts[self.index].kind not in PREFIX_OPERATORS:
            factors.append(self._read_unit())
        return make_product(factors)

    def _read_unit(self) -> Expr:
        """Read one factor, with all that it applies to."""
        start = self.index
        tree, part = self.factors[start], self.parts[start]
        self.index += 1
        has_operand = self.index < self.end
        if part.kind in ("sum", "prod") or (part.kind == "function" and self._is_big_operator(part)):
            return self._read_big_operator(start, part.name)
        if part.kind == "function" and part.name == "arg" and has_operand:
            self.index += 1
            return self._read_big_operator(start + 1, "arg" + self.parts[start + 1].name)
        if part.kind == "integral":
            return self._read_integral(start)
        if part.kind == "nabla" and has_operand:
            return self._read_gradient(start)
        if (part.kind == "function" or part.name in _LINEAR_FUNCTIONS) and has_operand:
            return self._read_function(start)
        if isinstance(tree, Command) and (derivative := self._read_derivative(tree, start)):
            return derivative
        if (
            part.name == "d"
            and part.subscript is None
            and has_operand
            and _is_lone_differential(tree, self.factors[self.index])
        ):
            return make_unreadable(tree)
        if part.is_name:
            group = self._get_following_group()
            if has_operand and (
                part.name in _EXPECTATION_NAMES or (part.name == "E" and group and not _is_point(group))
            ):
                return self._read_expectation(start)
            if group and self.reader.is_call(part, group):
                self.index += 1
                call = self.reader.read_call(part, group, join_locations(tree.location, group.location))
                return self.reader.apply_scripts(call, self.parts[start + 1], self._get_location(start))
        factor = self.reader.read_factor(tree, part)
        if isinstance(tree, Group) and (group := self._get_following_group()) and _is_point(group):
            self.index += 1  # a compound function at a point, such as `(f + g)(x)`
            return make_unreadable(tree, [factor, self.reader.read(group.content)])
        return factor

    def _is_big_operator(self, part: Decorated) -> bool:
        return part.name in _BIG_OPERATORS and (part.subscript is not None or part.name not in FUNCTIONS)

    def _read_big_operator(self, start: int, name: str) -> Expr:
        part = self.parts[start]
        upper = self.reader.read(part.superscripts[0]) if part.superscripts else None
        declaration = read_declaration(part.subscript, upper, self.reader.read)
        if self.index == self.end or name not in _BIG_OPERATORS:
            return make_unreadable(self.factors[start])
        body = self.read_product(declaration.variables)
        return make_binders(_BIG_OPERATORS[name], declaration, body, self._get_location(start))

    def _find_differential(self) -> int | None:
        """Return the position of the `d` that belongs to the integral sign before the cursor."""
        depth = 0
        for position in range(self.index, self.end - 1):
            part = self.parts[position]
            is_differential = part.name == "d" and not part.superscripts and self.parts[position + 1].is_name
            if is_differential and (depth == 0 or position == self.index):
                return position
            depth += (part.kind == "integral") - is_differential
        return None

    def _read_integral(self, start: int) -> Expr:
        part, read = self.parts[start], self.reader.read
        scripts = [read(script) for script in (part.subscript, *part.superscripts[:1]) if script is not None]
        position = self._find_differential()
        if position is None:
            declaration = Declaration((ANONYMOUS,), tuple(scripts) or (DEFAULT_DOMAIN,), False)
            body = self.read_product()
        else:
            variable = read(self.factors[position + 1])
            is_measure = (
                position + 2 < self.end and get_argument_group(self.factors[position + 2]) is not None
            )
            variables, stop = [variable], position + 2
            is_alone = sum(each.kind == "integral" for each in self.parts) == 1
            while (
                is_alone
                and stop + 1 < self.end
                and self.parts[stop].name == "d"
                and self.parts[stop + 1].is_name
            ):
                variables.append(read(self.factors[stop + 1]))
                stop += 2
            declaration = Declaration(variables, tuple(scripts) or (DEFAULT_DOMAIN,), not is_measure)
            if position == self.index:
                self.index = stop
                body = self.read_product()
            else:
                outer_end, self.end = self.end, position
                body = self.read_product()
                self.index, self.end = stop, outer_end
        operator = Operator.INTEGRAL if len(scripts) == 2 else Operator.INTEGRAL_OVER
        return make_binders(operator, declaration, body, self._get_location(start))

    def _read_function(self, start: int) -> Expr:
        part, reader = self.parts[start], self.reader
        core = self.parts[self.index].core
        group = get_argument_group(self.factors[self.index])
        group = group or (core if isinstance(core, Group) and core.opener.kind == r"\{" else None)
        outer_scripts = self.parts[self.index] if group else None
        is_power_inside = outer_scripts and outer_scripts.superscripts and part.name in ("log", "ln", "log2")
        if group and not (is_power_inside and not reader.reading.has_short_arguments):
            self.index += 1
            items = group.content.items if isinstance(group.content, Items) else (group.content,)
            arguments = [reader.read(item) for item in items]
        else:
            outer_scripts = None
            is_single = reader.reading.has_short_arguments or isinstance(self.factors[self.index], Group)
            arguments = [self._read_unit() if is_single else self._read_run()]
        location = self._get_location(start)
        operator = _LINEAR_FUNCTIONS.get(part.name) or (
            Operator(part.name) if part.name in FUNCTIONS else None
        )
        exponents = [reader.read(script) for script in part.superscripts]
        has_plain_exponent = all(isinstance(exponent, (Number, Variable)) for exponent in exponents)
        if operator is None or not operator.accepts_arity(len(arguments)) or not has_plain_exponent:
            result = make_opaque("".join(self.factors[start].text.split()), arguments, location)
        else:
            result = Apply(operator, tuple(arguments), location)
            if part.subscript is not None:
                base = make_call(operator, reader.read(part.subscript))
                result = Apply(Operator.DIV, (Apply(operator, tuple(arguments)), base), location)
            for exponent in exponents:
                result = Apply(Operator.POW, (result.with_args(*result.args), exponent))
        return reader.apply_scripts(result, outer_scripts, location) if outer_scripts else result

    def _read_expectation(self, start: int) -> Expr:
        part, read = self.parts[start], self.reader.read
        annotations = [] if part.subscript is None else [read(part.subscript)]
        core, scripts = self.parts[self.index].core, self.parts[self.index]
        if isinstance(core, Group) and core.opener.kind in ("(", "[", r"\{"):
            self.index += 1
            body, *conditions = map(
                read, core.content.items if isinstance(core.content, Items) else [core.content]
            )
            location = join_locations(self.factors[start].location, core.location)
            mean = Apply(
                Operator.EXPECTATION, (body, make_call(Operator.JOINT, *annotations, *conditions)), location
            )
            return self.reader.apply_scripts(mean, scripts, self._get_location(start))
        arguments = self._read_unit(), make_call(Operator.JOINT, *annotations)
        return Apply(Operator.EXPECTATION, arguments, self._get_location(start))

    def _read_gradient(self, start: int) -> Expr:
        part = self.parts[start]
        target = None if part.subscript is None else self.reader.read(part.subscript)
        is_long = (
            target is not None and not self.reader.reading.has_short_arguments and not self._is_call_next()
        )
        operand = self._read_run() if is_long else self._read_unit()
        is_scripted_call = operand.operator in (Operator.TRANSPOSE, Operator.POW) and (
            operand.args[0].operator in (Operator.APPLY, Operator.WEIGHT)
        )
        result = operand.args[0] if is_scripted_call else operand
        for _ in range(2 if part.superscripts else 1):
            result = make_gradient(result, target, self._get_location(start))
        return Apply(operand.operator, (result, *operand.args[1:])) if is_scripted_call else result

    def _is_call_next(self) -> bool:
        if self.parts[self.index].kind == "function":
            return True
        group = get_argument_group(self.factors[self.index + 1]) if self.index + 1 < self.end else None
        return (
            group is not None
            and self.parts[self.index].is_name
            and self.reader.is_call(self.parts[self.index], group)
        )

    def _read_derivative(self, fraction: Command, start: int) -> Expr | None:
        """Read `fraction` as `dy/dx` or as an operator `d/dx`. Return None if it is a quotient."""
        if fraction.head.kind != "frac":
            return None
        numerator, denominator = (_list_factors(strip_braces(each)) for each in fraction.arguments)
        if len(denominator) < 2 or not (_is_differential(numerator[0]) and _is_differential(denominator[0])):
            return None
        targets = []
        for factor in denominator:
            if not _is_differential(factor):
                target = self.reader.read(factor)
                is_second_order = target.operator is Operator.POW and target.args[1] == Number(2)
                targets += [target.args[0]] * 2 if is_second_order else [target]
        if len(numerator) > 1:
            operators = _list_operators(strip_braces(fraction.arguments[0]))
            body = ProductReader(self.reader, numerator[1:], operators).read_product()
        elif self.index < self.end:
            body = self._read_unit() if self.reader.reading.has_short_arguments else self.read_product()
        else:
            return make_unreadable(fraction)
        for target in targets:
            body = Apply(PARTIAL_DERIVATIVE, (body, target), self._get_location(start))
        return body


def _is_point(group: Group) -> bool:
    """Return whether `group` is a lower-case letter in round brackets: `E(x)` is a call."""
    return group.opener.kind == "(" and len(group.content.text) == 1 and group.content.text.islower()


def _list_factors(tree: SyntaxTree) -> Sequence[SyntaxTree]:
    return tree.factors if isinstance(tree, Product) else (tree,)


def _list_operators(tree: SyntaxTree) -> list[str]:
    return [operator.kind for operator in tree.operators] if isinstance(tree, Product) else []


def _is_lone_differential(letter: SyntaxTree, following: SyntaxTree) -> bool:
    """Return whether the `d` of `letter`, outside an integral or a derivative, is a differential."""
    return (letter.text != "d" and letter.text.startswith((r"\mathrm", r"\text", r"{\rm"))) or (
        letter.end == following.start and following.text in "xyztuvrs"
    )


def _is_differential(tree: SyntaxTree) -> bool:
    part = split_decorations(tree)
    return part.name in _DIFFERENTIAL_NAMES and part.subscript is None


def make_gradient(body: Expr, target: Expr | None, location: Location | None) -> Expr:
    """Differentiate `body` in `target`, or else in its first argument, or else in its only argument name."""
    if body.operator is Operator.APPLY and (target is None or target not in walk(body)):
        call = Apply(Operator.APPLY, (body.args[0], _POINT, *body.args[2:]))
        return Binder(Operator.GRADIENT, call, _POINT, (body.args[1],), location)
    if isinstance(body, Binder) and body.operator is Operator.GRADIENT and target is None:
        return body.with_args(Apply(PARTIAL_DERIVATIVE, (body.body, _POINT)), *body.args[1:])
    if target is None:
        arguments = {*node.args[1:] for node in walk(body) if node.operator is Operator.APPLY}
        target = arguments.pop() if len(arguments) == 1 else None
    if target is None:
        return make_opaque("gradient", [body], location)
    return Apply(PARTIAL_DERIVATIVE, (body, target), location)
