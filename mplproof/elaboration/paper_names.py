"""Names in a paper: which scripts are labels, indices or exponents, and which brackets hold arguments."""

from typing import NamedTuple

from mplproof.core.expressions import Apply, Expr, Variable
from mplproof.core.operators import Operator
from mplproof.core.types import FunctionType
from mplproof.elaboration.base import UNKNOWN_DIMENSION
from mplproof.elaboration.names import DecoratedName, get_letters, is_name, spell_script, take_name
from mplproof.elaboration.occurrences import is_counter, is_simple_argument
from mplproof.elaboration.paper_base import PaperState, format_placeholders
from mplproof.elaboration.stream import Stream
from mplproof.syntax.names import add_tag, is_letter
from mplproof.syntax.notation import GREEK, IMPLICIT, INDEX_LETTERS, NAME_KINDS, make_word_set
from mplproof.syntax.tokens import Token
from mplproof.syntax.tree import (
    Group,
    Items,
    Script,
    Signed,
    Sum,
    SyntaxTree,
    get_core,
    get_tokens,
    is_token,
    strip_braces,
)

_SECONDARY_INDEX_LETTERS = make_word_set("d h p q r s tau H K L M N T")
_COUNT_CAPITALS = make_word_set("D H K L M N T")
_SIZE_LETTERS = make_word_set("d k m n p q r D N")
_INDEX_KINDS = frozenset({"name", "num", "+", "-", ",", "_", "{", "}", "(", ")", "'", "^", "/", "*", "star"})
_FUNCTION_LETTERS = make_word_set("f g h F G J ell phi varphi psi Phi Psi")


class IndexedName(NamedTuple):
    """A variable `name`, or the family `name` at `indices`. `key` is its entry in a `Usage`."""

    name: str
    key: str
    indices: list[Expr]
    text: str  # the source of the name, or a template for it with `#0`, `#1`, ... for `indices`


def _is_word(tokens: list[Token]) -> bool:
    """Return whether `tokens` spell a label such as `max` or `eff`, and are no indices."""
    letters = [token.value for token in tokens if token.kind == "name"]
    if any(token.kind in ("word", "prose", "text", "function") for token in tokens):
        return True
    if any(len(letter) > 1 and letter not in GREEK for letter in letters):
        return True
    return len(letters) == len(tokens) > 1 and not {*letters} <= INDEX_LETTERS | {"s", "r", "h"}


def _classify_subscript(state: PaperState, family: str, subscript: SyntaxTree) -> str:
    """Return `index`, `label`, or `pattern` for one that has indices and is none, such as `1:t` or `-i`."""
    content = strip_braces(subscript)
    tokens = get_tokens(content)
    letters = {token.value for token in tokens if token.kind in NAME_KINDS}
    known = state.usage.indices.get(family, set()) | state.local_usage.indices.get(family, set())
    are_bound = bool(letters) and letters <= {*state.bound_names} | state.local_usage.bound
    if not are_bound and _is_word(tokens):
        return "label" if letters.isdisjoint(state.bound_names) else "pattern"
    has_index = any(state.is_index_letter(letter) or letter in known for letter in letters)
    is_plain = all(token.kind in _INDEX_KINDS for token in tokens) and not isinstance(content, Signed)
    is_plain = (
        is_plain
        and bool(tokens)
        and tokens[0].kind != "*"
        and (tokens[-1].kind != "*" or tokens[-2].kind in "^{")
    )
    if has_index:
        return "index" if is_plain else "pattern"
    is_indexed = bool(known) or isinstance(content, Sum)
    return (
        "index"
        if is_indexed
        and is_plain
        and letters <= _SECONDARY_INDEX_LETTERS
        and tokens[0].kind in ("name", "num")
        else "label"
    )


def _take_superscript_label(
    state: PaperState, stream: Stream, name: DecoratedName, key: str
) -> tuple[str, SyntaxTree | None]:
    """Consume a first superscript that is no exponent. Return it as a label, or as the tree of an index."""
    suffix = stream.suffixes[0] if stream.suffixes else None
    if not isinstance(suffix, Script) or suffix.sign.kind != "^" or name.head.value == "e":
        return "", None
    content, family = strip_braces(suffix.script), name.parts.get_family()
    tokens = [token for token in get_tokens(content) if token.kind not in ("accent", "{", "}")]
    if not tokens or state.is_transposition(stream, None, suffix, tokens[-1]):
        return "", None
    is_iterate = family in state.usage.iterates or family in state.local_usage.iterates
    is_called = (
        len(stream.suffixes) == 1 and stream.peek_group("(") is not None and is_known_function(state, key)
    )
    if is_iterate and (is_counter(content) or is_token(content, "0", "1", "T")):
        stream.take_script("^")
        return "", content
    if (
        is_called
        and not is_token(content, "2", "3", "4")
        and not isinstance(content, Items)
        and is_counter(content)
    ):
        stream.take_script("^")
        return "", content
    letters = get_letters(content)
    is_word = (
        _is_word(tokens)
        and (len(tokens) > 2 or len(tokens) == 1)
        and all(token.kind in (*NAME_KINDS, "function", "text") for token in tokens)
    )
    is_upright = len(tokens) == 1 and stream.get_text(tokens[0]).startswith((r"\math", r"\text", r"\rm"))
    is_policy = (
        len(letters) == 1 and letters <= state.usage.labels & {"pi", "mu"} and name.parts.stem[0].isupper()
    )
    is_unused_capital = (
        len(tokens) == 1
        and content.text.isupper()
        and content.text not in state.usage.values | state.local_usage.values
    )
    are_capitals = (
        all(token.kind == "'" or token.value.isupper() for token in tokens)
        and content.text not in _COUNT_CAPITALS
    )
    is_set_label = (
        are_capitals and name.parts.stem.isupper() and (name.subscript is not None or len(tokens) > 1)
    )
    if (
        is_word
        or is_upright
        or is_set_label
        or is_policy
        or (is_unused_capital and not state.is_declared(content.text))
        or (is_called and not is_token(content, "2", "3", "4"))
        or tokens[0].kind in ("independent", "dagger")
    ):
        stream.take_script("^")
        if not letters.isdisjoint(state.bound_names) or (
            letters & state.local_usage.bound and len(tokens) == 1
        ):
            return "", content
        return spell_script(content, is_paper=True).replace("_", ""), None
    return "", None


def resolve_indices(state: PaperState, stream: Stream, name: DecoratedName, core: SyntaxTree) -> IndexedName:
    """Return `name` as a variable, or as a member of a family, and consume a superscript that belongs to
    it.
    """
    parts = name.parts
    plain_marks = [mark for mark in parts.marks if not mark.startswith("sup")]
    family = parts._replace(marks=plain_marks).get_family()
    key = family + "_" * bool(name.subscript)
    if not (name.subscript or name.superscript or stream.suffixes):
        return IndexedName(name.head.value, key, [], stream.get_text(name.head))
    label, superscript = _take_superscript_label(state, stream, name, key)
    superscript_template = "^{#0}"
    if name.superscript is not None:
        has_index = any(
            state.is_index_letter(letter) or letter in _SECONDARY_INDEX_LETTERS
            for letter in get_letters(name.superscript)
        )
        if (has_index or f"({family})" in state.usage.iterates | state.local_usage.iterates) and not _is_word(
            get_tokens(name.superscript)
        ):
            superscript, superscript_template, parts = (
                name.superscript,
                "^{(#0)}",
                parts._replace(marks=plain_marks),
            )
    indices = state.read_indices(superscript) if superscript else []
    if len(indices) > 1:
        superscript_template = superscript_template.replace(
            "#0", ", ".join(f"#{each}" for each in range(len(indices)))
        )
    kind = _classify_subscript(state, family, name.subscript) if name.subscript else "label"
    subscript_template = f"_{{{strip_braces(name.subscript).text}}}" if name.subscript else ""
    if name.subscript and kind == "index":
        first_position = len(indices)
        indices += state.read_indices(name.subscript)
        subscript_template = f"_{{{', '.join(f'#{each}' for each in range(first_position, len(indices)))}}}"
        parts = parts._replace(subscripts=[])
    elif name.subscript and kind == "pattern":
        indices += [
            Variable(letter)
            for letter in sorted(get_letters(name.subscript))
            if state.is_index_letter(letter)
        ]
        state.add_caveat(
            "uninterpreted-term",
            f"`{stream.get_text(name.head)}` is read as an arbitrary value",
            name.subscript.location,
        )
    stem = add_tag(parts.join(), label) if label else parts.join() + "_sup" * bool(superscript)
    text = stream.excerpt.text[core.start : stream.end]
    if indices:
        marks = "'" * plain_marks.count("prime") + "^*" * ("star" in plain_marks and not superscript)
        scripts = f"^{{{label}}}" if label else superscript_template * bool(superscript)
        text = core.text + marks + (scripts + subscript_template if scripts or kind == "pattern" else "")
    return IndexedName(stem + "_" * len(indices), key, indices, text)


def make_value(stream: Stream, name: IndexedName, start: int) -> Expr:
    """Return the variable or the entry `name`, which is written from `start` to the end of what was
    consumed.
    """
    location = stream.locate(start)
    variable = Variable(name.name, location, name.text)
    return Apply(Operator.ENTRY, (variable, *name.indices), location) if name.indices else variable


def read_difference(state: PaperState, stream: Stream, delta: SyntaxTree) -> Expr | None:
    """Read `\\Delta x` as one name, if the document never has `delta`, the sign just taken, as a value."""
    is_value = (
        "Delta" in state.usage.values or "Delta" in state.local_usage.values or state.is_declared("Delta")
    )
    if is_value or stream.suffixes or stream.operator.kind or not is_name(core := get_core(stream.factor)):
        return None
    stream.take()
    name = resolve_indices(state, stream, take_name(stream, core, is_paper=True), core)
    subscript = f"_{{{format_placeholders(0, len(name.indices))}}}" * (
        bool(name.indices) and "#" not in name.text
    )
    difference = name._replace(name=add_tag(name.name, "Delta"), text=rf"\Delta {name.text}{subscript}")
    return make_value(stream, difference, delta.start)


def read_identity(state: PaperState, stream: Stream, name: DecoratedName) -> Expr | None:
    """Read `\\mathbf{I}`, `I_d` or `\\mathrm{Id}`. A plain `I` is left to type inference."""
    family, size = name.parts.get_family(), name.subscript
    if family not in ("I", "I_bf", "I_bb", "Id"):
        return None
    is_sized = (
        size is not None
        and is_token(size, *_SIZE_LETTERS)
        and get_letters(size).isdisjoint(state.bound_names)
    )
    is_indexed = bool(state.usage.indices.get("I", set()) - _SIZE_LETTERS)
    if (size and not is_sized) or (
        family == "I" and (not size or is_indexed or state.is_declared(name.head.value))
    ):
        return None
    dimension = state.elaborate(size) if size else UNKNOWN_DIMENSION
    return Apply(Operator.IDENTITY, (dimension,), stream.locate(name.head.start), None if size else IMPLICIT)


def is_known_function(state: PaperState, key: str) -> bool:
    key = key.replace("_prime", "")
    return (
        isinstance(state.get_type(key), FunctionType)
        or key in state.usage.functions
        or key in state.local_usage.functions
    )


def is_differentiable(name: IndexedName) -> bool:
    """Return whether the primes of the function `name` are derivatives, and not part of another name."""
    return name.key.partition("_")[0] in _FUNCTION_LETTERS | {"sigma", "u", "v", "w", "y", "L", "K", "M"}


def is_call(state: PaperState, name: IndexedName, head: Token, group: Group, stream: Stream) -> bool:
    """Return whether the round brackets `group` after `name` hold its arguments, and are no factor."""
    key, content, symbol = name.key, group.content, state.table.get(name.name)
    if isinstance(content, Items) or (symbol and isinstance(symbol.type, FunctionType)):
        return True
    has_power, previous = isinstance(stream.factor, Script), stream.get_previous_factor()
    is_after_transpose = previous is not None and previous.text.rstrip("} ").endswith(("T", "top", "'"))
    if is_after_transpose and key[0].isupper() and not is_simple_argument(content):
        return False
    is_value_here = key in state.local_usage.values
    is_function = is_known_function(state, key)
    stem = key.partition("_")[0]
    if is_simple_argument(content):
        return content.text != head.value
    is_function_letter = stem in _FUNCTION_LETTERS or not is_letter(key) or "_cal" in key
    is_value_inside = (
        any(token.value == stem for token in get_tokens(content)) and key not in state.local_usage.functions
    )
    if key in state.local_usage.functions and not is_value_here:
        return True
    if (is_value_here or is_value_inside) and not (is_function and is_function_letter):
        return False
    is_value = key in state.usage.values or symbol is not None
    if is_function_letter and (is_function or not is_value):
        return True
    if not is_function and not is_function_letter and (is_value or isinstance(content, Sum) or has_power):
        return False
    if is_function and not is_value:
        return True
    is_likely = is_function_letter or not (isinstance(content, (Sum, Signed)) or has_power)
    if key not in state.call_choices:
        state.call_choices[key] = is_likely != bool(state.choose(2))
    return state.call_choices[key]


def is_constant(state: PaperState, stream: Stream, name: str) -> bool:
    """Return whether the bare `e` or `pi`, just taken from `stream`, is the constant."""
    if name not in ("e", "pi") or name in state.bound_names:
        return False
    if name == "e":
        has_exponent = bool(stream.suffixes) and stream.suffixes[0].sign.kind == "^"
        is_variable = state.is_declared("e") or "e" in state.local_usage.bound or "e" in state.usage.bound
        return has_exponent or not is_variable
    previous = stream.get_previous_factor()
    if previous is not None and is_token(get_core(previous), "2", "4", "8"):
        return True
    usage = state.usage
    is_variable = state.is_declared("pi") or any(
        "pi" in names for names in (usage.bound, usage.functions, usage.labels, usage.indices)
    )
    return not is_variable and "pi" not in state.local_usage.bound | state.local_usage.functions
