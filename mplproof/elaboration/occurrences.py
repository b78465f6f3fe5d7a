"""How one formula uses its names, as far as its syntax tree shows."""

from functools import lru_cache
from itertools import pairwise

from mplproof.elaboration.names import is_name, take_name
from mplproof.elaboration.ranks import SCALAR_LETTERS
from mplproof.elaboration.stream import Stream
from mplproof.elaboration.symbol_table import Usage
from mplproof.syntax.errors import ReadError
from mplproof.syntax.notation import INDEX_LETTERS, NAME_KINDS, PREFIX_OPERATORS, make_word_set
from mplproof.syntax.tree import (
    Accent,
    Atom,
    Chain,
    Group,
    Items,
    Postfix,
    Product,
    Script,
    SyntaxTree,
    get_children,
    get_core,
    get_head_kind,
    get_tokens,
    is_token,
    split_items,
    strip_braces,
)

_COUNTER_LETTERS = make_word_set("i j k l m n r s t ell tau K N")
_DIFFERENTIALS = ("d", r"\mathrm{d}", r"\mathrm d", r"\text{d}", r"{\rm d}", r"\dd")
_VECTOR_CONTEXTS = ("||<", "⟨")


def get_usage_key(factor: SyntaxTree) -> str:
    """Return the name of `factor` without its subscript, with `_` if it has one."""
    if type(factor) is Atom:
        return factor.token.value.lstrip("\\")
    stream = Stream(factor)
    try:
        name = take_name(stream, stream.take(), is_paper=True)
    except ReadError:
        return factor.text
    return name.parts._replace(
        marks=[each for each in name.parts.marks if not each.startswith("sup")]
    ).get_family() + "_" * bool(name.subscript)


def is_simple_argument(tree: SyntaxTree) -> bool:
    """Return whether brackets round `tree` group nothing, so that they can only hold an argument."""
    tree = strip_braces(tree)
    while isinstance(tree, Postfix) or (isinstance(tree, Script) and not _is_exponent(tree)):
        tree = tree.base
    return is_name(tree) or (get_head_kind(tree) in ("num", "*", "infinity") and isinstance(tree, Atom))


def _is_exponent(script: Script) -> bool:
    kinds = {token.kind for token in get_tokens(strip_braces(script.script))}
    return script.sign.kind == "^" and "(" not in kinds and not kinds <= {"*", "star", "'"}


def is_counter(script: SyntaxTree) -> bool:
    """Return whether `script` is an index letter with any offset, such as `k` or `t+1`."""
    tokens = get_tokens(strip_braces(script))
    kinds = [token.kind for token in tokens[1:]]
    return bool(tokens) and tokens[0].value in _COUNTER_LETTERS and kinds in ([], ["+", "num"], ["-", "num"])


@lru_cache(maxsize=16384)
def scan_tree(tree: SyntaxTree) -> Usage:
    """Return the usage of names in `tree`. The result is shared, and must not be modified."""
    scanner = _Scanner()
    scanner.visit(tree, False)
    usage = scanner.usage
    for family, letters in scanner.subscripts.items():
        if index_letters := letters & (INDEX_LETTERS | usage.bound):
            usage.indices[family] = index_letters
    return usage


class _Scanner:
    def __init__(self) -> None:
        self.usage = Usage()
        self.arities: dict[str, int] = {}
        self.subscripts: dict[str, set[str]] = {}

    def visit(self, tree: SyntaxTree, is_vector_context: bool) -> None:
        """Record the names of `tree`. `is_vector_context` holds inside a norm or an inner product."""
        if isinstance(tree, Product):
            factors = tree.factors
            for index, factor in enumerate(factors):
                is_joined = index + 1 < len(factors) and not tree.operators[index].kind
                self._visit_factor(factor, factors[index + 1] if is_joined else None, is_vector_context)
            for previous, factor in pairwise(factors):
                is_differential = get_head_kind(previous) == "partial" or (
                    previous.text in _DIFFERENTIALS and "int" in tree.excerpt.text
                )
                if is_differential and is_name(get_core(factor)):
                    self.usage.bound.add(get_usage_key(get_core(factor)))
        elif isinstance(tree, (Atom, Accent, Script, Postfix)):
            self._visit_factor(tree, None, is_vector_context)
        else:
            is_inside = is_vector_context or (
                isinstance(tree, Group) and tree.opener.kind in _VECTOR_CONTEXTS
            )
            for child in get_children(tree):
                self.visit(child, is_inside)

    def _visit_factor(
        self, factor: SyntaxTree, following: SyntaxTree | None, is_vector_context: bool
    ) -> None:
        core, usage = get_core(factor), self.usage
        scripts, node = [], factor
        while isinstance(node, (Script, Postfix)):
            scripts.append(node)
            node = node.base
        if not is_name(core):
            for script in scripts:
                if isinstance(script, Script):
                    is_binder = get_head_kind(core) in PREFIX_OPERATORS and not is_token(core, "log")
                    if is_binder and script.sign.kind == "_":
                        self._record_bound(script.script)
                    else:
                        self.visit(script.script, False)
            if not isinstance(core, Atom):
                for child in get_children(core) if isinstance(core, Accent) else (core,):
                    self.visit(child, is_vector_context)
            return
        key, group = get_usage_key(factor), following and get_core(following)
        is_called = isinstance(group, Group) and group.opener.kind == "("
        if isinstance(group, Group) and is_called:
            if isinstance(group.content, Items) or (
                is_simple_argument(group.content) and group.content.text != factor.text
            ):
                usage.functions.add(key.replace("_prime", ""))
            argument_count = len(split_items(group.content, ","))
            if (
                len(split_items(group.content, "|")) > 1
                or self.arities.setdefault(key, argument_count) != argument_count
            ):
                usage.densities.add(key)
        elif not (key == "Delta" and factor is core and following and is_name(get_core(following))):
            usage.values.add(key)
        if isinstance(factor, Postfix) and following is not None and is_name(get_core(following)):
            is_repeated = get_core(following).text == core.text or get_core(following).text[:1].isupper()
            usage.has_prime_transposes |= (
                is_repeated and factor.sign.kind == "'" and "'" not in following.text
            )
        for script in scripts:
            if isinstance(script, Script):
                self._visit_script(key, script, is_called, is_vector_context)

    def _visit_script(self, key: str, script: Script, is_called: bool, is_vector_context: bool) -> None:
        usage, family, content = self.usage, key.rstrip("_"), strip_braces(script.script)
        letters = {token.value for token in get_tokens(content) if token.kind in NAME_KINDS}
        if script.sign.kind == "_":
            if family == "E_bb":
                if "~" in [token.kind for token in get_tokens(content)]:
                    self._record_bound(content)
            elif len(letters) < 4:
                self.subscripts.setdefault(family, set()).update(letters)
            return
        is_bracketed = (
            isinstance(content, Group) and content.opener.kind == "(" and is_counter(content.content)
        )
        is_array = (is_vector_context and not family[0].isupper() and family not in SCALAR_LETTERS) or (
            "_bf" in family and family[0].islower()
        )
        if is_bracketed:
            usage.iterates.add(f"({family})")
        elif is_counter(content) and is_array:
            usage.iterates.add(family)
        elif is_called:
            usage.labels |= letters
        if not is_bracketed and not (isinstance(content, Atom) and content.text.isupper()):
            self.visit(content, False)

    def _record_bound(self, subscript: SyntaxTree) -> None:
        for item in split_items(strip_braces(subscript), ",", ":"):
            subjects = (item.sides[1:-1] or item.sides[:1]) if isinstance(item, Chain) else (item,)
            for subject in subjects:
                parts = split_items(subject.content, ",") if isinstance(subject, Group) else (subject,)
                self.usage.bound |= {
                    get_usage_key(get_core(part)) for part in parts if is_name(get_core(part))
                }
            for side in item.sides if isinstance(item, Chain) else ():
                self.visit(side, False)
