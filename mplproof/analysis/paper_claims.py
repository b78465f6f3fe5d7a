"""A document to claims: one for each link of each chain, read sentence by sentence."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

from mplproof.analysis.annotations.meanings import AnnotationReader
from mplproof.analysis.annotations.targets import (
    LinkAnnotations,
    attach_annotations,
    can_become_claim,
    get_labels,
)
from mplproof.analysis.declarations import DeclarationTable
from mplproof.analysis.excerpts import isolate_link
from mplproof.analysis.link_claims import ClaimBuilder, LinkInput
from mplproof.analysis.lints import find_suspicions
from mplproof.analysis.prose.clauses import ClauseRole, Link, MathClause, ParsedSentence, Remark
from mplproof.analysis.prose.sentences import parse_sentences
from mplproof.analysis.prose.shapes import COMPARISONS, collect_letters
from mplproof.analysis.scope.cases import (
    dismiss_cases,
    end_cases,
    forget_pieces,
    mark_case,
    select_governing_clauses,
    select_quantifiers,
)
from mplproof.analysis.scope.extraction import ClauseContent, Extractor, LinkUse
from mplproof.analysis.scope.hypotheses import Hypothesis
from mplproof.analysis.scope.premise_store import PremiseStore
from mplproof.analysis.scope.selection import select_hypotheses
from mplproof.analysis.scope.steps import combine_relations, generalize, is_self_contained
from mplproof.analysis.scope.table import ScopeTable
from mplproof.analysis.summary import find_standard_functions, summarize_document
from mplproof.analysis.suspicions import SuspicionTable
from mplproof.core.claims import SKIP_ANNOTATION_CODE, Claim, Diagnostic, LinkContext, Problem, Role
from mplproof.core.source import Location
from mplproof.documents.loading import LoadedDocument
from mplproof.documents.model import Block
from mplproof.documents.tokens import SourceError, make_excerpt
from mplproof.syntax.clauses import make_link


def read_paper(document: LoadedDocument) -> Iterator[Claim]:
    """Yield the problems of `document` as a whole, and then its links in order."""
    sentences = parse_sentences(document.sentences)
    annotations, errors = attach_annotations(document, sentences)
    yield from _report_problems([*document.errors, *errors], "claim")
    yield from _report_problems(document.warnings, "lint")
    reader = _DocumentReader(document, sentences, annotations)
    for sentence in sentences:
        yield from _SentenceReader(reader, sentence).read()
    yield from _report_problems(reader.annotation_reader.errors, "claim")


def _report_problems(errors: Iterable[SourceError], role: Role) -> Iterator[Claim]:
    by_position = {(error.token.file, error.token.line, error.token.column): error for error in errors}
    for (file, line, column), error in by_position.items():
        claim_id = f"{PurePath(file).name}:{line}:{column}"
        yield Claim(
            claim_id,
            file,
            line,
            make_excerpt([error.token]),
            problem=error.problem,
            role=role,
            link=LinkContext(),
        )


class _DocumentReader:
    """The state that passes from one sentence to the next."""

    def __init__(
        self,
        document: LoadedDocument,
        sentences: Sequence[ParsedSentence],
        annotations: dict[Link, LinkAnnotations],
    ) -> None:
        self.sentences, self.annotations = sentences, defaultdict(LinkAnnotations, annotations)
        self.summary = summarize_document(sentences)
        self.declarations = DeclarationTable(sentences)
        self.scope = ScopeTable()
        self.store = PremiseStore(self.scope)
        self.builder = ClaimBuilder(self.scope, self.store, self.summary)
        self.annotation_reader = AnnotationReader(document, self.store)
        self.suspicions = SuspicionTable(find_suspicions(document.sentences))
        self.standard_functions = find_standard_functions(document)
        self.comment_format = document.format_annotation("{}")
        self.concluded_blocks: set[Block] = set()
        self._id_counts: Counter[str] = Counter()

    def make_id(self, file: str, line: int) -> str:
        stem = f"{PurePath(file).name}:{line}"
        self._id_counts[stem] += 1
        return stem if self._id_counts[stem] == 1 else f"{stem}.{self._id_counts[stem]}"


class _SentenceReader:
    def __init__(self, document: _DocumentReader, sentence: ParsedSentence) -> None:
        self._document, self._sentence, self._source = document, sentence, sentence.source
        self._scope, self._store = document.scope, document.store

    def read(self) -> list[Claim]:
        sentence, document = self._sentence, self._document
        negations = end_cases(sentence, self._scope)
        claims: dict[Link, Claim] = {}
        stated: list[Hypothesis] = []
        if sentence.clauses:
            stated_base = document.summary.log_base and document.summary.log_base.text.split()[-1]
            reader = document.declarations.make_reader(sentence, stated_base)
            self._reader = replace(reader, standard_functions=document.standard_functions)
            self._extractor = Extractor(sentence, self._reader, self._scope)
            contents = self._read_contents()
            uses = {**content.uses for content in contents.values()}
            links = [link for link in sentence.all_links if link in uses]
            diagnostics = document.suspicions.assign(
                sorted(links, key=lambda link: uses[link] is not LinkUse.CLAIM)
            )
            claims = {link: self._start_claim(link, diagnostics[link]) for link in links}
            for clause in sorted(sentence.clauses, key=lambda each: not each.is_reason):
                governing = select_governing_clauses(clause, sentence.clauses)
                local = [*negations, *[*contents[other].hypotheses for other in governing]]
                claims |= self._read_links(clause, contents[clause], local, claims)
            stated = [
                *contents[each].hypotheses for each in sentence.clauses if each.remark is not Remark.EXAMPLE
            ]
        if self._source.container in ("", "algorithm"):
            for hypothesis in (*negations, *stated):
                self._scope.add(hypothesis)
        dismiss_cases(sentence, stated, self._scope)
        return [*claims.values(), *document.suspicions.report_unattached(sentence, document.make_id)]

    def _read_contents(self) -> dict[MathClause, ClauseContent]:
        """Read the hypotheses of each clause, and offer them to the formula index."""
        sentence, contents = self._sentence, {}
        has_conclusion = self._source.block in self._document.concluded_blocks
        for clause in sentence.clauses:
            own = [*self._document.annotations[link].own for link in sentence.links[clause]]
            is_forced = can_become_claim(clause) and any(each.kind in ("for", "let") for each in own)
            content = self._extractor.read_clause(clause, is_forced)
            marked = [mark_case(each, sentence, self._scope, has_conclusion) for each in content.hypotheses]
            contents[clause] = replace(content, hypotheses=tuple(marked))
        stated = [*content.hypotheses for content in contents.values()]
        for clause, content in contents.items():
            is_defining = any(each.defined is not None for each in content.hypotheses)
            select = (
                select_quantifiers
                if clause.role is not ClauseRole.MAIN and not is_defining
                else select_governing_clauses
            )
            governing = [*contents[other].hypotheses for other in select(clause, sentence.clauses)]
            hypotheses = [forget_pieces(each, sentence, stated, self._scope) for each in content.hypotheses]
            if clause.chain and not (clause.is_range and clause.is_universal):
                hypotheses = [generalize(each, clause, sentence, governing) for each in hypotheses]
            contents[clause] = replace(content, hypotheses=tuple(hypotheses))
            for hypothesis in hypotheses:
                if hypothesis.is_asserted:
                    continue  # the store receives it after its own links are read
                self._store.add(hypothesis, [*get_labels(link) for link in sentence.links[clause]])
        return contents

    def _start_claim(self, link: Link, diagnostics: Sequence[Diagnostic]) -> Claim:
        block = link.sentence.block
        where = [f"{block.proves.name}, proof" if block.proves else block.name]
        where += [
            f"({tag})"
            for tag, token in link.clause.formula.labels
            if (token.text, token.line) == (r"\tag", link.line)
        ]
        annotations = self._document.annotations[link]
        codes = [*each.text.text.replace(",", " ").split() for each in annotations.select("ignore")]
        diagnostics = [each for each in diagnostics if each.code not in codes]
        context = LinkContext(
            diagnostics=() if annotations.select("skip") else tuple(diagnostics),
            silenced=frozenset(codes),
            comment_format=self._document.comment_format,
        )
        claim_id = self._document.make_id(link.file, link.line)
        excerpt = isolate_link(link.tree).excerpt
        return Claim(claim_id, link.file, link.line, excerpt, where=" ".join(where).strip(), link=context)

    def _read_links(
        self, clause: MathClause, content: ClauseContent, local: list[Hypothesis], claims: dict[Link, Claim]
    ) -> dict[Link, Claim]:
        """Return the claims of the links of `clause`, and record what it asserts for later links."""
        results = {}
        for link, use in content.uses.items():
            if use is LinkUse.CLAIM:
                self._document.concluded_blocks.add(self._source.block)
                results[link] = self._read_claim(link, claims[link], local)
            elif use is LinkUse.CONDITION and _may_hold_by_itself(link):
                claim = self._read_claim(link, claims[link], local)
                context = (claim.link or LinkContext())._replace(is_supposed=True, candidates=())
                results[link] = (
                    claim._replace(link=context) if claim.readings else claim._replace(role="condition")
                )
            else:
                role: Role = "definition" if use is LinkUse.DEFINITION else "condition"
                results[link] = _leave_unchecked(claims[link], link, role, role, f"it is a {role}")
        asserted = [link for link, use in content.uses.items() if use is LinkUse.CLAIM]
        spans = [[link] for link in asserted]
        if asserted and len(content.uses) == len(clause.relation_kinds) > 1:
            spans.append(list(content.uses))
        for links in spans:
            if step := self._make_step(links, local, results):
                self._store.add(step, [*get_labels(link) for link in links])
        labels = [*get_labels(link) for link in self._sentence.links[clause]]
        for hypothesis in content.hypotheses:
            if hypothesis.is_asserted:
                self._store.add(hypothesis, labels)
        return results

    def _read_claim(self, link: Link, claim: Claim, local: Sequence[Hypothesis]) -> Claim:
        document = self._document
        annotations = document.annotations[link]
        if skips := annotations.select("skip"):
            reason = ": ".join(filter(None, ("an annotation skips it", skips[0].text.text)))
            return _leave_unchecked(claim, link, "skipped", SKIP_ANNOTATION_CODE, reason)
        if link.clause.is_fragment:
            return _leave_unchecked(
                claim, link, "skipped", "unclear-side", "it is not clear where one of its sides ends"
            )
        reader, local, citations = document.annotation_reader.apply(link, annotations, self._reader, local)
        tree = isolate_link(link.tree)
        meanings = reader.read_link(tree)
        if claim.link and all(meaning.diagnostics for meaning in meanings):
            diagnostics = [each for each in meanings[0].diagnostics if each.code not in claim.link.silenced]
            claim = claim._replace(
                link=claim.link._replace(diagnostics=(*diagnostics, *claim.link.diagnostics))
            )
        if problem := meanings[0].problem:
            return _leave_unchecked(claim, link, "skipped", problem.code, problem.message)
        sentences = document.sentences[self._sentence.position : self._sentence.position + 2]
        source = LinkInput(link, tree, sentences, meanings, local, annotations, citations, reader)
        built, selection = document.builder.build(claim, source)
        for hypothesis in selection.explicit:
            if meanings[0].formulas[0] in hypothesis.formulas and not hypothesis.is_annotation:
                return _leave_unchecked(
                    claim, link, "condition", "condition", f"it repeats line {hypothesis.line}"
                )
        return built

    def _make_step(
        self, links: Sequence[Link], local: Sequence[Hypothesis], claims: dict[Link, Claim]
    ) -> Hypothesis | None:
        """Return the relation between the ends of the consecutive `links`, as a premise of later links."""
        clause = links[0].clause
        index = combine_relations([link.kind for link in links]) if len(links) > 1 else 0
        if index is None or not clause.is_committed:
            return None
        tree = make_link(links[0].tree.sides[0], links[index].tree.relations[0], links[-1].tree.sides[1])
        tree = isolate_link(tree if links[1:] else links[0].tree)
        meanings = self._reader.read_link(tree)
        if len(meanings) > 1 or meanings[0].problem or not meanings[0].is_reliable:
            return None
        step = self._extractor.read_assertion(links[0], tree, meanings[0])
        selection = select_hypotheses(step.names, self._source, local, self._scope)
        step = generalize(step, clause, self._sentence, [*selection.in_scope])
        if not step.formulas or is_self_contained(step.formulas[0], step, selection.ranged):
            return None
        is_annotated = any(
            claims[link].is_annotated for link in links
        )  # then it was proved under more hypotheses
        link_ids = [claims[link].id for link in links if claims[link].role != "definition"]
        return replace(step, link_ids=() if is_annotated else tuple(link_ids))


def _may_hold_by_itself(link: Link) -> bool:
    """The words may mislead, so a display or a likely identity is tried although it reads as a condition."""
    left, right = map(collect_letters, link.tree.sides)
    is_plausible = link.kind in COMPARISONS and (
        left == right or (link.clause.formula.display and bool(left & right))
    )
    return is_plausible and not link.sentence.container and not link.clause.is_range


def _leave_unchecked(claim: Claim, link: Link, role: Role, code: str, reason: str) -> Claim:
    span = link.tree.relations[0].span
    return claim._replace(
        role=role, problem=Problem(reason, Location(link.tree.excerpt, span, span), code=code)
    )
