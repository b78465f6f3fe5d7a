"""The constructions of Manoj and Srebro, "Shortest Program Interpolation Learning" (COLT 2023), running."""


class Refusal(ValueError):
    """Input that is malformed, or of a size that cannot be computed. The message says which."""
