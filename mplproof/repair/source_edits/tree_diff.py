"""The smallest splices that turn the text of one expression into a text of another."""

import re
from collections.abc import Iterator

from mplproof.core.expressions import Binder, Expr, Relation
from mplproof.core.operators import ASYMPTOTIC_COMPARATORS, FUNCTIONS, Operator
from mplproof.core.source import Excerpt, Location, Span
from mplproof.core.traversal import walk
from mplproof.elaboration.sets import MEMBERSHIP
from mplproof.repair.source_edits.printing import SourcePrinter, Style, is_independence, make_source_printer
from mplproof.repair.source_edits.splices import Splice, SpliceError, apply_splices, count_common_ends
from mplproof.repair.terms import get_operands, join_operands, strip_negation
from mplproof.syntax.lexer import is_latex
from mplproof.syntax.notation import SUPERSCRIPTS
from mplproof.syntax.printers.base import ATOM, CHAIN, NEGATIVE, POWER, PRODUCT, SUM

TEX_ARGUMENT = ATOM + 1  # the precedence of a position where TeX takes one token or a group
PARAMETER = "parameter"  # the `text` of a node that stands where a definition has a parameter
MAX_MERGED_LENGTH = 24
_OPENER_BEFORE = re.compile(r"(?:[(\[{,|]|\\parallel|\\l(?:vert|Vert|floor|ceil|angle))\s*$")
_CLOSER_AFTER = re.compile(r"\s*(?:[)\]},|]|\\(?:\||parallel|right|r(?:vert|Vert|floor|ceil|angle)|[bB]ig))")
_CONTROL_WORD_END = re.compile(r"\\[A-Za-z]+$")
_LANDAU_SYMBOL = re.compile(
    r"(\\mathcal\s*\{?O\}?|\\?(?:Theta|Omega)|[OoΘΩ])\s*(?:\\!|\\left|\\[bB]igg?l?|\s)*[(\[]\s*$"
)
_OTHER_INTERVAL_END = {"[": "(", "]": ")", "(": "[", ")": "]"}
# The text of these means something else in another position, or is that of an enclosing expression.
_UNQUOTABLE_OPERATORS = (
    *(Operator.RELATION, Operator.NUMBER, Operator.LAMBDA, Operator.FORALL),
    *(Operator.INDICATOR, Operator.JOINT, Operator.RANGE),
)
_SCRIPTED_OPERATORS = (Operator.POW, Operator.MATRIX_POWER, Operator.TRANSPOSE, Operator.INVERSE)


class TreeDiffer:
    """Computes splices in the text of the statement `tree`. `is_latex` is True if its context says so."""

    def __init__(self, tree: Expr, is_latex: bool, style: Style) -> None:
        self.tree, self.is_latex, self.style = tree, is_latex, style

    def _is_latex_source(self, excerpt: Excerpt) -> bool:
        return self.is_latex or is_latex(excerpt.text)

    def make_printer(self, excerpt: Excerpt) -> SourcePrinter:
        locations: dict[Expr, Location] = {}
        for node in walk(self.tree):
            if node.location and node.location.excerpt == excerpt and self._is_quotable(node, node.location):
                locations.setdefault(node, node.location)
        return make_source_printer(excerpt.text, self._is_latex_source(excerpt), locations, self.style)

    def _is_quotable(self, node: Expr, location: Location) -> bool:
        """The `- b` of `a - b` and a Unicode superscript are not, as their text depends on its position."""
        text = location.excerpt.text[slice(*location.span)]
        is_subtraction = node.operator is Operator.NEG and text[1:2].isspace()
        if node.operator in _UNQUOTABLE_OPERATORS or not text or text[0] in SUPERSCRIPTS or is_subtraction:
            return False
        return self.style is not Style.REPRINTED or not node.args or node.text == PARAMETER

    def diff(self, old: Expr, new: Expr, precedence: int = CHAIN) -> list[Splice]:
        """Return the splices from `old` to `new`. Below `precedence`, it needs brackets there."""
        if old == new:
            return []
        if isinstance(old, Relation) and isinstance(new, Relation):
            return list(self._diff_relation(old, new))
        is_implicit_binder = old.operator is new.operator and old.operator in (
            Operator.LAMBDA,
            Operator.FORALL,
        )
        if is_implicit_binder and old.args[1:] == new.args[1:]:
            return self.diff(old.args[0], new.args[0])
        if old.location is None and _have_same_head(old, new):
            return self._diff_arguments(old, new)
        try:
            if (
                self.style is not Style.REPRINTED
                and (splices := self._diff_inside(old, new, precedence)) is not None
            ):
                return _merge_nearby(old, splices)
        except SpliceError:
            pass
        return [self._replace_whole(old, new, precedence)]

    def _diff_arguments(self, old: Expr, new: Expr) -> list[Splice]:
        pairs = enumerate(zip(old.args, new.args, strict=True))
        return [*self.diff(before, after, _get_precedence(old, index)) for index, (before, after) in pairs]

    def _diff_inside(self, old: Expr, new: Expr, precedence: int) -> list[Splice] | None:
        """Return splices in some arguments of `old`, or None if all of its text must be replaced."""
        location = _require_location(old)
        has_superscript = (
            old.operator is Operator.POW and location.excerpt.text[location.span[1] - 1] in SUPERSCRIPTS
        )
        if old.text == PARAMETER or (has_superscript and old.args[1:] != new.args[1:]):
            return None
        if old.operator in (Operator.ADD, Operator.MUL):
            if not new.args and location.outer != location.span:  # its brackets are removed too
                return None
            operands = get_operands(old.operator, new)
            is_one_operand = new in old.args and (old.operator is Operator.MUL or precedence <= SUM)
            keeps_operands = (len(operands) > 1 or is_one_operand) and not set(operands).isdisjoint(old.args)
            if len(operands) == len(old.args):
                return [*self._diff_operand(old, index, operand) for index, operand in enumerate(operands)]
            if keeps_operands:
                return [self._replace_operands(old, operands)]
        return self._diff_arguments(old, new) if _have_same_head(old, new) else None

    def _replace_operands(self, old: Expr, operands: tuple[Expr, ...]) -> Splice:
        """Keep the terms or factors of `old` that begin and end `operands`, and rewrite those between."""
        excerpt, span = _require_location(old)[:2]
        prefix, suffix = count_common_ends(old.args, operands)
        printer, source = self.make_printer(excerpt), excerpt.text
        inserted, end_index = operands[prefix : len(operands) - suffix], len(old.args) - suffix
        is_sum, text = old.operator is Operator.ADD, ""
        if prefix:
            start, end = _get_extent(old, prefix - 1)[1], _get_extent(old, end_index - 1)[1]
            for operand in inserted:
                text += (
                    _format_term(printer, operand)
                    if is_sum
                    else _format_factor(printer, source[:start] + text, operand)
                )
            joins_letters = (
                not is_sum and suffix and (source[:start] + text)[-1].isalpha() and source[end].isalpha()
            )
            return Splice(excerpt, (start, end), text + " " * bool(joins_letters))
        if not suffix:
            raise SpliceError
        end, is_next_negated = _get_extent(old, end_index)[0], old.args[end_index].operator is Operator.NEG
        if inserted:
            text = printer.format(join_operands(old.operator, inserted), SUM if is_sum else PRODUCT)
            plus = " " if is_next_negated else " + "
            text += plus if is_sum else printer.format_multiplication(text, source[end:])
        elif is_sum and is_next_negated:
            end, text = _get_extent(old.args[end_index], 0)[0], printer.format_operator("-")
        return Splice(excerpt, (span[0], end), text)

    def _diff_operand(self, parent: Expr, index: int, new: Expr) -> list[Splice]:
        old, location = parent.args[index], _require_location(parent)
        if parent.operator is Operator.MUL or not index or old == new:
            return self.diff(old, new, _get_precedence(parent, index))
        sign_span = _get_sign_span(location, index - 1)
        was_negated, is_negated = (
            location.excerpt.text[slice(*sign_span)] != "+",
            new.operator is Operator.NEG,
        )
        old_term = strip_negation(old) if was_negated else old
        splices = self.diff(old_term, strip_negation(new), PRODUCT if was_negated or is_negated else SUM)
        if was_negated != is_negated:
            sign = "+" if was_negated else self.make_printer(location.excerpt).format_operator("-")
            splices.insert(0, Splice(location.excerpt, sign_span, sign))
        return splices

    def _replace_whole(self, old: Expr, new: Expr, precedence: int) -> Splice:
        excerpt, span, outer, _ = _require_location(old)
        printer, is_latex_source = self.make_printer(excerpt), self._is_latex_source(excerpt)
        before, after = excerpt.text[: outer[0]], excerpt.text[outer[1] :]
        if outer != span and (excerpt.text[outer[0]] == "{" or printer.format_marked(new)[1] < precedence):
            return Splice(excerpt, span, printer.format(new))
        if _OPENER_BEFORE.search(before) and _CLOSER_AFTER.match(after):
            return Splice(excerpt, outer, printer.format(new))
        is_argument = precedence == TEX_ARGUMENT or (is_latex_source and before.rstrip().endswith(("^", "_")))
        if is_argument or (self.style is Style.BRACED and is_latex_source):
            text = printer.format(new, CHAIN if is_argument else precedence)
            return Splice(excerpt, outer, text if len(text) == 1 else f"{{{text}}}")
        text = printer.format(
            new, ATOM if self.style is not Style.MINIMAL and precedence > SUM else precedence
        )
        if _CONTROL_WORD_END.search(before) and text[0].isalpha():
            text = " " + text
        if _CONTROL_WORD_END.search(text) and after[:1].isalpha():
            text += " "
        return Splice(excerpt, outer, text)

    def _diff_relation(self, old: Relation, new: Relation) -> Iterator[Splice]:
        if len(new.args) > len(old.args) or (
            is_independence(new) and old.args[0].operator is not Operator.INFORMATION
        ):
            yield self._extend_relation(old, new)
            return
        for before, after in zip(old.args, new.args, strict=True):
            yield from self.diff(before, after)
        for index, (old_comparator, new_comparator) in enumerate(
            zip(old.comparators, new.comparators, strict=True)
        ):
            if old_comparator != new_comparator:
                yield self._replace_comparator(old, index, new_comparator)

    def _extend_relation(self, old: Relation, new: Relation) -> Splice:
        """Add one link at either end of `old`, or else replace all of it."""
        excerpt, (start, end) = _require_location(old)[:2]
        printer = self.make_printer(excerpt)
        if new.args[1:] == old.args:
            text = f"{printer.format(new.args[0])} {printer.format_comparator(new.comparators[0])} "
            return Splice(excerpt, (start, start), text)
        if new.args[:-1] == old.args:
            text = f" {printer.format_comparator(new.comparators[-1])} {printer.format(new.args[-1])}"
            return Splice(excerpt, (end, end), text)
        if old.text == MEMBERSHIP:
            raise SpliceError
        return Splice(excerpt, (start, end), printer.format_hypothesis(new))

    def _replace_comparator(self, relation: Relation, index: int, comparator: str) -> Splice:
        location = _require_location(relation)
        excerpt, source = location.excerpt, location.excerpt.text
        if comparator in ASYMPTOTIC_COMPARATORS:
            symbol = _LANDAU_SYMBOL.search(source, 0, _require_location(relation.args[1].args[0]).span[0])
            if symbol is None:
                raise SpliceError
            is_command = self._is_latex_source(excerpt) and len(comparator) > 1
            return Splice(excerpt, symbol.span(1), "\\" * is_command + comparator)
        span = _get_sign_span(location, index)
        old_text = source[slice(*span)]
        if relation.text != MEMBERSHIP:
            text = self.make_printer(excerpt).format_comparator(comparator, old_text)
        elif relation.comparators[index][0] == comparator[0] and old_text[-1:] in _OTHER_INTERVAL_END:
            text = old_text[:-1] + _OTHER_INTERVAL_END[old_text[-1]]
        else:
            raise SpliceError
        return Splice(excerpt, span, text + " " * (text[-1].isalpha() and source[span[1] :][:1].isalpha()))


def _have_same_head(old: Expr, new: Expr) -> bool:
    return old.operator is new.operator and 0 < len(old.args) == len(new.args)


def _require_location(node: Expr) -> Location:
    if node.location is None:
        raise SpliceError
    return node.location


def _get_sign_span(location: Location, index: int) -> Span:
    if index >= len(location.signs):
        raise SpliceError
    return location.signs[index]


def _format_factor(printer: SourcePrinter, preceding_text: str, factor: Expr) -> str:
    text = printer.format(factor, POWER)
    return printer.format_multiplication(preceding_text, text) + text


def _format_term(printer: SourcePrinter, term: Expr) -> str:
    sign = printer.format_operator("-") if term.operator is Operator.NEG else "+"
    return f" {sign} {printer.format(strip_negation(term), PRODUCT)}"


def _get_extent(parent: Expr, index: int) -> Span:
    """Return the span of an argument with its brackets. The use of a definition lies between the signs."""
    location, own_location = _require_location(parent), parent.args[index].location
    if own_location is not None and own_location.excerpt == location.excerpt:
        return own_location.outer
    index += parent.operator is Operator.NEG
    start = _get_sign_span(location, index - 1)[1] if index else location.span[0]
    end = location.signs[index][0] if index < len(location.signs) else location.span[1]
    text = location.excerpt.text[start:end]
    return start + len(text) - len(text.lstrip()), start + len(text.rstrip())


def _merge_nearby(old: Expr, splices: list[Splice]) -> list[Splice]:
    """Merge `splices` in a short expression `old`, since one reads better: `m/k` into `k/m`."""
    excerpt, (start, end) = _require_location(old)[:2]
    are_inside = all(
        each.excerpt == excerpt and start <= each.span[0] <= each.span[1] <= end for each in splices
    )
    if len(splices) < 2 or end - start > MAX_MERGED_LENGTH or not are_inside:
        return splices
    text = apply_splices(excerpt, splices)
    return [Splice(excerpt, (start, end), text[start : end + len(text) - len(excerpt.text)])]


def _get_precedence(parent: Expr, index: int) -> int:
    """Return the least precedence that the argument at `index` of `parent` can have without brackets."""
    operator, location = parent.operator, parent.location
    text = location.excerpt.text[slice(*location.span)] if location else ""
    if operator in (Operator.DIV, Operator.SQRT, Operator.BINOMIAL) and re.match(
        r"\\[dtc]?(?:frac|binom|sqrt)", text
    ):
        return TEX_ARGUMENT
    if operator is Operator.ADD or (isinstance(parent, Binder) and index):
        return SUM
    if operator is Operator.DIV:
        return POWER if index else NEGATIVE
    if operator in (Operator.MUL, Operator.MATMUL):
        return PRODUCT if index else NEGATIVE
    return ATOM if operator in _SCRIPTED_OPERATORS or operator in FUNCTIONS else PRODUCT
