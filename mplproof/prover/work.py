"""The deterministic work counter that bounds the search. It never depends on a clock or a cache."""


class Work:
    done = 0.0  # a unit takes about 30 microseconds
    deadline: float | None = None  # the backstop, by `time.monotonic()`


WORK = Work()
