"""A letter with its accents, subscript and marks, as one name."""

from typing import NamedTuple

from mplproof.core.expressions import Variable
from mplproof.elaboration.base import make_tree_error
from mplproof.elaboration.stream import Stream, Suffix
from mplproof.syntax.errors import ReadError
from mplproof.syntax.names import NameParts, split_name
from mplproof.syntax.notation import FONTS, INTEGER_LETTERS, MARKS, NAME_KINDS, PREFIX_OPERATORS
from mplproof.syntax.tokens import Token
from mplproof.syntax.tree import (
    Accent,
    Atom,
    Group,
    Postfix,
    Script,
    SyntaxTree,
    get_children,
    get_core,
    get_tokens,
    split_items,
    strip_braces,
)

_FONT_NAMES = frozenset(FONTS.values())
_SCRIPT_WORDS = {
    **{"+": "plus", "-": "minus", ",": "_", "_": "sub", "^": "to", "/": "over", "{": "", "}": ""},
    **{"(": "of", ")": "end", "*": "ast", "star": "ast", "'": "dash", ":": "thru", "|": "given"},
    **{"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "=": "eq", "infinity": "inf", "...": "dots"},
}
_SIGN_SUBSCRIPTS = {"plus": "pos", "minus": "neg"}
_INDEX_WORDS = INTEGER_LETTERS | {"t", "s", "r", "h", "L", "tau"}
_ATOM_KINDS = NAME_KINDS | {"unknown"}


class DecoratedName(NamedTuple):
    parts: NameParts
    head: Token  # the whole name; its kind is that of its letter, or `name` if the letter has an accent
    subscript: SyntaxTree | None = None
    superscript: SyntaxTree | None = None  # the `t` of `x^{(t)}`


def is_name(tree: SyntaxTree) -> bool:
    """Return whether `tree`, which has no scripts, is a letter or a word with any accents and braces."""
    while True:
        if isinstance(tree, Accent):
            tree = get_core(strip_braces(tree.base))
        elif isinstance(tree, Group) and tree.opener.kind == "{":
            tree = tree.content
        else:
            return isinstance(tree, Atom) and tree.token.kind in _ATOM_KINDS


def is_variable_list(tree: SyntaxTree) -> bool:
    """Return whether `tree` is a name, or a bracketed list of names."""
    if isinstance(tree, Group) and tree.opener.kind == "(":
        return all(map(is_variable_list, split_items(tree.content, ",")))
    return is_name(get_core(tree))


def take_name(stream: Stream, core: SyntaxTree, is_paper: bool = False) -> DecoratedName:
    """Read the name `core`, just taken from `stream`, and consume the scripts that belong to it."""
    if type(core) is Atom and not stream.suffixes and core.token.kind != "unknown":
        return DecoratedName(split_name(core.token.value), core.token)
    tree, accents, inner_suffixes = core, list[str](), list[Suffix]()
    while not isinstance(tree, Atom):
        if isinstance(tree, Accent) and tree.accent:
            accents.insert(0, tree.accent)
        elif isinstance(tree, (Script, Postfix)):
            inner_suffixes.insert(0, tree)
        tree = get_children(tree)[0]
    parts = split_name(spell_token(tree.token) if tree.token.kind == "unknown" else tree.token.value)
    parts.accents.extend(
        accent
        for accent in dict.fromkeys(accents)
        if accent not in parts.accents or accent not in _FONT_NAMES
    )
    parts.accents.sort(key=lambda accent: accent not in _FONT_NAMES)
    subscript = superscript = None
    remaining: list[Suffix] = []
    for suffix in (*inner_suffixes, *stream.suffixes):
        if isinstance(suffix, Postfix):
            if suffix.sign.kind != "'" or remaining:
                remaining.append(suffix)
                continue
            parts.marks.append("prime")
        elif (
            suffix.sign.kind == "_"
            and not parts.subscripts
            and all(isinstance(each, Script) for each in remaining)
        ):
            subscript = suffix.script
            word = spell_script(subscript, is_paper)
            parts.subscripts.extend(_SIGN_SUBSCRIPTS.get(word, word).split("_"))
        elif suffix.sign.kind == "_" or remaining or parts == ("e", [], [], []):
            remaining.append(suffix)
            continue
        elif marks := _get_marks(suffix.script, stream):
            parts.marks.extend(marks)
        elif label := _get_label(suffix.script, is_paper):
            superscript = label
            parts.marks.append("sup" + spell_script(label, is_paper).replace("_", "and"))
        else:
            remaining.append(suffix)
            continue
        stream.end = max(stream.end, suffix.end)
    if any(suffix in inner_suffixes for suffix in remaining) and not (is_paper and {*accents} <= _FONT_NAMES):
        raise ReadError("only a single name can be decorated", core.location)
    stream.suffixes = remaining
    kind = tree.token.kind if core is tree else "name"
    return DecoratedName(parts, Token(kind, parts.join(), core.start, stream.end), subscript, superscript)


def _get_marks(script: SyntaxTree, stream: Stream) -> list[str]:
    """Return the names of the marks, such as `star`, that `script` consists of; [] for an exponent."""
    if isinstance(script, Atom):
        touches_number = stream.factor.start == script.end and stream.get_next_kind() == "num"
        if script.token.kind not in MARKS or (script.token.kind in "+-" and touches_number):
            return []  # `x^-1` is a mistyped exponent
    kinds = [token.kind for token in get_tokens(strip_braces(script))]
    return [MARKS[kind] for kind in kinds] if all(kind in MARKS for kind in kinds) else []


def _get_label(script: SyntaxTree, is_paper: bool) -> SyntaxTree | None:
    """Return the `t` of the superscript `{(t)}`. In a statement `{(n - 1)}` is an exponent."""
    group = strip_braces(script)
    if group is script or not isinstance(group, Group) or group.opener.kind != "(":
        return None
    is_single = isinstance(group.content, Atom) and group.content.token.kind in (*NAME_KINDS, "num")
    tokens = get_tokens(group.content)
    is_index = all(
        token.kind in ("num", "+", "-", ",", "_", "{", "}") or token.value in _INDEX_WORDS for token in tokens
    )
    return (
        group.content
        if is_single or (is_paper and is_index and tokens[:1] and tokens[0].kind != "-")
        else None
    )


def spell_token(token: Token) -> str:
    """Return letters and digits that identify `token`."""
    word = _SCRIPT_WORDS.get(token.kind, token.value.replace(".", "p").removeprefix("\\"))
    return "".join(
        [each if each.isascii() and (each.isalnum() or each == "_") else f"u{ord(each):x}" for each in word]
    )


def spell_script(script: SyntaxTree, is_paper: bool) -> str:
    """Return `script` as part of a name. Different scripts, such as `n_k+1` and `n_{k+1}`, give different
    ones.
    """
    tokens = get_tokens(strip_braces(script))
    words: list[str] = []
    closers: list[str] = []
    for index, token in enumerate(tokens):
        if token.kind == "{":
            is_compound = tokens[index - 1].kind in ("_", "^") and tokens[index + 2 :][:1] != []
            is_compound = is_compound and tokens[index + 2].kind != "}"
            words.append("of" * is_compound)
            closers.append("end" * is_compound)
        elif token.kind == "}":
            words.append(closers.pop())
        elif (
            is_paper or token.kind in _SCRIPT_WORDS or token.value.replace(".", "").replace("_", "").isalnum()
        ):
            words.append(spell_token(token))
        elif token.kind != "accent":
            raise ReadError("this index cannot be part of a name", script.location)
    while len(words) > 1 and words[-1] in ("end", ""):
        words.pop()
    if not words and not is_paper:
        raise make_tree_error(strip_braces(script), "an index")
    return "".join(words)


def read_variable(tree: SyntaxTree, is_paper: bool = False) -> Variable:
    """Return the variable that `tree` names, such as the index of a sum."""
    stream = Stream(strip_braces(tree))
    if not is_name(core := stream.take()):
        raise make_tree_error(core, "the name of a variable")
    name = take_name(stream, core, is_paper).head
    if stream.suffixes or stream.operator.kind != "end":
        raise ReadError("expected the name of a variable", tree.location)
    return Variable(name.value, stream.locate(name.start), stream.get_text(name))


def get_letters(tree: SyntaxTree) -> set[str]:
    """Return the names of all the letters and words in `tree`."""
    return {token.value for token in get_tokens(tree) if token.kind in NAME_KINDS}


def _is_decorated(tokens: list[Token], index: int) -> bool:
    """Return whether the letter at `index` has an accent or a mark, which makes it another name."""
    following = [token.kind for token in tokens[index + 1 : index + 5] if token.kind != "{"]
    is_marked = (
        following[:1] == ["^"]
        and following[1:2] != []
        and following[1] in MARKS
        and following[2:3] in ([], ["}"])
    )
    previous = [token for token in tokens[max(0, index - 2) : index] if token.kind != "{"][-1:]
    return (
        is_marked
        or following[:1] == ["'"]
        or any(token.kind == "accent" and token.value for token in previous)
    )


def mentions(tree: SyntaxTree, name: str) -> bool:
    """Return whether `tree` has the letter of the variable `name`, other than as the index of its own sum."""
    tokens, letter = get_tokens(tree), name.partition("_")[0]
    for index, token in enumerate(tokens):
        if (
            token.kind in NAME_KINDS
            and letter in token.value.split("_")
            and (name != letter or not _is_decorated(tokens, index))
        ):
            previous_kinds = [each.kind for each in tokens[max(0, index - 3) : index] if each.kind != "{"][
                -2:
            ]
            return not (
                previous_kinds[1:] == ["_"] and previous_kinds[0] in PREFIX_OPERATORS - {"nabla", "partial"}
            )
    return False
