"""The elaborator of a paper's formulas, in which whatever cannot be read becomes an uninterpreted term."""

from mplproof.core.expressions import Apply, Binder, Expr, Number, Relation, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.elaboration import (
    densities,
    paper_brackets,
    paper_calculus,
    paper_calls,
    paper_names,
    paper_probability,
)
from mplproof.elaboration.base import Predicate
from mplproof.elaboration.calculus import is_leibniz_fraction
from mplproof.elaboration.names import get_letters, is_name, take_name
from mplproof.elaboration.paper_base import PaperState
from mplproof.elaboration.probability import has_relation, read_indicator
from mplproof.elaboration.stream import CALL_BRACKETS, Stream, Suffix
from mplproof.syntax.errors import LimitError, ReadError
from mplproof.syntax.layout import UNCERTAIN_ROW
from mplproof.syntax.notation import IMPLICIT, PREFIX_OPERATORS, make_word_set
from mplproof.syntax.tokens import Token
from mplproof.syntax.tree import (
    Accent,
    Atom,
    Chain,
    Command,
    Group,
    Items,
    Product,
    Script,
    Signed,
    Sum,
    SyntaxTree,
    get_core,
    get_head_kind,
    get_tokens,
    is_token,
    split_items,
    strip_braces,
)

_TRANSPOSE_MACROS = (r"\T", r"\trans", r"\tp", r"\Top", r"\t", r"\tr")
_POWER_BASES = make_word_set("e gamma rho lambda delta eta kappa q")  # whose `^T` is a power
_UNINTERPRETED_OPERATORS = ("circ", "otimes")
_EXPONENT_KINDS = ("num", "name", "top", "unknown", "word")


class PaperElaborator(PaperState):
    def elaborate(self, tree: SyntaxTree) -> Expr:
        try:
            if isinstance(tree, Sum) and {each.kind for each in tree.operators} in ({"wedge"}, {"vee"}):
                return self._read_lattice_operation(tree)
            return super().elaborate(tree)
        except ReadError as error:
            if isinstance(error, LimitError) or not get_tokens(tree):
                raise
            return self.make_opaque([tree], error)

    def _read_lattice_operation(self, tree: Sum) -> Expr:
        if isinstance(self.tree, Chain) and tree in self.tree.sides:
            self.add_caveat(
                "ambiguous-operator", "its sign may be a minimum or a maximum, or logical", tree.location
            )
        operator = Operator.MIN if tree.operators[0].kind == "wedge" else Operator.MAX
        return make_call(operator, *map(self.elaborate, tree.terms), location=tree.location)

    def read_term(self, stream: Stream, continues: Predicate | None = None) -> Expr:
        first_index = stream.index
        end = stream.find_term_end(first_index)
        if end > first_index + 1 and type(stream.factor) is not Signed:
            kinds = [get_head_kind(factor) for factor in stream.factors[first_index:end]]
            has_unknown_product = any(
                each.kind in _UNINTERPRETED_OPERATORS for each in stream.operators[first_index + 1 : end]
            )
            if has_unknown_product and PREFIX_OPERATORS.isdisjoint(kinds):
                return self.take_opaque(stream, first_index, end)
            if "evaluation" in kinds[1:]:
                return paper_brackets.read_evaluated_term(
                    self, stream, first_index + kinds.index("evaluation", 1)
                )
        return super().read_term(stream, continues)

    def read_factor(self, stream: Stream) -> Expr:
        first_index = stream.index
        try:
            return super().read_factor(stream)
        except ReadError as error:
            if isinstance(error, LimitError) or stream.operators[first_index].kind == "end":
                raise
        return self.take_opaque(stream, first_index, _find_construct_end(stream, first_index))

    def check_product(self, stream: Stream) -> None:
        operator, previous = stream.operator, stream.factors[stream.index - 1]
        if operator.label == UNCERTAIN_ROW:
            self.add_caveat(
                "ambiguous-row", "this row may be a factor, or a formula of its own", stream.factor.location
            )
        is_digit_string = type(previous) is Atom and (
            previous.token.kind == "num" or type(stream.factor) is Atom
        )
        if not operator.kind and is_digit_string and stream.get_next_kind() == "num":
            raise ReadError("a number follows a factor with no sign between them", previous.location)

    def read_numeral(self, stream: Stream, atom: Atom) -> Expr:
        if atom.token.value == "1" and (indicator := self._read_indicator(stream, atom)):
            return indicator
        is_truncated = "." in atom.token.value and not stream.operator.kind and is_token(stream.factor, "...")
        if not is_truncated or stream.suffixes:
            return super().read_numeral(stream, atom)
        stream.take()
        self.is_truncated = True
        return self.elaborate(atom)

    def _read_indicator(self, stream: Stream, sign: Atom) -> Expr | None:
        """Read `1_{x > 0}`, `I_{\\{x > 0\\}}` or `1\\{x > 0\\}`, whose `sign` was just taken; None for no
        event.
        """
        suffix = stream.suffixes[0] if stream.suffixes else None
        group = stream.peek_group() if suffix is None else None
        event = (
            suffix.script
            if isinstance(suffix, Script) and suffix.sign.kind == "_"
            else group and group.content
        )
        if event is None or not has_relation(event) or len(split_items(event, "|", ";")) > 1:
            return None
        return read_indicator(self, stream, sign.token, stream.take_script("_"), is_certain=True)

    def read_primary(self, stream: Stream) -> Expr:
        group = get_core(stream.factor)
        if not isinstance(group, Group):
            return super().read_primary(stream)
        if special := paper_brackets.read_special_group(self, stream, group):
            return special
        value = super().read_primary(stream)
        paper_brackets.check_not_applied(stream, group)
        return value

    def read_accent(self, stream: Stream, accent: Accent) -> Expr:
        is_bold_number = (
            accent.accent == "bf" and not get_letters(accent) and not is_token(accent.base, "0", "1")
        )
        return self.elaborate(accent.base) if is_bold_number else super().read_accent(stream, accent)

    def apply_suffix(self, stream: Stream, operand: Expr, suffix: Suffix, start: int) -> Expr:
        if suffix.sign.kind == "'" and self.has_prime_transposes():
            return stream.make_node(Operator.TRANSPOSE, (operand,), start, suffix.sign)
        if isinstance(suffix, Script) and not is_token(suffix.script, "+"):
            index = strip_braces(suffix.script)
            is_index = not isinstance(index, (Chain, Signed)) and all(
                map(self.is_index_letter, get_letters(index))
            )
            if not is_index or get_head_kind(suffix.base) not in ("(", "["):
                raise stream.make_error("this subscript is not an index", suffix.sign)
        return super().apply_suffix(stream, operand, suffix, start)

    def apply_superscript(self, stream: Stream, base: Expr, suffix: Script, start: int) -> Expr:
        script, content = suffix.script, strip_braces(suffix.script)
        if type(script) is Atom and script.token.kind == "num" and len(script.token.value) > 1:
            self.add_caveat(
                "ambiguous-script", f"TeX raises only the first digit of `{script.text}`", script.location
            )
        if is_token(content, "+") and isinstance(suffix.base, Group):
            return stream.make_node(Operator.MAX, (base, Number(0)), start, suffix.sign)
        is_mark = isinstance(content, Atom) and content.token.kind not in _EXPONENT_KINDS
        if is_mark or (isinstance(content, Group) and isinstance(content.content, Items)):
            raise stream.make_error("this superscript is not an exponent", suffix.sign)
        return super().apply_superscript(stream, base, suffix, start)

    def is_transposition(self, stream: Stream, base: Expr | None, suffix: Script, mark: Token) -> bool:
        """A plain `^T` transposes, unless its base is a typical scalar, or T is a variable and no factor
        follows.
        """
        if super().is_transposition(stream, base, suffix, mark) or mark.value in _TRANSPOSE_MACROS:
            return True
        if mark.value != "T" or (base is not None and not base.free_variables):
            return False
        core = get_core(suffix.base)
        if isinstance(core, Atom) and core.token.value in _POWER_BASES:
            return core.token.value == "e" and core is not suffix.base
        terms = base.args if base is not None and base.operator in (Operator.ADD, Operator.DIV) else ()
        has_constant_term = any(isinstance(term, Number) and term.value for term in terms)
        return not has_constant_term and ("T" not in self.local_usage.values or not stream.operator.kind)

    def read_event(self, tree: SyntaxTree) -> list[Expr]:
        return paper_probability.read_event(self, tree)

    def read_proposition(self, tree: SyntaxTree) -> list[Expr]:
        try:
            return super().read_proposition(tree)
        except ReadError as error:
            if isinstance(error, LimitError) or tree is self.tree or not get_tokens(tree):
                raise
            return [Relation((self.make_opaque([tree]), Number(1)), ("=",), tree.location, IMPLICIT)]

    def read_random_variable(self, tree: SyntaxTree, is_declaration: bool = False) -> Expr:
        # I(X; YZ).
        if isinstance(tree, Product) and all(is_name(get_core(factor)) for factor in tree.factors):
            return make_call(Operator.JOINT, *map(self.read_random_variable, tree.factors))
        value = self.elaborate(tree)
        return value if value.operator in (Operator.VARIABLE, Operator.ENTRY) else self.make_opaque([tree])

    def read_call(self, stream: Stream) -> Expr:
        return paper_calculus.read_gradient_operand(self, stream)

    def check_binder(self, stream: Stream, binder: Expr) -> Expr:
        return paper_calculus.check_domain(self, binder) if isinstance(binder, Binder) else binder

    def check_derivative(self, stream: Stream, body: Expr, variable: Variable, start: int) -> Expr | None:
        return paper_calculus.resolve_derivative(self, body, variable, stream.locate(start))

    def read_name(self, stream: Stream, core: SyntaxTree) -> Expr:
        if (
            stream.suffixes
            and stream.suffixes[-1].sign.kind == "'"
            and self._is_transposing_prime(stream, core)
        ):
            return self._read_before_prime(stream, core)
        if (
            isinstance(core, Atom)
            and is_token(core, "I", "chi")
            and (indicator := self._read_indicator(stream, core))
        ):
            return indicator
        if is_token(core, "Delta") and (difference := paper_names.read_difference(self, stream, core)):
            return difference
        name = take_name(stream, core, is_paper=True)
        if any(token.kind == "unknown" for token in get_tokens(core)):
            self.add_caveat(
                "unknown-macro", f"`{core.text}` is not defined, and is read as a name", core.location
            )
        is_applied = not stream.operator.kind
        if is_applied and (operator := paper_calls.read_standard_operator(self, stream, name)):
            return operator
        if not name.subscript and paper_names.is_constant(self, stream, name.head.value):
            return Apply(Operator(name.head.value), (), stream.locate(core.start), core.text)
        if identity := paper_names.read_identity(self, stream, name):
            return identity
        if is_applied and (density := densities.read_labelled_density(self, stream, name)):
            return density
        indexed = paper_names.resolve_indices(self, stream, name, core)
        if is_applied and (call := paper_calls.read_application(self, stream, name, indexed)):
            return call
        return paper_names.make_value(stream, indexed, core.start)

    def _read_before_prime(self, stream: Stream, core: SyntaxTree) -> Expr:
        """Read the name `core` with all its scripts but the last, a transposing prime, which stays in
        `stream`.
        """
        prime = stream.suffixes.pop()
        name = paper_names.resolve_indices(self, stream, take_name(stream, core, is_paper=True), core)
        value = self.apply_suffixes(stream, paper_names.make_value(stream, name, core.start), core.start)
        stream.suffixes = [prime]
        return value

    def _is_transposing_prime(self, stream: Stream, core: SyntaxTree) -> bool:
        """Return whether the prime of the name `core` transposes it, as in `X'X` or `x x'`."""
        is_derivative = stream.peek_group("(") and paper_names.is_known_function(self, core.text.lstrip("\\"))
        if is_derivative or not self.has_prime_transposes():
            return False
        previous = stream.get_previous_factor()
        is_outer_product = previous is not None and get_core(previous).text == core.text
        return not stream.operator.kind or is_outer_product or core.text.isupper()


def _find_construct_end(stream: Stream, index: int) -> int:
    """Return the index after the factor at `index` and all that it may apply to."""
    factor, end = stream.factors[index], index + 1
    kind, core = get_head_kind(factor), get_core(factor)
    has_subscript = "_" in factor.text and not is_token(core, "log")
    if kind in ("sum", "prod", "integral") or (kind in ("function", "bigop") and has_subscript):
        return next(
            position
            for position in range(end, len(stream.factors))
            if stream.operators[position].kind == "end"
        )
    is_operator = kind in PREFIX_OPERATORS or (isinstance(core, Command) and is_leibniz_fraction(core))
    following = None if stream.operators[end].kind else stream.factors[end]
    if (
        following
        and get_head_kind(following) in CALL_BRACKETS
        and (is_operator or is_name(core) or kind in ("accent", "("))
    ):
        return end + 1
    if following and kind in ("nabla", "partial") and is_name(get_core(following)):
        return _find_construct_end(stream, end)
    return stream.find_term_end(index) if is_operator or "bb" in core.text or "Pr" in core.text else end
