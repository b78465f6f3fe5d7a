"""Probability in a paper: subscripted and unbracketed expectations, events, and density notation."""

from mplproof.core.expressions import INFINITY, Expr, Number, Relation, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import substitute
from mplproof.elaboration import probability
from mplproof.elaboration.base import IMPLICIT_DOMAIN, NO_VARIABLES
from mplproof.elaboration.big_operators import read_bindings
from mplproof.elaboration.names import DecoratedName, get_letters, is_name, read_variable, spell_script
from mplproof.elaboration.occurrences import get_usage_key, is_counter
from mplproof.elaboration.paper_base import PaperState
from mplproof.elaboration.propositions import conjoin, negate
from mplproof.elaboration.stream import CALL_BRACKETS, Stream
from mplproof.syntax.clauses import split_clauses
from mplproof.syntax.errors import ReadError
from mplproof.syntax.names import add_tag
from mplproof.syntax.notation import IMPLICIT, make_word_set
from mplproof.syntax.tokens import Token
from mplproof.syntax.tree import (
    Accent,
    Chain,
    Group,
    Items,
    Product,
    Script,
    Sum,
    SyntaxTree,
    get_core,
    get_head_kind,
    get_tokens,
    is_token,
    split_items,
    strip_braces,
)

_VARIABLE_CAPITALS = make_word_set("X Y Z W U V")
_SET_OPERATORS = ("cup", "cap", "setminus", "bigop", "negation", "prose", "text", "wedge", "vee", "emptyset")


def _is_event(content: SyntaxTree) -> bool:
    """Return whether `content`, the argument of `P`, is an event, and not a list of values or of
    variables.
    """
    body = split_items(content, "|")[0]
    tokens = get_tokens(body)
    if probability.has_relation(content) and (probability.has_relation(body) or tokens[0].value.isupper()):
        return True
    if any(token.kind in (*_SET_OPERATORS, "for", "exists") for token in tokens):
        return True
    stems = [
        get_usage_key(get_core(item)).partition("_")[0]
        for item in split_items(content, ",", "|")
        if is_name(get_core(item))
    ]
    return bool(stems) and all(stem[0].isupper() and stem not in _VARIABLE_CAPITALS for stem in stems)


def get_operator_name(state: PaperState, stream: Stream, name: DecoratedName) -> str | None:
    """Return the operator of probability that `name` stands for before the next factor, if any."""
    family = name.parts.get_family()
    operator_name = probability.OPERATOR_NAMES.get(family) or {"p": "P", "P_bf": "P", "I_bf": "I"}.get(family)
    if operator_name is None or stream.operator.kind or operator_name in ("TV", "relent"):
        return None
    group = stream.peek_group((*CALL_BRACKETS, "{"))
    is_marked = family not in ("E", "P", "p", "H", "I", "I_bf", "P_bf") or stream.get_text(
        name.head
    ).startswith("\\")
    if group is None:
        if is_marked and operator_name == "P" and family != "P_bf":
            raise stream.make_error("this probability has no bracket", name.head)
        return operator_name if is_marked and operator_name in ("E", "Var") else None
    content = strip_braces(group.content)
    if operator_name == "P":
        is_probability = _is_event(content) and (
            family != "p" or probability.has_relation(split_items(content, "|")[0])
        )
        return "P" if is_probability else None
    if operator_name in ("I", "indicator") and probability.has_relation(split_items(content, "|")[0]):
        return "indicator"
    if operator_name in ("H", "I"):
        items = split_items(content, ",", "|", ";")
        factors = [*(item.factors if isinstance(item, Product) else (item,)) for item in items]
        are_variables = all(
            is_name(get_core(item)) and get_usage_key(get_core(item))[0].isupper() for item in factors
        )
        part_count = len(split_items(content, ";"))
        is_well_formed = part_count == 1 if operator_name == "H" else 2 in (part_count, len(items))
        return (
            operator_name
            if are_variables and is_well_formed and not name.subscript and not stream.suffixes
            else None
        )
    if operator_name == "E" and not is_marked and group.opener.kind == "(":
        is_random = any(
            letter in _VARIABLE_CAPITALS or letter in state.usage.random for letter in get_letters(content)
        )
        return "E" if is_random and not name.subscript and "E" not in state.local_usage.values else None
    return operator_name


def read_operator(state: PaperState, stream: Stream, name: DecoratedName, operator_name: str) -> Expr:
    """Read the operator `operator_name`, whose sign `name` was just taken, with its scripts and operand."""
    head, power = name.head, stream.take_script("^")
    subscript = strip_braces(name.subscript) if name.subscript else None
    if power is not None and not is_token(power, "2"):
        subscript, power = subscript or strip_braces(power), None
    if stream.suffixes:
        raise stream.make_error("this operator cannot have this script", head)
    samples = _find_samples(subscript) if subscript else []
    variables = [*variables for variables, _ in samples]
    names = [variable.name for variable in variables]
    outer_averaged = list(state.averaged)
    own_letters = get_letters(subscript) if subscript and not samples and not is_counter(subscript) else set()
    state.averaged += variables or [
        Variable(letter) for letter in sorted(own_letters) if letter in get_letters(stream.factor)
    ]
    try:
        with state.bind(*names):
            node = _read_operand(state, stream, head, operator_name)
    finally:
        averaged, state.averaged = state.averaged[len(outer_averaged) :], outer_averaged
    if subscript is not None and operator_name not in ("indicator", "H", "I"):
        state.add_caveat(
            "partial-expectation",
            f"`{stream.get_text(head)}` is read as one of many expectations",
            subscript.location,
        )
        node = _apply_subscript(state, node, subscript, samples, averaged)
    node = stream.make_node(node.operator, node.args, head.start, head)
    return (
        node if power is None else stream.make_node(Operator.POW, (node, state.elaborate(power)), head.start)
    )


def _read_operand(state: PaperState, stream: Stream, head: Token, operator_name: str) -> Expr:
    if group := stream.take_group((*CALL_BRACKETS, "{")):
        has_power = bool(stream.suffixes) and is_token(
            getattr(stream.suffixes[0], "script", None), "2", "3", "4", "k", "p"
        )
        is_open = group.opener.kind == "(" and operator_name == "E" and not isinstance(group.content, Items)
        is_continued = stream.suffixes or (not stream.operator.kind and stream.get_next_kind() == "(")
        # `E(X - m)^2` is the mean of the square.
        if is_open and is_continued and not (has_power and state.choose(2)):
            stream.seek(stream.index - 1)
            return _read_unbracketed(state, stream, head, operator_name)
        return probability.read_operator(state, operator_name, group.content)
    return _read_unbracketed(state, stream, head, operator_name)


def _read_unbracketed(state: PaperState, stream: Stream, head: Token, operator_name: str) -> Expr:
    """Read the product after `\\mathbb{E}`, up to the next expectation."""
    sign = stream.get_text(head).partition("_")[0]
    body = state.read_term(
        stream, lambda: stream.operator.kind == "" and not stream.factor.text.startswith(sign)
    )
    state.needs_typing = True
    return probability.make_moment(operator_name, [body], [NO_VARIABLES])


def _find_samples(subscript: SyntaxTree) -> list[tuple[list[Variable], SyntaxTree]]:
    """Return the variables and the distribution of each `x \\sim p` in `subscript`."""
    samples = []
    for clause in split_clauses(subscript):
        chain = clause.tree
        if (
            isinstance(chain, Chain)
            and len(chain.sides) == 2
            and chain.relations[0].kind in ("~", "in", "assign")
        ):
            subject = chain.sides[0].content if isinstance(chain.sides[0], Group) else chain.sides[0]
            items = split_items(subject, ",")
            if all(is_name(item) or (is_name(get_core(item)) and "_" not in item.text) for item in items):
                samples.append(([read_variable(item, is_paper=True) for item in items], chain.sides[1]))
    return samples


def _apply_subscript(
    state: PaperState,
    moment: Expr,
    subscript: SyntaxTree,
    samples: list[tuple[list[Variable], SyntaxTree]],
    averaged: list[Expr],
) -> Expr:
    """Return `moment` under the distribution, or given the history, that `subscript` names."""
    joint_index = 2 if moment.operator is Operator.COVARIANCE else 1
    conditions = [*moment.args[joint_index].args, *[each for each in state.averaged if each not in averaged]]
    is_plain_mean = moment.operator is Operator.EXPECTATION and moment.args[1:] == (NO_VARIABLES,)
    if (
        len(samples) == 1
        and is_plain_mean
        and (weighted := _make_weighted_sum(state, moment.args[0], *samples[0]))
    ):
        return weighted
    values: dict[str, Expr] = {}
    for variables, distribution in samples:
        suffix = spell_script(distribution, is_paper=True).replace("_", "")[:40]
        indices = [
            Variable(letter)
            for letter in sorted(get_letters(distribution))
            if letter in state.bound_names and Variable(letter) not in state.averaged
        ]
        for variable in variables:
            sample = Variable(
                add_tag(variable.name + "_" * len(indices), f"sim{suffix}"), variable.location, variable.text
            )
            values[variable.name] = make_call(Operator.ENTRY, sample, *indices) if indices else sample
    if not averaged:
        is_history = is_counter(subscript)
        label = Variable(
            "F_cal_" if is_history else f"law_{spell_script(subscript, is_paper=True)[:40]}",
            subscript.location,
        )
        conditions.append(
            make_call(Operator.ENTRY, label, state.elaborate(subscript)) if is_history else label
        )
    args = list(moment.args)
    args[joint_index] = make_call(Operator.JOINT, *conditions)
    return substitute(moment.with_args(*args), values)


def _make_weighted_sum(
    state: PaperState, body: Expr, variables: list[Variable], distribution: SyntaxTree
) -> Expr | None:
    """Return the mean of `body` as a sum or an integral, if the formula applies `distribution` to the
    variable.
    """
    stream = Stream(distribution)
    key = get_usage_key(stream.factor) if is_name(get_core(stream.factor)) else ""
    calls = [
        node for node in state.calls.get(key, ()) if node.free_variables >= {each.name for each in variables}
    ]
    if len(variables) != 1 or len(calls) != 1:
        return None
    variable, density = variables[0], calls[0]
    operator = Operator.INTEGRAL_OVER if "\\int" in state.tree.text else Operator.SUM_OVER
    if density.free_variables.isdisjoint(state.bound_names):
        state.given.append(make_relation(make_call(operator, density, variable, IMPLICIT_DOMAIN), "=", 1))
    return make_call(operator, density * body, variable, IMPLICIT_DOMAIN)


def read_event(state: PaperState, tree: SyntaxTree) -> list[Expr]:
    """Return the conjuncts of an event that is written with sets. An event's name is a variable that is 1 on
    it.
    """
    kinds = {operator.kind for operator in tree.operators} if isinstance(tree, (Sum, Product)) else set()
    if isinstance(tree, Sum) and len(kinds) == 1 and kinds <= {"cap", "wedge", "cup", "vee", "setminus"}:
        events = [state.read_proposition(term) for term in tree.terms]
        if kinds <= {"cup", "vee"}:
            return [make_call(Operator.OR, *map(conjoin, events))]
        return [*events[0], *map(negate, events[1:])] if "setminus" in kinds else [*each for each in events]
    if isinstance(tree, Script) and tree.sign.kind == "^" and is_token(tree.script, "c", "C", r"\complement"):
        return [negate(state.read_proposition(tree.base))]
    if isinstance(tree, Accent) and tree.accent == "bar":
        return [negate(state.read_proposition(tree.base))]
    if isinstance(tree, Product) and kinds == {""}:
        first, rest = tree.factors[0], tree.factors[1]
        if len(tree.factors) == 2 and get_head_kind(first) == "negation":
            return [negate(state.read_proposition(rest))]
        if (
            len(tree.factors) == 2
            and get_head_kind(first) == "bigop"
            and first.text.lstrip("\\big").startswith(("cup", "cap"))
        ):
            return [_read_big_event(state, first, rest)]
        if all(is_name(get_core(factor)) and factor.text[0].isupper() for factor in tree.factors):
            return [*state.read_proposition(factor) for factor in tree.factors]
    value = (
        state.elaborate(tree)
        if is_name(get_core(tree)) and "prose" not in [token.kind for token in get_tokens(tree)]
        else state.make_opaque([tree])
    )
    return [Relation((value, Number(1)), ("=",), tree.location, IMPLICIT)]


def _read_big_event(state: PaperState, operator: SyntaxTree, event: SyntaxTree) -> Expr:
    """Read `\\bigcup_i A_i` or `\\bigcap_i A_i`, by counting the events that hold or fail."""
    stream = Stream(operator)
    stream.take()
    bindings = read_bindings(state, stream, Token("sum", "sum", operator.start, operator.end))
    is_union = "cup" in get_core(operator).text
    with state.bind(*[binding.variable.name for binding in bindings]):
        propositions = state.read_proposition(event)
    count = make_call(Operator.INDICATOR, *(propositions if is_union else [negate(propositions)]))
    for variable, domain in reversed(bindings):
        if INFINITY in domain.args:
            raise ReadError("this union or intersection is infinite", operator.location)
        count = make_call(Operator.SUM_OVER, count, variable, domain)
    return make_relation(count, ">=", 1) if is_union else make_relation(count, "=", 0)
