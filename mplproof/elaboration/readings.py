"""Depth-first enumeration of the readings of an ambiguous text."""


class ChoiceSequence:
    """Answers the choices of one pass over a text, and remembers the sequences of answers still to be
    tried.
    """

    def __init__(self) -> None:
        self.answers: list[int] = []
        self.position = 0
        self.stack: list[list[int]] = []

    def choose(self, count: int) -> int:
        """Return the index, below `count`, of the reading to follow in this pass."""
        if self.position == len(self.answers):
            self.stack += [[*self.answers, other] for other in range(1, count)]
            self.answers.append(0)
        self.position += 1
        return self.answers[self.position - 1]

    def advance(self) -> bool:
        """Start the next pass. Return False if every sequence of answers has been tried."""
        if not self.stack:
            return False
        self.answers, self.position = self.stack.pop(), 0
        return True
