"""Sums, products, extrema, limits and integrals: their variables, their domains, and how far they reach."""

from typing import NamedTuple

from mplproof.core.expressions import INFINITY, Expr, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.elaboration.base import IMPLICIT_DOMAIN, INTEGERS, REALS, Elaborator
from mplproof.elaboration.linear import add_constant
from mplproof.elaboration.names import get_letters, is_name, mentions, read_variable
from mplproof.elaboration.sets import make_domain, read_domain, read_limit, read_listed_set, restrict_domain
from mplproof.elaboration.stream import CALL_BRACKETS, Stream
from mplproof.syntax.clauses import split_clauses
from mplproof.syntax.errors import ReadError
from mplproof.syntax.notation import INDEX_LETTERS, INTEGER_LETTERS, NAME_KINDS
from mplproof.syntax.tokens import Token
from mplproof.syntax.tree import (
    Atom,
    Chain,
    Group,
    Items,
    Script,
    SyntaxTree,
    get_children,
    get_core,
    get_head_kind,
    get_tokens,
    is_token,
    split_items,
    strip_braces,
    walk_tree,
)

DOMAIN_OPERATORS = {
    **{"sum": Operator.SUM_OVER, "prod": Operator.PRODUCT_OVER},
    **{"max": Operator.MAX_OVER, "min": Operator.MIN_OVER, "sup": Operator.SUPREMUM, "inf": Operator.INFIMUM},
    **{"argmax": Operator.ARGMAX, "argmin": Operator.ARGMIN},
}
_NOUNS = {"sum": "sum", "prod": "product"}
_ORDERS = ("<", "<=", ">", ">=")


class Binding(NamedTuple):
    variable: Variable
    domain: Expr


def read_big_operator(elaborator: Elaborator, stream: Stream, head: Token) -> Expr:
    """Read `\\sum`, `\\prod`, `\\max` or the like, whose name is `head.value`, with its scripts and body."""
    bindings = read_bindings(elaborator, stream, head)
    names = [binding.variable.name for binding in bindings]
    with elaborator.bind(*names):
        body = read_body(elaborator, stream, head, names)
    if len(bindings) > 1 and head.value.startswith("arg"):
        raise stream.make_error(f"`{head.value}` takes one variable", head)
    for variable, domain in reversed(bindings):
        body = make_aggregate(elaborator, stream, head, body, Binding(variable, domain))
    return body


def make_aggregate(elaborator: Elaborator, stream: Stream, head: Token, body: Expr, binding: Binding) -> Expr:
    """Return the operator named `head.value` over `binding`. A sum over a range has its own operator."""
    variable, domain = binding
    operator, operands = DOMAIN_OPERATORS[head.value], (domain,)
    if head.value not in _NOUNS or domain.operator is not Operator.RANGE:
        elaborator.needs_typing = True
        if head.value in _NOUNS and (
            domain == INTEGERS or (head.value == "prod" and INFINITY in walk(domain))
        ):
            raise stream.make_error(f"this {_NOUNS[head.value]} over an infinite set has no order", head)
        return elaborator.check_binder(
            stream, stream.make_node(operator, (body, variable, *operands), head.start, head)
        )
    low, high = domain.args
    if low == -INFINITY:
        raise stream.make_error(f"this {_NOUNS[head.value]} has no first term", head, "split it at 0")
    if high != INFINITY:
        operator = Operator.SUM if head.value == "sum" else Operator.PRODUCT
        return elaborator.check_binder(
            stream, stream.make_node(operator, (body, variable, low, high), head.start, head)
        )
    elaborator.needs_typing = True
    if head.value == "sum":
        return elaborator.check_binder(
            stream, stream.make_node(Operator.SERIES, (body, variable, low), head.start, head)
        )
    count = Variable("N_" + variable.name)
    product = elaborator.check_binder(stream, make_call(Operator.PRODUCT, body, variable, low, count))
    return stream.make_node(Operator.LIMIT, (product, count, INTEGERS, INFINITY), head.start, head)


def _guess_index(elaborator: Elaborator, stream: Stream) -> Variable | None:
    """Return the one index letter in the subscripts of the next term, as in `\\sum x_i`."""
    factors = stream.factors[stream.index : stream.find_term_end(stream.index)]
    scripts = [
        node.script
        for factor in factors
        for node in walk_tree(factor)
        if isinstance(node, Script) and node.sign.kind == "_"
    ]
    letters = {*get_letters(script) for script in scripts} & INDEX_LETTERS - {*elaborator.bound_names}
    return (
        Variable(letter := min(letters), None, letter) if len(letters) == 1 and elaborator.is_paper else None
    )


def read_bindings(elaborator: Elaborator, stream: Stream, head: Token) -> list[Binding]:
    """Read the scripts of a big operator, such as `i = 1`, `x \\in S`, `1 \\le i < j \\le n` or `j: j \\ne
    i`.
    """
    subscript, superscript = stream.take_script("_"), stream.take_script("^")
    if subscript is None or (
        isinstance(strip_braces(subscript), Atom) and get_head_kind(strip_braces(subscript)) == "num"
    ):
        if (index := _guess_index(elaborator, stream)) is None:
            message = f"this {_NOUNS.get(head.value, head.value)} has no limits"
            raise stream.make_error(message, head, rf"write `\{head.value}_{{k=1}}^{{n}}`")
        limits = [read_limit(elaborator, script) for script in (subscript, superscript) if script]
        return [
            Binding(index, make_call(Operator.RANGE, *[1, *limits][-2:]) if superscript else IMPLICIT_DOMAIN)
        ]
    return _read_subscript(elaborator, stream, head, subscript, superscript)


def read_extremum_of_set(
    elaborator: Elaborator, stream: Stream, head: Token, value: SyntaxTree, condition: SyntaxTree
) -> Expr:
    """Read `\\max\\{f(x) : x \\in S\\}`, with `value` before its colon and `condition` after it."""
    bindings = _read_subscript(elaborator, stream, head, condition, None)
    with elaborator.bind(*[binding.variable.name for binding in bindings]):
        body = elaborator.elaborate(value)
    for binding in reversed(bindings):
        if binding.variable.name not in body.free_variables:
            raise ReadError(
                "the variable of this set is unclear", condition.location, r"write `\max_{x \in S}`"
            )
        body = make_aggregate(elaborator, stream, head, body, binding)
    return body


def _read_subscript(
    elaborator: Elaborator, stream: Stream, head: Token, subscript: SyntaxTree, superscript: SyntaxTree | None
) -> list[Binding]:
    bindings: list[Binding] = []
    for clause in split_clauses(strip_braces(subscript)):
        tree = clause.tree
        is_condition = bindings and (clause.connective in (":", "|", "text") or _is_condition(tree, bindings))
        if is_condition:
            variable, domain = bindings[-1]
            with elaborator.bind(*[binding.variable.name for binding in bindings]):
                bindings[-1] = Binding(
                    variable, restrict_domain(domain, variable, elaborator.read_proposition(tree))
                )
        elif isinstance(tree, Chain):
            bindings += _read_range(elaborator, head, tree, superscript)
        else:
            domain = IMPLICIT_DOMAIN
            if superscript is not None:
                domain = make_call(Operator.RANGE, 1, read_limit(elaborator, superscript))
            bindings += [Binding(variable, domain) for variable in _read_variables(elaborator, tree)]
    is_range_missing = not bindings or (
        superscript is not None
        and not any(node.operator is Operator.RANGE for node in walk(bindings[0].domain))
    )
    if is_range_missing:
        message = f"this {_NOUNS.get(head.value, head.value)} does not give both its limits"
        raise stream.make_error(message, head, rf"write `\{head.value}_{{k=1}}^{{n}}`")
    return bindings


def _is_condition(tree: SyntaxTree, bindings: list[Binding]) -> bool:
    """Return whether `tree` restricts one of `bindings`, and does not introduce another variable."""
    if not isinstance(tree, Chain):
        return not is_name(get_core(tree))
    names = [binding.variable.name for binding in bindings]
    subject = tree.sides[len(tree.sides) > 2 or not is_name(get_core(tree.sides[0]))]
    return (
        not isinstance(subject, (Atom, Items)) or is_token(subject, *names) or not is_name(get_core(subject))
    )


def _read_variables(elaborator: Elaborator, tree: SyntaxTree) -> list[Variable]:
    if elaborator.is_paper and isinstance(tree, Group) and tree.opener.kind == "(":
        tree = tree.content
    return [read_variable(item, elaborator.is_paper) for item in split_items(tree, ",")]


def _read_range(
    elaborator: Elaborator, head: Token, chain: Chain, superscript: SyntaxTree | None
) -> list[Binding]:
    kinds = [relation.kind for relation in chain.relations]
    if not all(kind in _ORDERS for kind in kinds) and len(kinds) > 1:
        raise ReadError(
            "the variable of this range is unclear", chain.location, "write `k = 1` or `x \\in S`"
        )
    if len(kinds) > 1 or (kinds[0] in _ORDERS and get_head_kind(chain.sides[0]) == "num"):
        return _read_ordered_range(elaborator, head, chain)
    if isinstance(chain.sides[0], (Group, Script)) and not is_name(core := get_core(chain.sides[0])):
        if not isinstance(core, Group) or core.opener.kind not in ("|<", "||<"):
            raise ReadError("expected the name of a variable", chain.sides[0].location)
        variable = read_variable(core.content, elaborator.is_paper)  # `\|u\| \le 1`
        with elaborator.bind(variable.name):
            return [
                Binding(
                    variable, restrict_domain(IMPLICIT_DOMAIN, variable, elaborator.read_proposition(chain))
                )
            ]
    variables, right = _read_variables(elaborator, chain.sides[0]), chain.sides[1]
    if kinds == ["in"]:
        return [Binding(variable, read_domain(elaborator, right, variable)) for variable in variables]
    if kinds == ["="] and (isinstance(right, Items) or "..." in map(get_head_kind, Stream(right).factors)):
        listed = read_listed_set(elaborator, split_items(right, ","), right.location)
        return [Binding(variable, make_domain(listed, variable, right.location)) for variable in variables]
    if kinds == ["="] and superscript is not None:
        domain = make_call(Operator.RANGE, read_limit(elaborator, right), read_limit(elaborator, superscript))
        return [Binding(variable, domain) for variable in variables]
    if kinds == ["="] and elaborator.is_paper and is_token(right, "1"):
        return [Binding(variable, IMPLICIT_DOMAIN) for variable in variables]
    if kinds == ["="]:
        raise ReadError("this range does not give both its limits", chain.location, "write `\\sum_{k=1}^{n}`")
    if kinds[0] in (">", ">="):
        return _read_ordered_range(elaborator, head, chain)
    if len(variables) > 1:
        raise ReadError("the range of these variables is unclear", chain.location)
    with elaborator.bind(variables[0].name):
        conditions = elaborator.read_proposition(chain)
    is_integer = head.value in _NOUNS or variables[0].name in INTEGER_LETTERS
    other = conditions[0].args[-1]
    is_pair = {variables[0].name, *other.free_variables} == {"i", "j"} - {*elaborator.bound_names}
    # `\sum_{i \ne j}`.
    if isinstance(other, Variable) and is_pair and not elaborator.is_free_index(other.name):
        inner_domain = restrict_domain(IMPLICIT_DOMAIN, other, conditions)
        return [Binding(variables[0], IMPLICIT_DOMAIN), Binding(other, inner_domain)]
    if is_integer and kinds[0] in ("<", "<="):
        elaborator.add_caveat(
            "implicit-range", f"`{chain.text}` does not say where it starts", chain.location
        )
        return [Binding(variables[0], make_call(Operator.RANGE, 1, add_constant(other, -(kinds[0] == "<"))))]
    return [Binding(variables[0], restrict_domain(IMPLICIT_DOMAIN, variables[0], conditions))]


def _read_ordered_range(elaborator: Elaborator, head: Token, chain: Chain) -> list[Binding]:
    """Read `a \\le i < j \\le b`, `a \\le i` and `i \\ge a`."""
    sides, kinds = list(chain.sides), [relation.kind for relation in chain.relations]
    if kinds[0][0] == ">":
        sides, kinds = sides[::-1], [kind.replace(">", "<") for kind in reversed(kinds)]
    if any(kind[0] != "<" for kind in kinds):
        raise ReadError("the relations of a range must point one way", chain.location)
    low = read_limit(elaborator, sides[0])
    high = read_limit(elaborator, sides[-1]) if len(sides) > 2 else INFINITY
    is_high_open = len(sides) > 2 and kinds[-1] == "<" and high != INFINITY
    bindings = []
    for kind, side in zip(kinds, sides[1:-1] or sides[1:], strict=False):
        variables = _read_variables(elaborator, side)
        for variable in variables:
            if (
                head.value in _NOUNS
                or variable.name in INTEGER_LETTERS
                or (elaborator.is_paper and variable.name in "st")
            ):
                domain = make_call(
                    Operator.RANGE, add_constant(low, kind == "<"), add_constant(high, -is_high_open)
                )
            else:
                conditions = [make_relation(low, "<", variable)] * (kind == "<")
                conditions += [make_relation(variable, "<", high)] * is_high_open
                domain = restrict_domain(make_call(Operator.INTERVAL, low, high), variable, conditions)
            bindings.append(Binding(variable, domain))
        low = variables[-1]
    return bindings


def read_body(elaborator: Elaborator, stream: Stream, head: Token, names: list[str]) -> Expr:
    """Read the body of the operator `head`, which binds `names`.

    A later term or factor that has one of `names` belongs to the body. One that has none may follow it.
    """
    first_index, last_mention, next_operator_index = stream.index, stream.index, len(stream.factors)
    first_term_end = stream.find_term_end(first_index)
    for index in range(first_index, len(stream.factors) - 1):
        if stream.operators[index].kind == "end":
            break
        factor, is_later_term = stream.factors[index], index >= first_term_end
        if index > first_index and _is_big_operator(factor) and (is_later_term or _binds(factor, names)):
            next_operator_index = index
            break
        if any(mentions(factor, name) for name in names):
            last_mention = index
    is_bracketed = get_head_kind(stream.factor) in CALL_BRACKETS and isinstance(stream.factor, Group)
    is_scalar_sum = head.value in _NOUNS and not elaborator.is_paper and not elaborator.needs_typing

    def continues_product() -> bool:
        if stream.index <= last_mention or head.value in ("sum", "lim"):
            return True
        if (
            stream.operator.kind == ""
            and get_head_kind(stream.factor) in CALL_BRACKETS
            and elaborator.is_paper
        ):
            return True
        if _is_big_operator(stream.factor) or stream.index >= next_operator_index:
            return False
        return bool(elaborator.choose(2)) == (stream.operator.kind != "")

    def continues_sum() -> bool:
        if stream.index <= last_mention:
            return not (is_scalar_sum and elaborator.is_declared(names[0])) or bool(elaborator.choose(2))
        is_before_operator = stream.find_term_end(stream.index) > next_operator_index
        is_delimited = is_bracketed and stream.index == first_index + 1
        is_scalar = is_scalar_sum and not elaborator.needs_typing
        return is_scalar and not is_before_operator and not is_delimited and bool(elaborator.choose(2))

    return elaborator.read_sum(stream, continues_sum, continues_product)


def _is_big_operator(factor: SyntaxTree) -> bool:
    core = get_core(factor)
    if not isinstance(core, Atom):
        return False
    return core.token.kind in ("sum", "prod") or (
        core is not factor and core.token.value in (*DOMAIN_OPERATORS, "lim")
    )


def _binds(operator: SyntaxTree, names: list[str]) -> bool:
    """Return whether the first letter in the subscript of the big `operator` is one of `names`."""
    while isinstance(operator, Script) and operator.sign.kind != "_":
        operator = operator.base
    tokens = get_tokens(operator.script) if isinstance(operator, Script) else []
    return next((token.value for token in tokens if token.kind in NAME_KINDS), "") in names


def read_limit_operator(elaborator: Elaborator, stream: Stream, head: Token) -> Expr:
    """Read `\\lim_{x \\to a}` with its body."""
    subscript = stream.take_script("_")
    approach = strip_braces(subscript) if subscript else None
    if not isinstance(approach, Chain) or [each.kind for each in approach.relations[1:]] not in ([], ["in"]):
        raise stream.make_error(
            "this limit does not say what tends where", head, r"write `\lim_{n \to \infty}`"
        )
    variable = read_variable(approach.sides[0], elaborator.is_paper)
    side, target = read_approach(elaborator, approach)
    with elaborator.bind(variable.name):
        body = read_body(elaborator, stream, head, [variable.name])
    limit = make_limit(elaborator, stream, head, body, variable, target, side)
    if len(approach.sides) == 2:
        return limit
    return limit.with_args(body, variable, read_domain(elaborator, approach.sides[2], variable), target)


def read_approach(elaborator: Elaborator, approach: Chain) -> tuple[str, Expr]:
    """Return the side (`+`, `-` or "") and the target of `x \\to a^+` or `x \\downarrow a`."""
    relation, target = approach.relations[0], approach.sides[1]
    arrow = approach.excerpt.text[relation.start : relation.end]
    side = {r"\downarrow": "+", r"\searrow": "+", r"\uparrow": "-", r"\nearrow": "-"}.get(arrow, "")
    if not side and relation.kind != "->":
        raise ReadError("expected `->`", approach.location, r"write `n \to \infty`")
    tokens = get_tokens(target)
    marks = [token.kind for token in tokens if token.kind not in ("{", "}")][-1:]
    if marks in (["+"], ["-"]) and len(tokens) > 1:
        side, target = marks[0], get_children(target)[0]
    return side, read_limit(elaborator, target)


def make_limit(
    elaborator: Elaborator,
    stream: Stream,
    head: Token,
    body: Expr,
    variable: Variable,
    target: Expr,
    side: str = "",
) -> Expr:
    elaborator.needs_typing = True
    domain = get_limit_domain(body, variable, target)
    if side and INFINITY not in walk(target):
        domain = make_call(Operator.INTERVAL, *((target, INFINITY) if side == "+" else (-INFINITY, target)))
    return elaborator.check_binder(
        stream, stream.make_node(Operator.LIMIT, (body, variable, domain, target), head.start, head)
    )


def get_limit_domain(body: Expr, variable: Variable, target: Expr) -> Expr:
    """Return the integers if `variable` tends to infinity and is named or used like an index; else the
    reals.
    """
    if target != INFINITY:
        return REALS
    index_operands = [
        *node.args[1 if node.operator is Operator.ENTRY else 2 :]
        for node in walk(body)
        if node.operator in (Operator.ENTRY, Operator.SUM, Operator.PRODUCT)
    ]
    is_index = any(variable.name in operand.free_variables for operand in index_operands)
    return INTEGERS if is_index or variable.name in INTEGER_LETTERS else REALS
