"""Caches the links of a paper whose verdict is `skipped` or `needs`.

They are most of its links, and have no proof to replay, so the next run needs no worker for them.
"""

from mplproof.certificates.codec import encode_value
from mplproof.core.claims import Claim, LinkContext, Role
from mplproof.core.evidence import Verdict
from mplproof.core.results import Result
from mplproof.core.statements import Statement
from mplproof.runner.cache import Cache

_CACHED_VERDICTS = ("skipped", "needs")

# The verdict, its statement, message and code, the link's role, and the indices of the assumptions used.
type _Entry = tuple[Verdict, Statement | None, str, str, Role, tuple[int, ...]]


def _make_key(claim: Claim) -> object:
    """Return everything that the verdict on `claim` depends on, which excludes line numbers."""
    context = claim.link or LinkContext()
    premises = [
        (
            each.text,
            each.variable,
            each.kind,
            each.is_substitutable,
            encode_value(each.formulas),
            repr(each.variables),
        )
        for each in (*claim.assumed, *context.candidates)
    ]
    findings = [each[:2] for each in (*context.caveats, *context.diagnostics)]
    flags = [
        sorted(value) if isinstance(value, frozenset) else value
        for value in context._replace(caveats=(), diagnostics=(), candidates=())
    ]
    return "unchecked", claim.excerpt.text, encode_value(claim.readings), premises, findings, flags


def store_result(claim: Claim, result: Result, cache: Cache) -> None:
    if result.verdict in _CACHED_VERDICTS:
        used = tuple([index for index, each in enumerate(claim.assumed) if each in result.claim.assumed])
        entry: _Entry = result.verdict, result.statement, result.message, result.code, result.claim.role, used
        cache.put(_make_key(claim), entry)


def load_result(claim: Claim, cache: Cache) -> Result | None:
    entry: _Entry | None = cache.get(_make_key(claim))
    if entry is None or entry[0] not in _CACHED_VERDICTS:
        return None
    verdict, statement, message, code, role, used = entry
    assumed = tuple([claim.assumed[index] for index in used])
    return Result(claim._replace(assumed=assumed, role=role), verdict, statement, None, message, code=code)
