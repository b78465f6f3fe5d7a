"""Integrals and derivatives: Leibniz's fractions, `\\partial_x`, `\\nabla` and primes."""

from collections.abc import Sequence

from mplproof.core.expressions import Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.source import Location
from mplproof.core.traversal import make_fresh_name
from mplproof.elaboration.base import IMPLICIT_DOMAIN, Elaborator
from mplproof.elaboration.linear import get_integer
from mplproof.elaboration.names import is_name, mentions, read_variable, take_name
from mplproof.elaboration.sets import read_domain, read_limit
from mplproof.elaboration.stream import PREFIXED, Stream
from mplproof.syntax.errors import ReadError
from mplproof.syntax.names import count_indices
from mplproof.syntax.notation import NAME_KINDS
from mplproof.syntax.tokens import Token
from mplproof.syntax.tree import (
    Accent,
    Atom,
    Chain,
    Command,
    Group,
    Product,
    Script,
    SyntaxTree,
    get_core,
    get_head_kind,
    get_tokens,
    is_token,
    strip_braces,
)

NABLA = "nabla"  # the `text` of a gradient or a Hessian that was written with the sign, so not of a scalar


def _is_differential(tree: SyntaxTree) -> bool:
    tree = strip_braces(tree)
    while isinstance(tree, Accent) and not tree.accent:
        tree = strip_braces(tree.base)
    return is_token(tree, "d")


def read_integral(elaborator: Elaborator, stream: Stream, head: Token) -> Expr:
    """Read `\\int_a^b f \\, dx`, also with `dx` first or in a numerator."""
    subscript, superscript = stream.take_script("_"), stream.take_script("^")
    if superscript is not None and subscript is None:
        raise stream.make_error("this integral has no lower limit", head)
    _move_differential(stream)
    position = _find_differential(stream)
    if position is None and elaborator.is_paper and subscript is not None and superscript is None:
        return _read_integral_without_differential(elaborator, stream, head, strip_braces(subscript))
    if position is None:
        raise stream.make_error("this integral has no differential", head, r"end it with `\, dx`")
    if not is_name(get_core(stream.factors[position + 1])):
        raise stream.make_error("expected a variable after `d`", head)
    variable = read_variable(stream.factors[position + 1], elaborator.is_paper)
    is_called = (
        stream.operators[position + 2].kind == "" and get_head_kind(stream.factors[position + 2]) == "("
    )
    if is_called and position > stream.index:
        raise stream.make_error("this is an integral with respect to a measure", head)
    others = _find_further_variables(elaborator, stream, position) if position > stream.index else []
    if others and (superscript is not None or not elaborator.is_paper):
        raise stream.make_error(
            "this integral has more than one differential", head, "write one sign for each"
        )
    with elaborator.bind(variable.name, *[other.name for other in others]):
        body = _read_integrand(elaborator, stream, position)
    for other in others:
        stream.seek(stream.index + 1)
        stream.take()
        body = elaborator.check_binder(
            stream,
            stream.make_node(Operator.INTEGRAL_OVER, (body, variable, IMPLICIT_DOMAIN), head.start, head),
        )
        variable, stream.suffixes = other, []
    elaborator.needs_typing = True
    if subscript is not None and superscript is not None:
        limits = read_limit(elaborator, subscript), read_limit(elaborator, superscript)
        node = stream.make_node(Operator.INTEGRAL, (body, variable, *limits), head.start, head)
    elif subscript is not None or elaborator.is_paper:
        region = subscript and strip_braces(subscript)
        if isinstance(region, Chain) and [relation.kind for relation in region.relations] == ["in"]:
            region = region.sides[1]
        domain = read_domain(elaborator, region, variable) if region else IMPLICIT_DOMAIN
        node = stream.make_node(Operator.INTEGRAL_OVER, (body, variable, domain), head.start, head)
    else:
        raise stream.make_error("this integral has no limits", head, r"write `\int_a^b`")
    return elaborator.check_binder(stream, node)


def _find_further_variables(elaborator: Elaborator, stream: Stream, position: int) -> list[Variable]:
    """Return the variables of the differentials after the one at `position`, as the y of `\\int f \\, dx \\,
    dy`.
    """
    variables = []
    for index in range(position + 2, len(stream.factors) - 2, 2):
        is_juxtaposed = not stream.operators[index].kind and not stream.operators[index + 1].kind
        if not (
            is_juxtaposed
            and _is_differential(stream.factors[index])
            and is_name(get_core(stream.factors[index + 1]))
        ):
            break
        variables.append(read_variable(stream.factors[index + 1], elaborator.is_paper))
    return variables


def _read_integral_without_differential(
    elaborator: Elaborator, stream: Stream, head: Token, subscript: SyntaxTree
) -> Expr:
    """Read `\\int_x f(x)`, whose subscript is its variable."""
    variable = read_variable(subscript, is_paper=True)
    with elaborator.bind(variable.name):
        body = elaborator.read_term(stream)
    if variable.name not in body.free_variables:
        raise stream.make_error("this integral has no differential", head)
    node = stream.make_node(Operator.INTEGRAL_OVER, (body, variable, IMPLICIT_DOMAIN), head.start, head)
    return elaborator.check_binder(stream, node)


def _read_integrand(elaborator: Elaborator, stream: Stream, position: int) -> Expr:
    """Consume the integrand and the differential at `position`."""
    is_leading = position == stream.index
    body: Expr = Number(1)
    if not is_leading:
        with stream.truncate(position):
            body = elaborator.read_sum(stream)
            if stream.operator.kind != "end":
                raise stream.make_error("this operator cannot stand in an integrand", stream.operator)
    position = stream.index
    stream.seek(position + 2)
    stream.suffixes, stream.end = [], max(stream.end, stream.factors[position + 1].end)
    is_followed = stream.operator.kind == "" and not _is_differential(stream.factor)
    return elaborator.read_term(stream) if is_leading and is_followed else body


def _move_differential(stream: Stream) -> None:
    """Rewrite a next factor `\\frac{f \\, dx}{g}` as `\\frac{f}{g} \\, dx`."""
    fraction = stream.factor
    if not isinstance(fraction, Command) or fraction.head.kind != "frac" or is_leibniz_fraction(fraction):
        return
    numerator = strip_braces(fraction.arguments[0])
    if not isinstance(numerator, Product) or not _is_differential(numerator.factors[-2]):
        return
    factors, start = numerator.factors[:-2], numerator.start
    remainder: SyntaxTree = Atom(stream.excerpt, start, start, Token("num", "1", start, start))
    if factors:
        remainder = Product(stream.excerpt, start, factors[-1].end, factors, numerator.operators[:-2])
    arguments = remainder, fraction.arguments[1]
    rewritten = Command(stream.excerpt, fraction.start, fraction.end, fraction.head, arguments)
    stream.factors[stream.index : stream.index + 1] = rewritten, *numerator.factors[-2:]
    stream.operators[stream.index + 1 : stream.index + 1] = [numerator.operators[-1]] * 2
    stream.seek(stream.index)


def _find_differential(stream: Stream) -> int | None:
    """Return the index of the `d` that ends the integral being read, past those of inner integrals."""
    inner_count, index = 0, stream.index
    while stream.operators[index].kind != "end":
        factor = stream.factors[index]
        inner_count += get_head_kind(factor) == "integral"
        if _is_differential(factor) and stream.operators[index + 1].kind == "":
            is_first_of_two = _is_differential(stream.factors[index + 1])  # the variable d, and then dx
            if not is_first_of_two and is_name(get_core(stream.factors[index + 1])):
                if not inner_count:
                    return index
                inner_count -= 1
        index += 1
    return None


def _starts_with_differential(tree: SyntaxTree) -> bool:
    core = get_core(Stream(strip_braces(tree)).factor)
    return get_head_kind(core) == "partial" or _is_differential(core)


def is_leibniz_fraction(fraction: Command) -> bool:
    """Return whether `fraction` has the form `\\frac{d...}{dx}`. `\\frac{d}{d+1}` has not."""
    if fraction.head.kind != "frac":
        return False
    numerator, denominator = fraction.arguments
    if not all(isinstance(part, Group) and _starts_with_differential(part) for part in fraction.arguments):
        return False
    if any(token.kind == "partial" for token in get_tokens(numerator)[:2]):
        return True
    factors = strip_braces(denominator)
    return (
        isinstance(factors, Product)
        and _is_differential(factors.factors[0])
        and all(is_name(get_core(factor)) for factor in factors.factors)
        and not factors.operators[0].kind
    )


def _take_order(elaborator: Elaborator, stream: Stream) -> int:
    script = stream.take_script("^")
    order = 1 if script is None else get_integer(elaborator.elaborate(script))
    if order is None or order not in range(1, 10):
        raise ReadError(
            "the order of a derivative is a digit from 1 to 9", script.location if script else None
        )
    return order


def read_leibniz_fraction(elaborator: Elaborator, stream: Stream, fraction: Command) -> Expr:
    """Read `\\frac{d}{dx} f` or `\\frac{\\partial^2 f}{\\partial x \\partial y}`."""
    numerator, denominator = (Stream(strip_braces(part)) for part in fraction.arguments)
    numerator.take()
    order = _take_order(elaborator, numerator)
    variables: list[Variable] = []
    while denominator.operator.kind != "end":
        differential = denominator.take()
        is_valid = get_head_kind(differential) == "partial" or _is_differential(differential)
        if not is_valid or denominator.operator.kind == "end" or not is_name(core := denominator.take()):
            raise ReadError("expected `d` and the name of a variable", fraction.arguments[1].location)
        name = take_name(denominator, core, elaborator.is_paper).head
        variable = Variable(name.value, denominator.locate(name.start), denominator.get_text(name))
        variables += [variable] * _take_order(elaborator, denominator)
    head = Token("function", "diff", fraction.start, fraction.end)
    is_in_square = elaborator.is_paper and order == 1 and len(variables) == 2 and variables[0] is variables[1]
    if len(variables) != order and not is_in_square:
        raise stream.make_error("the orders above and below the line differ", head)
    with elaborator.bind(*[variable.name for variable in variables]):
        if numerator.operator.kind != "end":
            body = elaborator.read_sum(numerator)
        elif stream.suffixes or stream.operator.kind not in ("", "*", "-"):
            raise stream.make_error("this derivative needs a formula after it", head)
        else:
            body = _read_differentiand(elaborator, stream, variables[0].name)
    if is_in_square:  # a derivative in a variance, `\partial \sigma^2`
        derivative = make_derivative(elaborator, stream, body, variables[:1], head)
        return stream.make_node(Operator.DIV, (derivative, 2 * variables[0]), head.start)
    return make_derivative(elaborator, stream, body, variables, head)


def _read_differentiand(elaborator: Elaborator, stream: Stream, name: str) -> Expr:
    """Read what follows `\\frac{d}{dx}`: a product. It may stop after a bracket or a sign, or take later
    terms.
    """
    first_index = stream.index
    is_bracketed = isinstance(stream.factor, Group) and stream.factor.opener.kind in ("(", "[")
    negation = stream.operator if stream.operator.kind == "-" else None

    def is_dependent_ahead() -> bool:
        end = stream.find_term_end(stream.index)
        return any(mentions(factor, name) for factor in stream.factors[stream.index : end])

    def continues_product() -> bool:
        if is_bracketed and stream.index == first_index + 1:
            is_ambiguous = stream.operator.kind or stream.get_next_kind() in (
                *NAME_KINDS,
                "(",
                "[",
                "frac",
                "function",
            )
            return not is_ambiguous or bool(elaborator.choose(2))
        is_separated = stream.operator.kind == "*" and stream.get_text(stream.operator) != "*"
        is_derivative = isinstance(stream.factor, Command) and is_leibniz_fraction(stream.factor)
        return not ((is_separated or is_derivative) and is_dependent_ahead()) or bool(elaborator.choose(2))

    def continues_sum() -> bool:
        is_polynomial = not elaborator.is_paper and not is_bracketed and "frac" not in stream.factor.text
        return is_polynomial and is_dependent_ahead() and bool(elaborator.choose(2))

    if negation:
        return stream.make_node(Operator.NEG, [elaborator.read_term(stream)], negation.start, negation)
    return elaborator.read_sum(stream, continues_sum, continues_product)


def make_derivative(
    elaborator: Elaborator, stream: Stream, body: Expr, variables: Sequence[Expr], head: Token
) -> Expr:
    """Return the derivative of `body` in each of `variables`, the last first."""
    for variable in reversed(variables):
        if not isinstance(variable, Variable):
            message = "a derivative is taken with respect to a variable"
            raise ReadError(message, variable.location, "write `diff(f, x)`")
        replacement = elaborator.check_derivative(stream, body, variable, head.start)
        body = replacement or stream.make_node(Operator.DIFF, (body, variable), head.start, head)
    return body


def read_partial(elaborator: Elaborator, stream: Stream, head: Token) -> Expr:
    """Read `\\partial_x f`."""
    subscript = stream.take_script("_")
    if subscript is None:
        raise stream.make_error(
            r"expected `_` after `\partial`", head, r"write `\frac{\partial}{\partial x}`"
        )
    variables = [elaborator.elaborate(subscript)] * _take_order(elaborator, stream)
    with elaborator.bind(*variables[0].free_variables):
        body = elaborator.read_term(stream)
    return make_derivative(elaborator, stream, body, variables, head)


def read_nabla(elaborator: Elaborator, stream: Stream, head: Token) -> Expr:
    """Read `\\nabla_x (...)`, `\\nabla f(x)` and `\\nabla^2 f(x)`. A script after the operand applies to the
    result.
    """
    subscript, order = stream.take_script("_"), _take_order(elaborator, stream)
    if order > 2 or stream.suffixes or stream.operator.kind not in ("", PREFIXED.kind):
        raise stream.make_error(
            r"expected a function after `\nabla` or `\nabla^2`", head, r"write `\nabla f(x)`"
        )
    operator = Operator.HESSIAN if order == 2 else Operator.GRADIENT
    elaborator.needs_typing = True
    if subscript is None:
        return read_gradient_of_call(elaborator, stream, operator, head)
    repeated = strip_braces(subscript)
    if (
        isinstance(repeated, Product)
        and len({factor.text for factor in repeated.factors}) == 1
        and order == 2
    ):
        subscript = repeated.factors[0]  # `\nabla^2_{xx}`
    variable = read_variable(subscript, elaborator.is_paper)
    with elaborator.bind(variable.name):
        body = _read_gradient_operand(elaborator, stream, variable.name)
    if replacement := elaborator.check_derivative(stream, body, variable, head.start):
        return replacement
    node = stream.make_node(operator, (body, variable, variable), head.start, head)
    node.text = NABLA
    return node


def _read_gradient_operand(elaborator: Elaborator, stream: Stream, name: str) -> Expr:
    """Read a bracket, a function with its argument, or else the whole product, as in `\\nabla_x x^\\top A
    x`.
    """
    start, first = stream.factor.start, stream.factor
    following = stream.factors[stream.index + 1] if stream.operators[stream.index + 1].kind == "" else None
    is_function_name = is_name(get_core(first)) and not mentions(get_core(first), name)
    is_call = is_function_name and following is not None and get_head_kind(following) in ("(", "[")
    is_bracketed = isinstance(first, Group) and first.opener.kind in ("(", "[")
    if is_bracketed and (elaborator.is_paper or following is None or not mentions(following, name)):
        return elaborator.read_factor(stream)
    if elaborator.is_paper and get_head_kind(first) == "function":
        return elaborator.read_factor(stream)
    if is_call:
        first_index, call = stream.index, elaborator.read_primary(stream)
        if stream.index > first_index + 1:
            is_squared = any(
                isinstance(each, Script) and is_token(each.script, "2") for each in stream.suffixes
            )
            return elaborator.apply_suffixes(stream, call, start) if is_squared else call
        stream.seek(first_index)
    return elaborator.read_term(stream)


def read_gradient_of_call(elaborator: Elaborator, stream: Stream, operator: Operator, head: Token) -> Expr:
    """Read the `f(x)` of `\\nabla f(x)`, and return the derivative `operator` of f at x."""
    call = elaborator.read_call(stream)
    if call.operator is Operator.LIST:  # a defined function: its body, its parameter and its argument
        return stream.make_node(operator, call.args, head.start, head)
    if call.operator is not Operator.APPLY or not isinstance(function := call.args[0], Variable):
        raise stream.make_error("this gradient does not name its variable", head.start, r"write `\nabla_x`")
    if len(call.args) != count_indices(function.name) + 2:
        raise stream.make_error("this gradient does not name its variable", head.start, r"write `\nabla_x`")
    node = differentiate_call(call, operator)
    node.location, node.text = stream.locate(head.start, head.span), NABLA
    return node


def differentiate_call(call: Expr, operator: Operator) -> Expr:
    """Return the `operator` (gradient, Jacobian or Hessian) of the call `call` in its last argument."""
    used_names = frozenset().union(*[arg.free_variables for arg in call.args[:-1]])
    variable = Variable(make_fresh_name("u", used_names))
    return make_call(operator, call.with_args(*call.args[:-1], variable), variable, call.args[-1])


def differentiate_repeatedly(call: Expr, order: int, location: Location) -> Expr:
    """Return the derivative `f'(x)`, `f''(x)`, ... of the call `call`."""
    derivative = differentiate_call(call, Operator.GRADIENT)
    for _ in range(order - 1):
        body, variable, point = derivative.args
        derivative = make_call(
            Operator.GRADIENT, derivative.with_args(body, variable, variable), variable, point
        )
    derivative.location, derivative.text = location, "'" * order
    return derivative
