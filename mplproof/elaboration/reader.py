"""Text to statements. Each function returns every reading of its text, or raises `ReadError`."""

import sys
from collections.abc import Callable, Sequence

from mplproof.core.expressions import Expr, Number, Variable
from mplproof.core.operators import Operator
from mplproof.core.source import Excerpt, Location
from mplproof.core.statements import LogBase, Statement
from mplproof.core.traversal import walk
from mplproof.core.typecheck import get_type_variables
from mplproof.core.types import REAL, Type
from mplproof.elaboration import statement_checks
from mplproof.elaboration.ambiguous_names import choose_floor_brackets, choose_sequences
from mplproof.elaboration.base import ELLIPSIS, make_tree_error
from mplproof.elaboration.claims import read_claim
from mplproof.elaboration.context import EMPTY_CONTEXT, Context, Definition
from mplproof.elaboration.hypotheses import HypothesisReader
from mplproof.elaboration.names import is_name, read_variable, take_name
from mplproof.elaboration.readings import ChoiceSequence
from mplproof.elaboration.scope import TypeRefinement
from mplproof.elaboration.statement_elaborator import StatementElaborator
from mplproof.elaboration.stream import Stream
from mplproof.syntax.errors import (
    MAX_CHARACTERS,
    MAX_DEPTH,
    MAX_READINGS,
    MAX_VARIABLES,
    LimitError,
    ReadError,
)
from mplproof.syntax.lexer import is_latex
from mplproof.syntax.statements import StatementParser
from mplproof.syntax.tree import Chain, split_items
lazy from mplproof.elaboration.statement_typing import assign_types

__all__ = ["Context", "Definition", "read_definition", "read_formula", "read_hypotheses", "read_statement"]

sys.setrecursionlimit(max(sys.getrecursionlimit(), 30 * MAX_DEPTH))  # a level of brackets takes several calls

_BASE_DEPENDENT = frozenset(
    {Operator.LOG, Operator.BINARY_ENTROPY, Operator.KL}
    | {Operator.ENTROPY, Operator.INFORMATION, Operator.RELATIVE_ENTROPY}
)
_MAX_PASSES = 300
_MAX_CHARACTERS_READ = 100_000  # over all the passes over one text


def read_statement(source: Excerpt | str, context: Context = EMPTY_CONTEXT) -> tuple[Statement, ...]:
    """Read `for HYPOTHESES: CLAIM`, or a claim alone."""
    statements: list[Statement] = []
    for statement in _enumerate_readings(source, context, _read_statement):
        bases: tuple[LogBase, ...] = (context.base or "e",)
        if context.base is None and depends_on_base(statement):
            sides = [*chain.args for chain in (statement.claim, *statement.given)]
            bases = ("2",) if all(map(_scales_with_base, sides)) else ("2", "e")
        statements += [statement._replace(base=base) for base in bases]
    return tuple(statements)


def read_formula(source: Excerpt | str, context: Context = EMPTY_CONTEXT) -> tuple[Expr, ...]:
    """Read an expression or a chain."""
    return _enumerate_readings(source, context, _read_formula)


def read_hypotheses(source: Excerpt | str, context: Context = EMPTY_CONTEXT) -> tuple[Context, ...]:
    """Return `context` with the hypotheses `source` added. They may start with `for`."""
    return _enumerate_readings(source, context, _read_hypotheses)


def read_definition(source: Excerpt | str, context: Context = EMPTY_CONTEXT) -> Definition:
    """Read `NAME := FORMULA` or `NAME(PARAMETERS) := FORMULA`, for `Context.define`. `=` can replace `:=`."""
    readings = _enumerate_readings(source, context, _read_definition)
    bodies = tuple(*reading.bodies for reading in readings)
    return readings[0]._replace(bodies=bodies, node_count=max(reading.node_count for reading in readings))


def depends_on_base(statement: Statement) -> bool:
    return any(map(_has_logarithm, (statement.claim, *statement.given)))


def _has_logarithm(expression: Expr) -> bool:
    return any(node.operator in _BASE_DEPENDENT for node in walk(expression))


def _scales_with_base(node: Expr) -> bool:
    """Return whether `node` is linear in Shannon entropies. Between such sides the unit changes nothing."""
    if node.operator in (Operator.ADD, Operator.NEG):
        return all(map(_scales_with_base, node.args))
    if node.operator in (Operator.MUL, Operator.DIV):
        factors = [arg for arg in node.args if _has_logarithm(arg)]
        is_linear = len(factors) == 1 and (node.operator is Operator.MUL or factors[0] is node.args[0])
        return is_linear and _scales_with_base(factors[0])
    return node.operator in (Operator.ENTROPY, Operator.INFORMATION) or node == Number(0)


def _enumerate_readings[Reading](
    source: Excerpt | str, context: Context, read: Callable[[StatementParser, StatementElaborator], Reading]
) -> tuple[Reading, ...]:
    """Call `read` once for each sequence of choices. A sequence that ends in an error gives no reading."""
    excerpt = Excerpt(source) if isinstance(source, str) else source
    length = len(excerpt.text)
    if length > MAX_CHARACTERS:
        message = f"{length:,} characters are more than the limit of {MAX_CHARACTERS:,}"
        raise LimitError(message, Location(excerpt, (0, 1), (0, 1)))
    is_latex_text = context.latex or is_latex(excerpt.text)
    readings: list[Reading] = []
    errors: list[ReadError] = []
    choices, refined = ChoiceSequence(), dict[str, Type]()
    parser = StatementParser(
        excerpt, is_latex_text, context.latex, {*context.variables}, {*context.definitions}
    )
    for _ in range(min(_MAX_PASSES, _MAX_CHARACTERS_READ // (length + 1) + 1)):
        parser.choose = choices.choose
        try:
            reading = read(parser, StatementElaborator(context, refined, choices.choose, is_latex_text))
            readings += [] if reading in readings else [reading]
        except TypeRefinement as refinement:
            refined |= refinement.types
            readings, errors, choices = [], [], ChoiceSequence()
            continue
        except LimitError:
            raise
        except ReadError as error:
            error.location = error.location or Location(excerpt, (0, length), (0, length))
            errors.append(error)
        if len(readings) > MAX_READINGS:
            break
        if not choices.advance():
            if readings:
                return tuple(readings)
            break
    if errors and not readings:
        raise errors[0]
    message = f"more than the limit of {MAX_READINGS} readings"
    raise LimitError(message, Location(excerpt, (0, length), (0, length)), "add brackets, and write each `*`")


def _read_statement(parser: StatementParser, elaborator: StatementElaborator) -> Statement:
    trees = parser.parse_statement()
    if any("_" in tree.text for tree in trees.hypotheses):
        choose_sequences(elaborator, trees)
    choose_floor_brackets(elaborator, parser.excerpt, (*trees.hypotheses, trees.claim))
    for tree in trees.hypotheses:
        HypothesisReader(elaborator, tree, trees.claim).read()
    claim = read_claim(elaborator, trees.claim)
    statement_checks.check_imaginary_unit(elaborator.scope, claim)
    variables, (*given, claim) = _finish(
        elaborator, parser.excerpt, [*elaborator.context.given, *elaborator.given, claim], True
    )
    return Statement(variables, tuple(given), claim)


def _read_formula(parser: StatementParser, elaborator: StatementElaborator) -> Expr:
    tree = parser.parse_formula()
    choose_floor_brackets(elaborator, parser.excerpt, (tree,))
    formula = elaborator.read_claim_relation(tree) if isinstance(tree, Chain) else elaborator.elaborate(tree)
    if any(isinstance(each.args[0], Variable) and "_at" in each.args[0].name for each in elaborator.given):
        raise ReadError("a derivative is taken at a variable here", tree.location)
    return _finish(elaborator, parser.excerpt, [formula], True)[1][-1]


def _read_hypotheses(parser: StatementParser, elaborator: StatementElaborator) -> Context:
    HypothesisReader(elaborator, parser.parse_hypotheses()).read()
    variables, given = _finish(elaborator, parser.excerpt, elaborator.given, False)
    context = elaborator.context
    return context._replace(
        variables={**context.variables, **dict(variables)},
        given=(*context.given, *given),
        index_ranges=elaborator.index_ranges,
    )


def _read_definition(parser: StatementParser, elaborator: StatementElaborator) -> Definition:
    tree = parser.parse_definition()
    usage = "write `NAME := FORMULA` or `NAME(x) := FORMULA`"
    if not isinstance(tree, Chain) or [each.kind for each in tree.relations] not in (["="], [":="]):
        raise make_tree_error(tree, "`:=` between a name and a formula", usage)
    stream = Stream(tree.sides[0])
    if not is_name(core := stream.take()):
        raise ReadError("a definition starts with a new name", core.location, usage)
    name, group = take_name(stream, core), stream.take_group("(")
    if stream.suffixes or stream.operator.kind != "end":
        raise ReadError("expected `:=` after the name", tree.sides[0].location, usage)
    parameters: list[str] = []
    for item in split_items(group.content, ",") if group else ():
        if (parameter := read_variable(item).name) in parameters:
            raise ReadError(f"two parameters are called `{parameter}`", item.location)
        parameters.append(parameter)
    context = elaborator.context
    visible = {key: value for key, value in context.definitions.items() if key not in parameters}
    variables = {key: value for key, value in context.variables.items() if key not in parameters}
    elaborator = StatementElaborator(
        context._replace(definitions=visible, variables=variables),
        elaborator.scope.refined,
        elaborator.choose,
        elaborator.is_latex,
    )
    elaborator.scope.types = dict.fromkeys(parameters, REAL)
    body, key = elaborator.elaborate(tree.sides[1]), name.head.value
    _check_names(elaborator, parser.excerpt, [body])
    other_names = body.free_variables - {*parameters}
    if key in other_names or elaborator.given:
        cause = "refers to itself" if key in other_names else "takes a derivative at a point"
        raise ReadError(f"the definition of `{key}` {cause}", body.location)
    if len(name.parts.subscripts) == 1 and name.parts.subscripts[0] in other_names:
        key, parameters = name.parts.get_family() + "_", [*name.parts.subscripts, *parameters]
    return Definition(key, tuple(parameters), (body,), statement_checks.count_nodes([body]))


def _check_names(elaborator: StatementElaborator, excerpt: Excerpt, formulas: Sequence[Expr]) -> None:
    """Raise `ReadError` if `formulas` are past a limit, or have a name that could be something else."""
    scope, text = elaborator.scope, excerpt.text
    if (
        elaborator.expander.node_count
        or len(text) > MAX_DEPTH
        or elaborator.needs_typing
        or elaborator.has_derivative
    ):
        statement_checks.count_nodes(formulas)
    free_names = frozenset().union(*[formula.free_variables for formula in formulas])
    if ELLIPSIS.name in free_names:
        raise ReadError("`...` cannot stand here", None, "write a sum as `sum(f, k, 1, n)`")
    scope.check_unresolved(free_names)
    for index in elaborator.open_indices:
        if index.name in free_names and not scope.is_declared(index.name):
            raise ReadError(
                f"`{index.text}` also stands outside this sum", index.location, "put its terms in brackets"
            )
    if r"\epsilon" in text and r"\varepsilon" in text:
        raise ReadError(r"`\epsilon` and `\varepsilon` may be one variable or two", None, "use one of them")


def _finish(
    elaborator: StatementElaborator, excerpt: Excerpt, formulas: list[Expr], has_claim: bool
) -> tuple[tuple[tuple[str, Type], ...], list[Expr]]:
    """Return the variables of `formulas`, in the order of writing, and the typed `formulas`."""
    scope = elaborator.scope
    _check_names(elaborator, excerpt, formulas)
    is_typed = elaborator.needs_typing or scope.has_nonscalar()
    if formulas and is_typed:
        formulas = assign_types(elaborator, formulas, has_claim)
    free_names = frozenset().union(*[formula.free_variables for formula in formulas])
    if is_typed:
        free_names |= {*get_type_variables(scope.get_type(name)) for name in free_names}
    names = scope.order_names(free_names)
    if len(names) > MAX_VARIABLES:
        location = Location(excerpt, (0, len(excerpt.text)), (0, len(excerpt.text)))
        raise LimitError(f"{len(names)} variables are more than the limit of {MAX_VARIABLES}", location)
    return tuple([(name, scope.get_type(name)) for name in names]), formulas
