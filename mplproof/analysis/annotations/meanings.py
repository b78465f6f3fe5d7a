"""The meaning of `for`, `let`, `by` and `log base` annotations. They add to the context, and drop nothing."""

import re
from collections.abc import Sequence
from dataclasses import replace

from mplproof.analysis.annotations.targets import LinkAnnotations
from mplproof.analysis.bounds import has_conflicting_bounds
from mplproof.analysis.prose.clauses import Link
from mplproof.analysis.prose.shapes import get_items
from mplproof.analysis.readings import FormulaReader, Meaning, get_head_name
from mplproof.analysis.scope.hypotheses import Hypothesis
from mplproof.analysis.scope.premise_store import Citations, PremiseStore
from mplproof.core.caveats import Provenance
from mplproof.core.claims import AssumptionKind
from mplproof.core.expressions import Expr, Variable, split_links
from mplproof.core.types import REAL
from mplproof.documents.annotations import Annotation, convert_to_latex
from mplproof.documents.loading import LoadedDocument
from mplproof.documents.model import Sentence
from mplproof.documents.tokens import SourceError, Token, make_excerpt, tokenize
from mplproof.elaboration.papers import read_declaration
from mplproof.elaboration.reader import read_hypotheses
from mplproof.elaboration.symbol_table import Symbol
from mplproof.syntax.clauses import parse_formula
from mplproof.syntax.errors import ReadError
from mplproof.syntax.lexer import is_latex
from mplproof.syntax.tree import Chain, Empty, SyntaxTree

_REFERENCE = re.compile(
    r"\\\w*ref\s*\{([^{}]+)\}|(?:^|,|\band\b)\s*\(?([\w:.-]+)\)?\s*(?=$|,|\band\b|\bwith\b)"
)
_PLAIN_SYNTAX = re.compile(r"\*|(?<![\\A-Za-z])[A-Za-z]{2}")


class AnnotationReader:
    """Reads each annotation once, at its first link. `errors` collects the invalid ones."""

    def __init__(self, document: LoadedDocument, store: PremiseStore) -> None:
        self._document, self._store = document, store
        self._contents: dict[Annotation, tuple[list[Hypothesis], list[Symbol]]] = {}
        self.errors: list[SourceError] = []

    def apply(
        self, link: Link, annotations: LinkAnnotations, reader: FormulaReader, local: Sequence[Hypothesis]
    ) -> tuple[FormulaReader, list[Hypothesis], Citations]:
        """Return `reader`, the hypotheses `local` and the citations of `link`, with what `annotations` add.

        An annotation for a whole proof or file yields to a range that the link's own sentence states.
        """
        if bases := annotations.select("log"):
            reader = replace(reader, log_base=bases[-1].text.text.lower())
        added: list[Hypothesis] = []
        stated = [*hypothesis.formulas for hypothesis in local]
        for annotation in (*annotations.general, *annotations.own):
            if annotation.kind in ("for", "let"):
                hypotheses, symbols = self._read_once(annotation, link.sentence, reader)
                reader = reader.declare(symbols)
                is_own = annotation in annotations.own
                added += [
                    each
                    for each in hypotheses
                    if is_own or not has_conflicting_bounds([*each.formulas, *stated])
                ]
        citations = Citations(
            (*link.sentence.references, *re.findall(r"ref\s*\{([^{}]+)\}", link.tree.relations[0].label))
        )
        for annotation in annotations.select("by"):
            try:
                citations = self._add_citations(citations, annotation.text, reader)
            except SourceError as error:
                self.errors.append(error)
        return reader, [*local, *added], citations

    def _read_once(
        self, annotation: Annotation, sentence: Sentence, reader: FormulaReader
    ) -> tuple[list[Hypothesis], list[Symbol]]:
        if annotation not in self._contents:
            self._contents[annotation] = [], []
            try:
                read = self._read_definition if annotation.kind == "let" else self._read_conditions
                self._contents[annotation] = read(annotation, sentence, reader)
            except SourceError as error:
                self.errors.append(error)
            for hypothesis in self._contents[annotation][0]:
                self._store.add(hypothesis)
        return self._contents[annotation]

    def _read_conditions(
        self, annotation: Annotation, sentence: Sentence, reader: FormulaReader
    ) -> tuple[list[Hypothesis], list[Symbol]]:
        """Read `for` in the notation of the paper if possible, and otherwise in the statement language."""
        text = annotation.text
        tokens = self._document.expand_macros(
            tokenize(text.text.replace("$", " "), text.file, text.line, text.column)
        )
        trees = [clause.tree for clause in parse_formula(make_excerpt(tokens))] if tokens else []
        chains = [
            tree
            for tree in trees
            if isinstance(tree, Chain) and not any(isinstance(side, Empty) for side in tree.sides)
        ]
        has_shared_bound = re.search(r"<[^,<>=]*,[^,<>=]*<|\\le[^,<>=\\]*,[^,<>=\\]*\\le", text.text)
        if (
            chains
            and len(chains) == len(trees)
            and not _PLAIN_SYNTAX.search(text.text)
            and not has_shared_bound
        ):
            symbols = [
                symbol._replace(provenance=Provenance.ANNOTATED)
                for chain in chains
                for symbol in read_declaration(chain, reader.table)
            ]
            meaning = reader.declare(symbols).read_condition(chains)
            if meaning.is_complete and not meaning.caveats:
                return [
                    _make_hypothesis(annotation, sentence, meaning, meaning.names | {s.name for s in symbols})
                ], symbols
        try:
            contexts = read_hypotheses(
                make_excerpt(tokens) if is_latex(text.text) and tokens else annotation.excerpt
            )
        except ReadError as error:
            raise SourceError.from_read_error(error, text) from None
        if len(contexts) > 1:
            raise SourceError(
                "these hypotheses can be read in more than one way", text, "give each name its own range"
            )
        types, given = contexts[0].variables, [*split_links(each) for each in contexts[0].given]
        symbols = [
            Symbol(name, each, Provenance.ANNOTATED)
            for name, each in types.items()
            if each is not REAL or name in ("e", "pi")
        ]
        meaning = Meaning(tuple(given), types, frozenset(types))
        return [_make_hypothesis(annotation, sentence, meaning, meaning.names)], symbols

    def _read_definition(
        self, annotation: Annotation, sentence: Sentence, reader: FormulaReader
    ) -> tuple[list[Hypothesis], list[Symbol]]:
        left, right = self._parse_equation(annotation.text)
        meaning = reader.read_equation(left, right)
        if len(meaning.formulas) != 1:
            reason = meaning.caveats[0].message if meaning.caveats else "it has several readings"
            raise SourceError(f"this definition cannot be read: {reason}", annotation.text)
        defined = meaning.formulas[0].args[0]
        subjects = frozenset(filter(None, [get_head_name(defined)]))
        hypothesis = _make_hypothesis(annotation, sentence, meaning, subjects)
        return [
            replace(
                hypothesis, defined=defined, ranged=subjects if isinstance(defined, Variable) else frozenset()
            )
        ], []

    def _parse_equation(self, text: Token) -> tuple[SyntaxTree, SyntaxTree]:
        """Return the two sides of `NAME = FORMULA`, each of which is plain text or LaTeX."""
        pieces = _split_outside_brackets(text, "=")
        if len(pieces) < 2 or not all(piece.text.strip(": ") for piece in pieces):
            raise SourceError("this defines nothing", text, "write `let NAME = FORMULA`")
        sides = [
            parse_formula(
                make_excerpt(self._document.expand_macros(convert_to_latex(piece.text.rstrip(": "), piece)))
            )
            for piece in pieces
        ]
        if len(sides) > 2 or any(
            len(side) != 1 or isinstance(side[0].tree, Chain) or len(get_items(side[0].tree)) > 1
            for side in sides
        ):
            raise SourceError("each side of a definition is one term", text, "write `let NAME = FORMULA`")
        return sides[0][0].tree, sides[1][0].tree

    def _add_citations(self, citations: Citations, text: Token, reader: FormulaReader) -> Citations:
        """Add what `by \\eqref{a}, \\ref{b} with x = 1, y = 2` says. The values are for the last label."""
        references, _, assignments = text.text.partition(" with ")
        labels = [(match[1] or match[2]).strip() for match in _REFERENCE.finditer(references)]
        if (
            unknown := [label for label in labels if label not in self._store.labels]
            if labels
            else [references]
        ):
            message = f"no formula above this one has the label `{unknown[0]}`"
            raise SourceError(
                message, text, "write `by \\eqref{LABEL} with x = VALUE`", code="stale-annotation"
            )
        values: dict[str, Expr] = {}
        remainder = text._replace(text=assignments, column=text.column + len(text.text) - len(assignments))
        for assignment in _split_outside_brackets(remainder, ",") if assignments else ():
            name, value = self._parse_equation(assignment)
            term = reader.read_term(value)
            if not term.formulas or reader.get_name(name) is None:
                raise SourceError("this value cannot be read", assignment, "write `with NAME = FORMULA`")
            values[reader.get_name(name) or ""] = term.formulas[0]
        return Citations(
            (*citations.labels, *labels),
            {**citations.values, labels[-1]: values} if values else citations.values,
        )


def _make_hypothesis(
    annotation: Annotation, sentence: Sentence, meaning: Meaning, subjects: frozenset[str]
) -> Hypothesis:
    text = annotation.text
    return Hypothesis(
        AssumptionKind.ANNOTATION,
        text.text,
        text.file,
        text.line,
        sentence,
        meaning.names | subjects,
        meaning.formulas,
        meaning.types,
        subjects=subjects,
        ranged=subjects,
        real=subjects,
    )


def _split_outside_brackets(text: Token, separator: str) -> list[Token]:
    pieces, start, depth = [], 0, 0
    for offset, character in enumerate(text.text + separator):
        depth += (character in "([{") - (character in ")]}")
        if character == separator and (depth == 0 or offset == len(text.text)):
            piece = text.text[start:offset]
            pieces.append(
                text._replace(text=piece.strip(), column=text.column + offset - len(piece.lstrip()))
            )
            start = offset + 1
    return pieces
