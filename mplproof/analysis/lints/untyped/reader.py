"""A `SyntaxTree` as an untyped `Expr`. Every tree has a reading, if only as an uninterpreted function."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import zip_longest
from typing import NamedTuple

from mplproof.analysis.lints.untyped.binders import count_reached_terms, extend_open_binder
from mplproof.analysis.lints.untyped.building import make_negation, make_opaque, make_sum, make_unreadable
from mplproof.analysis.lints.untyped.ellipses import ELLIPSIS, expand_ellipsis
from mplproof.analysis.lints.untyped.probabilities import MOMENT_NAMES, read_events, read_statistic
from mplproof.analysis.lints.untyped.products import ProductReader, make_gradient
from mplproof.analysis.lints.untyped.standard_functions import GAUSSIAN_NAMES
from mplproof.analysis.lints.untyped.symbols import (
    PROBABILITY_NAMES,
    Decorated,
    SymbolUsage,
    is_argument_list,
    split_decorations,
    strip_braces,
)
from mplproof.core.expressions import Apply, Binder, Expr, Number, Relation, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.source import Location, Span
from mplproof.syntax.tokens import Token
from mplproof.syntax.tree import (
    Accent,
    Array,
    Atom,
    Chain,
    Command,
    Group,
    Items,
    Postfix,
    Product,
    Script,
    Signed,
    Sum,
    SyntaxTree,
    get_children,
)

MAX_NUMBER_LENGTH = 60
MAX_FACTORS = 48  # each may nest the next, as in `a/b/c`

_ASYMPTOTIC_NAMES = frozenset(("O", "o", "Theta", "Omega", "omega"))
_ENCLOSING_OPERATORS = {"|<": Operator.ABS, "||<": Operator.NORM, "⌊": Operator.FLOOR, "⌈": Operator.CEIL}


class Reading(NamedTuple):
    """The choices for ambiguous notation. The defaults are the usual conventions."""

    has_long_sums: bool = False  # a sum reaches over all the terms after it
    has_long_divisors: bool = False  # `a/2b` is `a/(2b)`
    has_short_arguments: bool = False  # `\log x y` is `(\log x) y`, and `\log(x)^2` is `(\log x)^2`
    has_few_calls: bool = False  # `f(x + y)` is a product


ALTERNATIVE_READINGS = tuple(Reading(**{choice: True}) for choice in Reading._fields)


class UntypedReader:
    def __init__(self, usage: SymbolUsage, reading: Reading) -> None:
        self.usage, self.reading = usage, reading

    def read(self, tree: SyntaxTree) -> Expr:
        match tree:
            case Atom() if tree.token.kind == "num":
                return _read_number(tree)
            case Product() if len(tree.factors) > MAX_FACTORS:
                return make_unreadable(tree)
            case Product():
                return ProductReader(
                    self, tree.factors, ["", *[each.kind for each in tree.operators]]
                ).read_product()
            case Sum():
                return self._read_sum(tree)
            case Signed() if tree.sign.kind == "-":
                return make_negation(self.read(tree.operand), _locate_token(tree, tree.sign))
            case Signed() if tree.sign.kind == "+":
                return self.read(tree.operand)
            case Chain():
                comparators = tuple(relation.kind for relation in tree.relations)
                return Relation(tuple(map(self.read, tree.sides)), comparators, tree.location)
            case Items():
                shape = " ".join(separator.kind for separator in tree.separators)
                return make_opaque(shape, [self.read(item) for item in tree.items], tree.location)
        return ProductReader(self, (tree,), ("",)).read_product()

    def read_factor(self, tree: SyntaxTree, part: Decorated) -> Expr:
        """Read `tree`, whose decorations are `part`, as a factor that applies to nothing."""
        if part.is_name and (part.kind != "unknown" or part.name[1:].isalpha()):
            return self._read_name(tree, part)
        if part.core is not tree:
            if part.kind == "num" and (numeral := _read_numeral(tree, part)):
                return numeral
            return self.apply_scripts(self.read(part.core), part, tree.location)
        match tree:
            case Atom() if tree.token.kind == "infinity":
                return Apply(Operator.INFINITY, (), tree.location)
            case Atom() if tree.token.kind == "...":
                return Variable(ELLIPSIS.name, tree.location)
            case Atom() if tree.token.kind == "num":
                return _read_number(tree)
            case Group():
                return self._read_group(tree)
            case Command():
                return self._read_command(tree)
            case Signed() if tree.sign.kind != "pm":
                return self.read(tree)
            case Postfix() if tree.sign.kind == "!" and not isinstance(tree.base, Postfix):
                return Apply(Operator.FACTORIAL, (self.read(tree.base),), tree.location)
            case Accent() if tree.accent in ("", "bf", "vec"):
                return self.read(tree.base)
            case Accent() if tree.accent == "bar":  # a conjugate or a mean
                return Apply(Operator.TRANSPOSE, (self.read(tree.base),), tree.location)
            case Array() if "matrix" in tree.environment:
                cells = [self._read_operand(cell) for cell in get_children(tree)]
                return make_opaque(f"{tree.environment} {len(tree.rows)}", cells, tree.location)
            case Accent():
                return make_opaque(tree.accent, [self.read(tree.base)], tree.location)
        return make_unreadable(tree, [self.read(child) for child in get_children(tree)])

    def _read_sum(self, tree: Sum) -> Expr:
        kinds = [operator.kind for operator in tree.operators]
        terms = [self.read(term) for term in tree.terms]
        if "pm" in kinds or "mod" in kinds:
            return make_unreadable(tree, terms)
        if not {"+", "-"}.issuperset(kinds):
            return make_opaque(" ".join(kinds), terms, tree.location)
        signs = [(tree.start, tree.start), *[operator.span for operator in tree.operators]]
        for position, operator in enumerate(tree.operators, 1):
            if operator.kind == "-":
                terms[position] = make_negation(terms[position], _locate_token(tree, operator))
        if ELLIPSIS in terms:
            return Apply(Operator.ADD, tuple(expand_ellipsis(Operator.SUM, terms)), tree.location)
        return self._extend_sums(terms, signs)

    def _extend_sums(self, terms: list[Expr], signs: list[Span]) -> Expr:
        """Add `terms`. A big operator reaches to the last of them that has its variable free."""
        for position in reversed(range(len(terms) - 1)):

            def extend_body(binder: Binder, start: int = position + 1) -> Expr | None:
                stop = (
                    len(terms)
                    if self.reading.has_long_sums
                    else start + count_reached_terms(binder, terms[start:])
                )
                if stop == start:
                    return None
                body = make_sum([binder.body, *terms[start:stop]], [signs[start - 1], *signs[start:stop]])
                del terms[start:stop], signs[start:stop]
                return body

            terms[position] = extend_open_binder(terms[position], extend_body) or terms[position]
        return make_sum(terms, signs)

    def _read_group(self, group: Group) -> Expr:
        kind, content = group.opener.kind, group.content
        if kind == "⟨" and isinstance(content, Items) and len(content.items) == 2:
            return Apply(Operator.INNER, tuple(map(self.read, content.items)), group.location)
        inner = self.read(content)
        if kind in _ENCLOSING_OPERATORS:
            return Apply(_ENCLOSING_OPERATORS[kind], (inner,), group.location)
        if kind == "⟨" and not isinstance(content, (Items, Chain)):
            return Apply(Operator.EXPECTATION, (inner, make_call(Operator.JOINT)), group.location)
        if isinstance(content, (Items, Chain)):
            return inner if kind == "{" else make_opaque(kind, [inner], group.location)
        if inner.location is not None:
            inner.location = inner.location._replace(outer=(group.start, group.end))
        return inner

    def _read_command(self, command: Command) -> Expr:
        arguments = tuple(self.read(strip_braces(argument)) for argument in command.arguments)
        match command.head.kind, arguments:
            case "frac", _:
                return Apply(Operator.DIV, arguments, command.location)
            case "binom", _:
                return Apply(Operator.BINOMIAL, arguments, command.location)
            case "root", (radicand, degree):
                return Apply(Operator.POW, (radicand, 1 / degree))
            case "root", _:
                return Apply(Operator.SQRT, arguments, command.location)
        return self.read(command.arguments[0])

    def _read_head(self, part: Decorated, location: Location | None, indices: Sequence[Expr]) -> Expr:
        text = part.stem.text + "".join(label for _, label in part.labels)
        is_whole = location is not None and not indices and not part.superscripts
        variable = Variable(part.name, location if is_whole else part.stem.location, text)
        return Apply(Operator.ENTRY, (variable, *indices), location) if indices else variable

    def _read_indices(self, script: SyntaxTree | None) -> list[Expr]:
        match script:
            case None:
                return []
            case Items() if all(separator.kind == "," for separator in script.separators):
                return [self._read_operand(item) for item in script.items]
            case Product() if not any(each.kind for each in script.operators) and all(
                is_argument_list(factor) for factor in script.factors
            ):
                indices = [self._read_operand(factor) for factor in script.factors]
                return [self.read(script)] if isinstance(indices[0], Number) else indices
        return [self._read_operand(script)]

    def _read_operand(self, tree: SyntaxTree) -> Expr:
        """Read an index or an argument, in which a dot or an ellipsis is a placeholder."""
        index = self.read(tree)
        is_mark = isinstance(index, Variable) and index.name.startswith("?")
        return make_opaque(tree.text, [], tree.location) if is_mark else index

    def _split_superscripts(self, part: Decorated) -> tuple[list[Expr], list[SyntaxTree]]:
        """Return the indices of a name, with those of `x^{(k)}`, and its other superscripts."""
        indices, others = self._read_indices(part.subscript), []
        for script in part.superscripts:
            if (
                isinstance(script, Group)
                and script.opener.kind in "(["
                and part.kind != "num"
                and part.name != "e"
            ):
                indices += self._read_indices(script.content)
            else:
                others.append(script)
        return indices, others

    def _read_name(self, tree: SyntaxTree, part: Decorated) -> Expr:
        indices, exponents = self._split_superscripts(part)
        if part.name == "e" and not indices and exponents:
            result: Expr = Apply(Operator.E, (), part.stem.location, "e")
        elif part.name in ("pi", "e") and not indices:
            result = Apply(Operator(part.name), (), part.stem.location, part.stem.text)
        elif part.name == "I" and all(
            isinstance(index, Variable) and index.name in "dkmnpDN" for index in indices
        ):
            result = Apply(Operator.IDENTITY, (), None if exponents else tree.location)
        else:
            result = self._read_head(part, _locate_without_exponent(tree, exponents), indices)
        return self._apply_exponents(result, exponents, tree.location)

    def apply_scripts(self, base: Expr, part: Decorated, location: Location | None) -> Expr:
        """Apply the scripts of `part` to `base`, which is not a name."""
        indices, exponents = self._split_superscripts(part)
        if (
            base.operator is Operator.EXPECTATION
            and isinstance(part.core, Group)
            and part.core.opener.kind == "⟨"
        ):
            base = base.with_args(base.args[0], make_call(Operator.JOINT, *indices))
        elif base.operator is Operator.NORM and indices:
            is_weighted = indices[0].free_variables and not isinstance(indices[0], Variable)
            is_weighted = is_weighted or (isinstance(indices[0], Variable) and indices[0].name not in "pqF")
            base = base * make_call(Operator.SQRT, indices[0]) if is_weighted else base
        elif indices or part.labels:
            labels = " ".join(label for label, _ in part.labels)
            is_transpose = labels == "prime" and not indices
            base = (
                make_call(Operator.TRANSPOSE, base)
                if is_transpose
                else make_opaque(f"_{labels}", [base, *indices], None)
            )
        if (indices or part.labels) and not exponents:
            base.location = location
        return self._apply_exponents(base, exponents, location)

    def _apply_exponents(
        self, base: Expr, exponents: Sequence[SyntaxTree], location: Location | None
    ) -> Expr:
        for script in exponents:
            if _is_transpose(script) and base.operator is not Operator.E and not isinstance(base, Number):
                base = Apply(Operator.TRANSPOSE, (base,), location)
            else:
                base = Apply(Operator.POW, (base, self.read(script)), location)
        return base

    def is_call(self, head: Decorated, group: Group) -> bool:
        """Return whether the brackets `group` after the name `head` hold its arguments."""
        content = group.content
        if any(map(_is_transpose, head.superscripts)) and not is_argument_list(content):
            return False
        if (
            head.name in MOMENT_NAMES
            or is_argument_list(content)
            or isinstance(content, Chain)
            or head.kind != "name"
        ):
            return True
        if (
            head.name in PROBABILITY_NAMES
            or head.name.split()[-1] in _ASYMPTOTIC_NAMES
            or head.name == "Gamma"
        ):
            return True
        if self.reading.has_few_calls or head.name not in self.usage.function_names:
            return False
        return group.opener.kind == "(" and not _has_bare_name(content, head.name)

    def read_call(self, head: Decorated, group: Group, location: Location | None) -> Expr:
        content = group.content
        indices, superscripts = self._split_superscripts(head)
        if (
            not indices
            and not superscripts
            and (statistic := read_statistic(head.name, content, location, self.read))
        ):
            return statistic
        if head.labels == [("prime", "'")] and not superscripts and not isinstance(content, Items):
            function = self._read_head(replace(head, labels=[]), None, indices)
            return make_gradient(make_call(Operator.APPLY, function, self.read(content)), None, location)
        exponents = [self.read(script) for script in superscripts if not _is_transpose(script)]
        is_power = len(exponents) == 1 and isinstance(exponents[0], Number)
        function = self._read_head(head, None, indices if is_power else indices + exponents)
        has_bar = isinstance(content, Items) and any(each.kind == "|" for each in content.separators)
        if (has_bar or head.name in self.usage.mass_names) and head.name not in GAUSSIAN_NAMES:
            if head.name in PROBABILITY_NAMES and isinstance(function, Variable):
                function = Variable("Pr", function.location, function.text)
            call: Expr = Apply(
                Operator.WEIGHT, (function, *read_events(content, self._read_operand)), location
            )
        else:
            arguments = [
                self._read_operand(item)
                for item in (content.items if isinstance(content, Items) else (content,))
            ]
            if head.name.split()[-1] in _ASYMPTOTIC_NAMES and not indices:
                return make_unreadable(head.stem, arguments)
            is_gamma = function == Variable("Gamma") and len(arguments) == 1
            call = (
                Apply(Operator.GAMMA, tuple(arguments), location)
                if is_gamma
                else Apply(Operator.APPLY, (function, *arguments), location)
            )
        return call ** exponents[0] if is_power else call


def _is_transpose(script: SyntaxTree) -> bool:
    core = strip_braces(script.base) if isinstance(script, Accent) else script
    return isinstance(core, Atom) and (core.token.kind == "top" or core.token.value == "T")


def _has_bare_name(tree: SyntaxTree, name: str) -> bool:
    """Return whether a term of `tree` has `name` as a factor with no brackets after it."""
    for term in tree.terms if isinstance(tree, Sum) else (tree,):
        factors = term.factors if isinstance(term, Product) else (term,)
        for factor, following in zip_longest(factors, factors[1:]):
            if split_decorations(factor).name == name and not isinstance(following, Group):
                return True
    return False


def _locate_token(tree: SyntaxTree, token: Token) -> Location:
    return Location(tree.excerpt, token.span, token.span)


def _locate_without_exponent(tree: SyntaxTree, exponents: Sequence[SyntaxTree]) -> Location | None:
    """Return the location of the decorated name `tree` without its exponent, if that is written last."""
    if not exponents:
        return tree.location
    is_last = isinstance(tree, Script) and len(exponents) == 1 and strip_braces(tree.script) is exponents[0]
    return tree.base.location if isinstance(tree, Script) and is_last else None


def _read_number(atom: Atom) -> Expr:
    digits = atom.token.value
    if len(digits) > MAX_NUMBER_LENGTH or not digits.replace(".", "", 1).isdecimal():
        return make_unreadable(atom)
    return Number(Fraction(digits), atom.location, atom.text)


def _read_numeral(tree: SyntaxTree, part: Decorated) -> Expr | None:
    """Read digits with their base as a subscript, such as `101_2`."""
    if not isinstance(part.core, Atom) or not isinstance(part.subscript, Atom) or part.superscripts:
        return None
    digits, base = part.core.token.value, part.subscript.token.value
    if digits == "0":  # a zero vector
        return Number(0, tree.location, tree.text)
    if len(digits) > MAX_NUMBER_LENGTH or not digits.isdecimal() or base not in map(str, range(2, 17)):
        return None
    if len(digits) < 2 or int(max(digits)) >= int(base):
        return None
    return Number(int(digits, int(base)), tree.location, tree.text)
