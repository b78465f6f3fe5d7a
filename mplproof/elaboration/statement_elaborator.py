"""Name resolution in a statement, where every name is declared, defined, built in, or a real variable."""

from collections.abc import Mapping
from string import ascii_letters

from mplproof.core.expressions import Apply, Binder, Expr, Relation, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.source import Location
from mplproof.core.traversal import make_fresh_name
from mplproof.core.types import (
    DISTRIBUTION,
    RANDOM,
    FunctionType,
    MatrixType,
    RandomType,
    SequenceType,
    Type,
    VectorType,
)
from mplproof.elaboration import functions, statement_checks
from mplproof.elaboration.base import NO_VARIABLES, make_tree_error
from mplproof.elaboration.context import Context, Definition
from mplproof.elaboration.definitions import DefinitionExpander
from mplproof.elaboration.elaborator import ExpressionElaborator
from mplproof.elaboration.names import DecoratedName, get_letters, is_name, take_name
from mplproof.elaboration.propositions import conjoin, read_relation
from mplproof.elaboration.scope import CONSTANTS, Scope, UnresolvedName, is_random
from mplproof.elaboration.sets import read_domain, read_limit
from mplproof.elaboration.stream import Stream
from mplproof.syntax.errors import ReadError
from mplproof.syntax.names import is_letter
from mplproof.syntax.notation import CALLABLE_NAMES, FUNCTION_WORDS, GREEK, NAME_KINDS, make_word_set
from mplproof.syntax.suggestions import suggest_spelling
from mplproof.syntax.tokens import Choose, Token, split_characters
from mplproof.syntax.tree import Atom, Chain, Group, Items, SyntaxTree, get_tokens, split_items
lazy from mplproof.elaboration import calculus, distributions, probability
lazy from mplproof.elaboration.asymptotics import LANDAU_SYMBOLS
lazy from mplproof.elaboration.distributions import Distribution

_INDEXED_TYPES = (SequenceType, VectorType, MatrixType)
_LETTERS = frozenset((*ascii_letters, *GREEK)) - {*CONSTANTS}
_LABELS = make_word_set("min max opt new old")
_PROBABILITY_STEMS = make_word_set("E P H I V Pr Prob Var var Cov cov TV indicator relent")
_RANDOM_ONLY_NAMES = ("E", "P", "Var", "Cov", "TV", "var", "cov")  # operators only if something is random


class StatementElaborator(ExpressionElaborator):
    def __init__(self, context: Context, refined: Mapping[str, Type], choose: Choose, is_latex: bool) -> None:
        super().__init__(choose, is_latex)
        self.context, self.scope = context, Scope(context, refined)
        self.expander = DefinitionExpander(self, context)
        self.distributions: dict[str, Distribution] = {}
        self.open_indices: list[Variable] = []  # of the sums whose extent no bracket shows
        self.has_derivative = False
        self.index_ranges = dict(context.index_ranges)
        self.floor_brackets: frozenset[str] = frozenset()  # the openers that are floors in this reading

    def get_type(self, name: str) -> Type | None:
        return self.scope.get_type(name) if self.scope.is_declared(name) else None

    def is_declared(self, name: str) -> bool:
        return self.scope.is_declared(name)

    def is_floor_notation(self, group: Group) -> bool:
        return group.opener.kind in self.floor_brackets

    def check_binder(self, stream: Stream, binder: Expr) -> Expr:
        assert isinstance(binder, Binder)
        if binder.location and stream.excerpt.text[binder.location.span[0]] in "\\∑∏":
            self.open_indices.append(binder.variable)
        return statement_checks.check_binder(self.scope, self.expander, stream, binder)

    def check_derivative(self, stream: Stream, body: Expr, variable: Variable, start: int) -> Expr | None:
        self.has_derivative = True
        return statement_checks.check_derivative(self, self.scope, body, variable, stream.locate(start))

    def read_claim_relation(self, chain: Chain) -> Relation:
        """Read `chain`. In `a >= g(x) := b` an unknown g only names b, and is left out."""
        sides, relations = list(chain.sides), list(chain.relations)
        for position in reversed(range(len(relations))):
            if relations[position].kind == ":=" and self._is_new_head(sides[position]):
                del sides[position], relations[position]
        if not relations:
            raise ReadError(
                "a claim needs a relation", chain.location, "compare it with something: `... >= 0`"
            )
        if len(relations) < len(chain.relations):
            chain = Chain(chain.excerpt, chain.start, chain.end, tuple(sides), tuple(relations))
        return read_relation(self, chain)

    def _is_new_head(self, tree: SyntaxTree) -> bool:
        stream = Stream(tree)
        if not is_name(core := stream.take()):
            return False
        name = take_name(stream, core)
        stream.take_group("(")
        is_known = self.is_declared(name.head.value) or not self.context.definitions.keys().isdisjoint(
            (name.head.value, name.parts.get_family() + "_")
        )
        return not is_known and not stream.suffixes and stream.operator.kind == "end"

    def read_name(self, stream: Stream, core: SyntaxTree) -> Expr:
        name = take_name(stream, core)
        head, scope = name.head, self.scope
        for script in filter(None, (name.subscript, name.superscript)):
            scope.script_letters.setdefault(head.value, set()).update(get_letters(script))
        if self.context.definitions and (expansion := self._read_defined(stream, name)):
            return expansion
        if name.parts.subscripts and (entry := self._read_entry(stream, name)):
            return entry
        if not stream.operator.kind and (call := self._read_application(stream, name)):
            return call
        return self._make_variable(stream, head)

    def read_bare_name(self, atom: Atom) -> Expr | None:
        name, scope = atom.token.value, self.scope
        if (
            name not in _LETTERS
            or atom.token.kind not in NAME_KINDS
            or name in scope.refined
            or name in self.context.definitions
        ):
            return None
        scope.values[name] = None
        span = atom.start, atom.end
        return Variable(name, Location(atom.excerpt, span, span), atom.excerpt.text[atom.start : atom.end])

    def _make_variable(self, stream: Stream, head: Token) -> Expr:
        name, scope = head.value, self.scope
        location, text = stream.locate(head.start), stream.excerpt.text[head.start : stream.end]
        if name in CONSTANTS and not scope.is_declared(name):
            return Apply(Operator(name), (), location, text)
        if (
            name in scope.refined
            and isinstance(scope.refined[name], SequenceType)
            and name not in scope.stated
        ):
            suggestion = f"rename one, or declare `{name} in R^n`"
            raise ReadError(f"`{text}` is both a number and a sequence", location, suggestion)
        group = None if stream.suffixes or stream.operator.kind else stream.peek_group("(")
        if group and isinstance(group.content, Items):
            suggestion = suggest_spelling(text, [*FUNCTION_WORDS])
            suggestion = suggestion or f"define `{text}(x, y) := ...`, or declare `{text} function`"
            raise ReadError(f"`{text}` is not a known function", location, suggestion)
        if group:
            scope.unresolved.append(UnresolvedName(name, True, location))
        else:
            scope.values[name] = None
        if head.kind != "name" and not is_letter(name):
            scope.unresolved.append(UnresolvedName(name, False, location))
        return Variable(name, location, text)

    def _read_entry(self, stream: Stream, name: DecoratedName) -> Expr | None:
        """Return the entry `x_i` if x is a sequence, a vector or a matrix, and `x_i` is not itself
        declared.
        """
        family = name.parts.get_family()
        family_type = self.scope.get_type(family)
        if isinstance(family_type, RandomType):
            family_type = family_type.element
        if not isinstance(family_type, _INDEXED_TYPES):
            return None
        if not isinstance(family_type, SequenceType):
            word = name.parts.subscripts[0]
            is_word = word.isalpha() and len(word) > 2 and word not in GREEK and not self.is_declared(word)
            is_label = word == "0" or (is_word and (name.subscript is None or word in _LABELS))
            if is_label or self.scope.is_declared(name.head.value):
                return None
        self.needs_typing = True
        head = Variable(family, stream.locate(name.head.start))
        indices = self._read_name_indices(stream, name, isinstance(family_type, MatrixType))
        return stream.make_node(Operator.ENTRY, (head, *indices), name.head.start)

    def _read_name_indices(self, stream: Stream, name: DecoratedName, is_matrix: bool = False) -> list[Expr]:
        """Return the subscript of `name` as formulas. Plain `a_ij` has two, and so has `A_{12}` of a
        matrix.
        """
        text = ",".join(name.parts.subscripts)
        is_two_digits = is_matrix and len(text) == 2 and text.isdigit()
        if name.subscript is not None and not is_two_digits:
            return self.read_indices(name.subscript)
        start = name.head.end - len(text) - (name.subscript is not None)
        if self.scope.is_declared(text) or text in GREEK:
            tokens = [Token("name", text, start, name.head.end)]
        elif is_two_digits:
            tokens = [*split_characters(digit, start + offset) for offset, digit in enumerate(text)]
        else:
            tokens = [token for token in split_characters(text, start) if token.kind != ","]
        if any(token.kind not in ("name", "num") for token in tokens) or not tokens:
            raise stream.make_error("this index is not a formula", name.head, "write `x[i + 1]`")
        indices = [self.elaborate(Atom(stream.excerpt, token.start, token.end, token)) for token in tokens]
        return (
            [indices[0] * indices[1]]
            if [token.kind for token in tokens] == ["num", "name"] and "," not in text and not is_matrix
            else indices
        )

    def _read_application(self, stream: Stream, name: DecoratedName) -> Expr | None:
        """Read `name` with the factor after it, if it is a function, an operator or an indexed array."""
        head, declared = name.head, self.get_type(name.head.value)
        if isinstance(declared, RandomType):
            declared = declared.element
        if (
            declared is None
            and head.value in ("tr", "Tr", "det")
            and head.kind != "word"
            and not stream.suffixes
        ):
            return functions.apply_function(self, stream, head, functions.read_operands(self, stream, head))
        if (
            declared is None
            and name.parts.stem in _PROBABILITY_STEMS
            and (operator := self._read_probability(stream, name))
        ):
            return operator
        group = None if stream.suffixes else stream.peek_group()
        if group is None:
            return None
        if isinstance(declared, FunctionType) or (
            isinstance(declared, _INDEXED_TYPES)
            and group.opener.kind == "["
            and self._is_index(group, declared)
        ):
            variable = Variable(head.value, stream.locate(head.start), stream.get_text(head))
            stream.take()
            self.needs_typing = True
            operator_kind = Operator.APPLY if isinstance(declared, FunctionType) else Operator.ENTRY
            return stream.make_node(
                operator_kind, (variable, *functions.read_arguments(self, group)), head.start, head
            )
        if declared == DISTRIBUTION:
            variable = Variable(head.value, stream.locate(head.start), stream.get_text(head))
            stream.take()
            joints = [
                probability.read_joint(self, part) if part else NO_VARIABLES
                for part in probability.split_condition(group.content)
            ]
            return stream.make_node(Operator.WEIGHT, (variable, *joints), head.start)
        return self._read_builtin(stream, name, group) if group.opener.kind == "(" else None

    def _is_index(self, group: Group, declared: Type) -> bool:
        """Return whether `group` indexes a variable of the type `declared`. `A[x + y]` may be a product."""
        are_scalars = not any(
            isinstance(self.get_type(letter), (VectorType, MatrixType)) for letter in get_letters(group)
        )
        return isinstance(declared, SequenceType) or are_scalars

    def _read_builtin(self, stream: Stream, name: DecoratedName, group: Group) -> Expr | None:
        head = name.head
        word, is_declared = head.value, self.is_declared(head.value)
        is_divergence = word == "D" and any(token.kind == "||" for token in get_tokens(group))
        if is_divergence or (word in CALLABLE_NAMES and (word != "gamma" or head.kind == "word")):
            if not is_divergence and is_declared and self.choose(2):
                return None
            stream.take()
            function = Token("function", CALLABLE_NAMES.get(word, "KL"), head.start, head.end)
            args = functions.read_arguments(self, group, *(("|", "||") if function.value == "KL" else ()))
            sums = statement_checks.expand_divergence(self.scope, self.given, function.value, args)
            return (
                stream.make_node(sums.operator, sums.args, head.start)
                if sums
                else functions.apply_function(self, stream, function, args)
            )
        if is_declared or word in self.scope.values:
            return None
        order = name.parts.marks.count("prime")
        if order and isinstance(
            self.get_type(function_name := word.removesuffix("_prime" * order)), FunctionType
        ):
            stream.take()
            call = make_call(
                Operator.APPLY,
                Variable(function_name, stream.locate(head.start)),
                *functions.read_arguments(self, group),
            )
            if len(call.args) > 2:
                raise stream.make_error(
                    "a prime does not say which argument varies", head.start, "write `diff(f, x)`"
                )
            return calculus.differentiate_repeatedly(call, order, stream.locate(head.start, head.span))
        if word in functions.BINDER_FUNCTIONS:
            stream.take()
            return functions.read_binder_call(self, stream, head, group)
        if word in functions.MATRIX_FUNCTIONS or word in LANDAU_SYMBOLS or word in ("cases", "card"):
            stream.take()
            return self._read_plain_form(stream, head, split_items(group.content, ","))
        return distributions.read_density(self, stream, word) if isinstance(group.content, Items) else None

    def _read_plain_form(self, stream: Stream, head: Token, items: list[SyntaxTree]) -> Expr:
        self.needs_typing = True
        if head.value in LANDAU_SYMBOLS and len(items) == 1:
            return stream.make_node(
                Operator.APPLY, (LANDAU_SYMBOLS[head.value], self.elaborate(items[0])), head.start, head
            )
        if head.value == "card" and len(items) == 1:
            return stream.make_node(
                Operator.CARDINALITY, [read_domain(self, items[0], Variable("u"))], head.start, head
            )
        if head.value == "cases" and len(items) > 1:
            is_condition = [position % 2 == 0 and position < len(items) - 1 for position in range(len(items))]
            args = [
                conjoin(self.read_proposition(item)) if flag else self.elaborate(item)
                for item, flag in zip(items, is_condition, strict=True)
            ]
            return stream.make_node(Operator.CASES, args, head.start, head)
        if head.value not in functions.MATRIX_FUNCTIONS:
            raise stream.make_error(
                f"`{head.value}` cannot take {functions.format_argument_count(len(items))}", head.start
            )
        return functions.apply_matrix_function(self, stream, head, [read_limit(self, item) for item in items])

    def _read_probability(self, stream: Stream, name: DecoratedName) -> Expr | None:
        """Read `E[...]`, `Pr[...]`, `I(A; B)` or the like, if `name` starts one."""
        head, family = name.head, name.parts.get_family()
        operator_name = probability.OPERATOR_NAMES.get(family if name.subscript else head.value)
        if operator_name is None:
            return None
        if operator_name == "indicator" and name.subscript:
            return probability.read_indicator(self, stream, head, name.subscript, is_certain=True)
        group = None if stream.suffixes else stream.peek_group()
        if group is None:
            if family != "E_bb" or stream.suffixes:
                return None
            body = self.read_run(stream, lambda: not stream.factor.text.startswith(stream.get_text(head)))
            return stream.make_node(Operator.EXPECTATION, (body, NO_VARIABLES), head.start, head)
        if operator_name in ("H", "I"):
            separators = (
                {each.kind for each in group.content.separators}
                if isinstance(group.content, Items)
                else set()
            )
            if name.subscript or separators.isdisjoint((";",) if operator_name == "I" else (",", "|")):
                return None
        elif (
            family in _RANDOM_ONLY_NAMES
            and not self.scope.has_random_variable()
            and (group.opener.kind != "[" or family == "TV")
        ):
            return None
        stream.take()
        node = probability.read_operator(self, operator_name, group.content)
        if name.subscript:
            averaged = get_letters(name.subscript)
            if any(
                is_random(self.scope.get_type(each)) and each.partition("_")[0] not in averaged
                for each in node.free_variables
            ):
                raise stream.make_error(
                    "this averages over only some of the variables", head, "write `E[... | U]`"
                )
        return stream.make_node(node.operator, node.args, head.start, head)

    def read_random_variable(self, tree: SyntaxTree, is_declaration: bool = False) -> Expr:
        stream = Stream(tree)
        if not is_name(core := stream.take()):
            raise make_tree_error(core, "the name of a variable")
        name = take_name(stream, core)
        if (
            name.parts.subscripts
            and is_random(self.scope.get_type(name.parts.get_family()))
            and (entry := self._read_entry(stream, name))
        ):
            return entry
        if stream.suffixes or stream.operator.kind != "end":
            raise ReadError(
                "only a variable can stand here", tree.location, "name the value: `Z random, Z = X + Y`"
            )
        word = name.head.value
        variable = Variable(word, stream.locate(tree.start), tree.text)
        self.scope.values[word] = None
        if not (is_declaration or is_letter(word.rstrip("0123456789")) or self.is_declared(word)):
            suggestion = f"write `{', '.join(word)}`, or declare `{word} random`"
            raise ReadError(
                f"is `{word}` one variable or several? No hypothesis names it", tree.location, suggestion
            )
        self.scope.require([variable], RANDOM)
        return variable

    def _find_definition(
        self, stream: Stream, name: DecoratedName
    ) -> tuple[Definition, list[Expr], int] | None:
        """Return the definition of `name`, the arguments in its subscript, and the number of its primes."""
        definitions, key, order = self.context.definitions, name.head.value, 0
        while key not in definitions and key.endswith("_prime") and stream.peek_group("("):
            key, order = key.removesuffix("_prime"), order + 1
        parts = name.parts._replace(marks=name.parts.marks[: len(name.parts.marks) - order])
        if (
            key not in definitions
            and parts.subscripts
            and (family := parts.get_family() + "_") in definitions
        ):
            return definitions[family], self._read_name_indices(stream, name), order
        if key not in definitions or (order and not definitions[key].parameters):
            return None
        return definitions[key], [], order

    def _read_defined_arguments(
        self, stream: Stream, head: Token, definition: Definition, args: list[Expr]
    ) -> list[Expr]:
        text = stream.get_text(head)
        if len(definition.parameters) > len(args):
            if (group := stream.take_group("(")) is None:
                usage = f"{text}({', '.join(definition.parameters[len(args) :])})"
                raise stream.make_error(f"`{text}` is a function", head, f"write `{usage}`")
            args = [*args, *functions.read_arguments(self, group)]
        if len(args) != len(definition.parameters):
            expected = functions.format_argument_count(len(definition.parameters))
            raise stream.make_error(f"`{text}` takes {expected}, not {len(args)}", head.start)
        return args

    def _read_defined(self, stream: Stream, name: DecoratedName) -> Expr | None:
        if (match := self._find_definition(stream, name)) is None:
            return None
        definition, args, order = match
        args = self._read_defined_arguments(stream, name.head, definition, args)
        return self.expander.expand(definition, args, order, stream, name.head.start)

    def read_call(self, stream: Stream) -> Expr:
        index = stream.index
        if is_name(core := stream.take()) and (
            match := self._find_definition(stream, name := take_name(stream, core))
        ):
            definition, args, order = match
            if len(definition.parameters) == len(args) + 1 and not order:
                *args, point = self._read_defined_arguments(stream, name.head, definition, args)
                used_names = frozenset().union(*[each.free_variables for each in (*args, *definition.bodies)])
                variable = Variable(make_fresh_name("u", used_names))
                body = self.expander.expand(definition, [*args, variable], 0, stream, core.start)
                return make_call(Operator.LIST, body, variable, point)
        stream.seek(index)
        return self.read_primary(stream)
