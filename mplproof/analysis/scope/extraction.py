"""Turns the conditions, definitions, descriptions and assertions of a sentence into hypotheses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from mplproof.analysis.bounds import collect_free_variables, get_comparator, get_numeric_bound
from mplproof.analysis.context.properties import find_properties
from mplproof.analysis.prose import keywords
from mplproof.analysis.prose.clauses import ClauseRole, Link, MathClause, ParsedSentence
from mplproof.analysis.prose.commitment import is_appositive
from mplproof.analysis.prose.descriptions import (
    Description,
    ObjectKind,
    find_descriptions,
    get_subjects,
    is_modified,
)
from mplproof.analysis.prose.shapes import (
    DECLARING_RELATIONS,
    DEFINING_RELATIONS,
    collect_base_letters,
    is_definable,
    is_enumeration,
    is_symbol,
    is_symbol_list,
)
from mplproof.analysis.readings import FormulaReader, Meaning, format_tree, get_head_name
from mplproof.analysis.scope.hypotheses import Extent, Hypothesis
from mplproof.analysis.scope.table import ScopeTable
from mplproof.core.claims import AssumptionKind
from mplproof.core.expressions import Expr, Variable, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.core.typecheck import TypeCheckError
from mplproof.core.types import MatrixType, ScalarType, VectorType
from mplproof.syntax.tree import Chain, Group, Items, SyntaxTree

_INTERVAL_PREPOSITION = keywords.compile_phrases(
    r"(on|over|throughout)( the( \w+)? (interval|range))?$|in the interval$"
)
_SUPPOSING_WORDS = keywords.make_word_set("if when whenever assume assuming suppose provided")
_INTRODUCING_WORDS = keywords.make_word_set("let fix consider take choose pick given denote")


class LinkUse(Enum):
    CLAIM = auto()
    DEFINITION = auto()
    CONDITION = auto()


@dataclass(frozen=True, slots=True)
class ClauseContent:
    hypotheses: tuple[Hypothesis, ...]
    uses: dict[Link, LinkUse]  # without the links that only declare, and so have no verdict


class Extractor:
    """Reads the clauses of one sentence. `scope` tells which names are already defined or bounded."""

    def __init__(self, sentence: ParsedSentence, reader: FormulaReader, scope: ScopeTable) -> None:
        self._sentence, self._source = sentence, sentence.source
        self._reader, self._scope = reader, scope
        self._is_in_theorem = sentence.source.block.kind == "theorem"

    def read_clause(self, clause: MathClause, is_forced_claim: bool = False) -> ClauseContent:
        """`is_forced_claim` says that an annotation points at `clause`, which makes it a claim."""
        hypotheses = list(self._read_descriptions(clause))
        links = self._sentence.links[clause]
        if not clause.chain:
            hypotheses += self._read_expression(clause, is_described=bool(hypotheses))
        if is_modified(clause) and (names := self._get_subject_names(clause)):
            modified = self._make_hypothesis(clause, clause.tree, Meaning(names=names, is_complete=False))
            hypotheses.append(replace(modified, text=" ".join([modified.text, *clause.after[:4]])))
        if not clause.chain:
            return ClauseContent(tuple(hypotheses), {})
        uses: dict[Link, LinkUse] = {}
        for link in links:
            if definition := self._read_definition(link, is_forced_claim):
                hypotheses.append(definition)
                uses[link] = LinkUse.DEFINITION
        if not uses and not is_forced_claim and self._is_condition(clause):
            hypotheses.append(self._read_condition(clause))
            is_listed = clause.formula.display or not clause.is_range
            uses = {
                link: LinkUse.CLAIM if _is_arithmetic(link) else LinkUse.CONDITION
                for link in links
                if is_listed
            }
        else:
            uses = {link: uses.get(link, LinkUse.CLAIM) for link in links}
        if clause.is_range and not clause.formula.display:
            uses = {link: use for link, use in uses.items() if use is LinkUse.CLAIM}
        return ClauseContent(
            tuple(hypotheses),
            {link: use for link, use in uses.items() if link.kind not in DECLARING_RELATIONS},
        )

    def _is_condition(self, clause: MathClause) -> bool:
        if clause.role is not ClauseRole.MAIN or self._source.container in ("algorithm", "table"):
            return True
        if not clause.is_range:
            return False
        if (
            is_appositive(clause, self._is_in_theorem)
            or clause.relation_kinds[0] in DECLARING_RELATIONS
            or is_enumeration(clause.tree)
        ):
            return True
        # An asserted range is a claim only if something is known from which it could follow.
        names = self._get_subject_names(clause)
        own_subjects = [
            self._get_subject_names(c) for c in self._sentence.clauses if c.role is not ClauseRole.MAIN
        ]
        return not (
            clause.formula.display or self._is_known(names) or any(names & each for each in own_subjects)
        )

    def _get_subject_names(self, clause: MathClause) -> frozenset[str]:
        return frozenset(filter(None, map(self._reader.get_name, get_subjects(clause))))

    def _is_known(self, names: frozenset[str], is_defined: bool = False) -> bool:
        """Return whether a hypothesis in scope bounds one of `names`, or if `is_defined` defines one."""
        return any(
            not each.subjects.isdisjoint(names)
            and each.formulas
            and (not is_defined or (each.defined is not None and each.is_near(self._source)))
            and self._scope.is_in_scope(each, self._source)
            for each in self._scope.find_related(names, self._source)
        )

    def _make_hypothesis(self, clause: MathClause, tree: SyntaxTree, meaning: Meaning) -> Hypothesis:
        """Return what `tree` says, with the kind and the extent that the role of `clause` gives it."""
        block, is_condition = self._source.block, clause.role is ClauseRole.CONDITION
        has_value = "=" in clause.relation_kinds[:1] and clause.is_range
        extent = Extent.BLOCK
        if self._source.is_note or clause.remark or _is_indirect_question(clause):
            extent = Extent.SENTENCE
        elif (
            is_condition and not clause.is_persistent and block.kind != "theorem" and not block.is_assumption
        ):
            is_trailing_quantifier = clause.qualified_index is not None and clause.is_universal
            extent = Extent.SENTENCE if has_value or is_trailing_quantifier else Extent.PARAGRAPH
        elif clause.role is not ClauseRole.MAIN and not clause.is_persistent and block.kind != "theorem":
            extent = Extent.SENTENCE if clause.is_universal else Extent.PARAGRAPH
        elif is_condition and block.kind == "definition" and not block.is_assumption:
            extent = Extent.PARAGRAPH
        is_usable = clause.is_committed and not clause.is_fragment
        offset = tree.relations[0].start if isinstance(tree, Chain) else tree.start
        return Hypothesis(
            self._get_kind(clause),
            format_tree(tree),
            tree.excerpt.file,
            tree.excerpt.locate(offset)[0],
            self._source,
            meaning.names,
            meaning.formulas if is_usable else (),
            meaning.types,
            is_complete=is_usable and meaning.is_complete,
            extent=extent,
            is_universal=clause.is_universal,
            is_standing=block.is_assumption
            or (block.kind == "section" and bool(keywords.STANDING.search(self._sentence.text))),
            is_supposed=is_condition and not clause.is_universal,
            is_case=is_condition and not clause.is_persistent,
            caveats=meaning.caveats,
        )

    def _get_kind(self, clause: MathClause) -> AssumptionKind:
        """What is asserted, or said of a witness, is a step. In a theorem it is a conclusion."""
        is_explanation = (
            "where" in clause.before[-2:] and self._source.block.kind == "proof" and not clause.is_range
        )
        is_asserted = (
            clause.role is ClauseRole.MAIN and clause.chain and not is_appositive(clause, self._is_in_theorem)
        )
        is_witness_property = (
            clause.is_existential and clause.chain and not (clause.is_range or clause.is_universal)
        )
        if not (is_asserted or is_explanation or is_witness_property):
            return AssumptionKind.HYPOTHESIS
        return AssumptionKind.RESULT if self._source.block.kind == "theorem" else AssumptionKind.STEP

    def _is_introduction(self, clause: MathClause) -> bool:
        has_verb = clause.role is ClauseRole.DEFINITION and not _INTRODUCING_WORDS.isdisjoint(
            self._sentence.text.split()
        )
        is_theorem_condition = clause.role is not ClauseRole.MAIN and self._source.block.kind == "theorem"
        return (
            clause.is_universal
            or clause.is_existential
            or has_verb
            or (is_theorem_condition and clause.is_range)
        )

    def _read_condition(self, clause: MathClause) -> Hypothesis:
        meaning = self._reader.read_condition(self._share_bounds(clause))
        has_arrays = any(isinstance(each, (VectorType, MatrixType)) for each in meaning.types.values())
        if has_arrays and any(formula.operator is Operator.MEMBER for formula in meaning.formulas):
            meaning = replace(meaning, formulas=(), is_complete=False)  # an unknown set is read as finite
        hypothesis = self._make_hypothesis(clause, clause.tree, meaning)
        subjects = self._get_subject_names(clause) or _find_located_names(meaning.formulas)
        is_membership = clause.relation_kinds[0] in ("in", ":") or is_enumeration(clause.tree)
        has_numeric_bound = any(map(get_numeric_bound, hypothesis.formulas))
        is_anchored = (is_membership and hypothesis.is_complete) or has_numeric_bound
        located = hypothesis.names if clause.is_range and not is_membership else subjects
        is_real = is_membership and hypothesis.is_complete
        return replace(
            hypothesis,
            names=hypothesis.names | subjects,
            subjects=located,
            ranged=located if is_anchored else frozenset(),
            real=subjects if is_real else frozenset(),
            is_introduction=(is_anchored or is_membership)
            and clause.is_range
            and self._is_introduction(clause),
        )

    def _share_bounds(self, clause: MathClause) -> list[Chain]:
        """Return the chain of `clause`; for the second of `0 < x, y < 1`, also `0 < y` and `x < 1`."""
        assert clause.chain
        second, index = clause.chain, self._sentence.clauses.index(clause)
        previous = self._sentence.clauses[index - 1]
        first = (
            previous.chain
            if index and previous.formula is clause.formula and clause.before == (",",)
            else None
        )
        if first is None or [kind[0] for kind in (*previous.relation_kinds, *clause.relation_kinds)] != [
            "<",
            "<",
        ]:
            return [second]
        if is_symbol(first.sides[0]) or not (
            is_symbol_list(first.sides[1]) and is_symbol_list(second.sides[0])
        ):
            return [second]
        lower_bound = replace(first, sides=(first.sides[0], second.sides[0]))
        return [lower_bound, second, replace(second, sides=(first.sides[1], second.sides[1]))]

    def _read_definition(self, link: Link, is_forced_claim: bool) -> Hypothesis | None:
        """Return the definition that `link` is: by its sign, by its words, or as the first word on a name."""
        clause, block = link.clause, self._source.block
        name, body = link.tree.sides
        if link.kind == "=:" or (link.kind == ":=" and is_symbol(body) and not is_definable(name)):
            name, body = body, name
        is_signed = link.kind in DEFINING_RELATIONS or link.kind == "assign"
        is_worded = is_signed or clause.role is ClauseRole.DEFINITION or block.kind == "definition"
        is_worded = is_worded or clause.before[-1:] == ("by",) or self._source.container == "algorithm"
        head_name = self._reader.get_name(name)
        if not is_signed:
            is_first = link.kind == "=" and link.index == 0 and name.excerpt is body.excerpt
            if (
                not (is_first and head_name and is_definable(name))
                or is_forced_claim
                or is_enumeration(link.tree)
            ):
                return None
            is_new = is_symbol(name) and not self._is_known(frozenset([head_name]), is_defined=True)
            if (clause.role is ClauseRole.CONDITION and not clause.is_persistent) or not (
                is_worded or is_new
            ):
                return None
            if (
                clause.role is ClauseRole.MAIN
                and block.kind == "theorem"
                and not is_worded
                and self._is_determined(body)
            ):
                return None
        meaning = self._reader.read_equation(name, body)
        hypothesis = self._make_hypothesis(clause, link.tree, meaning)
        left = hypothesis.formulas[0].args[0] if len(hypothesis.formulas) == 1 else None
        if left is not None and any(node == left for node in walk(hypothesis.formulas[0].args[1])):
            hypothesis, left = replace(hypothesis, formulas=(), is_complete=False), None  # an assignment
        is_value = not collect_base_letters(body) and is_symbol(name)
        extent = hypothesis.extent
        if is_value and not is_worded:
            extent = Extent.SENTENCE
        elif is_value and block.kind == "section" and extent is Extent.BLOCK:
            extent = Extent.PARAGRAPH
        is_stated = is_worded or clause.role is ClauseRole.CONDITION or block.kind == "section"
        return replace(
            hypothesis,
            kind=AssumptionKind.DEFINITION if is_stated else hypothesis.kind,
            subjects=frozenset(filter(None, [get_head_name(left) if left is not None else head_name])),
            defined=left if left is not None else Variable(head_name or hypothesis.text),
            extent=extent,
            is_supposed=False,
            is_case=False,
        )

    def _is_determined(self, body: SyntaxTree) -> bool:
        """Return whether `body` is a number, so that a theorem that equates a name with it makes a claim."""
        return not collect_base_letters(body)

    def read_assertion(self, link: Link, tree: Chain, meaning: Meaning) -> Hypothesis:
        """Return the asserted relation `tree`, which is `link` or the ends of its chain, as a step."""
        hypothesis = self._make_hypothesis(link.clause, tree, meaning)
        is_implication = (
            "implies" in (link.clause.after[:1] + link.clause.before[-1:]) and link.clause.before[:-1] == ()
        )
        return replace(
            hypothesis,
            kind=AssumptionKind.RESULT if self._source.block.kind == "theorem" else AssumptionKind.STEP,
            extent=Extent.SENTENCE if self._source.is_note or is_implication else Extent.BLOCK,
            is_case=False,
        )

    def _read_expression(self, clause: MathClause, is_described: bool) -> Iterator[Hypothesis]:
        """Yield what a formula with no relation states: "for all $x$", "on $[0, 1]$"."""
        if _is_interval(clause):
            yield from self._read_interval(clause)
        elif subjects := self._get_subject_names(clause):
            is_introduced = clause.is_universal or clause.before[-1:] in (("let",), ("fix",))
            if is_introduced and not is_described:
                hypothesis = self._make_hypothesis(clause, clause.tree, Meaning(names=subjects))
                yield replace(hypothesis, subjects=subjects, is_introduction=True)

        elif not _SUPPOSING_WORDS.isdisjoint(clause.before[-3:]) or clause.before[-1:] == ("probability",):
            names = self._reader.read_term(clause.tree).names
            yield self._make_hypothesis(clause, clause.tree, Meaning(names=names, is_complete=False))

    def _read_interval(self, clause: MathClause) -> Iterator[Hypothesis]:
        """The interval is the range of the sentence's variable, if it has only one."""
        claims = [other.chain for other in self._sentence.clauses if other.chain and not other.is_range]
        meanings = [self._reader.read_condition([chain]) for chain in claims]
        types = {**meaning.types for meaning in meanings}
        names = {name for name in types if isinstance(types[name], ScalarType)} - self._reader.read_term(
            clause.tree
        ).names
        meaning = Meaning(names=frozenset(names), is_complete=False)
        if len(names) == 1:
            meaning = self._reader.read_interval(Variable(min(names)), clause.tree)
        located = frozenset(names if meaning.is_complete else ())
        extent = Extent.PARAGRAPH if clause.qualified_index is None else Extent.SENTENCE
        hypothesis = self._make_hypothesis(clause, clause.tree, meaning)
        yield replace(hypothesis, subjects=located, ranged=located, real=located, extent=extent, is_case=True)

    def _read_descriptions(self, clause: MathClause) -> Iterator[Hypothesis]:
        for description in find_descriptions(self._sentence.clauses, self._sentence.clauses.index(clause)):
            for subject in description.subjects:
                yield self._read_description(clause, description, subject)

    def _read_description(
        self, clause: MathClause, description: Description, subject: SyntaxTree
    ) -> Hypothesis:
        term = self._reader.read_subject(subject)
        name = self._reader.get_name(subject)
        subjects = frozenset([name] if name else ())
        formulas, types = [], dict(term.types)
        if term.formulas:
            value = term.formulas[0]
            is_scalar = self._reader.is_scalar(term)
            formulas += [
                make_relation(value, comparator, bound)
                for comparator, bound in description.bounds
                if is_scalar
            ]
            ends = [self._reader.read_term(end) for end in description.interval]
            if ends and all(end.formulas for end in ends):
                formulas += [
                    make_relation(ends[0].formulas[0], "<", value),
                    make_relation(value, "<", ends[1].formulas[0]),
                ]
            words = [
                part if isinstance(part, str) else self._reader.read_term(part) for part in description.phrase
            ]
            types = {**{**word.types for word in words if not isinstance(word, str)}, **types}
            try:
                phrase = [*([word] if isinstance(word, str) else word.formulas[:1]) for word in words]
                formulas += find_properties(phrase, value, types)
            except TypeCheckError:
                pass
        meaning = Meaning(
            tuple(formulas),
            types,
            subjects | collect_free_variables(formulas),
            is_complete=description.is_understood,
        )
        hypothesis = self._make_hypothesis(clause, subject, meaning)
        is_asserted = (
            description.is_predicate
            and clause.role is ClauseRole.MAIN
            and self._source.block.kind != "section"
        )
        asserted_kind = AssumptionKind.RESULT if self._source.block.kind == "theorem" else AssumptionKind.STEP
        is_typed = description.kind is not None or description.is_random
        is_ranged = (description.is_understood and is_typed) or bool(
            description.bounds or description.interval
        )
        is_indefinite = (
            description.phrase[0] in ("a", "an", "any", "the", "arbitrary") or not description.is_predicate
        )
        return replace(
            hypothesis,
            kind=asserted_kind if is_asserted else AssumptionKind.HYPOTHESIS,
            text=f"{hypothesis.text} ({description.text})",
            subjects=subjects,
            ranged=subjects if is_ranged and hypothesis.is_complete else frozenset(),
            real=subjects if description.kind is ObjectKind.REAL else frozenset(),
            is_introduction=self._is_introduction(clause) and (is_indefinite or is_typed),
        )


def _is_indirect_question(clause: MathClause) -> bool:
    """Return whether "if" has no consequent to follow, as in "it is open if $F$"."""
    return len(clause.before) > 1 and clause.before[-1] == "if" and not clause.after


def _is_interval(clause: MathClause) -> bool:
    tree = clause.tree
    is_pair = isinstance(tree, Group) and tree.opener.kind in "([" and isinstance(tree.content, Items)
    return is_pair and bool(_INTERVAL_PREPOSITION.search(" ".join(clause.before)))


def _is_arithmetic(link: Link) -> bool:
    """Return whether `link` continues a chain with a calculation in numbers, which no condition would do."""
    return link.index > 0 and link.kind in ("=", "approx") and not collect_base_letters(link.tree)


def _find_located_names(formulas: Sequence[Expr]) -> frozenset[str]:
    """Return the variable that `formulas` locate: x in `0 < x <= 1/L`, in `|x| <= 1` and in `x <= 2 y`."""
    comparisons = [formula for formula in formulas if get_comparator(formula)]
    terms = [second.args[0] for second in comparisons[1:]] or [formula.args[0] for formula in comparisons]
    terms = [term.args[0] if term.operator is Operator.ABS else term for term in terms]
    return frozenset(term.name for term in terms if isinstance(term, Variable))
