"""Built-in functions and their plain-text forms: `\\ln x`, `\\log_2^2 n`, `tr(A)`, `integral(f, x, a, b)`."""

from mplproof.core.expressions import Apply, Expr, Number, make_call
from mplproof.core.operators import FUNCTIONS, Operator
from mplproof.elaboration.base import ELLIPSIS, Elaborator, set_outer_span
from mplproof.elaboration.names import is_name, read_variable
from mplproof.elaboration.sets import read_domain, read_limit
from mplproof.elaboration.stream import CALL_BRACKETS, Stream
from mplproof.syntax.errors import ReadError
from mplproof.syntax.notation import INVERSES, NAME_KINDS, RECIPROCALS
from mplproof.syntax.tokens import Token
from mplproof.syntax.tree import (
    Chain,
    Group,
    Script,
    Signed,
    SyntaxTree,
    get_core,
    get_head_kind,
    is_token,
    split_items,
)
lazy from mplproof.elaboration import big_operators, calculus
lazy from mplproof.elaboration.big_operators import DOMAIN_OPERATORS, Binding
lazy from mplproof.elaboration.ellipses import expand_ellipsis

# Names that are operators of linear algebra before a bracket, unless they are declared.
MATRIX_FUNCTIONS = {
    **{operator.value: operator for operator in Operator if operator.category is Operator.TRACE.category},
    **dict.fromkeys(("tr", "Tr"), Operator.TRACE),
    **{
        "Diag": Operator.DIAGONAL,
        "inv": Operator.INVERSE,
        "dot": Operator.INNER,
        "sigma_max": Operator.SPECTRAL_NORM,
    },
}
BINDER_FUNCTIONS = {
    **{"grad": Operator.GRADIENT, "lim": Operator.LIMIT, "int": Operator.INTEGRAL},
    **{name: Operator(name) for name in ("gradient", "jacobian", "hessian", "integral", "limit")},
    **{name: DOMAIN_OPERATORS[name] for name in ("sup", "inf", "argmax", "argmin")},
}
_USAGES = {
    **{"diff": "diff(f, x)", "sum": "sum(f, k, lo, hi)", "prod": "prod(f, k, lo, hi)"},
    **{"log": "log(x)/log(b)", "KL": "KL(p, q)", "binomial": "binomial(n, k)"},
}
_ARITIES = {**FUNCTIONS, "diff": 2, "sum": 4, "prod": 4}
_BIG_OPERATOR_KINDS = ("function", "sum", "prod", "integral", "nabla")


def read_function(elaborator: Elaborator, stream: Stream, head: Token) -> Expr:
    """Read the function name `head`, just taken from `stream`, with its scripts and arguments."""
    if head.value == "arg" and stream.operator.kind == "" and is_token(get_core(stream.factor), "min", "max"):
        extremum = stream.take()
        head = Token("function", "arg" + extremum.text.strip("\\{}")[-3:], head.start, extremum.end)
    has_subscript = any(suffix.sign.kind == "_" for suffix in stream.suffixes)
    if head.value == "lim" and has_subscript:
        return big_operators.read_limit_operator(elaborator, stream, head)
    if head.value in DOMAIN_OPERATORS and has_subscript:
        return big_operators.read_big_operator(elaborator, stream, head)
    if (group := stream.peek_group("(")) and not stream.suffixes and _is_binder_call(head.value, group):
        stream.take()
        return read_binder_call(elaborator, stream, head, group)
    group = stream.peek_group((r"\{",)) if head.value in DOMAIN_OPERATORS and not stream.suffixes else None
    if group and len(parts := split_items(group.content, ":", "|")) == 2:
        stream.take()
        return big_operators.read_extremum_of_set(elaborator, stream, head, *parts)
    if head.value not in (*_ARITIES, *RECIPROCALS, "cot", "log10", "det"):
        raise stream.make_error(f"`{stream.get_text(head)}` does not name its variable", head)
    if has_subscript and head.value != "log":
        raise stream.make_error(f"`{stream.get_text(head)}` takes no subscript", head)
    caret = next((suffix.sign for suffix in stream.suffixes if suffix.sign.kind == "^"), head)
    base_script, power_script = stream.take_script("_"), stream.take_script("^")
    if elaborator.is_paper and power_script is None and (bracket := stream.peek_group("[")):
        is_called = (
            get_head_kind(stream.factors[stream.index + 1]) == "("
            and not stream.operators[stream.index + 1].kind
        )
        if is_called and get_head_kind(bracket.content) == "num":  # the physics package's `\sin[2](x)`
            stream.take()
            power_script = bracket.content
    base, power = (
        elaborator.read_argument(script) if script else None for script in (base_script, power_script)
    )
    if stream.suffixes:
        raise stream.make_error(f"`{stream.get_text(head)}` cannot have this script", stream.suffixes[0].sign)
    if power is not None and isinstance(stream.factor, Signed):
        raise stream.make_error(f"`{stream.get_text(head)}` has a power but no argument", caret)
    if power == -Number(1):
        if head.value not in INVERSES:
            raise stream.make_error(
                "this could be an inverse function or a reciprocal", head.start, "write out which"
            )
        head, power = Token("function", INVERSES[head.value], head.start, stream.end), None
    node = apply_function(elaborator, stream, head, read_operands(elaborator, stream, head), base)
    return node if power is None else stream.make_node(Operator.POW, (node, power), head.start, caret)


def read_arguments(elaborator: Elaborator, group: Group, *separator_kinds: str) -> list[Expr]:
    """Return the values in `group`, which commas or `separator_kinds` separate."""
    items = split_items(group.content, ",", *separator_kinds)
    return [ELLIPSIS if is_token(item, "...") else elaborator.elaborate(item) for item in items]


def read_operands(elaborator: Elaborator, stream: Stream, head: Token) -> list[Expr]:
    """Read the arguments of the function `head`: a bracket, or the factors up to the next function or
    sign.
    """
    start = stream.factor.start
    if stream.operator.kind != "":
        raise stream.make_error(f"`{stream.get_text(head)}` needs an argument", head)
    takes_several = _ARITIES.get(head.value, 1) != 1
    if group := stream.take_group((*CALL_BRACKETS, "{") if takes_several else CALL_BRACKETS):
        args = read_arguments(elaborator, group)
        is_typeset = stream.get_text(head).startswith("\\") and head.value not in ("exp", "min", "max")
        has_power = stream.suffixes and stream.suffixes[0].sign.kind in ("^", "!") and group.start == start
        is_square = has_power and is_token(_get_script(stream), "2")
        is_power_of_result = head.value == "det" or (head.value in MATRIX_FUNCTIONS and is_square)
        if is_typeset and len(args) == 1 and has_power and not is_power_of_result and elaborator.choose(2):
            return [elaborator.apply_suffixes(stream, set_outer_span(args[0], group), start)]  # \ln(x)^2
        return args
    if isinstance(stream.factor, Group) and stream.factor.opener.kind == "{":
        group = stream.factor
        stream.take()
        return [set_outer_span(elaborator.elaborate(group.content), group)]
    first_index = stream.index

    def continues() -> bool:
        """`\\ln 2x` is ln(2*x). After a thin space, or before a bracket or a fraction, the argument may
        end.
        """
        kind = stream.get_next_kind()
        if kind in _BIG_OPERATOR_KINDS:
            return False
        is_attached_name = kind in (*NAME_KINDS, "accent", "unknown") and not stream.operator.spacing
        if not elaborator.is_paper:
            return (is_attached_name and head.value != "sqrt") or not elaborator.choose(2)
        starts_with_number = get_head_kind(stream.factors[first_index]) == "num"
        if is_attached_name and (starts_with_number or head.value in MATRIX_FUNCTIONS):
            return True
        is_likely = is_attached_name and stream.index == first_index + 1 and is_name(get_core(stream.factor))
        return is_likely != bool(elaborator.choose(2))

    operand = elaborator.read_run(stream, continues)
    is_divided = stream.operator.kind == "/" and stream.get_next_kind() != "function"
    is_whole = elaborator.is_paper and stream.factor.text == stream.factors[first_index].text  # \ln n / n
    is_reciprocal = elaborator.is_paper and operand == Number(1)  # \ln 1/x
    if is_divided and not is_whole and (is_reciprocal or elaborator.choose(2)):  # \ln x/2
        sign = stream.operator
        operand = stream.make_node(Operator.DIV, (operand, elaborator.read_divisor(stream)), start, sign)
    return [operand]


def _get_script(stream: Stream) -> SyntaxTree | None:
    return stream.suffixes[0].script if isinstance(stream.suffixes[0], Script) else None


def format_argument_count(count: int) -> str:
    return "one argument" if count == 1 else f"{count} arguments"


def apply_function(
    elaborator: Elaborator, stream: Stream, head: Token, args: list[Expr], base: Expr | None = None
) -> Expr:
    """Return the built-in function `head.value` on `args`. `base` is that of a logarithm."""
    name, arity = head.value, _ARITIES.get(head.value, 1)
    if name in MATRIX_FUNCTIONS:
        return apply_matrix_function(elaborator, stream, head, args)
    if len(args) != arity and (arity or len(args) < 2):
        expected = format_argument_count(arity) if arity else "two or more arguments"
        suggestion = f"write `{_USAGES[name]}`" if name in _USAGES else ""
        raise stream.make_error(
            f"`{stream.get_text(head)}` takes {expected}, not {len(args)}", head.start, suggestion
        )
    if name == "diff":
        return calculus.make_derivative(elaborator, stream, args[0], args[1:], head)
    location = stream.locate(head.start, head.span)
    if name in ("min", "max") and ELLIPSIS in args:
        elaborator.needs_typing = True
        return expand_ellipsis(Operator(name), args, location)
    if name == "log10":
        base = Number(10)
    if base is not None:
        if base != Number(2) and base.operator is not Operator.E:
            logarithms = make_call(Operator.LN, args[0]), make_call(Operator.LN, base)
            return stream.make_node(Operator.DIV, logarithms, head.start)
        name = "ln" if base.operator is Operator.E else "log2"
    if name in RECIPROCALS:
        return stream.make_node(
            Operator.DIV, (Number(1), make_call(Operator(RECIPROCALS[name]), args[0])), head.start
        )
    if name == "cot":
        return stream.make_node(
            Operator.DIV, (make_call(Operator.COS, *args), make_call(Operator.SIN, *args)), head.start
        )
    return Apply(Operator(name), tuple(args), location, stream.get_text(head))


def apply_matrix_function(elaborator: Elaborator, stream: Stream, head: Token, args: list[Expr]) -> Expr:
    operator = MATRIX_FUNCTIONS[head.value]
    elaborator.needs_typing = True
    if operator is Operator.NORM and len(args) == 2:
        operator = Operator.P_NORM
    elif operator is Operator.MATRIX:
        args = [
            make_call(Operator.LIST, *(row.args if row.operator is Operator.VECTOR else [row]))
            for row in args
        ]
    elif operator is Operator.DIAGONAL and len(args) > 1:
        args = [make_call(Operator.VECTOR, *args)]
    if not operator.accepts_arity(len(args)) or ELLIPSIS.name in args[0].free_variables:
        raise stream.make_error(
            f"`{stream.get_text(head)}` cannot take {format_argument_count(len(args))}", head.start
        )
    return stream.make_node(operator, args, head.start, head)


def _is_binder_call(name: str, group: Group) -> bool:
    if name in ("sum", "prod") or name in BINDER_FUNCTIONS:
        return True
    return name in DOMAIN_OPERATORS and isinstance(split_items(group.content, ",")[-1], Chain)


def read_binder_call(elaborator: Elaborator, stream: Stream, head: Token, group: Group) -> Expr:
    """Read `sum(f, k, lo, hi)`, `max(f, x in S)`, `integral(f, x, a, b)`, `limit(f, x, a)` or `grad(f,
    x)`.
    """
    items, name = split_items(group.content, ","), head.value
    operator = BINDER_FUNCTIONS.get(name)
    is_derivative = operator in (Operator.GRADIENT, Operator.JACOBIAN, Operator.HESSIAN)
    if operator and is_derivative and len(items) == 1 and stream.peek_group("("):  # grad(f)(x)
        stream.push(items[0])
        elaborator.needs_typing = True
        return calculus.read_gradient_of_call(elaborator, stream, operator, head)
    binding = items[1] if len(items) > 1 else None
    has_domain = isinstance(binding, Chain) and [relation.kind for relation in binding.relations] == ["in"]
    if is_derivative:
        is_valid = len(items) in (2, 3) and not has_domain
    elif operator is Operator.LIMIT:
        is_valid = len(items) == 3
    else:
        takes_limits = name in ("sum", "prod") or operator is Operator.INTEGRAL
        is_valid = len(items) == 2 if has_domain else len(items) == 4 and takes_limits
    if not is_valid or binding is None:
        usage = _USAGES.get(name, f"{name}(f, x in S)" if name in DOMAIN_OPERATORS else f"{name}(f, x, ...)")
        expected = "takes 4 arguments, not" if name in _USAGES else "cannot take"
        count = len(items) if name in _USAGES else format_argument_count(len(items))
        raise stream.make_error(
            f"`{stream.get_text(head)}` {expected} {count}", head.start, f"write `{usage}`"
        )
    variable_tree = binding.sides[0] if isinstance(binding, Chain) and has_domain else binding
    if not is_name(get_core(variable_tree)):
        raise ReadError(
            f"the index of `{name}` must be a variable", binding.location, "use a letter, such as `k`"
        )
    variable = read_variable(variable_tree)
    with elaborator.bind(variable.name):
        body = elaborator.elaborate(items[0])
    operands = [read_limit(elaborator, item) for item in items[2:]]
    if isinstance(binding, Chain) and has_domain:
        operands.insert(0, read_domain(elaborator, binding.sides[1], variable))
    if name in DOMAIN_OPERATORS:
        domain = operands[0] if has_domain else make_call(Operator.RANGE, *operands)
        return big_operators.make_aggregate(elaborator, stream, head, body, Binding(variable, domain))
    assert operator is not None
    if operator is Operator.LIMIT and not has_domain:
        return big_operators.make_limit(elaborator, stream, head, body, variable, operands[0])
    elaborator.needs_typing = True
    operator = Operator.INTEGRAL_OVER if operator is Operator.INTEGRAL and has_domain else operator
    node = stream.make_node(operator, (body, variable, *(operands or [variable])), head.start, head)
    return node if is_derivative else elaborator.check_binder(stream, node)
