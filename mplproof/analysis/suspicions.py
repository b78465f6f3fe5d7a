"""Assigns the diagnostics of the lints to the links that contain them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from mplproof.analysis.prose.clauses import Link, ParsedSentence
from mplproof.analysis.prose.shapes import is_symbol
from mplproof.core.claims import Claim, Diagnostic, LinkContext, Problem
from mplproof.core.source import Excerpt


class SuspicionTable:
    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self._pending: defaultdict[Excerpt, list[Diagnostic]] = defaultdict(list)
        for diagnostic in diagnostics:
            if diagnostic.location:
                self._pending[diagnostic.location.excerpt].append(diagnostic)

    def assign(self, links: Sequence[Link]) -> dict[Link, list[Diagnostic]]:
        """Remove the diagnostics within `links`, and return those of each. The first that has one takes it.

        A near identity at a side of two links may be about either, so both get it.
        """
        assigned: dict[Link, list[Diagnostic]] = {link: [] for link in links}
        for excerpt in dict.fromkeys(link.tree.excerpt for link in links):
            for diagnostic in self._pending.pop(excerpt, ()):
                offset = diagnostic.location.span[0] if diagnostic.location else -1
                owners = [
                    link
                    for link in links
                    if link.tree.excerpt == excerpt and link.tree.start <= offset < link.tree.end
                ]
                is_shared = diagnostic.code == "near-identity" and not any(
                    is_symbol(each.tree.sides[0]) for each in owners
                )
                if (
                    diagnostic.code == "near-identity"
                    and len(owners) == 1
                    and is_symbol(owners[0].tree.sides[0])
                ):
                    following = [
                        each for each in links if each.clause is owners[0].clause and each.index == 1
                    ]
                    owners = following or owners  # a name and its value cannot nearly be an identity
                for link in owners if is_shared else owners[:1]:
                    assigned[link].append(diagnostic)
                if not owners:
                    self._pending[excerpt].append(diagnostic)
        return assigned

    def report_unattached(
        self, sentence: ParsedSentence, make_id: Callable[[str, int], str]
    ) -> Iterator[Claim]:
        """Yield a claim with no statement for each diagnostic in `sentence` that no link has taken."""
        for excerpt in dict.fromkeys(clause.tree.excerpt for clause in sentence.clauses):
            for diagnostic in self._pending.pop(excerpt, ()):
                line, _ = excerpt.locate(diagnostic.location.span[0] if diagnostic.location else 0)
                yield Claim(
                    make_id(excerpt.file, line),
                    excerpt.file,
                    line,
                    excerpt,
                    problem=Problem(diagnostic.message, diagnostic.location, code=diagnostic.code),
                    role="skipped",
                    link=LinkContext(diagnostics=(diagnostic,)),
                )
