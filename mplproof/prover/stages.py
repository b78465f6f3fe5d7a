"""Merges lazily generated tactics by cost, so that expensive generators run only when they are needed."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from operator import attrgetter

from mplproof.core.traversal import CaptureError
from mplproof.kernel.errors import KernelError
from mplproof.prover.search_tree import Tactic

# A generator of tactics, with the cost at which it starts.
type Stage = tuple[float, Callable[[], Iterable[Tactic]]]


def merge_stages(stages: list[Stage]) -> Iterator[Tactic]:
    """Yield the tactics of `stages` by cost. A stage starts only when the search reaches its cost."""
    ready: list[Tactic] = []
    seen_keys = set()
    for cost, stage in sorted(stages, key=lambda stage: stage[0]):
        while ready and ready[0].cost <= cost:
            yield ready.pop(0)
        yield Tactic(cost)
        with suppress(KernelError, CaptureError):
            for tactic in stage():
                if tactic.calls and (key := (tuple(tactic.calls), tactic.context)) not in seen_keys:
                    seen_keys.add(key)
                    if tactic.cost <= cost:
                        yield tactic
                    else:
                        ready.append(tactic)
        ready.sort(key=attrgetter("cost"))
    yield from ready
