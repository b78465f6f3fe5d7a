"""Export of proofs and counterexamples to Rocq.

Only `statements.py` and `library/Semantics.v` are trusted: they fix what a checked theorem means. The other
modules generate proof terms, and an error in them can only make Rocq reject a file.
"""

from pathlib import Path

LIBRARY_DIRECTORY = Path(__file__).with_name("library")
LIBRARY_NAMESPACE = "Mplproof"
# In dependency order.
LIBRARY_MODULES = (
    *("Semantics", "Algebra", "Values", "Logic", "Estimates", "Sums", "Gamma", "Facts"),
    *("Calculus", "Slopes", "Gaussian", "Constants"),
)


class ExportError(Exception):
    """A statement or a proof step has no translation to Rocq. The message gives the reason."""


class SignSearchError(ExportError):
    """One attempt to prove a sign failed. Another method may succeed."""
