"""Finds the links to which each annotation applies."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from mplproof.analysis.prose.clauses import ClauseRole, Link, MathClause, ParsedSentence
from mplproof.analysis.prose.shapes import collect_letters
from mplproof.core.claims import same_file
from mplproof.documents.annotations import Annotation
from mplproof.documents.formats import PAPER_SUFFIXES
from mplproof.documents.loading import LoadedDocument
from mplproof.documents.model import Block, Formula
from mplproof.documents.tokens import SourceError, Token

_LINE_RANGE = re.compile(r"(?:(?P<file>.+):)?(?:lines? )?(?P<first>\d{1,9})(?:-(?P<last>\d{1,9}))?")
_PROOF_TARGET = re.compile(r"proof(?: (?:at |of )?(.+))?", re.IGNORECASE)
MAX_FORMULAS_AFTER_COMMENT = 20


class LinkAnnotations(NamedTuple):
    general: tuple[Annotation, ...] = ()  # for its proof or its file
    own: tuple[Annotation, ...] = ()  # for its formula

    def select(self, kind: str) -> list[Annotation]:
        return [annotation for annotation in (*self.general, *self.own) if annotation.kind == kind]


def attach_annotations(
    document: LoadedDocument, sentences: Sequence[ParsedSentence]
) -> tuple[dict[Link, LinkAnnotations], list[SourceError]]:
    """Return the annotations of each link that has any, and an error for each that applies to no link."""
    attached: defaultdict[Link, LinkAnnotations] = defaultdict(LinkAnnotations)
    errors = []
    finder = _TargetFinder(document, sentences) if document.annotations else None
    for annotation in document.annotations if finder else ():
        try:
            links, is_general = finder.find_links(annotation) if finder else ([], False)
        except SourceError as error:
            errors.append(error)
            continue
        for link in links:
            general, own = attached[link]
            attached[link] = (
                LinkAnnotations((*general, annotation), own)
                if is_general
                else LinkAnnotations(general, (*own, annotation))
            )
    return dict(attached), errors


class _TargetFinder:
    def __init__(self, document: LoadedDocument, sentences: Sequence[ParsedSentence]) -> None:
        self._main_file, self._comment_blocks = str(document.path), document.comment_blocks
        self._links = [*sentence.all_links for sentence in sentences]
        self._formulas = [*sentence.source.formulas for sentence in sentences]
        self._host_indices = {
            comment: index for index, formula in enumerate(self._formulas) for comment in formula.comments
        }
        self._links_by_formula: defaultdict[Formula, list[Link]] = defaultdict(list)
        for link in self._links:
            self._links_by_formula[link.clause.formula].append(link)
        self._has_base_comment = False

    def find_links(self, annotation: Annotation) -> tuple[list[Link], bool]:
        """Return the links of `annotation`, and whether it is for a whole proof or file."""
        target, comment = annotation.target, annotation.source
        proof = _PROOF_TARGET.fullmatch(target)
        is_general = bool(proof) or not target or target.lower() == "file" or _is_file_name(target)
        if comment not in self._comment_blocks:
            links = (
                self._find_in_proof_at(proof[1] or "", comment) if proof else self._find_at(target or "file")
            )
        elif proof:
            links = self._find_in_proof(self._comment_blocks[comment], comment)
        elif target:
            links = [link for link in self._links if comment.file in (self._main_file, link.file)]
        elif annotation.kind == "log":
            links = self._find_after(comment) if self._has_base_comment else self._links
            self._has_base_comment = True
        else:
            links, is_general = self._find_next(comment), False
        if not links and not is_general:
            where = f"at `{target}`" if target else "after this comment"
            raise SourceError(f"there is no relation {where}", comment, code="stale-annotation")
        if not is_general and annotation.kind in ("for", "let"):
            links = _select_intended(links, annotation)
        return links, is_general

    def _find_after(self, comment: Token) -> list[Link]:
        later_formulas = self._formulas[self._host_indices.get(comment, len(self._formulas)) :]
        return [*self._links_by_formula[formula] for formula in later_formulas]

    def _find_next(self, comment: Token) -> list[Link]:
        """Return the links of the row after `comment`, or of the first line after it that has a claim."""
        if comment not in self._host_indices:
            return []
        index = self._host_indices[comment]
        host = self._formulas[index]
        if comment in host.tokens:
            links = self._links_by_formula[host]
            later_lines = (link.line for link in links if link.line >= comment.line)
            line = next(later_lines, links[-1].line if links else 0)
            return [link for link in links if link.line == line]
        while index and _get_start(self._formulas[index - 1]) == _get_start(host):
            index -= 1
        links = []
        for _, formulas in groupby(self._formulas[index : index + MAX_FORMULAS_AFTER_COMMENT], _get_start):
            links += [*self._links_by_formula[formula] for formula in formulas]
            if any(_looks_like_claim(link.clause) for link in links):
                return links
        return [link for link in links if _get_start(link.clause.formula) == _get_start(host)]

    def _find_at(self, target: str) -> list[Link]:
        if target.lower() == "file":
            return self._links
        if _is_file_name(target):
            return [link for link in self._links if same_file(link.file, target)]
        if labelled := list(self._find_labelled(target.removeprefix("(").removesuffix(")"))):
            return labelled
        if (match := _LINE_RANGE.fullmatch(target)) is None:
            return []
        lines = range(int(match["first"]), int(match["last"] or match["first"]) + 1)
        links = [link for link in self._links if same_file(link.file, match["file"] or self._main_file)]
        return [link for link in links if link.line in lines] or [
            link for link in links if link.clause.formula.start.line in lines
        ]

    def _find_labelled(self, label: str) -> Iterator[Link]:
        return (link for link in self._links if link.clause.formula.labels and label in get_labels(link))

    def _find_in_proof_at(self, target: str, comment: Token) -> list[Link]:
        blocks = [link.sentence.block for link in self._find_at(target)]
        proofs = dict.fromkeys(link.sentence.block for link in self._links)
        blocks += [block for block in proofs if block.proves and target in block.proves.labels]
        if not blocks:
            suggestion = "write `proof at FILE:LINE: ...`"
            raise SourceError(
                f"there is no proof at `{target}`", comment, suggestion, code="stale-annotation"
            )
        return self._find_in_proof(blocks[0], comment)

    def _find_in_proof(self, block: Block, comment: Token) -> list[Link]:
        if block.kind == "section" and comment in self._host_indices:  # it may stand just before the proof
            links = self._links_by_formula[self._formulas[self._host_indices[comment]]]
            block = links[0].sentence.block if links else block
        if block.kind == "section":
            raise SourceError("this is not in a proof", comment, code="stale-annotation")
        return [
            link
            for link in self._links
            if block in (link.sentence.block, link.sentence.block.parent, link.sentence.block.proves)
        ]


def get_labels(link: Link) -> list[str]:
    """Return the labels and tags of the row of `link`, or of its display if they are all on one line."""
    labels = link.clause.formula.labels
    lines = sorted({token.line for _, token in labels})
    row_line = lines[0] if len(lines) == 1 else next((line for line in lines if line >= link.line), None)
    return [label for label, token in labels if token.line == row_line]


def _is_file_name(target: str) -> bool:
    return target.lower().endswith(PAPER_SUFFIXES)


def _get_start(formula: Formula) -> tuple[str, int]:
    return formula.start.file, formula.start.line


def _looks_like_claim(clause: MathClause) -> bool:
    return clause.role is not ClauseRole.CONDITION and (clause.formula.display or not clause.is_range)


def can_become_claim(clause: MathClause) -> bool:
    """Return whether an annotation can make a claim of `clause`."""
    return clause.role is not ClauseRole.CONDITION or not clause.is_range


def _rank_as_claim(clause: MathClause) -> int:
    """`x < y` ranks between a longer assertion and a definition."""
    if clause.role is not ClauseRole.MAIN:
        return int(can_become_claim(clause))
    return 3 if not clause.is_range else 2 if len(collect_letters(clause.tree)) > 1 else 1


def _select_intended(links: Sequence[Link], annotation: Annotation) -> list[Link]:
    """Return those of `links` that are most like claims, and share a name with `annotation`."""
    best_rank = max((_rank_as_claim(link.clause) for link in links), default=0)
    claims = [link for link in links if _rank_as_claim(link.clause) == best_rank]
    names = set(re.findall("[A-Za-z]+", annotation.text.text.replace(r"\var", " ")))
    formulas = {link.clause.formula for link in claims if not names.isdisjoint(collect_letters(link.tree))}
    return [link for link in claims if link.clause.formula in formulas] or claims
