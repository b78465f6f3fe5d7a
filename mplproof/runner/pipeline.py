"""One run: claims in, results out in the same order, with the stages of different claims in parallel."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Self
lazy from concurrent.futures import ThreadPoolExecutor

from mplproof.core.claims import Claim
from mplproof.core.results import Result
from mplproof.runner import UsageError, validate_timeout
from mplproof.runner.cache import open_cache
from mplproof.runner.pool import WorkerPool, stop_idle_workers
from mplproof.runner.scheduler import LOOKAHEAD, ClaimScheduler
from mplproof.runner.stages import ClaimStages, RunOptions

MAX_DEFAULT_JOBS = 8  # each worker imports the engines again, and may take 1 GB
THREADS_PER_JOB = 4  # a thread may wait for an earlier claim without holding a worker
PAPER_NEIGHBOUR_COUNT = 2  # on each side: an edit to any of them invalidates a link's cached repairs

type ClaimFilter = Callable[[Claim], bool]


class Run:
    """The workers and the cache of one run. Enter it before reading the input, so that they start early."""

    def __init__(self, options: RunOptions) -> None:
        validate_timeout(options.timeout)
        if options.jobs is not None and options.jobs < 1:
            raise UsageError(f"the number of jobs must be 1 or more, not {options.jobs}")
        self.options = options
        self.job_count = options.jobs or min(os.process_cpu_count() or 1, MAX_DEFAULT_JOBS)
        self._pool = WorkerPool(min(self.job_count, 2))
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        self._pool.start()
        cache = open_cache() if self.options.cache else None
        self._stages = ClaimStages(self.options, self._pool, self.job_count, cache)
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()  # first, since the threads wait for its calls
        self._cleanup.close()

    def abort(self) -> None:
        """Stop the worker calls in progress, from any thread. Each remaining claim is then `unknown`."""
        self._pool.close()

    def make_checker(self, claims: Sequence[Claim]) -> Callable[[int], Result]:
        """Return a thread-safe function from an index into `claims` to that claim's result."""
        scheduler = ClaimScheduler(claims, self._stages.decide_claim)

        def check_claim(index: int) -> Result:
            claim = claims[index]
            radius = PAPER_NEIGHBOUR_COUNT if claim.is_in_paper else LOOKAHEAD
            window = claims[max(0, index - radius) : index + radius + 1]
            neighbours = tuple([other for other in window if other.file == claim.file])
            return self._stages.complete_result(scheduler.take_result(index), neighbours)

        return check_claim

    def check_claims(self, claims: Sequence[Claim], indices: Sequence[int] | None = None) -> Iterator[Result]:
        """Return the results of the `claims` at `indices`, by default all, in that order."""
        check_claim = self.make_checker(claims)
        indices = range(len(claims)) if indices is None else indices
        if self.job_count == 1 or len(indices) <= 1:
            return map(check_claim, indices)
        return self._map_in_parallel(check_claim, indices)

    def read_and_check(
        self, claim_stream: Iterable[Claim], is_selected: ClaimFilter = lambda _: True
    ) -> tuple[list[Claim], Iterator[Result]]:
        """Consume `claim_stream`, and return the claims that `is_selected` accepts and their results.

        The workers start on a claim as soon as the `LOOKAHEAD` claims after it are read.
        """
        claims: list[Claim] = []

        def generate_ready_indices() -> Iterator[int]:
            for claim in claim_stream:
                claims.append(claim)
                if len(claims) > LOOKAHEAD:
                    yield len(claims) - 1 - LOOKAHEAD
            yield from range(len(claims))[-LOOKAHEAD:]

        indices = (index for index in generate_ready_indices() if is_selected(claims[index]))
        if self.job_count == 1:
            results = self.check_claims(claims, list(indices))
        else:
            results = self._map_in_parallel(self.make_checker(claims), indices)
        return list(filter(is_selected, claims)), results

    def _map_in_parallel(
        self, check_claim: Callable[[int], Result], indices: Iterable[int]
    ) -> Iterator[Result]:
        executor = ThreadPoolExecutor(THREADS_PER_JOB * self.job_count)
        self._cleanup.callback(stop_idle_workers, keep_count=2)  # a notebook should not keep eight
        self._cleanup.callback(executor.shutdown, cancel_futures=True)
        return executor.map(check_claim, indices)
