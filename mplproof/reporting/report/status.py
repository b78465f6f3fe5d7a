"""The status of each lemma and theorem, computed from the verdicts on the steps that it uses."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from mplproof.core.evidence import Outcome
from mplproof.core.results import FINDINGS, Repair, Result

type State = Literal["holds", "corrected", "unchecked", "fails"]
STATE_LABELS: dict[State, str] = {
    "holds": "stands as printed",
    "corrected": "stands after corrections",
    "unchecked": "rests on steps that no machine checked",
    "fails": "fails",
}


class Status(NamedTuple):
    """The steps that a result depends on and that are not proved, as indices into the results."""

    failing: tuple[int, ...] = ()  # false, with no correction
    corrected: tuple[int, ...] = ()
    unchecked: tuple[int, ...] = ()  # assumed, undecided, or false with an undecided supplied correction
    caveats: tuple[str, ...] = ()  # what else is unchecked, in words

    @property
    def state(self) -> State:
        if self.failing:
            return "fails"
        if self.unchecked or self.caveats:
            return "unchecked"
        return "corrected" if self.corrected else "holds"


def is_boundary_case(result: Result) -> bool:
    """Return whether `result` is undefined on a boundary, and proved everywhere else."""
    match result.outcome:
        case Outcome(verdict="undefined", extent="boundary", elsewhere=(_, Outcome(verdict="proved"))):
            return result.verdict == "undefined"
    return False


def find_proved_repair(result: Result) -> Repair | None:
    """Return a proved correction: the one that the file supplies, or else the first that was found."""
    proved = [repair for repair in result.repairs if repair.verdict == "proved"]
    supplied = [repair for repair in proved if repair.origin == "supplied"]
    return next(iter(supplied or proved), None)


class DependencyGraph:
    """What each of `results` uses. A result is identified by its index, since two files may share an id."""

    def __init__(self, results: Sequence[Result]) -> None:
        self.results = results
        self._indices: dict[tuple[str | None, str], int] = {}
        self._corrected_indices: dict[str, int] = {}
        for index, result in enumerate(results):
            for file in (result.claim.file, None):
                self._indices.setdefault((file, result.claim.id), index)
            self._corrected_indices |= {correction.id: index for correction in result.claim.corrections}

    def find_index(self, name: str, file: str) -> int | None:
        """Return the entry with the id `name`, preferably in `file`. A correction's id gives its claim."""
        fallback = self._indices.get((None, name), self._corrected_indices.get(name))
        return self._indices.get((file, name), fallback)

    def _list_direct_uses(self, index: int) -> list[int]:
        claim = self.results[index].claim
        used_indices = [self.find_index(name, claim.file) for name in (*claim.uses, *claim.premises)]
        return [used for used in used_indices if used is not None]

    def list_steps(self, index: int) -> list[int]:
        """Return all that the printed proof of `index` uses, down to and including other lemmas."""
        return sorted(self._find_reachable(index, is_traversable=lambda result: not result.claim.lemma))

    def compute_status(self, index: int) -> Status:
        """A formula has its own verdict, whatever its proof. A result in words depends on its steps."""
        is_derived = _depends_on_steps(self.results[index])
        step_indices = self._find_reachable(index, _depends_on_steps) if is_derived else set()
        failing, corrected, unchecked, caveats = list[int](), list[int](), list[int](), list[str]()
        for step_index in sorted(step_indices | {index}):
            step = self.results[step_index]
            if _depends_on_steps(step):
                caveats += self._list_caveats(step_index)
            if step.verdict not in FINDINGS:
                if not step.proved and step.claim.role != "result":
                    unchecked.append(step_index)
            elif find_proved_repair(step) or is_boundary_case(step):
                corrected.append(step_index)
            elif any(
                repair.origin == "supplied" and repair.verdict not in FINDINGS for repair in step.repairs
            ):
                unchecked.append(step_index)
            else:
                failing.append(step_index)
        corrected_steps = [self.results[step_index] for step_index in corrected if step_index != index]
        if ids := [step.claim.id for step in corrected_steps if _has_only_found_correction(step)]:
            caveats.append(f"that the corrections found for {', '.join(ids)} serve the proof")
        return Status(tuple(failing), tuple(corrected), tuple(unchecked), tuple(dict.fromkeys(caveats)))

    def _list_caveats(self, index: int) -> Iterator[str]:
        claim = self.results[index].claim
        for name in claim.uses:
            if self.find_index(name, claim.file) is None:
                yield f"{name}, which is not among the claims that were read"
        if claim.role == "result" and not claim.uses:
            yield f"{claim.title or claim.id}, which names no steps"
        if index in self._find_reachable(index, _depends_on_steps):
            yield f"{claim.title or claim.id}, which depends on itself"

    def _find_reachable(self, start: int, is_traversable: Callable[[Result], bool]) -> set[int]:
        visited: set[int] = set()
        stack = self._list_direct_uses(start)
        while stack:
            if (index := stack.pop()) not in visited:
                visited.add(index)
                if is_traversable(self.results[index]):
                    stack += self._list_direct_uses(index)
        return visited


def _depends_on_steps(result: Result) -> bool:
    """Return whether `result` is in words, or says only that one step follows from others."""
    return result.claim.role in ("result", "assumed") or bool(result.claim.premises)


def _has_only_found_correction(result: Result) -> bool:
    """Return whether the search found a true variant, which no one has said is what the proof needs."""
    repair = find_proved_repair(result)
    return repair is not None and repair.origin == "found" and not is_boundary_case(result)
