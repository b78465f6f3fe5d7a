"""The types that a document states for its symbols, in words or in formulas, and where each is in force."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mplproof.analysis.prose.clauses import ClauseRole, MathClause, ParsedSentence
from mplproof.analysis.prose.commitment import is_appositive
from mplproof.analysis.prose.descriptions import Description, ObjectKind, find_descriptions, get_subjects
from mplproof.analysis.prose.shapes import CONSTANT_LETTERS, ORDER_RELATIONS, collect_letters, get_letter
from mplproof.analysis.readings import FormulaReader, format_tree
from mplproof.analysis.scope.hypotheses import is_enclosing, is_near
from mplproof.core.caveats import Provenance
from mplproof.core.expressions import Expr
from mplproof.core.operators import Operator
from mplproof.core.types import (
    INTEGER,
    REAL,
    MatrixType,
    RandomType,
    ScalarType,
    SequenceType,
    Type,
    VectorType,
)
from mplproof.elaboration.base import UNKNOWN_DIMENSION
from mplproof.elaboration.papers import get_name, read_declaration
from mplproof.elaboration.symbol_table import Symbol
from mplproof.elaboration.usage import collect_usage
from mplproof.syntax.tree import Product, SyntaxTree

MAX_RECENT_DECLARATIONS = 16
_MATRIX_SET = re.compile(r"(\\\w+\s*\{?)?\s*(M|Mat|GL|SL|SO|SU|Sym)\b\}?\s*[_(]|M_")
_FOREIGN_SET = re.compile(
    r"\\(mathbb|mathbf|mathds|Bbb)\s*\{?\s*([CHF]\b|Z\s*\}?\s*(_\s*\{?\s*[2-9a-fh-z]|/))|[ℂℍ]|GF\b"
)
_UNKNOWN_MATRIX = MatrixType(UNKNOWN_DIMENSION, UNKNOWN_DIMENSION)


@dataclass(frozen=True, slots=True)
class Declaration:
    name: str
    type: Type | None  # None if it leaves the type to inference
    text: str
    file: str
    line: int
    sentence: ParsedSentence
    is_local: bool = False  # it ends with its paragraph, as "for all x" does
    is_foreign: bool = False  # a group element, a complex number or the like
    is_abstract_element: bool = False  # of a set of which nothing is known
    is_structure: bool = False  # a group, a ring or the like


class DeclarationTable:
    def __init__(self, sentences: Sequence[ParsedSentence]) -> None:
        self._usage = collect_usage([clause.tree for sentence in sentences for clause in sentence.clauses])
        self._plain_reader = FormulaReader(self._usage, {})
        self._by_name: defaultdict[str, list[Declaration]] = defaultdict(list)
        self._names_by_letter: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._shapes: defaultdict[str, set[Type]] = defaultdict(set)
        for sentence in sentences:
            for index in range(len(sentence.clauses)):
                for declaration in self._read_declarations(sentence, index):
                    self._by_name[declaration.name].append(declaration)
                    self._names_by_letter[declaration.name.partition("_")[0]][declaration.name] = None
                    if declaration.type is not None:
                        self._shapes[declaration.name].add(declaration.type)

    def make_reader(self, sentence: ParsedSentence, log_base: str | None) -> FormulaReader:
        """Return a reader in which each name of `sentence` has the type that is in force there."""
        letters = collect_letters(*[clause.tree for clause in sentence.clauses]) | CONSTANT_LETTERS
        declarations, symbols = {}, []
        for name in (*self._names_by_letter.get(letter, ()) for letter in sorted(letters)):
            if found := self._find_declaration(name, sentence):
                declarations[name], provenance = found
                if (declared_type := declarations[name].type) is not None:
                    symbols.append(Symbol(name, declared_type, provenance))
        return FormulaReader(self._usage.declare(*symbols), declarations, log_base)

    def _find_declaration(self, name: str, sentence: ParsedSentence) -> tuple[Declaration, Provenance] | None:
        """Return the last declaration in scope; failing that, a shape on which the whole document agrees."""
        declarations, source = self._by_name[name], sentence.source
        end = bisect_right(declarations, sentence.position, key=lambda each: each.sentence.position)
        recent = declarations[max(0, end - MAX_RECENT_DECLARATIONS) : end]
        visible = [
            each
            for each in reversed(recent)
            if is_enclosing(each.sentence.source.block, source)
            and not (each.is_local and each.sentence.source.paragraph != source.paragraph)
        ]
        is_unanimous = len(self._shapes[name]) == 1
        informative = [each for each in visible if each.type is not None or each.is_foreign]
        if declaration := next(iter(informative or visible), None):
            is_close = is_near(declaration.sentence.source, source)
            if name in CONSTANT_LETTERS and not is_close:
                return None
            return declaration, Provenance.STATED if is_close or is_unanimous else Provenance.INFERRED
        shaped = [
            each
            for each in declarations[max(0, end - 1) : end + 1]
            if each.type and not isinstance(each.type, ScalarType)
        ]
        return (
            (shaped[0], Provenance.INFERRED)
            if shaped and is_unanimous and name not in CONSTANT_LETTERS
            else None
        )

    def _read_declarations(self, sentence: ParsedSentence, index: int) -> Iterator[Declaration]:
        clause = sentence.clauses[index]
        block = sentence.source.block
        is_local = (
            clause.role is ClauseRole.CONDITION and not clause.is_persistent and block.kind != "theorem"
        )
        is_asserted = clause.role is ClauseRole.MAIN and block.kind != "section"

        def declare(name: str, declared_type: Type | None, text: str, **flags: bool) -> Declaration:
            line, _ = clause.tree.excerpt.locate(clause.tree.start)
            # That a number is an integer is a fact like any other: an assertion does not make it a premise.
            declared_type = (
                None
                if is_asserted and declared_type is INTEGER and not is_appositive(clause) and clause.chain
                else declared_type
            )
            return Declaration(
                name, declared_type, text, clause.tree.excerpt.file, line, sentence, is_local, **flags
            )

        text = format_tree(clause.tree)
        is_readable = clause.chain and clause.is_committed and not self._is_structure(clause.chain.sides[-1])
        symbols = read_declaration(clause.chain, self._usage) if clause.chain and is_readable else ()
        for subject in get_subjects(clause) if not symbols else ():
            if (name := get_name(subject, self._usage)) is None:
                continue
            if clause.relation_kinds == ("in",) and clause.chain:
                members = clause.chain.sides[1]
                if _MATRIX_SET.match(members.text):
                    yield declare(name, self._lift(subject, _UNKNOWN_MATRIX), text)
                else:
                    is_foreign = bool(_FOREIGN_SET.match(members.text)) or self._is_structure(members)
                    yield declare(
                        name,
                        REAL if name in CONSTANT_LETTERS else None,
                        text,
                        is_foreign=is_foreign,
                        is_abstract_element=True,
                    )
            elif (
                _introduces_number(clause, subject)
                and not self._is_subscripted(subject)
                and not self._is_declared_nearby(name, sentence)
            ):
                yield declare(name, REAL, text)
        for symbol in symbols:
            yield declare(symbol.name, symbol.type, text)
        for description in find_descriptions(sentence.clauses, index):
            for subject in description.subjects:
                name, described_type = get_name(subject, self._usage), self._get_described_type(description)
                is_conclusion = is_asserted and description.is_predicate and described_type is INTEGER
                is_refined = name in [symbol.name for symbol in symbols] and not (
                    description.is_random or described_type is INTEGER
                )
                if (
                    name
                    and not (is_conclusion or is_refined)
                    and (
                        described_type
                        or description.kind in (ObjectKind.FOREIGN, ObjectKind.SET, ObjectKind.STRUCTURE)
                    )
                ):
                    yield declare(
                        name,
                        described_type and self._lift(subject, described_type),
                        f"{format_tree(subject)} ({description.text})",
                        is_foreign=description.kind in (ObjectKind.FOREIGN, ObjectKind.SET),
                        is_structure=description.kind is ObjectKind.STRUCTURE,
                    )

    def _is_structure(self, members: SyntaxTree) -> bool:
        declarations = self._by_name.get(get_name(members, self._usage) or "")
        return bool(declarations and declarations[-1].is_structure)

    def _is_declared_nearby(self, name: str, sentence: ParsedSentence) -> bool:
        """Return whether a range such as `n > 0` only refines a declaration of `name`."""
        last = self._by_name[name][-1] if self._by_name.get(name) else None
        if last is None:
            return name not in CONSTANT_LETTERS
        return last.type is INTEGER or is_near(last.sentence.source, sentence.source)

    def _is_subscripted(self, subject: SyntaxTree) -> bool:
        return any(
            term.operator in (Operator.ENTRY, Operator.APPLY)
            for term in self._plain_reader.read_term(subject).formulas
        )

    def _lift(self, subject: SyntaxTree, value_type: Type) -> Type | None:
        """Return the type of the name in `subject`, such as the family in `x_t`, given `value_type`."""
        operators = [term.operator for term in self._plain_reader.read_term(subject).formulas]
        if operators == [Operator.APPLY] or (
            operators == [Operator.ENTRY] and isinstance(value_type, ScalarType)
        ):
            return None
        return SequenceType(value_type) if operators == [Operator.ENTRY] else value_type

    def _get_described_type(self, description: Description) -> Type | None:
        value_types: dict[ObjectKind | None, Type] = {
            ObjectKind.REAL: REAL,
            ObjectKind.INTEGER: INTEGER,
            ObjectKind.VECTOR: VectorType(UNKNOWN_DIMENSION),
            ObjectKind.MATRIX: self._read_shape(description.shape) or _UNKNOWN_MATRIX,
        }
        value_type = value_types.get(description.kind)
        return RandomType(value_type or REAL) if description.is_random else value_type

    def _read_shape(self, shape: SyntaxTree | None) -> MatrixType | None:
        """Return the type of a matrix whose size is written `shape`, as `m \\times n`."""
        if not isinstance(shape, Product) or len(shape.factors) != 2:
            return None
        sizes: list[Expr] = [*self._plain_reader.read_term(factor).formulas for factor in shape.factors]
        return MatrixType(*sizes) if len(sizes) == 2 else None


def _introduces_number(clause: MathClause, subject: SyntaxTree) -> bool:
    """Return whether `clause` is like "let $x > 0$" or "let $e = 1 - x$", which make `subject` a number."""
    if clause.role is ClauseRole.MAIN or not clause.chain:
        return False
    if get_letter(subject) in CONSTANT_LETTERS:
        return "." not in clause.tree.text
    return (
        clause.is_range
        and clause.relation_kinds[0] in ORDER_RELATIONS
        and (clause.is_universal or "let" in clause.before)
    )
