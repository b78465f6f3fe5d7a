"""A name before a bracket in a paper: a standard operator, an unknown function, an indexed array, or a
factor.
"""

from mplproof.core.expressions import Expr, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.elaboration import (
    calculus,
    densities,
    distributions,
    functions,
    paper_names,
    paper_probability,
    probability,
)
from mplproof.elaboration.asymptotics import LANDAU_SYMBOLS, POLYLOGARITHMIC_SYMBOL
from mplproof.elaboration.names import DecoratedName, get_letters, is_name
from mplproof.elaboration.paper_base import PaperState, format_placeholders
from mplproof.elaboration.paper_names import IndexedName
from mplproof.elaboration.stream import Stream
from mplproof.syntax.names import add_tag
from mplproof.syntax.notation import INDEX_LETTERS, make_word_set
from mplproof.syntax.tokens import Token
from mplproof.syntax.tree import (
    Atom,
    Group,
    Items,
    Script,
    SyntaxTree,
    get_core,
    get_head_kind,
    get_tokens,
    is_token,
    split_items,
)

_MATRIX_FUNCTIONS = {
    **dict.fromkeys(("tr", "Tr", "trace", "Trace", "tr_bf", "Tr_bf"), "tr"),
    **dict.fromkeys(("diag", "Diag", "diag_bf"), "diag"),
}
_SPECTRAL_FUNCTIONS = ("lambda_max", "lambda_min", "sigma_max")
_PROBABILITY_LETTERS = make_word_set("p q a b x alpha beta delta epsilon gamma mu lambda k n t")
_ARGUMENT_SEPARATORS = {",": ", ", ";": "; ", "|": r" \mid ", "||": r" \| "}
_MAX_INDEX_TOKENS = 5


def read_standard_operator(state: PaperState, stream: Stream, name: DecoratedName) -> Expr | None:
    """Read `name` with its operand, if it is a standard operator, function or density."""
    head, word = name.head, name.head.value
    if operator_name := paper_probability.get_operator_name(state, stream, name):
        if operator_name == "indicator" and name.subscript:
            return probability.read_indicator(state, stream, head, name.subscript, is_certain=True)
        return paper_probability.read_operator(state, stream, name, operator_name)
    if stream.suffixes:
        return None
    group = stream.peek_group("(")
    if word in _MATRIX_FUNCTIONS or (group and word in _SPECTRAL_FUNCTIONS):
        function = Token("function", _MATRIX_FUNCTIONS.get(word, word), head.start, head.end)
        return functions.apply_function(
            state, stream, function, functions.read_operands(state, stream, function)
        )
    if group is None or word in state.local_usage.values:
        return None
    arguments = split_items(group.content, ",", "|", "||")
    is_landau = word.replace("_tilde", "") in LANDAU_SYMBOLS and (
        word != "omega" or word not in state.usage.values
    )
    if is_landau and len(arguments) == 1:
        stream.take()
        symbol = LANDAU_SYMBOLS.get(word, POLYLOGARITHMIC_SYMBOL)
        return stream.make_node(Operator.APPLY, (symbol, state.elaborate(group.content)), head.start, head)
    return None if state.is_declared(word) else _read_special_function(state, stream, head, arguments)


def _read_special_function(
    state: PaperState, stream: Stream, head: Token, arguments: list[SyntaxTree]
) -> Expr | None:
    """Read the gamma or beta function, the entropy or divergence of a coin, or a standard density."""
    word = head.value
    are_probabilities = all(get_letters(argument) <= _PROBABILITY_LETTERS for argument in arguments)
    has_arithmetic = not all(is_name(get_core(argument)) for argument in arguments)
    function_name = ""
    if len(arguments) == 1 and word == "Gamma":
        function_name = "gamma"
    elif (
        len(arguments) == 1
        and are_probabilities
        and (word in ("H_2", "h_2", "H_b", "h_b") or (word == "H" and has_arithmetic))
    ):
        function_name = "H"
    elif len(arguments) == 2 and (
        word == "kl" or (word in ("KL", "D_KL", "d_KL", "D") and are_probabilities and has_arithmetic)
    ):
        function_name = "KL"
    elif len(arguments) == 2 and word == "B" and stream.get_text(head) != "B":
        stream.take()
        a, b = map(state.elaborate, arguments)
        gammas = [make_call(Operator.GAMMA, each) for each in (a, b, a + b)]
        return stream.make_node(Operator.DIV, (gammas[0] * gammas[1], gammas[2]), head.start)
    if not function_name:
        density = distributions.read_density(state, stream, word) if word != "U" else None
        return density and stream.make_node(density.operator, density.args, head.start)
    stream.take()
    if function_name != "gamma":
        state.add_caveat(
            "assumed-function",
            f"`{stream.get_text(head)}` is read as that of a coin",
            stream.locate(head.start),
        )
    function = Token("function", function_name, head.start, head.end)
    return functions.apply_function(state, stream, function, [*map(state.elaborate, arguments)])


def read_application(
    state: PaperState, stream: Stream, name: DecoratedName, indexed: IndexedName
) -> Expr | None:
    """Read the bracket after `name` as its arguments or its indices, or return None if it is a factor."""
    head = name.head
    call = densities.read_density(state, stream, indexed, head)
    if call is None:
        group = stream.peek_group(("(", "[", "{") if head.kind == "unknown" else ("(", "["))
        if group is None or not _is_argument(state, stream, indexed, head, group):
            return None
        power = stream.suffixes  # of the result, as in `f^2(x)`
        stream.take()
        stream.suffixes = [*power, *stream.suffixes]
        order = name.parts.marks.count("prime")
        if order and not isinstance(group.content, Items) and paper_names.is_differentiable(indexed):
            function = indexed._replace(
                name=indexed.name.replace("_prime", ""), text=indexed.text.replace("'", "")
            )
            call = make_call_of_group(state, stream, function, group, head)
            return calculus.differentiate_repeatedly(call, order, stream.locate(head.start, head.span))
        call = make_call_of_group(state, stream, indexed, group, head)
    state.calls.setdefault(indexed.key, {})[call] = None
    return call


def _is_argument(state: PaperState, stream: Stream, name: IndexedName, head: Token, group: Group) -> bool:
    """Return whether `group`, the next factor, holds the arguments or the indices of `name`."""
    is_function = paper_names.is_known_function(state, name.key)
    if stream.suffixes:
        suffix = stream.suffixes[0]
        has_power = (
            len(stream.suffixes) == 1
            and isinstance(suffix, Script)
            and is_token(suffix.script, "2", "3", "4")
        )
        if not (has_power and is_function) or name.key in state.local_usage.values:
            return False
    if group.opener.kind == "(":
        return paper_names.is_call(state, name, head, group, stream)
    letters = get_letters(group)
    is_index = (
        bool(letters)
        and all(map(state.is_index_letter, letters))
        and len(get_tokens(group)) <= _MAX_INDEX_TOKENS
    )
    return (
        head.kind == "unknown"
        or name.key.startswith(("Pr", "P_bb"))
        or is_function
        or is_index
        or isinstance(group.content, (Atom, Items))
    )


def make_call_of_group(
    state: PaperState, stream: Stream, name: IndexedName, group: Group, head: Token
) -> Expr:
    """Return the function `name` at its indices and at the arguments in `group`, which has been consumed.

    The position of a conditioning bar is part of the name. A bound function is the label of another one.
    """
    items = split_items(group.content, *_ARGUMENT_SEPARATORS)
    separators = [each.kind for each in group.content.separators] if isinstance(group.content, Items) else []
    if len(items) != len(separators) + 1 or any(get_head_kind(item) == "..." for item in items):
        arguments, separators = [state.make_opaque([group.content])], []
    else:
        arguments = [state.elaborate(item) for item in items]
    while head.kind == "unknown" and (braces := stream.take_group("{")):
        arguments.append(state.elaborate(braces.content))
        separators.append(",")
    function = Variable(
        name.name, stream.locate(head.start)._replace(span=head.span, outer=head.span), name.text
    )
    location, template, index_count = stream.locate(head.start, head.span), name.text, len(name.indices)
    if name.name in state.bound_names or (
        name.name in state.local_usage.bound and name.name not in INDEX_LETTERS
    ):
        label = Variable(
            add_tag(name.name, "at"), function.location, f"#0({format_placeholders(1, len(arguments))})"
        )
        return make_call(Operator.APPLY, label, function, *arguments, location=location)
    bars = [position for position, kind in enumerate(separators, 1) if kind in ("|", "||")]
    if bars or "#" in template or "__" in name.name.rstrip("_"):
        template += (
            f"_{{{format_placeholders(0, index_count)}}}" if index_count and "#" not in template else ""
        )
        pieces = [
            f"#{index_count + position}{_ARGUMENT_SEPARATORS.get(kind, '')}"
            for position, kind in enumerate([*separators, ""])
        ]
        function = Variable(
            add_tag(name.name, f"given{bars[0]}") if bars else name.name,
            function.location,
            f"{template}({''.join(pieces)})",
        )
    return make_call(Operator.APPLY, function, *name.indices, *arguments, location=location)
